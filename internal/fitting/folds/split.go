package folds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/source"
)

// Split is the two sides of one fold.
type Split struct {
	Train, Test *Side
	unitOf      []int // for each of all rows
}

// Units numbers, for each test row, the group, sequence or single row that was held out as a whole. Different units count
// as independent. The numbers hold across the splits of one call of [Rows.Folds].
func (s Split) Units() []int {
	units := make([]int, 0, s.Test.rows)
	for row, unit := range s.unitOf {
		if s.Test.wanted(row) {
			units = append(units, unit)
		}
	}
	return units
}

// Side is a source of some of the rows, in their order. It holds no copy of them.
type Side struct {
	all    *Rows
	wanted func(row int) bool
	rows   int
}

// Columns returns the width of a row.
func (s *Side) Columns() int { return s.all.Columns() }

// Rows returns the number of rows.
func (s *Side) Rows() int { return s.rows }

// Scan implements source.Source.
func (s *Side) Scan(ctx context.Context, visit func(source.Block) error) error {
	return s.all.scan(ctx, s.wanted, visit)
}

// Folds returns k splits whose test sides do not overlap. With fewer groups there is one for each group. Otherwise fewer
// come with a warning.
func (r *Rows) Folds(k int, seed uint64) (splits []Split, warnings []string, err error) {
	if k < 2 {
		return nil, nil, fmt.Errorf("cross-validation needs at least 2 folds, not %d", k)
	}
	units, warnings, err := r.groupUnits()
	if err != nil {
		return nil, nil, err
	}
	grouped := units != nil
	if !grouped {
		var more []string
		units, more = r.units(min(k, r.Rows()))
		warnings = append(warnings, more...)
	}
	if len(units) < 2 {
		return nil, nil, errTooFew
	}
	fold := r.assignFolds(units, min(k, len(units)), seed)
	unitOf := make([]int, r.Rows())
	for i, unit := range units {
		for _, row := range unit {
			unitOf[row] = i
		}
	}
	for i := range min(k, len(units)) {
		if split := r.split(fold, i); split.Test.rows > 0 {
			split.unitOf = unitOf
			splits = append(splits, split)
		}
	}
	if len(splits) < k && !grouped {
		warnings = append(warnings, fmt.Sprintf("the rows make %s and not %d, since no fold splits a sequence or a row",
			plural.Count(len(splits), "fold"), k))
	}
	return splits, warnings, nil
}

var errTooFew = errors.New("there are too few rows or sequences to hold any out: a class needs at least two")

func (r *Rows) split(fold []int, test int) Split {
	count := 0
	for _, f := range fold {
		if f == test {
			count++
		}
	}
	return Split{
		Train: &Side{r, func(row int) bool { return fold[row] != test }, len(fold) - count},
		Test:  &Side{r, func(row int) bool { return fold[row] == test }, count},
	}
}

// units returns the groups of rows that stay together. A row that is in none is never tested.
func (r *Rows) units(stretches int) (units [][]int, warnings []string) {
	rows := make([]int, r.Rows())
	for i := range rows {
		rows[i] = i
	}
	if len(r.starts) == 1 {
		totals := r.totals()
		isRare := func(row int) bool { return totals[r.class[row]] < float64(max(2, r.fewest)) }
		return slices.Collect(slices.Chunk(slices.DeleteFunc(rows, isRare), 1)), nil
	}
	for i := range r.starts {
		from, to := r.sequence(i)
		units = append(units, rows[from:to])
	}
	if named := r.joinByName(units); 2*confinedClasses(r.unitsPerClass(named)) < len(r.classes) {
		units = named
	}
	unitsPerClass := r.unitsPerClass(units)
	confined := func(row int) bool { return unitsPerClass[r.class[row]] == 1 }
	first := slices.IndexFunc(rows, confined)
	if first < 0 {
		return units, nil
	}
	members := map[int][]int{}
	for _, row := range rows {
		if confined(row) {
			members[r.class[row]] = append(members[r.class[row]], row)
		}
	}
	cause := fmt.Sprintf("%d of %d classes, such as %q, lie within one sequence each", len(members), len(unitsPerClass), r.Labels[first])
	if 2*len(members) < len(unitsPerClass) {
		units = slices.DeleteFunc(units, func(unit []int) bool { return slices.ContainsFunc(unit, confined) })
		return units, []string{cause + ", so those sequences are trained on and never tested"}
	}
	for i := range units {
		units[i] = slices.DeleteFunc(units[i], confined)
	}
	for _, class := range slices.Sorted(maps.Keys(members)) {
		for i, n := 0, len(members[class]); i < stretches; i++ {
			units = append(units, members[class][i*n/stretches:(i+1)*n/stretches])
		}
	}
	return slices.DeleteFunc(units, func(unit []int) bool { return len(unit) == 0 }),
		[]string{cause + ", so their rows are held out in consecutive stretches; another recording would be a harder test"}
}

// unitsPerClass returns the number of units that hold each class.
func (r *Rows) unitsPerClass(units [][]int) []int {
	unitsPerClass := make([]int, len(r.classes))
	for _, unit := range units {
		for _, part := range r.countParts(unit) {
			unitsPerClass[part.class]++
		}
	}
	return unitsPerClass
}

// confinedClasses counts the classes that lie within one unit.
func confinedClasses(unitsPerClass []int) int {
	return len(slices.DeleteFunc(slices.Clone(unitsPerClass), func(n int) bool { return n > 1 }))
}

// totals returns the number of rows of each class.
func (r *Rows) totals() []float64 {
	totals := make([]float64, len(r.classes))
	for _, class := range r.class {
		totals[class]++
	}
	return totals
}

// part is the rows that a unit has of one class.
type part struct {
	class int
	rows  float64
}

func (r *Rows) countParts(unit []int) (parts []part) {
	for _, row := range unit {
		i := slices.IndexFunc(parts, func(p part) bool { return p.class == r.class[row] })
		if i < 0 {
			i, parts = len(parts), append(parts, part{class: r.class[row]})
		}
		parts[i].rows++
	}
	return parts
}

// assignFolds returns the fold of each row, or -1. The units go, the largest first and otherwise at random, to the fold that
// most lacks its share of their classes, and of equal ones to the emptiest.
func (r *Rows) assignFolds(units [][]int, folds int, seed uint64) []int {
	rand.New(rand.NewPCG(seed, 0xf01d)).Shuffle(len(units), func(i, j int) { units[i], units[j] = units[j], units[i] })
	slices.SortStableFunc(units, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	q := len(r.classes)
	totals, held, sizes := r.totals(), make([]float64, folds*q), make([]float64, folds)
	fold := slices.Repeat([]int{-1}, r.Rows())
	for _, unit := range units {
		parts, best, least := r.countParts(unit), 0, math.Inf(1)
		for f := range folds {
			cost := 0.0 // the growth of the sum of squared shares, which is least when each fold has its own
			for _, p := range parts {
				cost += p.rows * (held[f*q+p.class] + p.rows/2) / (totals[p.class] * totals[p.class])
			}
			if cost < least || cost == least && sizes[f] < sizes[best] {
				best, least = f, cost
			}
		}
		for _, row := range unit {
			fold[row] = best
			held[best*q+r.class[row]]++
			sizes[best]++
		}
	}
	return fold
}
