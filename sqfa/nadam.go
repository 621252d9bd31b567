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
func (p problem) runNAdam(ctx context.Context, solutions []solution, opt Options) error {
	s := backend.NewScope(p.data.s)
	defer s.Release()
	m, n := solutions[0].filters.Dims()
	f, release := p.objective(ctx, s, solutions)
	defer release()
	steps := cmp.Or(opt.Steps, DefaultSteps)
	count := len(solutions)
	points, optimizers, earlier := make([][]float64, count), make([]ascent.NAdam, count), make([]float64, count)
	for i := range solutions {
		points[i], optimizers[i].Rate = slices.Clone(solutions[i].filters.RawMatrix().Data), cmp.Or(opt.Rate, DefaultRate)
		solutions[i].value = math.Inf(-1)
		p.rule.Apply(points[i], n)
	}
	for step := 0; step <= steps; step++ {
		values, gradients, err := f(points)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, point := range points {
			best := &solutions[i]
			if values[i] > best.value {
				best.filters, best.value = mat.NewDense(m, n, slices.Clone(point)), values[i]
			}
			if step < steps-steps/10 {
				earlier[i] = best.value
			}
			best.history = append(best.history, best.value)
			best.converged = best.value-earlier[i] <= 10*exploring.Tolerance*best.value
			if !math.IsNaN(values[i]) {
				optimizers[i].Step(point, gradients[i])
				p.rule.Apply(point, n)
			}
		}
		opt.report(float64(step) / float64(steps))
	}
	return nil
}
