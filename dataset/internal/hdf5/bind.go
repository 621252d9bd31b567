//go:build (linux || darwin || windows) && (amd64 || arm64) && !nohdf5

package hdf5

import "github.com/ebitengine/purego"

// bind opens a library, and takes the functions of h5 from it.
func bind(name string) error {
	find, err := openLibrary(name)
	if err != nil {
		return err
	}
	for _, symbol := range symbols {
		address, err := find(symbol.names[0])
		if err != nil && len(symbol.names) > 1 {
			address, err = find(symbol.names[1])
		}
		if err != nil {
			return err
		}
		purego.RegisterFunc(symbol.function, address)
	}
	h5.onName, h5.onError = purego.NewCallback(onName), purego.NewCallback(onError)
	return nil
}

// onName is called for each link of a group.
func onName(_ id, name *byte, _, _ uintptr) uintptr {
	reported = append(reported, goString(name))
	return 0
}

// errorRecord is the C struct H5E_error2_t.
type errorRecord struct {
	_           [3]id
	_           uint32
	_, _        *byte
	description *byte
}

// onError is called for each entry of the library's stack of errors.
func onError(_ uintptr, record *errorRecord, _ uintptr) uintptr {
	reported = append(reported, goString(record.description))
	return 0
}
