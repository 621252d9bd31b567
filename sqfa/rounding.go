package sqfa

import (
	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
)

// factor finds the span of c, the covariance or the second moments of some preprocessed rows. squares holds the mean
// square of each of their columns. For rows that were stored as float32 or float16, the span leaves out the directions
// that hold only rounding errors.
func (d *Statistics) factor(s *backend.Scope, c backend.Matrix, squares []float64) (linalg.Span, error) {
	scale := moments.Columns{Mean: make([]float64, len(squares)), Variance: squares}.RankScale()
	// Contrast normalisation and a change of basis mix the errors of the columns.
	if d.layout == nil || d.layout.Precision == 0 || d.made.Contrast > 0 || d.span != nil {
		return linalg.Factor(s, 1, c, scale)
	}
	rounding := make([]float64, len(squares))
	for j, square := range squares {
		offset := 0.0
		if d.shift != nil {
			offset = d.shift[j]
		}
		if d.scale != nil {
			offset *= d.scale[j]
		}
		rounding[j] = linalg.RoundingVariance(square+offset*offset, d.layout.Precision)
	}
	return linalg.FactorRounded(s, 1, c, scale, rounding)
}
