package hdf5

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/files/ndarray"
)

// maxHeld is the most texts or references of a dataset, which are held in memory.
const maxHeld = 1 << 27

// Array returns a dataset of numbers or text. A matrix is read from the file as it is needed. A vector, which may have
// to serve as labels, is copied to spool.
func (o *Object) Array(ctx context.Context, spool *store.Spool) (array.Array, error) {
	switch {
	case o.Holds == Text:
		return o.textArray(ctx)
	case o.small != nil || o.Len() == 0 || array.IsVector(o.Shape):
		return o.Copy(ctx, spool)
	}
	grain, err := o.chunkShape(ctx)
	return array.Array{Header: o.Header, Boxes: &array.Boxes{Grain: grain, Read: o.readBox}}, err
}

// Copy returns a dataset of numbers as an array whose body is in spool.
func (o *Object) Copy(ctx context.Context, spool *store.Spool) (a array.Array, err error) {
	a.Header = o.Header
	if o.small != nil || o.Len() == 0 {
		a.Body = store.Memory(o.small)
		return a, nil
	}
	grain, err := o.chunkShape(ctx)
	if err != nil {
		return a, err
	}
	a.Body, err = spool.Keep(func(w io.Writer) error { return o.copySlabs(ctx, w, grain) })
	return a, err
}

// copySlabs writes the elements in order, a few chunks of the first long axis at a time.
func (o *Object) copySlabs(ctx context.Context, w io.Writer, grain []int) error {
	const slabBytes = 8 << 20
	k := slices.IndexFunc(o.Shape, func(extent int) bool { return extent > 1 })
	if k < 0 {
		return o.copyBox(ctx, w, nil, nil)
	}
	start, count := make([]int, len(o.Shape)), slices.Clone(o.Shape)
	chunkBytes := int(o.Size()) / o.Shape[k] * grain[k]
	for step := max(slabBytes/chunkBytes, 1) * grain[k]; start[k] < o.Shape[k]; start[k] += step {
		count[k] = min(step, o.Shape[k]-start[k])
		if err := o.copyBox(ctx, w, start, count); err != nil {
			return err
		}
	}
	return nil
}

func (o *Object) copyBox(ctx context.Context, w io.Writer, start, count []int) error {
	box := make([]byte, ndarray.Header{Type: o.Type, Shape: count}.Size())
	if err := o.readBox(ctx, box, start, count); err != nil {
		return err
	}
	_, err := w.Write(box)
	return err
}

func (o *Object) readBox(ctx context.Context, dst []byte, start, count []int) error {
	return use(ctx, o.file, func(s *session) { s.read(s.openAgain(o), start, count, dst) })
}

// openAgain opens a dataset that is about to be read. The library would write past the end of a buffer if the file had
// meanwhile got a larger one of that name.
func (s *session) openAgain(o *Object) id {
	dataset := s.open(o)
	_, now := s.header(dataset)
	if s.err == nil && (now.Type != o.Type || !slices.Equal(now.Shape, o.Shape)) {
		s.err = store.ErrChanged
	}
	return dataset
}

// read fills dst with a box of a dataset or, if count is nil, with all of it.
func (s *session) read(dataset id, start, count []int, dst []byte) {
	const everything, replace = 0, 0
	var memorySpace, fileSpace id = everything, everything
	if count != nil {
		from, extents := unsigned(start), unsigned(count)
		fileSpace = s.keep(h5.DgetSpace(dataset))
		s.check(h5.Sselect(fileSpace, replace, &from[0], nil, &extents[0], nil))
		memorySpace = s.keep(h5.Screate(int32(len(extents)), &extents[0], nil))
	}
	memoryType := s.native(s.keep(h5.DgetType(dataset)))
	if s.err == nil && len(dst) > 0 {
		s.check(h5.Dread(dataset, memoryType, memorySpace, fileSpace, useDefault, &dst[0]))
	}
}

func unsigned(values []int) []uint64 {
	wide := make([]uint64, len(values))
	for i, v := range values {
		wide[i] = uint64(v)
	}
	return wide
}

// chunkShape returns the shape of the pieces in which a dataset is stored. It fails if they cannot be decompressed.
func (o *Object) chunkShape(ctx context.Context) (shape []int, err error) {
	const chunked = 2
	shape = slices.Repeat([]int{1}, len(o.Shape))
	err = use(ctx, o.file, func(s *session) {
		properties := s.keep(h5.DgetCreate(s.open(o)))
		if h5.PgetLayout(properties) != chunked {
			return
		}
		var extents [ndarray.MaxAxes]uint64
		s.check(h5.PgetChunk(properties, ndarray.MaxAxes, &extents[0]))
		for i, extent := range ints(extents[:len(shape)]) {
			shape[i] = max(min(extent, o.Shape[i]), 1)
		}
		s.checkFilters(properties)
	})
	return shape, err
}

func (s *session) checkFilters(properties id) {
	for i := range s.check(h5.PgetFilters(properties)) {
		var name [64]byte
		filter := s.check(h5.PgetFilter(properties, uint32(i), 0, 0, 0, uintptr(len(name)-1), &name[0], 0))
		if s.err == nil && h5.ZfilterHere(filter) <= 0 {
			s.err = fmt.Errorf("it is compressed with the filter %q (number %d), which this libhdf5 lacks; save it with "+
				"compression='gzip', or give the folder of that plugin in HDF5_PLUGIN_PATH", goString(&name[0]), filter)
		}
	}
}

func (o *Object) textArray(ctx context.Context) (a array.Array, err error) {
	if o.Size() > 8*maxHeld {
		return a, array.ErrTooLarge
	}
	var texts []string
	err = use(ctx, o.file, func(s *session) {
		dataset := s.openAgain(o)
		stored := s.keep(h5.DgetType(dataset))
		if s.err == nil {
			texts = s.texts(stored, o.Len(), func(dst []byte) { s.read(dataset, nil, nil, dst) })
		}
	})
	if err != nil {
		return a, err
	}
	a, err = array.Texts(texts)
	a.Shape = o.Shape
	return a, err
}

// texts decodes n texts of a stored type, whose elements read fetches.
func (s *session) texts(stored id, n int, read func(dst []byte)) []string {
	texts, size := make([]string, n), int(h5.Tsize(stored))
	if h5.Tvariable(stored) > 0 {
		pointers := make([]*byte, n) // to memory that the library allocates
		read(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(pointers))), n*int(unsafe.Sizeof(pointers[0]))))
		for i := 0; i < n && s.err == nil; i++ {
			texts[i] = goString(pointers[i])
			h5.free(pointers[i])
		}
		return texts
	}
	packed := make([]byte, n*size)
	read(packed)
	for i := range texts {
		text, _, _ := bytes.Cut(packed[i*size:][:size], []byte{0})
		texts[i] = strings.TrimRight(string(text), " ") // Fortran pads with blanks
	}
	return texts
}
