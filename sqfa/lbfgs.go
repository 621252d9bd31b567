package sqfa

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sqfa/internal/ascent"
	"github.com/lento/lento/sqfa/internal/filters"
)

var (
	// exploring tells the maxima apart, and finishing fixes the objective to about nine digits.
	exploring = ascent.Options{FirstStep: 0.5, Tolerance: 1e-5}
	finishing = ascent.Options{FirstStep: 0.02, Tolerance: 1e-9}
)

// A run that has not converged in plainEvaluations goes on in whitened coordinates, for whitenedEvaluations more.
// Those are slower on most data, but far faster where the columns' scales differ widely.
const plainEvaluations, whitenedEvaluations = 150, 1500

// roughEvaluations replaces both in a trial. The runs that need more are mostly those that overfit.
const roughEvaluations = 60

// solution is the result of optimising from one start.
type solution struct {
	filters   *mat.Dense // as rows of length 1
	value     float64
	converged bool
	history   []float64 // the value at the start, and after each step
}

// extend adds to the history the values of a run that began where the last one ended.
func (p *solution) extend(values []float64) {
	p.history = slices.Concat(p.history, values[min(1, len(p.history)):])
}

// objective is the function to maximise: the sum of the distances between classes, over filters that obey the rule.
type objective struct {
	data   *Statistics
	metric metric
	rule   filters.Constraint
	rough  bool // is set to stop each run after roughEvaluations
}

// runLBFGS improves each of the solutions by L-BFGS, until the stopping rule holds.
func (o objective) runLBFGS(ctx context.Context, solutions []solution, stopping ascent.Options) ([]solution, error) {
	s := backend.NewScope(o.data.s)
	defer s.Release()
	m, n := solutions[0].filters.Dims()
	shared, release := o.data.sharedObjective(ctx, s, o.metric, m, len(solutions))
	defer release()
	f := o.rule.Impose(shared, n)
	for i := range solutions {
		solutions[i].converged = false
	}
	first, most := plainEvaluations, whitenedEvaluations
	if o.rough {
		first, most = roughEvaluations, roughEvaluations
	}
	// If the objective does not change under linear maps of the data, whitening has no drawback, so it is used at once.
	if !o.metric.spanOnly() {
		if err := o.ascend(ctx, solutions, plain(f), stopping, first); err != nil {
			return nil, err
		}
	}
	unfinished := func(p solution) bool { return !p.converged }
	if !slices.ContainsFunc(solutions, unfinished) {
		return solutions, nil
	}
	c, err := o.whitened(s, f)
	round := most
	if o.metric.spanOnly() {
		round = first // each round makes the filters orthogonal again
	}
	for done := 0; done < most && err == nil && slices.ContainsFunc(solutions, unfinished); done += round {
		err = o.ascend(ctx, solutions, c, stopping, round)
	}
	return solutions, err
}

// coordinates is the objective as a function of the variables that L-BFGS changes.
type coordinates struct {
	evaluate       filters.Surface
	point, filters func([]float64) ([]float64, error) // each undoes the other
}

// ascend runs L-BFGS on the solutions that have not converged. Each step evaluates all of them in one batch.
func (o objective) ascend(ctx context.Context, solutions []solution, c coordinates, stopping ascent.Options, evaluations int) error {
	optimizers := make([]*ascent.LBFGS, len(solutions))
	var active []*ascent.LBFGS
	for i, p := range solutions {
		if !p.converged {
			start, err := c.point(p.filters.RawMatrix().Data)
			if err != nil {
				return err
			}
			optimizers[i] = ascent.New(start, stopping)
			active = append(active, optimizers[i])
		}
	}
	for ; len(active) > 0 && evaluations > 0; evaluations-- {
		points := make([][]float64, len(active))
		for i, a := range active {
			points[i] = a.Point
		}
		values, gradients, err := c.evaluate(points)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, a := range active {
			a.Advance(values[i], gradients[i])
		}
		abandonDuplicates(optimizers, solutions[0].filters.RawMatrix().Cols)
		active = slices.DeleteFunc(active, func(a *ascent.LBFGS) bool { return a.Stopped })
	}
	for i, done := range optimizers {
		if done == nil {
			continue
		}
		p := &solutions[i]
		p.value, p.converged = done.Value(), done.Converged
		if done.Best == nil {
			continue
		}
		rows, err := c.filters(done.Best)
		if err != nil {
			return err
		}
		m, n := p.filters.Dims()
		o.rule.Apply(rows, n)
		p.filters = mat.NewDense(m, n, rows)
		p.extend(done.Values())
	}
	return nil
}

// abandonDuplicates stops each optimizer that is just behind another, both in value and in the span of its filters of n
// entries, since it would only repeat the other's work. It is left without a value.
func abandonDuplicates(optimizers []*ascent.LBFGS, n int) {
	const closeValue, closeSpan = 0.02, 0.05
	spans := make([][][]float64, len(optimizers))
	span := func(i int) [][]float64 {
		if spans[i] == nil {
			for row := range slices.Chunk(slices.Clone(optimizers[i].Best), n) {
				filters.Orthonormalise(row, spans[i])
				spans[i] = append(spans[i], row)
			}
		}
		return spans[i]
	}
	for i, c := range optimizers {
		for j, ahead := range optimizers {
			if c == nil || c.Stopped || ahead == nil || !(c.Value() < ahead.Value() && c.Value() > (1-closeValue)*ahead.Value()) {
				continue
			}
			apart := float64(len(span(i))) // the sum of the squared sines of the angles between the spans
			for _, u := range span(i) {
				for _, v := range span(j) {
					apart -= math.Pow(floats.Dot(u, v), 2)
				}
			}
			if apart < closeSpan {
				c.Abandon()
			}
		}
	}
}

// plain coordinates are the filters themselves.
func plain(f filters.Surface) coordinates {
	same := func(rows []float64) ([]float64, error) { return rows, nil }
	return coordinates{f, same, same}
}

// whitened returns f in the coordinates in which the pooled moments, with the noise, are the identity.
func (o objective) whitened(s *backend.Scope, f filters.Surface) (coordinates, error) {
	w, err := filters.Whiten(s, o.data.Pooled, o.metric.noise)
	point := func(rows []float64) ([]float64, error) { return w.Point(rows, o.rule, o.metric.spanOnly()) }
	return coordinates{w.Impose(f), point, w.Filters}, err
}
