package model

import (
	"context"
	"slices"

	"github.com/lento/lento/dataset"
)

// Align returns src with its columns in the order in which a model was trained on them. It returns src itself unless both
// name their columns, and have the same names in different orders. trained may be nil.
//
// If the model has angles, and src has one column for each of them, the result has their sines and cosines.
func Align(src dataset.Source, trained *dataset.Layout) dataset.Source {
	given := dataset.LayoutOf(src)
	hasAngles := func(l *dataset.Layout) bool { return l != nil && len(l.Angles) > 0 }
	if hasAngles(trained) && !hasAngles(given) && src.Columns() == trained.Selected() {
		return dataset.ExpandAngles(reorder(src, given, trained), trained)
	}
	return reorder(src, given.OfInputs(), trained.OfInputs())
}

// reorder matches the columns of src by name. Either layout may be nil.
func reorder(src dataset.Source, given, trained *dataset.Layout) dataset.Source {
	if given == nil || trained == nil || len(given.Names) != len(trained.Names) || slices.Equal(given.Names, trained.Names) {
		return src
	}
	columnOf := map[string]int{}
	for j, name := range given.Names {
		columnOf[name] = j
	}
	order := make([]int, len(trained.Names))
	for i, name := range trained.Names {
		j, found := columnOf[name]
		if !found {
			return src
		}
		order[i] = j
		delete(columnOf, name) // a name that repeats does not say which column is meant
	}
	return reordered{src, order}
}

// reordered is a source whose column i is column order[i] of another.
type reordered struct {
	dataset.Source
	order []int
}

func (r reordered) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	var values []float64
	return r.Source.Scan(ctx, func(b dataset.Block) error {
		if b.Missing {
			return visit(b)
		}
		values = values[:0]
		for row := range slices.Chunk(b.Data, len(r.order)) {
			for _, j := range r.order {
				values = append(values, row[j])
			}
		}
		b.Data = values
		return visit(b)
	})
}
