package decode

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/moments"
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
	c := census{texts: map[string]int{}, spellings: map[float64]string{}}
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
		return nil, fmt.Errorf("every row has the label %s, and two different ones are needed; check --labels", g.Labels[0])
	}
	return g, err
}

// census counts labels.
type census struct {
	texts     map[string]int
	numbers   tally
	spellings map[float64]string // of the first maxClasses numbers
}

var errManyClasses = fmt.Errorf("over %d different labels are too many for classes; check --labels and --target", maxClasses)

func (c *census) add(label string, count int, target string) error {
	v, ok := number(label)
	switch {
	case ok:
		if c.numbers.add(v, count) && len(c.spellings) < maxClasses {
			c.spellings[v] = strings.Clone(label)
		}
	case target == TargetValue:
		return fmt.Errorf("the label %q is not a number, so it is no value of a quantity; use --target class or --graph clustered", label)
	case len(c.texts) > maxClasses:
		return errManyClasses
	default:
		c.texts[strings.Clone(label)] += count
	}
	return nil
}

func (c *census) groups(how Grouping) (*Groups, error) {
	cells := c.numbers.sorted()
	if len(cells)+len(c.texts) == 0 {
		return nil, moments.ErrNoRows
	}
	indices := len(how.ClassValues) > 0
	few := len(cells) <= fewClasses && !slices.ContainsFunc(cells, func(c cell) bool { return c.least != math.Trunc(c.least) })
	quantity := how.Target == TargetValue || how.Target == "" && len(c.texts) == 0 && !indices && !few
	if quantity && !indices {
		return new(Groups).cut(cells, how.Bins), nil
	}
	if len(cells)+len(c.texts) > maxClasses {
		return nil, errManyClasses
	}
	var labels []string
	var counts []int
	for _, cell := range cells {
		labels, counts = append(labels, c.spellings[cell.least]), append(counts, cell.count)
	}
	for _, label := range slices.Sorted(maps.Keys(c.texts)) {
		labels, counts = append(labels, label), append(counts, c.texts[label])
	}
	g, err := Classes(labels, counts, how.ClassValues)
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
	for g.Quantity = true; bins > 0; bins-- {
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
