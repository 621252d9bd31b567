package matlab

import (
	"context"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/files/ndarray"
)

// v5Matrix is an array in a file of version 5.
type v5Matrix struct {
	*file
	*matrix
	body  store.Blob // its subelements
	depth int
}

// readMatrix reads the start of an element that holds an array.
func (f *file) readMatrix(ctx context.Context, e element, depth int) (*matrix, error) {
	if depth > maxNesting {
		return nil, errNesting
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
	m := new(matrix)
	m.stored = &v5Matrix{file: f, matrix: m, body: e.data, depth: depth}
	m.description, err = describe(head, f.order)
	return m, err
}

// contents returns the subelements after the name.
func (m *v5Matrix) contents(ctx context.Context) ([]element, error) {
	body, err := m.spool.Seekable(ctx, m.body)
	if err != nil {
		return nil, err
	}
	m.body = body
	return m.elements(ctx, body, m.size)
}

// children reads the arrays within a cell array or struct, of which there must be n.
func (m *v5Matrix) children(ctx context.Context, elements []element, n int) ([]*matrix, error) {
	if len(elements) != n {
		return nil, errDamaged
	}
	children := make([]*matrix, n)
	for i, e := range elements {
		var err error
		if children[i], err = m.readMatrix(ctx, e, m.depth+1); err != nil {
			return nil, err
		}
	}
	return children, nil
}

func (m *v5Matrix) cells(ctx context.Context) ([]*matrix, error) {
	elements, err := m.contents(ctx)
	if err != nil {
		return nil, err
	}
	return m.children(ctx, elements, m.count())
}

func (m *v5Matrix) fields(ctx context.Context) ([]field, error) {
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
	fields := make([]field, len(names))
	for i, value := range values {
		k := i % len(names)
		fields[k] = field{names[k], append(fields[k].values, value)}
	}
	return fields, err
}

// vectors returns the first n subelements after the name, as arrays.
func (m *v5Matrix) vectors(ctx context.Context, n int) (vectors []array.Array, kind uint32, err error) {
	elements, err := m.contents(ctx)
	if err != nil {
		return nil, 0, err
	}
	if len(elements) < n {
		return nil, 0, errDamaged
	}
	for _, e := range elements[:n] {
		h, err := m.vector(e)
		if err != nil {
			return nil, 0, err
		}
		vectors = append(vectors, array.Array{Header: h, Body: e.data})
	}
	return vectors, elements[0].kind, nil
}

func (m *v5Matrix) numbers(ctx context.Context) (array.Array, error) {
	if m.class == mxSparse {
		return m.sparse(ctx)
	}
	if m.logical {
		if elements, err := m.contents(ctx); err == nil && len(elements) == 3 {
			return m.sparse(ctx) // Octave gives a sparse logical matrix the class of a full one
		}
	}
	vectors, _, err := m.vectors(ctx, 1)
	if err != nil {
		return array.Array{}, err
	}
	a := vectors[0]
	a.Shape = m.shape
	if a.Size() != a.Body.Size {
		return a, errDamaged
	}
	return a, nil
}

func (m *v5Matrix) sparse(ctx context.Context) (array.Array, error) {
	vectors, _, err := m.vectors(ctx, 3)
	if err != nil {
		return array.Array{}, err
	}
	if m.logical && vectors[2].Body.Size <= int64(vectors[0].Len()) {
		// MATLAB may call these values doubles, and yet store a byte for each.
		vectors[2].Type, vectors[2].Shape = ndarray.Type{Kind: ndarray.Uint, Size: 1}, []int{int(vectors[2].Body.Size)}
	}
	return m.dense(ctx, vectors, m.spool)
}

func (m *v5Matrix) text(ctx context.Context) ([]string, error) {
	vectors, kind, err := m.vectors(ctx, 1)
	if err != nil {
		return nil, err
	}
	a := vectors[0]
	if kind == miUTF8 {
		packed, err := a.Body.Head(ctx, maxHeld)
		if err != nil {
			return nil, err
		}
		if len(packed) == m.count() { // all is ASCII, or else it is from Octave, whose characters are bytes
			return byteRows(packed, m.shape[0]), nil
		}
		var codes []float64
		for _, r := range string(packed) {
			codes = append(codes, float64(r))
		}
		a.Type, a.Body = ndarray.Float64, store.Memory(ndarray.Raw(codes))
		if m.shape[0] == 1 {
			m.shape = []int{1, len(codes)} // MATLAB counts some characters twice
		}
	}
	a.Shape = m.shape
	if a.Size() != a.Body.Size {
		return nil, errDamaged
	}
	return charRows(ctx, a)
}

// byteRows returns the rows of a matrix of bytes, without the blanks that pad them.
func byteRows(packed []byte, height int) []string {
	rows, row := make([]string, height), make([]byte, len(packed)/height)
	for i := range rows {
		for j := range row {
			row[j] = packed[j*height+i]
		}
		rows[i] = strings.ToValidUTF8(strings.TrimRight(string(row), " "), "\uFFFD")
	}
	return rows
}
