package slowness

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/fitting/rowspan"
	"github.com/lento/lento/internal/numerics/linalg"
)

// WideComponents is [Covariance.Components] for the covariance of coordinates in the orthonormal rows of basis. The
// components are those of the rows that the coordinates stand for, and projection has a row for each of their columns.
// For standardised components those columns must have a variance of about 1 already, or of 0.
func (c Covariance) WideComponents(ctx context.Context, b backend.Backend, basis backend.Matrix, opt PCA) (
	projection *mat.Dense, lost bool, err error,
) {
	c.Rounding = nil // the basis has left out the directions of mere rounding
	if opt.Standardized {
		projection, err = c.standardizedComponents(ctx, b, basis, opt)
		return projection, false, err
	}
	inside, lost, err := c.Components(ctx, b, opt)
	if err != nil {
		return nil, false, err
	}
	rows, err := rowspan.Expand(b, inside.T(), basis)
	if err != nil {
		return nil, false, err
	}
	projection = mat.DenseCopyOf(rows.T())
	linalg.FixSigns(projection, projection)
	return projection, lost, nil
}

// standardizedComponents standardises the columns once more, because TICA and graphs do not weigh all rows alike.
//
// With W'CW = I, the few rows of Y = W'C basis have the columns' covariance as Y'Y. Once Y's columns have length 1, an
// eigenpair (l, u) of YY' gives the component Y'u / sqrt(l), of variance l.
func (c Covariance) standardizedComponents(ctx context.Context, b backend.Backend, basis backend.Matrix, opt PCA) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	w, err := c.Whitening(s)
	if err != nil {
		return nil, err
	}
	factor := s.Product(s.PutDense(w).T(), c.scatter)
	s.Combine(factor, c.weight, factor, 0, backend.Matrix{})
	y, variances := s.Product(factor, basis), s.New(basis.Cols, 1)
	s.RowDots(variances, y.T(), y.T())
	scale, err := backend.Values(s, variances)
	if err != nil {
		return nil, err
	}
	for j, variance := range scale {
		scale[j] = 0
		if variance > linalg.RankTolerance {
			scale[j] = 1 / math.Sqrt(variance)
		}
	}
	s.Multiply(y, y, s.PutRow(scale...).Repeat(y.Rows, y.Cols))
	pairs, err := linalg.Largest(ctx, s, s.Product(y, y.T()), min(y.Rows, opt.Components))
	if err != nil {
		return nil, err
	}
	k := floats.Count(func(v float64) bool { return v > leastVariance*pairs.Values[0] }, pairs.Values)
	projection, err := backend.Fetch(s, s.Product(y.T(), pairs.Vectors.ColRange(0, k)))
	if err != nil {
		return nil, err
	}
	linalg.FixSigns(projection, projection)
	projection.Apply(func(i, j int, v float64) float64 {
		if opt.Whitened {
			return v * scale[i] / pairs.Values[j]
		}
		return v * scale[i] / math.Sqrt(pairs.Values[j])
	}, projection)
	return projection, nil
}
