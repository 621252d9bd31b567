package heuristics

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
)

// inputs stands for o_first to o_last.
type inputs struct{ first, last int }

func (in inputs) count() int { return in.last - in.first + 1 }

// problems holds P1 to P7. P1 is judged on the training data, and the others on the test data.
var problems = [...]struct {
	inputs
	target int
}{
	{inputs{1, 1}, o1},   // the identity function
	{inputs{1, 1}, c2},   // the frequency doubler
	{inputs{1, 2}, c3},   // a higher harmonic from two lower ones
	{inputs{1, 1}, sine}, // a sine from a cosine
	{inputs{2, 3}, c1},   // the slowest harmonic from faster ones, here and below
	{inputs{2, 4}, c1},
	{inputs{3, 5}, c1},
}

// group is the expansion of some inputs, in the columns from from to to-1 of a matrix.
type group struct {
	inputs
	from, to int
}

// layOut puts the expansions of all the problems' inputs side by side, but for those that the samples cannot determine.
// A design is built for rows of the given width, and keeps the functions of a problem's inputs alone, if it has any.
func layOut(e expansion.Expansion, samples, width int) (groups []group, dim int) {
	for _, p := range problems {
		size := e.DimAmong(p.count(), max(width, named))
		if size > 0 && size < samples && !slices.ContainsFunc(groups, func(g group) bool { return g.inputs == p.inputs }) {
			groups, dim = append(groups, group{p.inputs, dim, dim + size}), dim+size
		}
	}
	return groups, dim
}

// richness returns the error on each problem. The regressions are tiny, so that one at a time they would cost a GPU far
// more in launches than in arithmetic. They share one pass over the samples instead, and the host solves them.
func (t *trial) richness(ctx context.Context, e expansion.Expansion) ([]float64, error) {
	rows, errs := t.train.Rows, slices.Repeat([]float64{math.NaN()}, len(problems))
	for i, p := range problems {
		if e.DimAmong(p.count(), t.train.Cols) == 0 {
			errs[i] = 1 // the deviation of every target
		}
	}
	groups, dim := layOut(e, rows, t.dim)
	if dim == 0 {
		return errs, nil
	}
	s := backend.NewScope(t.s)
	defer s.Release()
	all := t.design(ctx, s, e, groups)
	weights, intercepts, err := t.fitProblems(all, groups)
	if err != nil {
		return nil, err
	}

	residuals, wanted := s.New(rows, len(problems)), s.New(rows, len(problems))
	all.predict(residuals, t.test, weights.RawMatrix().Data)
	t.design(ctx, s, e, groups[:1]).predict(residuals.ColRange(0, 1), t.train, mat.Col(nil, 0, weights)[:groups[0].to])
	var columns []int
	for _, p := range problems {
		columns = append(columns, p.target)
	}
	s.Select(wanted, t.wanted, nil, columns)
	s.Combine(wanted, 1, wanted, -1, s.PutRow(intercepts...).Repeat(rows, len(problems)))
	s.Combine(residuals, 1, residuals, -1, wanted)
	squares, err := backend.Values(s, s.Product(residuals.T(), residuals).Diagonal())
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	for i, p := range problems {
		if !slices.ContainsFunc(groups, func(g group) bool { return g.inputs == p.inputs }) {
			continue
		}
		if errs[i] = math.Sqrt(squares[i] / float64(rows)); !(errs[i] <= math.MaxFloat64) {
			return nil, errOverflow
		}
	}
	return errs, nil
}

func (t *trial) design(ctx context.Context, s *backend.Scope, e expansion.Expansion, groups []group) blocks {
	plans := make([]*expansion.Plan, len(groups))
	for i, g := range groups {
		plans[i] = e.PlanAmong(g.count(), t.train.Cols)
	}
	return blocks{
		ctx:   ctx,
		s:     s,
		dim:   groups[len(groups)-1].to,
		train: t.train,
		expand: func(b backend.Backend, dst, x backend.Matrix) {
			for i, g := range groups {
				plans[i].Apply(b, dst.ColRange(g.from, g.to), x.ColRange(g.first-1, g.last))
			}
		},
	}
}

// fitProblems returns a column of weights for each problem, which is zero outside its group, and its intercept.
func (t *trial) fitProblems(all blocks, groups []group) (weights *mat.Dense, intercepts []float64, err error) {
	joint, columns, err := all.joint(t.wanted)
	if err != nil {
		return nil, nil, err
	}
	fetched, err := backend.Fetch(all.s, joint)
	if err != nil {
		return nil, nil, err
	}
	host := backend.NewScope(t.host)
	defer host.Release()
	scatter := host.PutDense(fetched)
	weights, intercepts = mat.NewDense(all.dim, len(problems), nil), make([]float64, len(problems))
	for _, g := range groups {
		_, fitted, err := part(scatter, columns, g.from, g.to, all.dim).leastSquares(host, t.train.Rows)
		if err != nil {
			return nil, nil, err
		}
		for i, p := range problems {
			if p.inputs != g.inputs {
				continue
			}
			intercepts[i] = columns.Mean[all.dim+p.target]
			for j := g.from; j < g.to; j++ {
				weights.Set(j, i, fitted.At(j-g.from, p.target))
				intercepts[i] -= weights.At(j, i) * columns.Mean[j]
			}
		}
	}
	return weights, intercepts, nil
}
