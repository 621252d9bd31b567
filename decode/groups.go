package decode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"
	"strconv"
	"sync"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/labels"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/option"
)

// Groups sorts labels into classes, or into ordered bins of a quantity. Labels that are numbers are compared by value.
// It does not change once it is in use, and is safe for concurrent use.
type Groups struct {
	// Quantity is set for bins.
	Quantity bool `json:"quantity,omitempty"`
	// Labels names each group: a class by its label as it was first given, and a bin by its value. Numbers come first,
	// in their order, and then text in its order.
	Labels []string `json:"labels"`
	// Counts holds the number of rows in each group, or zeros if that is unknown.
	Counts []int `json:"counts"`
	// Values holds the value of each class, or the mean of each bin. It is nil if a label is text.
	Values []float64 `json:"values,omitempty"`
	// Edges holds the least value of each bin but the first.
	Edges []float64 `json:"edges,omitempty"`
	// ClassValues, if set, holds the values of the labels FirstIndex, FirstIndex + 1 and so on.
	ClassValues []float64 `json:"class_values,omitempty"`
	FirstIndex  int       `json:"first_index,omitempty"`

	once   sync.Once
	byText map[string]int
	byID   map[labels.ID]int
}

// Classes returns the groups of classes that are already known, in the order given. classValues may be nil.
func Classes(labels []string, counts []int, classValues []float64) (*Groups, error) {
	g := &Groups{Labels: labels, Counts: counts}
	if err := g.setClassValues(labels, classValues); err != nil {
		return nil, err
	}
	for _, label := range labels {
		v, ok := g.Value(label)
		if !ok {
			g.Values = nil
			break
		}
		g.Values = append(g.Values, v)
	}
	return g, g.check()
}

// setClassValues reads the labels as indices from 0 if one of them is 0, and otherwise from 1.
func (g *Groups) setClassValues(names []string, values []float64) error {
	if len(values) == 0 {
		return nil
	}
	g.ClassValues, g.FirstIndex = values, 1
	if slices.ContainsFunc(names, func(label string) bool { return labels.Same(label, "0") }) {
		g.FirstIndex = 0
	}
	for _, label := range names {
		if _, ok := g.Value(label); !ok {
			return option.Errorf("the label %q is no index into the %s: with {class-values}, labels count from 0 or 1",
				label, plural.Count(len(values), "class value"))
		}
	}
	return nil
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

func allFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !finite(v) })
}

func format(v float64) string { return strconv.FormatFloat(v, 'g', -1, 64) }

// Len returns the number of groups.
func (g *Groups) Len() int { return len(g.Labels) }

// Value returns the number that a label stands for, if there is one.
func (g *Groups) Value(label string) (v float64, ok bool) {
	v, ok = labels.Number(label)
	if !ok || g.ClassValues == nil {
		return v, ok
	}
	index := v - float64(g.FirstIndex)
	if index != math.Trunc(index) || index < 0 || index >= float64(len(g.ClassValues)) {
		return 0, false
	}
	return g.ClassValues[int(index)], true
}

// Index returns the group of a label, or -1 if it has none. Every number has a bin.
func (g *Groups) Index(label string) int {
	if g.Quantity {
		if v, ok := g.Value(label); ok {
			return g.bin(v)
		}
		return -1
	}
	g.once.Do(g.buildIndex)
	if class, ok := g.byText[label]; ok {
		return class
	}
	if class, ok := g.byID[labels.Identify(label)]; ok {
		return class
	}
	return -1
}

func (g *Groups) bin(v float64) int {
	return sort.Search(len(g.Edges), func(i int) bool { return g.Edges[i] > v })
}

func (g *Groups) buildIndex() {
	g.byText, g.byID = map[string]int{}, map[labels.ID]int{}
	for class, label := range g.Labels {
		g.byText[label], g.byID[labels.Identify(label)] = class, class
	}
}

// Indices appends the group of each row of a block to dst. A label without a group is an error.
func (g *Groups) Indices(dst []int, b dataset.Block) ([]int, error) {
	if err := needLabels(b); err != nil {
		return nil, err
	}
	group := -1
	for i, label := range b.Labels {
		if i == 0 || label != b.Labels[i-1] {
			group = g.Index(label)
		}
		if group < 0 {
			return nil, fmt.Errorf("%s: the label %q was not there when the labels were surveyed", b.Name, label)
		}
		dst = append(dst, group)
	}
	return dst, nil
}

func needLabels(b dataset.Block) error {
	if !b.Missing && len(b.Labels) != b.Rows {
		return option.Errorf("%s: the rows have %w; name them with {labels}", b.Name, dataset.ErrNoLabels)
	}
	return nil
}

// Relabel returns src with each label replaced by the name of its group.
func (g *Groups) Relabel(src dataset.Source) dataset.Source { return g.rename(src, g.Labels) }

func (g *Groups) rename(src dataset.Source, names []string) dataset.Source {
	return source{src.Columns(), func(ctx context.Context, visit func(dataset.Block) error) error {
		var groups []int
		var labels []string
		return src.Scan(ctx, func(b dataset.Block) (err error) {
			if groups, err = g.Indices(groups[:0], b); err != nil {
				return err
			}
			labels = labels[:0]
			for _, group := range groups {
				labels = append(labels, names[group])
			}
			if !b.Missing {
				b.Labels = labels
			}
			return visit(b)
		})
	}}
}

// withCounts returns the same groups with other counts.
func (g *Groups) withCounts(counts []int) *Groups {
	return &Groups{
		Quantity: g.Quantity, Labels: g.Labels, Counts: counts, Values: g.Values, Edges: g.Edges,
		ClassValues: g.ClassValues, FirstIndex: g.FirstIndex,
	}
}

func (g *Groups) check() error {
	if g == nil || g.Len() == 0 {
		return errors.New("there are no classes")
	}
	n := g.Len()
	switch {
	case len(g.Counts) != n || slices.Min(g.Counts) < 0:
		return errors.New("a class lacks its count of rows")
	case g.Values != nil && len(g.Values) != n, !allFinite(g.Values), !allFinite(g.ClassValues):
		return errors.New("the values do not fit the classes")
	case g.Quantity && (g.Values == nil || len(g.Edges) != n-1 || !slices.IsSorted(g.Edges)):
		return errors.New("the edges do not fit the bins")
	}
	return nil
}
