package array

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
)

// tileValues bounds the memory of a tile. It is a variable so that tests can cross tile edges with small arrays.
var tileValues = 1 << 21

// tiler reads rows that are scattered over a file. It loads a tile, which is a box of the array that holds many whole
// rows, in the file's own order with few long reads, and picks the rows out of that.
type tiler struct {
	*view
	ctx   context.Context
	file  io.ReaderAt // nil if the array is read in boxes
	order []int       // the axes, from the slowest in the file to the fastest

	first, end int       // the rows of the tile
	box        []axis    // its extents, and its strides in values
	values     []float64 // its elements
	columns    []int     // where each column lies in values, from the start of a row

	window   []byte // bytes that were read ahead
	windowAt int64
}

func newTiler(ctx context.Context, v *view, file io.ReaderAt) *tiler {
	t := &tiler{view: v, ctx: ctx, file: file, order: table.Iota(len(v.axes))}
	slices.SortFunc(t.order, func(a, b int) int { return cmp.Compare(v.axes[b].stride, v.axes[a].stride) })
	return t
}

// read fills dst with rows, from the given one on.
func (t *tiler) read(dst []float64, row int) error {
	for ; len(dst) > 0; dst, row = dst[t.Width:], row+1 {
		if row >= t.end {
			if err := t.load(row); err != nil {
				return err
			}
		}
		i, steps := row-t.first, t.box[1].extent
		from := t.values[i/steps*t.box[0].stride+i%steps*t.box[1].stride:]
		for j, at := range t.columns {
			dst[j] = from[at]
		}
	}
	return nil
}

// mostRows returns the height of a tile. It is made of whole chunks, so that none is decompressed twice, unless that
// would take too much memory.
func (t *tiler) mostRows() int {
	const largestTile = 1 << 25 // values
	most, chunk := max(tileValues/t.Width, 1), 1
	if boxes := t.array.Boxes; boxes != nil {
		chunk = boxes.Grain[t.axes[1].place]
		if trial := t.axes[0].place; trial >= 0 && boxes.Grain[trial] > 1 {
			chunk = boxes.Grain[trial] * t.axes[1].extent
		}
	}
	return min(max(most/chunk, 1)*chunk, max(largestTile/t.Width, 1))
}

// load reads the tile that begins at a row: several whole trials, or part of one.
func (t *tiler) load(row int) error {
	steps, most := t.axes[1].extent, t.mostRows()
	trial, step := row/steps, row%steps
	t.box = append(t.box[:0], t.axes...)
	t.box[0].extent = min(max(most/steps, 1), t.axes[0].extent-trial)
	if step > 0 {
		t.box[0].extent = 1
	}
	t.box[1].extent = min(most-step%most, steps-step)
	t.first, t.end = row, row+t.box[0].extent*t.box[1].extent

	// The fastest axes, as far as the tile covers them fully and one further, lie together in the file.
	size, run := 1, 1
	var outer []axis
	for _, k := range slices.Backward(t.order) {
		extent := t.box[k].extent
		if outer == nil && t.axes[k].stride == run {
			run *= extent
		} else if extent > 1 {
			outer = slices.Insert(outer, 0, axis{extent: extent, stride: t.axes[k].stride})
		}
		t.box[k].stride, size = size, size*t.box[k].extent
	}
	t.values = table.Resize(t.values, size)
	t.columns = t.columns[:0]
	_ = walk(t.box[2:], 0, func(at int) error {
		t.columns = append(t.columns, at)
		return nil
	})
	if t.array.Boxes != nil {
		return t.loadBox(trial, step)
	}

	const worthSkipping = 4096 // bytes; a smaller gap between runs is cheaper to read than to seek over
	element := t.array.Type.Size
	ahead := outer != nil && outer[len(outer)-1].stride*element < worthSkipping
	raw := ndarray.Raw(t.values)
	err := walk(outer, trial*t.axes[0].stride+step*t.axes[1].stride, func(at int) error {
		dst := raw[:run*element]
		raw = raw[len(dst):]
		return t.readAt(dst, int64(at)*int64(element), ahead)
	})
	t.array.Type.Widen(t.values)
	return err
}

// loadBox reads the elements of the tile that begins at a step of a trial.
func (t *tiler) loadBox(trial, step int) error {
	start, count := make([]int, len(t.array.Shape)), slices.Clone(t.array.Shape)
	for k, first := range []int{trial, step} {
		if ax := t.box[k]; ax.place >= 0 {
			start[ax.place], count[ax.place] = first, ax.extent
		}
	}
	err := t.array.Boxes.Read(t.ctx, ndarray.Raw(t.values)[:len(t.values)*t.array.Type.Size], start, count)
	t.array.Type.Widen(t.values)
	return err
}

// walk calls visit with the offset of each element of a box, the last axis varying fastest.
func walk(box []axis, at int, visit func(at int) error) error {
	if len(box) == 0 {
		return visit(at)
	}
	for i := range box[0].extent {
		if err := walk(box[1:], at+i*box[0].stride, visit); err != nil {
			return err
		}
	}
	return nil
}

func (t *tiler) readAt(dst []byte, offset int64, ahead bool) error {
	const windowSize = 64 << 10
	if !ahead {
		_, err := t.file.ReadAt(dst, offset)
		return err
	}
	if offset < t.windowAt || offset+int64(len(dst)) > t.windowAt+int64(len(t.window)) {
		t.window, t.windowAt = table.Resize(t.window, int(min(windowSize, t.array.Size()-offset))), offset
		if _, err := t.file.ReadAt(t.window, offset); err != nil {
			return err
		}
	}
	copy(dst, t.window[offset-t.windowAt:])
	return nil
}
