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

// stride moves each of the peaks by NAdam's steps, and leaves it at the highest point on its way. It counts as converged
// if the last tenth of the steps added little.
func (l landscape) stride(ctx context.Context, peaks []peak, opt Options) error {
	s := backend.NewScope(l.data.s)
	defer s.Release()
	m, n := peaks[0].filters.Dims()
	shared, release := l.data.sharedObjective(ctx, s, l.metric, m, len(peaks))
	defer release()
	f, steps := l.rule.Impose(shared, n), cmp.Or(opt.Steps, DefaultSteps)
	points, walkers, earlier := make([][]float64, len(peaks)), make([]ascent.NAdam, len(peaks)), make([]float64, len(peaks))
	for i := range peaks {
		points[i], walkers[i].Rate = slices.Clone(peaks[i].filters.RawMatrix().Data), cmp.Or(opt.Rate, DefaultRate)
		peaks[i].value = math.Inf(-1)
		l.rule.Apply(points[i], n)
	}
	for step := 0; step <= steps; step++ {
		values, gradients, err := f(points)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, point := range points {
			p := &peaks[i]
			if values[i] > p.value {
				p.filters, p.value = mat.NewDense(m, n, slices.Clone(point)), values[i]
			}
			if step < steps-steps/10 {
				earlier[i] = p.value
			}
			p.history, p.converged = append(p.history, p.value), p.value-earlier[i] <= 10*exploring.Tolerance*p.value
			if !math.IsNaN(values[i]) {
				walkers[i].Step(point, gradients[i])
				l.rule.Apply(point, n)
			}
		}
		opt.report(float64(step) / float64(steps))
	}
	return nil
}
