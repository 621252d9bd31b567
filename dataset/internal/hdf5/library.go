package hdf5

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
)

// LibraryVariable names the environment variable that gives the path of libhdf5, where the usual places lack it.
const LibraryVariable = "LENTO_HDF5"

// ErrNoLibrary is wrapped by the error for a libhdf5 that is absent or unusable.
var ErrNoLibrary = errors.New("reading it takes the HDF5 library, version 1.10 or later")

// id is the library's handle of an open file, object, type or shape. A negative one marks a failure.
type id = int64

// h5 holds the library's functions. The first letter of a name is that of its family in C, as in H5Dread.
var h5 struct {
	open        func() int32
	free        func(memory *byte) int32
	EsetAuto    func(stack id, report, data uintptr) int32
	Ewalk       func(stack id, direction int32, visit, data uintptr) int32
	Fopen       func(path string, flags uint32, access id) id
	IdecRef     func(open id) int32
	IgetType    func(open id) int32
	Oopen       func(from id, path string, access id) id
	Rderef      func(file, access id, kind int32, reference *uint64) id
	Literate    func(group id, index, order int32, from *uint64, visit, data uintptr) int32
	Lvisit      func(group id, index, order int32, visit, data uintptr) int32
	Aexists     func(object id, name string) int32
	Aopen       func(object id, name string, access id) id
	AgetSpace   func(attribute id) id
	AgetType    func(attribute id) id
	Aread       func(attribute, memoryType id, dst *byte) int32
	DgetSpace   func(dataset id) id
	DgetType    func(dataset id) id
	DgetCreate  func(dataset id) id
	Dread       func(dataset, memoryType, memorySpace, fileSpace, transfer id, dst *byte) int32
	PgetLayout  func(properties id) int32
	PgetChunk   func(properties id, axes int32, extents *uint64) int32
	PgetFilters func(properties id) int32
	PgetFilter  func(properties id, i uint32, flags, count, values, nameSize uintptr, name *byte, config uintptr) int32
	ZfilterHere func(filter int32) int32
	Screate     func(axes int32, extents, most *uint64) id
	Sextents    func(space id, extents, most *uint64) int32
	Spoints     func(space id) int64
	Sselect     func(space id, operation int32, start, stride, count, block *uint64) int32
	Tclass      func(t id) int32
	Tnative     func(t id, direction int32) id
	Tsize       func(t id) uintptr
	Tsign       func(t id) int32
	Tbias       func(t id) uintptr
	Tmember     func(t id, name string) int32
	Tvariable   func(t id) int32

	onName, onError uintptr // callbacks
}

// symbols gives the C name of each function. Where there are two, the first replaced the second in version 1.12.
var symbols = []struct {
	function any
	names    []string
}{
	{&h5.open, []string{"H5open"}},
	{&h5.free, []string{"H5free_memory"}},
	{&h5.EsetAuto, []string{"H5Eset_auto2"}},
	{&h5.Ewalk, []string{"H5Ewalk2"}},
	{&h5.Fopen, []string{"H5Fopen"}},
	{&h5.IdecRef, []string{"H5Idec_ref"}},
	{&h5.IgetType, []string{"H5Iget_type"}},
	{&h5.Oopen, []string{"H5Oopen"}},
	{&h5.Rderef, []string{"H5Rdereference2"}}, // new in version 1.10, as is the width of an id
	{&h5.Literate, []string{"H5Literate2", "H5Literate"}},
	{&h5.Lvisit, []string{"H5Lvisit2", "H5Lvisit"}},
	{&h5.Aexists, []string{"H5Aexists"}},
	{&h5.Aopen, []string{"H5Aopen"}},
	{&h5.AgetSpace, []string{"H5Aget_space"}},
	{&h5.AgetType, []string{"H5Aget_type"}},
	{&h5.Aread, []string{"H5Aread"}},
	{&h5.DgetSpace, []string{"H5Dget_space"}},
	{&h5.DgetType, []string{"H5Dget_type"}},
	{&h5.DgetCreate, []string{"H5Dget_create_plist"}},
	{&h5.Dread, []string{"H5Dread"}},
	{&h5.PgetLayout, []string{"H5Pget_layout"}},
	{&h5.PgetChunk, []string{"H5Pget_chunk"}},
	{&h5.PgetFilters, []string{"H5Pget_nfilters"}},
	{&h5.PgetFilter, []string{"H5Pget_filter2"}},
	{&h5.ZfilterHere, []string{"H5Zfilter_avail"}},
	{&h5.Screate, []string{"H5Screate_simple"}},
	{&h5.Sextents, []string{"H5Sget_simple_extent_dims"}},
	{&h5.Spoints, []string{"H5Sget_simple_extent_npoints"}},
	{&h5.Sselect, []string{"H5Sselect_hyperslab"}},
	{&h5.Tclass, []string{"H5Tget_class"}},
	{&h5.Tnative, []string{"H5Tget_native_type"}},
	{&h5.Tsize, []string{"H5Tget_size"}},
	{&h5.Tsign, []string{"H5Tget_sign"}},
	{&h5.Tbias, []string{"H5Tget_ebias"}},
	{&h5.Tmember, []string{"H5Tget_member_index"}},
	{&h5.Tvariable, []string{"H5Tis_variable_str"}},
}

// Load finds the library, the first time that it is called.
var Load = sync.OnceValue(func() error {
	if path := os.Getenv(LibraryVariable); path != "" {
		if err := bind(path); err != nil {
			return fmt.Errorf("%w, but %s=%s is not that (%w)", ErrNoLibrary, LibraryVariable, path, err)
		}
		return nil
	}
	for _, name := range libraryNames() {
		switch err := bind(name); {
		case err == nil:
			return nil
		case errors.Is(err, errors.ErrUnsupported):
			return fmt.Errorf("%w, which this build of lento cannot load", ErrNoLibrary)
		}
	}
	return fmt.Errorf("%w; install it (apt install libhdf5-dev, dnf install hdf5, brew install hdf5 or conda install hdf5), "+
		"or give the path of libhdf5 in %s", ErrNoLibrary, LibraryVariable)
})

// libraryNames lists what the library may be called. The system looks for a bare name in its own folders.
func libraryNames() (names []string) {
	switch runtime.GOOS {
	case "windows":
		return []string{"hdf5.dll"}
	case "darwin":
		names = []string{"libhdf5.dylib", "/opt/homebrew/lib/libhdf5.dylib", "/usr/local/lib/libhdf5.dylib"}
	default:
		// A number is that of the binary interface, from version 2.0 back to 1.10.
		for _, ending := range []string{"", ".320", ".310", ".300", ".200", ".103", ".102", ".101", ".100"} {
			names = append(names, "libhdf5.so"+ending, "libhdf5_serial.so"+ending)
		}
	}
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" {
		names = append(names, filepath.Join(conda, "lib", names[0]))
	}
	return names
}
