// Package matlab finds the arrays in MAT-files of version 4 and of version 5, which MATLAB also writes for -v6 and -v7.
package matlab

import (
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
)

const (
	headerSize = 128
	// maxNesting is the most structs and cells that an array may lie within.
	maxNesting = 32
	// maxEntries is the most variables that a file may have, and the most elements of a cell array or struct.
	maxEntries = 1 << 22
)

var errDamaged = errors.New("the MAT-file is damaged or cut short")

type file struct {
	blob  store.Blob
	order binary.ByteOrder
	spool *store.Spool
}

// version reads the end of a header of version 5 or later. The text before it is no guide.
func version(head []byte) (order binary.ByteOrder, major int) {
	if len(head) < headerSize {
		return nil, 0
	}
	switch end := string(head[headerSize-4 : headerSize]); end {
	case "\x00\x01IM", "\x00\x02IM":
		return binary.LittleEndian, int(end[1])
	case "\x01\x00MI", "\x02\x00MI":
		return binary.BigEndian, int(end[0])
	}
	return nil, 0
}

// Is reports whether head is the start of a MAT-file of any version.
func Is(head []byte) bool {
	_, major := version(head)
	_, isV4 := parseV4(head)
	return major > 0 || isV4
}

// Variables lists a file, which must be seekable. A compressed variable is unpacked into spool once it is needed.
func Variables(ctx context.Context, blob store.Blob, spool *store.Spool) ([]array.Variable, error) {
	head, err := blob.Head(ctx, headerSize)
	if err != nil {
		return nil, err
	}
	f := &file{blob: blob, spool: spool}
	var major int
	switch f.order, major = version(head); major {
	case 0:
		return f.v4Variables(ctx)
	case 2:
		return nil, errors.New("it is a MAT-file of version 7.3 (HDF5), which cannot be read; " +
			"load it in MATLAB and save it again with save('file.mat', '-v7')")
	}
	elements, err := f.elements(ctx, blob, headerSize)
	if err != nil {
		return nil, err
	}
	var variables []array.Variable
	for _, e := range elements {
		m, err := f.matrix(ctx, e, 0)
		if err != nil {
			return nil, err
		}
		if m.name != "" { // one without a name is MATLAB's own store for objects
			variables = append(variables, m.variable())
		}
	}
	if variables == nil {
		return nil, errors.New("the MAT-file holds no variables")
	}
	return variables, nil
}

// matrix is any of MATLAB's arrays.
type matrix struct {
	*file
	description
	body  store.Blob // its subelements
	depth int
}

// matrix reads the start of an element that holds an array.
func (f *file) matrix(ctx context.Context, e element, depth int) (*matrix, error) {
	if depth > maxNesting {
		return nil, fmt.Errorf("structs and cells are nested deeper than the limit of %d", maxNesting)
	}
	if e.kind == miCompressed && depth == 0 {
		inflated := store.Inflated(e.data, -1, zlib.NewReader)
		tag, err := inflated.Head(ctx, tagSize)
		if err != nil || len(tag) < tagSize || int64(f.order.Uint32(tag[4:])) > inflated.Most {
			return nil, errDamaged
		}
		e = element{f.order.Uint32(tag), inflated.Section(tagSize, int64(f.order.Uint32(tag[4:])))}
	}
	if e.kind != miMatrix {
		return nil, errDamaged
	}
	head, err := e.data.Head(ctx, descriptionBytes)
	if err != nil {
		return nil, err
	}
	m := &matrix{file: f, body: e.data, depth: depth}
	m.description, err = describe(head, f.order)
	return m, err
}

// contents returns the subelements after the name.
func (m *matrix) contents(ctx context.Context) ([]element, error) {
	body, err := m.spool.Seekable(ctx, m.body)
	if err != nil {
		return nil, err
	}
	m.body = body
	return m.elements(ctx, body, m.size)
}

func (m *matrix) variable() array.Variable {
	v := array.Variable{Name: m.name, Shape: m.shape, Load: m.load}
	switch {
	case m.complex:
		v.What, v.Load = "complex", nil
	case m.class == mxStruct:
		v.What, v.Fields = "struct", m.fields
	case m.class == mxCell && m.firstCell == mxChar:
		v.What = "cell of text"
	case m.class == mxCell:
		v.What, v.Numeric = "cell", true
	case m.class == mxChar:
		v.What = "text"
	case m.isNumeric():
		v.What, v.Numeric = "numbers", true
	default:
		v.What, v.Load = "object, such as a table or string", nil
	}
	return v
}

// children reads the arrays within a cell array or struct, of which there must be n.
func (m *matrix) children(ctx context.Context, elements []element, n int) ([]*matrix, error) {
	if len(elements) != n {
		return nil, errDamaged
	}
	children := make([]*matrix, n)
	for i, e := range elements {
		var err error
		if children[i], err = m.matrix(ctx, e, m.depth+1); err != nil {
			return nil, err
		}
	}
	return children, nil
}

// fields lists a struct. In an array of structs, a field is like a cell array of its values.
func (m *matrix) fields(ctx context.Context) ([]array.Variable, error) {
	elements, err := m.contents(ctx)
	if err != nil {
		return nil, err
	}
	if len(elements) < 2 {
		return nil, errDamaged
	}
	names, err := m.fieldNames(ctx, elements[0], elements[1])
	if err != nil || len(names) == 0 {
		return nil, err
	}
	values, err := m.children(ctx, elements[2:], len(names)*m.count())
	if err != nil || len(values) == 0 {
		return nil, err
	}
	variables := make([]array.Variable, len(names))
	for k, name := range names {
		values[k].name = m.name + "." + name
		if variables[k] = values[k].variable(); m.count() == 1 || variables[k].Load == nil {
			continue
		}
		var cells []*matrix
		for element := range slices.Chunk(values, len(names)) {
			cells = append(cells, element[k])
		}
		variables[k].Fields = nil
		variables[k].Load = func(ctx context.Context) ([]array.Array, error) {
			return loadCells(ctx, m.name+"."+name, cells)
		}
	}
	return variables, nil
}
