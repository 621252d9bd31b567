package holdout

import (
	"context"
	"slices"
	"strconv"

	"github.com/lento/lento/internal/fitting/folds"
	"github.com/lento/lento/source"
)

// Folds is the most folds of a split.
const Folds = 5

// lagsInStretch is the length, in lags, at which a stretch loses few of its pairs at its ends.
const lagsInStretch = 20

// cut is the sides of some folds, with the fields of [Split].
type cut struct {
	sides    []folds.Streamed
	units    string
	warnings []string
}

// inTime splits rows that pair up at the lag. It holds out whole groups if the rows have any, and whole sequences if those
// share the rows evenly enough. Otherwise it cuts the rows into stretches, which go to the folds in turn.
func (r *Rows) inTime(ctx context.Context, p Pairing, seed uint64) (c cut, err error) {
	c.units = "groups"
	c.sides, c.warnings, err = folds.OfGroups(ctx, r, Folds, seed)
	if err != nil || c.sides != nil {
		return c, err
	}
	units := grouped{r, func(_, sequence int) int { return sequence }}
	c.units = "sequences"
	if !r.hasEvenSequences() {
		// A fold of n stretches shows at most n - 1 features that are slower than a stretch is long.
		mostTurns := max(10, 2*p.Features)
		rows := r.Rows()
		stretches := Folds * min(max(rows/(Folds*lagsInStretch)/p.Lag, 1), mostTurns)
		units.unit = func(row, _ int) int { return row * stretches / rows % Folds }
		c.units = "stretches"
	}
	c.sides, _, err = folds.OfGroups(ctx, units, Folds, seed)
	return c, err
}

// hasEvenSequences reports whether no sequence has over 40% of the rows, which takes at least three.
func (r *Rows) hasEvenSequences() bool {
	lengths, longest := map[int]int{}, 0
	for _, b := range r.blocks {
		lengths[b.sequence] += b.Rows
		longest = max(longest, lengths[b.sequence])
	}
	return 5*longest <= 2*r.Rows()
}

// grouped gives each row its unit as its group.
type grouped struct {
	*Rows
	unit func(row, sequence int) int
}

func (g grouped) Scan(ctx context.Context, visit func(source.Block) error) error {
	index, row := 0, 0
	var names []string
	return g.Rows.Scan(ctx, func(b source.Block) error {
		names = slices.Grow(names[:0], b.Rows)
		name, last := "", -1
		for range b.Rows {
			if unit := g.unit(row, g.blocks[index].sequence); unit != last {
				name, last = strconv.Itoa(unit), unit
			}
			names, row = append(names, name), row+1
		}
		b.GroupBy = names
		index++
		return visit(b)
	})
}

// byLabel splits rows that a graph pairs, so that each fold has its share of each group of labels. Package folds has the rules.
func (r *Rows) byLabel(ctx context.Context, p Pairing, seed uint64) (c cut, err error) {
	groups, _, err := p.Survey(ctx, r)
	if err != nil {
		return c, err
	}
	labelled, err := folds.Load(ctx, r)
	if err != nil {
		return c, err
	}
	switch {
	case r.blocks[0].GroupBy != nil:
		c.units = "groups"
	case labelled.Sequences() > 1:
		c.units = "sequences"
	default:
		c.units = "rows"
	}
	splits, warnings, err := labelled.Stratified(groups.Index).Folds(Folds, seed)
	for _, split := range splits {
		c.sides = append(c.sides, folds.Streamed{Train: split.Train, Test: split.Test})
	}
	c.warnings = warnings
	return c, err
}
