package moments

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/source"
)

// Graph pairs rows by the groups that their labels put them in, and not by time.
//
// A clustered graph has all pairs within a group, weighted by 1 / its size; as in MDP, each row's pair with itself
// counts in their mean. A serial graph has all pairs between neighbouring groups. There a row counts in the covariance by
// the number of its pairs, so that with groups of equal size those at the ends count half.
type Graph struct {
	// Sizes holds the number of rows in each group. None is 0.
	Sizes  []int
	Serial bool
	// Group returns the group of a label, or a negative number if it has none.
	Group func(label string) int
}

// ErrChanged is the error for data that one reading finds different from another.
var ErrChanged = errors.New("the data changed while it was being read")

// Weights returns the weight of a row of each group, with a mean of 1 over the rows. With these weights the mean squared
// difference over the pairs is
//
//	within * (the weighted scatter within the groups) + sum of between[g] * (mean[g+1] - mean[g])^2.
func (g Graph) Weights() (weights []float64, within float64, between []float64) {
	rows, pairs := 0.0, g.Pairs()
	for _, size := range g.Sizes {
		rows += float64(size)
	}
	if !g.Serial {
		return slices.Repeat([]float64{1}, len(g.Sizes)), 2 / rows, nil
	}
	weights = make([]float64, len(g.Sizes))
	for i := range len(g.Sizes) - 1 {
		size, next := float64(g.Sizes[i]), float64(g.Sizes[i+1])
		weights[i] += next * rows / (2 * pairs)
		weights[i+1] += size * rows / (2 * pairs)
		between = append(between, size*next/pairs)
	}
	return weights, 2 / rows, between
}

// Pairs returns the number of pairs of different rows.
func (g Graph) Pairs() (pairs float64) {
	for i, size := range g.Sizes {
		if !g.Serial {
			pairs += float64(size) * float64(size-1) / 2
		} else if i > 0 {
			pairs += float64(size) * float64(g.Sizes[i-1])
		}
	}
	return pairs
}

// Groups appends the group of each row of b to dst.
func (g Graph) Groups(dst []int, b source.Block) ([]int, error) {
	if len(b.Labels) != b.Rows {
		return nil, errNoLabels
	}
	for _, label := range b.Labels {
		if dst = append(dst, g.Group(label)); dst[len(dst)-1] < 0 {
			return nil, ErrChanged
		}
	}
	return dst, nil
}

// Grouped gathers the moments of a [Graph] from each group's mean and the scatter within all groups, so that its work
// grows with the rows and not with the pairs.
type Grouped struct {
	sums    *Temporal
	graph   Graph
	weights []float64
	means   backend.Matrix // a row for each group, measured from the origin, with the signals side by side
	shift   backend.Matrix // room for a row of means
	one     backend.Matrix
	seen    map[int][]int // by the first signal of a call, the rows of each group so far
}

// NewGrouped starts on empty sums, for the given number of signals: see [Moments.signals].
func NewGrouped(s *backend.Scope, sums *Temporal, graph Graph, signals int) *Grouped {
	weights, _, _ := graph.Weights()
	width := signals * sums.Scatter.Cols
	return &Grouped{sums, graph, weights, s.New(len(weights), width), s.New(1, width), s.PutRow(1), map[int][]int{}}
}

// Add takes the rows of the contiguous matrix z, which it leaves undefined. They hold the signals from first on, and
// all calls must divide the signals alike. It is fastest if rows of one group are neighbours.
func (g *Grouped) Add(z backend.Matrix, first int, groups []int) {
	b, from := g.sums.b, first*g.sums.Scatter.Cols
	if g.seen[first] == nil {
		g.seen[first] = make([]int, len(g.weights))
	}
	g.sums.fromOrigin(g.sums.signals(z))
	shift := g.shift.ColRange(0, z.Cols)
	for row, end := 0, 0; row < len(groups); row = end {
		group := groups[row]
		for end < len(groups) && groups[end] == group {
			end++
		}
		run, mean := z.RowRange(row, end), g.means.RowRange(group, group+1).ColRange(from, from+z.Cols)
		g.seen[first][group] += run.Rows
		share := float64(run.Rows) / float64(g.seen[first][group])
		// About this point between the old mean and the run's, the run's scatter is all that its group gains.
		toward, root := 1-math.Sqrt(1-share), math.Sqrt(g.weights[group])
		b.Gemm(1/float64(run.Rows), g.one.Repeat(1, run.Rows), run, 0, shift)
		b.Combine(shift, 1, shift, -1, mean)
		b.Combine(mean, 1, mean, toward, shift)
		b.Combine(run, root, run, -root, mean.Repeat(run.Rows, run.Cols))
		b.Combine(mean, 1, mean, share-toward, shift)
	}
	b.Gram(g.sums.signals(z), backend.Sum{To: g.sums.Scatter, Weight: 1})
}

// Finish completes the sums, such that Change / Pairs is the weighted mean over the pairs.
func (g *Grouped) Finish() error {
	t, q := g.sums, len(g.weights)
	s := backend.NewScope(t.b)
	defer s.Release()
	for _, seen := range g.seen {
		if !slices.Equal(seen, g.graph.Sizes) {
			return ErrChanged
		}
	}
	pooled := g.means.Cols / t.width()
	var masses []float64
	for i, size := range g.graph.Sizes {
		t.Count += pooled * size
		masses = append(masses, slices.Repeat([]float64{g.weights[i] * float64(size)}, pooled)...)
	}
	t.Pairs = int(min(float64(pooled)*g.graph.Pairs(), math.MaxInt/2))
	scale := float64(t.Pairs) / float64(pooled)
	addOuter := func(to, rows backend.Matrix, weights []float64, weight float64) {
		roots := make([]float64, len(weights))
		for i, w := range weights {
			roots[i] = math.Sqrt(w)
		}
		s.Multiply(rows, rows, s.PutRow(roots...).T().Repeat(rows.Rows, rows.Cols))
		s.Gram(t.signals(rows), backend.Sum{To: to, Weight: weight})
	}

	_, within, between := g.graph.Weights()
	s.Combine(t.Change, within*scale, t.Scatter, 0, backend.Matrix{})
	if between != nil {
		steps := s.New(q-1, g.means.Cols)
		s.Combine(steps, 1, g.means.RowRange(1, q), -1, g.means.RowRange(0, q-1))
		addOuter(t.Change, steps, between, scale)
	}
	means := t.signals(g.means)
	s.Gemm(1/float64(t.Count), s.PutRow(masses...), means, 0, t.offset)
	s.Combine(means, 1, means, -1, t.offset.Repeat(means.Rows, means.Cols))
	addOuter(t.Scatter, g.means.Reshape(len(masses), t.width()), masses, 1)
	return s.Sync()
}

// ByGroup returns the rows in the order of their groups, and those groups.
func ByGroup(groups []int) (order, sorted []int) {
	order = make([]int, len(groups))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(groups[a], groups[b]) })
	return order, slices.Sorted(slices.Values(groups))
}

// GatherGraph is [GatherTemporal] for the pairs of a graph.
func GatherGraph(ctx context.Context, s *backend.Scope, src source.Source, graph Graph, features Features) (*Temporal, error) {
	temp := backend.NewScope(s)
	defer temp.Release()
	width := src.Columns()
	t := NewTemporal(s, 1, dimOf(features, width))
	up := uploader{s: temp, features: features, width: width, capacity: hostRows(s, width, t.width())}
	grouped := NewGrouped(temp, t, graph, 1)
	var waiting []float64
	var groups []int
	send := func(rows int) {
		order, sorted := ByGroup(groups[:rows])
		for _, row := range order {
			up.add(waiting[row*width:][:width])
		}
		grouped.Add(up.take(), 0, sorted)
		waiting, groups = slices.Delete(waiting, 0, rows*width), slices.Delete(groups, 0, rows)
	}
	err := src.Scan(ctx, func(b source.Block) (err error) {
		if b.Missing {
			return nil
		}
		groups, err = graph.Groups(groups, b)
		for waiting = append(waiting, b.Data[:b.Rows*width]...); len(groups) >= up.capacity && ctx.Err() == nil; {
			send(up.capacity)
		}
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return nil, err
	}
	if len(groups) > 0 {
		send(len(groups))
	}
	return t, grouped.Finish()
}
