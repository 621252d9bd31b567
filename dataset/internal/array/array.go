// Package array reads an N-dimensional array, stored in any order, as a table.
package array

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/option"
)

// Array is an array in a file.
type Array struct {
	ndarray.Header
	Name string // follows the file's name in messages, as in ":X"
	Body store.Blob
	// Boxes, if set, stands in for Body.
	Boxes *Boxes
}

// Boxes reads an array that is stored in chunks, and so has no run of bytes to seek in.
type Boxes struct {
	// Grain is the shape of a chunk. Reading any part of one costs as much as reading all of it.
	Grain []int
	// Read fills dst with count[k] steps from start[k] on along each axis k, packed in the array's order.
	Read func(ctx context.Context, dst []byte, start, count []int) error
}

// After returns the array whose elements fill file from an offset to its end.
func After(h ndarray.Header, file store.Blob, offset int64) (Array, error) {
	size := file.Size - offset
	if file.Size < 0 {
		size = min(h.Size(), file.Most-offset)
	}
	return Array{Header: h, Body: file.Section(offset, size)}, h.Fills(size)
}

// Variable is a named entry of an archive.
type Variable struct {
	Name  string
	Shape []int
	What  string // a word or two for its elements
	// Remedy says how to save what cannot be read, if it is of a well-known kind.
	Remedy string
	// Numeric is set for real numbers, and for what may hold arrays of them.
	Numeric bool
	// Load returns its array, or one for each sequence that it holds. It is nil if the variable is of no use.
	Load func(ctx context.Context) ([]Array, error)
	// Fields lists a struct, and is nil for anything else.
	Fields func(ctx context.Context) ([]Variable, error)
}

// IsVector reports whether at most one axis is longer than 1.
func IsVector(shape []int) bool {
	return len(slices.DeleteFunc(slices.Clone(shape), func(extent int) bool { return extent == 1 })) <= 1
}

// Flat returns a vector as one column, whichever way it lies.
func (a Array) Flat() Array {
	a.Shape = []int{a.Len()}
	return a
}

// axis is an axis of the array. Its stride is in elements. Its place is in the array's shape, or -1 if it is added.
type axis struct{ extent, stride, place int }

// view is an array seen as a table: a row for each step of each trial.
type view struct {
	table.Info
	array Array
	// axes holds the trial axis (of extent 1 if there is none), the time axis, then the axes of a row.
	axes  []axis
	spool *store.Spool

	mu       sync.Mutex
	seekable *store.Blob // the body, once it has been needed out of order
}

// Table returns the array as a table. Of names, "time" and "trial" mark the axes along which rows run. Without names
// that is the first axis or, if transposed, the last.
func (a Array) Table(file string, names []string, transposed bool, spool *store.Spool) (table.Table, error) {
	v := &view{array: a, spool: spool, Info: table.Info{Name: file + a.Name, Width: 1}}
	if a.Len() == 0 {
		return nil, fmt.Errorf("%s: the array is empty (%s)", v.Name, ndarray.FormatShape(a.Shape))
	}
	if a.Type.Kind == ndarray.Float {
		v.Precision = map[int]int{2: table.Float16Digits, 4: table.Float32Digits}[a.Type.Size]
	}
	if names != nil && len(names) != len(a.Shape) {
		return nil, option.Errorf("%s: {axes} needs a name for each axis of the array, which is %s, and has %d (%s)", v.Name,
			ndarray.FormatShape(a.Shape), len(names), strings.Join(names, ","))
	}
	time, trial := max(slices.Index(names, "time"), 0), slices.Index(names, "trial")
	if transposed {
		time = len(a.Shape) - 1
	}
	v.axes = []axis{{1, 0, -1}, {1, 0, -1}}
	for i, stride := range strides(a.Shape, a.Fortran) {
		ax := (axis{a.Shape[i], stride, i})
		switch i {
		case trial:
			v.axes[0], v.Steps = ax, a.Shape[time]
		case time:
			v.axes[1] = ax
		default:
			v.axes, v.Shape, v.Width = append(v.axes, ax), append(v.Shape, ax.extent), v.Width*ax.extent
		}
	}
	v.Rows = a.Len() / v.Width
	if v.Width > table.MaxColumns {
		return nil, option.Errorf("%s: its rows have %d columns, more than the limit of %d; see {transpose} and {axes}",
			v.Name, v.Width, table.MaxColumns)
	}
	if len(v.Shape) < 2 {
		v.Shape = nil
	}
	return v, nil
}

func strides(shape []int, fortran bool) []int {
	strides, stride := make([]int, len(shape)), 1
	for k := range shape {
		if !fortran {
			k = len(shape) - 1 - k
		}
		strides[k], stride = stride, stride*shape[k]
	}
	return strides
}

// inOrder reports whether the file holds the rows one after another.
func (v *view) inOrder() bool {
	stride := 1
	for _, ax := range slices.Backward(v.axes) {
		if ax.extent > 1 && ax.stride != stride {
			return false
		}
		stride *= ax.extent
	}
	return true
}

func (v *view) Open(ctx context.Context, req table.Request) (table.Reader, error) {
	r := &reader{view: v, req: req, next: req.From, interners: make([]table.Interner, len(req.Keys))}
	if v.array.Type.IsText() && (len(req.Numbers) > 0 || v.Width > 1) {
		return nil, fmt.Errorf("%s: the array holds text, not numbers", v.Name)
	}
	r.whole = len(req.Numbers) == v.Width && slices.IsSorted(req.Numbers)
	if v.array.Boxes != nil {
		r.tiles = newTiler(ctx, v, nil)
		return r, nil
	}
	body, err := v.body(ctx, req.Partial)
	if err == nil {
		r.stream, err = body.Open(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", v.Name, err)
	}
	if !v.inOrder() {
		r.tiles = newTiler(ctx, v, r.stream.At)
	} else if err := r.stream.Skip(int64(req.From) * int64(v.Width) * int64(v.array.Type.Size)); err != nil {
		r.Close()
		return nil, fmt.Errorf("%s: %w", v.Name, store.Explain(err))
	}
	return r, nil
}

func (v *view) body(ctx context.Context, partial bool) (store.Blob, error) {
	if v.inOrder() || partial && v.array.Body.Seekable {
		return v.array.Body, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.seekable == nil {
		body, err := v.spool.Seekable(ctx, v.array.Body)
		if err != nil {
			return body, err
		}
		v.seekable = &body
	}
	return *v.seekable, nil
}
