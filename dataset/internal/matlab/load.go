package matlab

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/files/ndarray"
)

const (
	// maxHeld is the most elements of text, or non-zeros of a sparse matrix, which are held in memory.
	maxHeld = 1 << 27
	// maxDense is the most elements of a sparse matrix, zeros included.
	maxDense = 1 << 30
)

var errTooLarge = errors.New("it is larger than the limit for text and sparse arrays; save plain numbers")

func (m *matrix) load(ctx context.Context) ([]array.Array, error) {
	if m.class == mxChar {
		rows, err := m.text(ctx)
		return textVector(":"+m.name, rows, err)
	}
	if m.class != mxCell {
		a, err := m.numbers(ctx)
		return []array.Array{a}, err
	}
	elements, err := m.contents(ctx)
	if err != nil {
		return nil, err
	}
	cells, err := m.children(ctx, elements, m.count())
	if err != nil {
		return nil, err
	}
	return loadCells(ctx, m.name, cells)
}

// loadCells returns cells of text or of single numbers as one vector, and other cells as an array each.
func loadCells(ctx context.Context, name string, cells []*matrix) ([]array.Array, error) {
	all := func(is func(*matrix) bool) bool {
		return !slices.ContainsFunc(cells, func(m *matrix) bool { return !is(m) })
	}
	switch {
	case len(cells) == 0:
		return nil, errors.New("the cell array is empty")
	case all(func(m *matrix) bool { return m.count() == 0 || m.class == mxChar && m.shape[0] == 1 }):
		texts := make([]string, len(cells))
		for i, m := range cells {
			rows, err := m.text(ctx)
			if err != nil {
				return nil, err
			}
			texts[i] = strings.Join(rows, "")
		}
		return textVector(":"+name, texts, nil)
	case !all((*matrix).isNumeric):
		return nil, errors.New("its cells are not all arrays of real numbers")
	}
	arrays := make([]array.Array, len(cells))
	for i, m := range cells {
		m.name = fmt.Sprintf("%s{%d}", name, i+1)
		var err error
		if arrays[i], err = m.numbers(ctx); err != nil {
			return nil, err
		}
	}
	if !all(func(m *matrix) bool { return m.count() == 1 }) {
		return arrays, nil
	}
	var values []float64
	for _, a := range arrays {
		value, err := readAll(ctx, a)
		if err != nil {
			return nil, err
		}
		values = append(values, value...)
	}
	h := ndarray.Header{Type: ndarray.Float64, Shape: []int{len(values)}}
	return []array.Array{{Header: h, Name: ":" + name, Body: store.Memory(ndarray.Raw(values))}}, nil
}

// vectors returns the first n subelements after the name, as arrays.
func (m *matrix) vectors(ctx context.Context, n int) (vectors []array.Array, kind uint32, err error) {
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
		vectors = append(vectors, array.Array{Header: h, Name: ":" + m.name, Body: e.data})
	}
	return vectors, elements[0].kind, nil
}

func (m *matrix) numbers(ctx context.Context) (array.Array, error) {
	switch {
	case !m.isNumeric():
		return array.Array{}, errors.New("it is not an array of real numbers")
	case m.count() == 0:
		return array.Array{Header: ndarray.Header{Shape: m.shape}, Name: ":" + m.name}, nil
	case m.class == mxSparse:
		return m.dense(ctx)
	}
	if m.logical {
		if elements, err := m.contents(ctx); err == nil && len(elements) == 3 {
			return m.dense(ctx) // Octave gives a sparse logical matrix the class of a full one
		}
	}
	vectors, _, err := m.vectors(ctx, 1)
	if err != nil {
		return array.Array{}, err
	}
	a := vectors[0]
	if a.Shape = m.shape; a.Size() != a.Body.Size {
		return a, errDamaged
	}
	return a, nil
}

func readAll(ctx context.Context, a array.Array) ([]float64, error) {
	if a.Len() > maxHeld {
		return nil, errTooLarge
	}
	s, err := a.Body.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	values := make([]float64, a.Len())
	return values, store.Explain(a.Type.Read(values, s))
}

// dense writes out a sparse matrix, which is stored as row indices, the start of each column among them, and values.
func (m *matrix) dense(ctx context.Context) (a array.Array, err error) {
	if m.count() > maxDense {
		return a, errTooLarge
	}
	vectors, _, err := m.vectors(ctx, 3)
	if err == nil && m.logical && vectors[2].Body.Size <= int64(vectors[0].Len()) {
		// MATLAB may call these values doubles, and yet store a byte for each.
		vectors[2].Type, vectors[2].Shape = ndarray.Type{Kind: ndarray.Uint, Size: 1}, []int{int(vectors[2].Body.Size)}
	}
	var parts [3][]float64
	for i := 0; i < len(parts) && err == nil; i++ {
		parts[i], err = readAll(ctx, vectors[i])
	}
	if err != nil {
		return a, err
	}
	rows, starts, values := parts[0], parts[1], parts[2]
	height, width := m.shape[0], m.shape[1]
	if len(m.shape) != 2 || len(starts) != width+1 || starts[0] != 0 || !slices.IsSorted(starts) ||
		starts[width] > float64(min(len(rows), len(values))) || vectors[0].Type.Kind == ndarray.Float ||
		vectors[1].Type.Kind == ndarray.Float {
		return a, errDamaged
	}
	a = array.Array{Header: ndarray.Header{Type: ndarray.Float64, Shape: m.shape, Fortran: true}, Name: ":" + m.name}
	a.Body, err = m.spool.Keep(func(w io.Writer) error {
		out, written := bufio.NewWriter(w), 0 // out keeps its first error for Flush
		for j := range width {
			for k := int(starts[j]); k < int(starts[j+1]); k++ {
				at := j*height + int(rows[k])
				if rows[k] < 0 || rows[k] >= float64(height) || at < written {
					return errDamaged
				}
				writeZeros(ctx, out, at-written)
				_, _ = out.Write(ndarray.Raw(values[k : k+1]))
				written = at + 1
			}
		}
		writeZeros(ctx, out, a.Len()-written)
		return errors.Join(ctx.Err(), out.Flush())
	})
	return a, err
}

var zeros [1 << 12]float64

func writeZeros(ctx context.Context, out *bufio.Writer, n int) {
	for ; n > 0 && ctx.Err() == nil; n -= len(zeros) {
		_, _ = out.Write(ndarray.Raw(zeros[:min(n, len(zeros))]))
	}
}

// text returns the rows of a char array.
func (m *matrix) text(ctx context.Context) ([]string, error) {
	if m.count() == 0 {
		return nil, nil
	}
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
	if a.Shape = m.shape; a.Size() != a.Body.Size {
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

// charRows returns the rows of a matrix of character codes, without the blanks that pad them.
func charRows(ctx context.Context, a array.Array) ([]string, error) {
	codes, err := readAll(ctx, a)
	if err != nil || len(codes) == 0 {
		return nil, err
	}
	rows := make([]string, a.Shape[0])
	var units []uint16
	for i := range rows {
		units = units[:0]
		for k := i; k < len(codes); k += len(rows) {
			if code := rune(codes[k]); utf16.IsSurrogate(code) {
				units = append(units, uint16(code))
			} else {
				units = utf16.AppendRune(units, code)
			}
		}
		rows[i] = strings.TrimRight(string(utf16.Decode(units)), " ")
	}
	return rows, nil
}

// textVector returns texts as an array, unless err is set.
func textVector(name string, texts []string, err error) ([]array.Array, error) {
	if err != nil {
		return nil, err
	}
	h := ndarray.Header{Type: ndarray.Type{Kind: ndarray.Bytes, Size: 1}, Shape: []int{len(texts)}}
	for _, text := range texts {
		h.Type.Size = max(h.Type.Size, len(text))
	}
	if h.Size() < 0 || h.Size() > maxDense {
		return nil, errTooLarge
	}
	packed := make([]byte, h.Size())
	for i, text := range texts {
		copy(packed[i*h.Type.Size:], text)
	}
	return []array.Array{{Header: h, Name: name, Body: store.Memory(packed)}}, nil
}
