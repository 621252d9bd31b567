package decode

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/labels"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// The two kinds of label, as [dataset.Layout] names them.
const (
	TargetClass = "class"
	TargetValue = "value"
)

const (
	// DefaultBins is the number of bins of a quantity.
	DefaultBins = 25
	// rowsPerBin is the fewest rows, on average, that the default number of bins leaves to each.
	rowsPerBin = 20
	// fewClasses is the most whole numbers that are taken for classes without being told.
	fewClasses = 50
	// maxClasses bounds the memory of a survey.
	maxClasses = 1 << 16
)

// Grouping says how labels form groups. The zero value is the default.
type Grouping struct {
	// Target is TargetClass or TargetValue. By default labels are classes if one is text, if there are ClassValues, or
	// if they are at most 50 different whole numbers. Otherwise they are a quantity.
	Target string
	// ClassValues holds the value of each class, where the labels are indices: from 0 if one is 0, and otherwise from 1.
	ClassValues []float64
	// Bins is the most bins of a quantity. The default is DefaultBins, or as many as get 20 rows each.
	Bins int
}

// GroupingOf returns what a layout, which may be nil, says about its labels.
func GroupingOf(l *dataset.Layout) Grouping {
	if l == nil {
		return Grouping{}
	}
	return Grouping{Target: l.Target, ClassValues: l.ClassValues}
}

// Survey reads the labels of src once, in bounded memory, and returns their groups: at least two. Bins have counts as
// equal as they can be while equal labels stay together.
func Survey(ctx context.Context, src dataset.Source, how Grouping) (*Groups, error) {
	if how.Bins < 0 || how.Bins == 1 || !slices.Contains([]string{"", TargetClass, TargetValue}, how.Target) {
		return nil, fmt.Errorf("the target must be class or value and the bins at least 2, not %q and %d", how.Target, how.Bins)
	}
	var c labelCounts
	err := src.Scan(ctx, func(b dataset.Block) error {
		for from, to := 0, 0; from < len(b.Labels); from = to {
			for to < len(b.Labels) && b.Labels[to] == b.Labels[from] {
				to++
			}
			if err := c.add(b.Labels[from], to-from, how.Target); err != nil {
				return fmt.Errorf("%s: %w", b.Name, err)
			}
		}
		return needLabels(b)
	})
	if err != nil {
		return nil, err
	}
	g, err := c.groups(how)
	if err == nil && g.Len() == 1 {
		return nil, option.Errorf("every row has the label %s, and two different ones are needed; check {labels}", g.Labels[0])
	}
	return g, err
}

// labelCounts counts the labels, both as classes and as values of a quantity, since it is not yet known which they are.
type labelCounts struct {
	numbers tally
	hasText bool
	index   labels.Index // numbers the classes
	classes []classCount // no more are added once there are over maxClasses
}

type classCount struct {
	label string // as it was first spelled
	rows  int
}

var errManyClasses = option.Errorf("over %d different labels are too many for classes; check {labels} and {target}", maxClasses)

func (c *labelCounts) add(label string, count int, target string) error {
	v, isNumber := labels.Number(label)
	switch {
	case isNumber:
		c.numbers.add(v, count)
	case target == TargetValue:
		return option.Errorf("the label %q is not a number, so it is no value of a quantity; use {target} class or {graph} clustered", label)
	default:
		c.hasText = true
	}
	if len(c.classes) > maxClasses {
		if c.hasText {
			return errManyClasses
		}
		return nil
	}
	class, isNew := c.index.Add(label)
	if isNew {
		c.classes = append(c.classes, classCount{label: strings.Clone(label)})
	}
	c.classes[class].rows += count
	return nil
}

func (c *labelCounts) groups(how Grouping) (*Groups, error) {
	cells := c.numbers.sorted()
	if len(c.classes) == 0 {
		return nil, moments.ErrNoRows
	}
	indices := len(how.ClassValues) > 0
	few := len(c.classes) <= fewClasses && !slices.ContainsFunc(cells, func(c cell) bool { return c.least != math.Trunc(c.least) })
	quantity := how.Target == TargetValue || how.Target == "" && !c.hasText && !indices && !few
	if quantity && !indices {
		return new(Groups).cut(cells, how.Bins), nil
	}
	if len(c.classes) > maxClasses {
		return nil, errManyClasses
	}
	slices.SortFunc(c.classes, func(a, b classCount) int { return labels.Compare(a.label, b.label) })
	var names []string
	var counts []int
	for _, class := range c.classes {
		names, counts = append(names, class.label), append(counts, class.rows)
	}
	g, err := Classes(names, counts, how.ClassValues)
	if err != nil || !quantity {
		return g, err
	}
	var values tally
	for class, v := range g.Values {
		values.add(v, counts[class])
	}
	return (&Groups{ClassValues: g.ClassValues, FirstIndex: g.FirstIndex}).cut(values.sorted(), how.Bins), nil
}

// cut gives g its bins. Each takes the cells that bring it nearest to an equal share of the rows that are left.
func (g *Groups) cut(cells []cell, bins int) *Groups {
	rows := total(cells)
	bins = min(max(2, min(cmp.Or(bins, min(DefaultBins, rows/rowsPerBin)), rows/2)), len(cells))
	g.Quantity = true
	for ; bins > 0; bins-- {
		bin, share := cells[0], float64(rows)/float64(bins)
		for cells = cells[1:]; len(cells) >= bins && float64(bin.count)+float64(cells[0].count)/2 < share; cells = cells[1:] {
			bin = bin.with(cells[0])
		}
		if g.Len() > 0 {
			g.Edges = append(g.Edges, bin.least)
		}
		g.Labels, g.Counts, g.Values = append(g.Labels, format(bin.mean)), append(g.Counts, bin.count), append(g.Values, bin.mean)
		rows -= bin.count
	}
	return g
}
