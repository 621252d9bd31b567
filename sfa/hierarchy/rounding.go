package hierarchy

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sfa/internal/slowness"
)

// withoutRounding returns the solver of a step, made to ignore directions that hold only the rounding errors of frames
// that were stored as float32 or float16. Only the first layer meets those.
func (m *Model) withoutRounding(step trainingStep) solver {
	if m.Data == nil || m.Data.Precision == 0 || step.layer > 0 {
		return step.solver
	}
	digits, layer := m.Data.Precision, m.Options.Network[0]
	if step.before == 0 {
		return func(ctx context.Context, s *backend.Scope, p slowness.Problem) (*mat.Dense, error) {
			p.SetPrecision(digits)
			return step.solver(ctx, s, p)
		}
	}
	if layer.PCA > 0 || layer.SFA > 0 || layer.Expansion.IsPolynomial() {
		return step.solver // the step before has left them out
	}
	mean, scale := m.Weights[0].standardization()
	return func(ctx context.Context, s *backend.Scope, p slowness.Problem) (*mat.Dense, error) {
		p.SetExpandedPrecision(digits, mean, scale)
		return step.solver(ctx, s, p)
	}
}

// standardization returns the mean and the scale of each input of each node, for a layer that only standardises them.
func (w Weights) standardization() (mean, scale []float64) {
	rows, inputs := w.Projection.Dims()
	for i := range rows {
		mean = append(mean, w.Mean.At(i/inputs, i%inputs))
		scale = append(scale, w.Projection.At(i, i%inputs))
	}
	return mean, scale
}
