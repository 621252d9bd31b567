package moments

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/base/labels"
	"github.com/lento/lento/source"
)

// Class is the moments of the rows with one label.
type Class struct {
	Label string
	*Moments
}

// GatherClasses reads src once and returns the moments of each class: numeric labels in their order, then the others
// in that of their text. 1 and 1.0 are one class, under the label that comes first. The classes may take half of the
// backend's memory, which leaves room to solve from them.
func GatherClasses(ctx context.Context, s *backend.Scope, src source.Source) ([]Class, error) {
	labelled := checkLabels{src}
	classes, err := gather(ctx, s, labelled, func(b source.Block, row int) string { return b.Labels[row] }, false)
	slices.SortFunc(classes, func(a, b Class) int { return labels.Compare(a.Label, b.Label) })
	return classes, err
}

// ColumnsOf returns the statistics of each column over the rows of all the classes.
func ColumnsOf(classes []Class) (Columns, error) {
	if len(classes) == 0 {
		return Columns{}, ErrNoRows
	}
	s := backend.NewScope(classes[0].b)
	defer s.Release()
	all := New(s, classes[0].Scatter.Cols)
	all.diagonal = true
	for _, class := range classes {
		all.Merge(class.Moments)
	}
	return all.Columns()
}

var errNoLabels = errors.New("the rows have no labels")

type checkLabels struct{ source.Source }

func (c checkLabels) Scan(ctx context.Context, visit func(source.Block) error) error {
	return c.Source.Scan(ctx, func(b source.Block) error {
		if !b.Missing && !b.Context && len(b.Labels) != b.Rows {
			return errNoLabels
		}
		return visit(b)
	})
}

// maxWaiting bounds the entries that wait on the host, over all classes, for enough rows of their class to arrive.
const maxWaiting = 6 << 20

// sorter collects the rows of each class until there are enough for an efficient product.
type sorter struct {
	s            *backend.Scope
	width, rows  int
	block        backend.Matrix
	classes      []Class
	index        labels.Index
	waiting      [][]float64 // for each class
	total        int         // the capacity of all that wait
	spare        []float64
	current, run int  // the class of the last rows, and how many came in a row
	diagonal     bool // as in Moments
}

func gather(ctx context.Context, s *backend.Scope, src source.Source, label func(source.Block, int) string, diagonal bool) (
	[]Class, error,
) {
	temp := backend.NewScope(s)
	defer temp.Release()
	width := src.Columns()
	rows := hostRows(s, width, width)
	g := &sorter{s: s, width: width, rows: rows, block: temp.New(rows+1, width), diagonal: diagonal}
	err := src.Scan(ctx, func(b source.Block) error {
		if b.LogWeights != nil {
			return ErrWeighted
		}
		for row := 0; row < b.Rows && !b.Missing && !b.Context; {
			name, end := label(b, row), row+1
			for end < b.Rows && label(b, end) == name {
				end++
			}
			if err := g.add(name, b.Data[row*width:end*width]); err != nil {
				return err
			}
			row = end
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(g.classes) == 0 {
		return nil, ErrNoRows
	}
	g.flushAll()
	return g.classes, s.Sync()
}

func (g *sorter) add(label string, data []float64) error {
	class, isNew := g.index.Add(label)
	if isNew {
		if err := g.checkMemory(class + 1); err != nil {
			return err
		}
		g.classes, g.waiting = append(g.classes, Class{label, New(g.s, g.width)}), append(g.waiting, nil)
		g.classes[class].diagonal = g.diagonal
	}
	if class != g.current {
		// After a long run the rows are probably sorted by class, and waiting for more would only hold memory.
		if g.run >= minRows/2 {
			g.flush(g.current)
		}
		g.current, g.run = class, 0
	}
	g.run += len(data) / g.width
	for len(data) > 0 {
		waiting := g.waiting[class]
		g.total -= cap(waiting)
		if waiting == nil {
			waiting, g.spare = g.spare, nil
		}
		n := min(len(data), g.rows*g.width-len(waiting))
		g.waiting[class], data = append(waiting, data[:n]...), data[n:]
		g.total += cap(g.waiting[class])
		if g.total > maxWaiting {
			g.flushAll()
		} else if len(g.waiting[class]) == g.rows*g.width {
			g.flush(class)
		}
	}
	return nil
}

func (g *sorter) checkMemory(classes int) error {
	each, memory := 8*float64(g.width)*float64(g.width), float64(g.s.Info().Memory)
	if need := 2 * each * float64(classes); need > memory {
		return fmt.Errorf("%w: %d columns make each matrix of moments %s, and %d of them need %s to solve where %s "+
			"is available; use fewer columns or classes",
			backend.ErrMemory, g.width, hostmem.Format(each), classes, hostmem.Format(need), hostmem.Format(memory))
	}
	return nil
}

func (g *sorter) flush(class int) {
	waiting := g.waiting[class]
	if rows := len(waiting) / g.width; rows > 0 {
		g.s.Upload(g.block.RowRange(0, rows), waiting)
		g.classes[class].Add(g.block.RowRange(0, rows+1))
		g.waiting[class], g.spare = nil, waiting[:0]
		g.total -= cap(waiting)
	}
}

func (g *sorter) flushAll() {
	for class := range g.classes {
		g.flush(class)
	}
}
