package folds

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/lento/lento/internal/base/labels"
	"github.com/lento/lento/option"
	"github.com/lento/lento/source"
)

// OneGroup is the warning for rows that all have the same group.
const OneGroup = "all rows have the same value of --group-by, so the folds are made without it, and say nothing of a new group"

// groupUnits returns the rows of each group that can be held out, or nil if there are not two groups.
func (r *Rows) groupUnits() (units [][]int, warnings []string, err error) {
	var index labels.Index
	for row, name := range r.groups {
		group, isNew := index.Add(name)
		if isNew {
			units = append(units, nil)
		}
		units[group] = append(units[group], row)
	}
	switch len(units) {
	case 0:
		return nil, nil, nil
	case 1:
		return nil, []string{OneGroup}, nil
	}
	unitsPerClass := r.unitsPerClass(units)
	confined := func(row int) bool { return unitsPerClass[r.class[row]] == 1 }
	class := slices.Index(unitsPerClass, 1)
	if class < 0 {
		return units, nil, nil
	}
	cause := fmt.Sprintf("%d of %d classes, such as %q, lie within one group each",
		confinedClasses(unitsPerClass), len(unitsPerClass), r.classes[class])
	units = slices.DeleteFunc(units, func(unit []int) bool { return slices.ContainsFunc(unit, confined) })
	if len(units) < 2 {
		return nil, nil, option.Errorf("%s, so too few values of {group-by} can be held out", cause)
	}
	return units, []string{cause + ", so those groups are trained on and never tested"}, nil
}

// joinByName returns the rows of the sequences, with those of one name together.
func (r *Rows) joinByName(sequences [][]int) (units [][]int) {
	var index labels.Index
	for i, rows := range sequences {
		if r.names[i] == "" {
			return sequences
		}
		unit, isNew := index.Add(r.names[i])
		if isNew {
			units = append(units, nil)
		}
		units[unit] = append(units[unit], rows...)
	}
	return units
}

// Streamed is the two sides of one fold. Each scan of a side reads the whole source.
type Streamed struct{ Train, Test source.Source }

// OfGroups reads src once, and divides its groups among k folds of about equal size, or into one for each group if they are
// fewer. It needs no labels, and holds no rows. Where a side leaves rows out, its next block is a start, so that no pair
// crosses the gap. The result is nil if the rows have no groups. If they have only one, it is nil with a warning.
func OfGroups(ctx context.Context, src source.Source, k int, seed uint64) (splits []Streamed, warnings []string, err error) {
	if k < 2 {
		return nil, nil, fmt.Errorf("cross-validation needs at least 2 folds, not %d", k)
	}
	var index labels.Index
	var sizes []int
	err = src.Scan(ctx, func(b source.Block) error {
		for i := 0; i < len(b.GroupBy) && !b.Missing; i++ {
			group, isNew := index.Add(b.GroupBy[i])
			if isNew {
				sizes = append(sizes, 0)
			}
			sizes[group]++
		}
		return nil
	})
	if err != nil || len(sizes) == 0 {
		return nil, nil, err
	}
	if len(sizes) == 1 {
		return nil, []string{OneGroup}, nil
	}
	order := rand.New(rand.NewPCG(seed, 0xf01d)).Perm(len(sizes))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	foldOf, filled := make([]int, len(sizes)), make([]int, min(k, len(sizes)))
	for _, group := range order {
		foldOf[group] = slices.Index(filled, slices.Min(filled))
		filled[foldOf[group]] += sizes[group]
	}
	for fold := range filled {
		isHeld := func(name string) bool {
			group, found := index.Find(name)
			return found && foldOf[group] == fold
		}
		splits = append(splits, Streamed{
			Train: selection{src, func(name string) bool { return !isHeld(name) }},
			Test:  selection{src, isHeld},
		})
	}
	return splits, nil, nil
}

// selection is the rows of some groups.
type selection struct {
	source.Source
	wanted func(group string) bool
}

func (s selection) Scan(ctx context.Context, visit func(source.Block) error) error {
	gap, resumes := false, false // whether rows were just left out, and whether any of their sequence were passed on
	return s.Source.Scan(ctx, func(b source.Block) error {
		resumes = resumes && (!b.Start || b.Resumes)
		for from, to := 0, 0; from < len(b.GroupBy); from = to {
			for to < b.Rows && b.GroupBy[to] == b.GroupBy[from] {
				to++
			}
			if !s.wanted(b.GroupBy[from]) {
				gap = true
				continue
			}
			part := b.Slice(from, to)
			part.Start = part.Start || gap
			part.Resumes = part.Start && resumes
			gap, resumes = false, true
			if err := visit(part); err != nil {
				return err
			}
		}
		return nil
	})
}
