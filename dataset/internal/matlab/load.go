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

func (m *matrix) load(ctx context.Context) ([]array.Array, error) {
	switch m.class {
	case mxChar:
		rows, err := m.text(ctx)
		return textVector(":"+m.name, rows, err)
	case mxCell:
		cells, err := m.stored.cells(ctx)
		if err != nil {
			return nil, err
		}
		return loadCells(ctx, m.name, cells)
	}
	a, err := m.numbers(ctx)
	return []array.Array{a}, err
}

func (m *matrix) numbers(ctx context.Context) (a array.Array, err error) {
	switch {
	case !m.isNumeric():
		err = errors.New("it is not an array of real numbers")
	case m.count() == 0:
		a.Shape = m.shape
	default:
		a, err = m.stored.numbers(ctx)
	}
	a.Name = ":" + m.name
	return a, err
}

// text returns the rows of a char array.
func (m *matrix) text(ctx context.Context) ([]string, error) {
	if m.count() == 0 {
		return nil, nil
	}
	return m.stored.text(ctx)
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

func readAll(ctx context.Context, a array.Array) ([]float64, error) {
	if a.Len() > maxHeld {
		return nil, array.ErrTooLarge
	}
	s, err := a.Body.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	values := make([]float64, a.Len())
	return values, store.Explain(a.Type.Read(values, s))
}

// dense writes out a sparse matrix, which is stored as three vectors: row indices, the start of each column among them,
// and values.
func (m *matrix) dense(ctx context.Context, vectors []array.Array, spool *store.Spool) (a array.Array, err error) {
	if m.count() > maxDense {
		return a, array.ErrTooLarge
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
	a = array.Array{Header: ndarray.Header{Type: ndarray.Float64, Shape: m.shape, Fortran: true}}
	a.Body, err = spool.Keep(func(w io.Writer) error {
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
	a, err := array.Texts(texts)
	a.Name = name
	return []array.Array{a}, err
}
