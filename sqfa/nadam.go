package sqfa

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sqfa/internal/ascent"
)

// runNAdam moves each of the solutions by NAdam's steps, and keeps the best point on its way. A solution counts as
// converged if the last tenth of the steps added little.
func (o objective) runNAdam(ctx context.Context, solutions []solution, opt Options) error {
	s := backend.NewScope(o.data.s)
	defer s.Release()
	m, n := solutions[0].filters.Dims()
	shared, release := o.data.sharedObjective(ctx, s, o.metric, m, len(solutions))
	defer release()
	f, steps := o.rule.Impose(shared, n), cmp.Or(opt.Steps, DefaultSteps)
	points, optimizers, earlier := make([][]float64, len(solutions)), make([]ascent.NAdam, len(solutions)), make([]float64, len(solutions))
	for i := range solutions {
		points[i], optimizers[i].Rate = slices.Clone(solutions[i].filters.RawMatrix().Data), cmp.Or(opt.Rate, DefaultRate)
		solutions[i].value = math.Inf(-1)
		o.rule.Apply(points[i], n)
	}
	for step := 0; step <= steps; step++ {
		values, gradients, err := f(points)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, point := range points {
			p := &solutions[i]
			if values[i] > p.value {
				p.filters, p.value = mat.NewDense(m, n, slices.Clone(point)), values[i]
			}
			if step < steps-steps/10 {
				earlier[i] = p.value
			}
			p.history, p.converged = append(p.history, p.value), p.value-earlier[i] <= 10*exploring.Tolerance*p.value
			if !math.IsNaN(values[i]) {
				optimizers[i].Step(point, gradients[i])
				o.rule.Apply(point, n)
			}
		}
		opt.report(float64(step) / float64(steps))
	}
	return nil
}
