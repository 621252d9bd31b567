package slowness

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
)

// Covariance is C = weight scatter. Both triangles are set.
type Covariance struct {
	Columns moments.Columns
	// Rounding, if it is set, holds the variance of each column's rounding errors. They add nothing to the rank.
	Rounding []float64
	scatter  backend.Matrix
	weight   float64
}

// CovarianceOf shares the memory of sums.
func CovarianceOf(b backend.Backend, sums *moments.Moments) (Covariance, error) {
	b.Mirror(sums.Scatter)
	columns, err := sums.Columns()
	return Covariance{Columns: columns, scatter: sums.Scatter, weight: 1 / sums.UnbiasedWeight()}, err
}

func (c Covariance) span(s *backend.Scope) (span linalg.Span, err error) {
	if c.Rounding == nil {
		span, err = linalg.Factor(s, c.weight, c.scatter, c.Columns.RankScale())
	} else {
		span, err = linalg.FactorRounded(s, c.weight, c.scatter, c.Columns.RankScale(), c.Rounding)
	}
	if err == nil && span.Rank() == 0 {
		err = moments.ErrConstant
	}
	return span, err
}

// Times returns C w.
func (c Covariance) Times(s *backend.Scope, w backend.Matrix) (*mat.Dense, error) {
	product := s.New(w.Rows, w.Cols)
	defer s.Free(product)
	s.Gemm(c.weight, c.scatter, w, 0, product)
	return backend.Fetch(s, product)
}

// Whitening returns a map to uncorrelated columns of unit variance, as many as the rank.
func (c Covariance) Whitening(b backend.Backend) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	span, err := c.span(s)
	if err != nil {
		return nil, err
	}
	return span.Spread(s, span.Whitener(s), c.scatter.Rows)
}

// leastVariance is the share of the largest eigenvalue below which one is no variance. They are good to about 1e-16 of it.
const leastVariance = 1e-14

// PCA says which principal components to take.
type PCA struct {
	Components   int
	Standardized bool // those of standardised columns
	Whitened     bool // scaled to unit variance
}

// Components returns the map to the leading principal components, less those without variance. It reports whether some
// were lost, because the columns' scales differ too much to tell them apart.
func (c Covariance) Components(ctx context.Context, b backend.Backend, opt PCA) (projection *mat.Dense, lost bool, err error) {
	s := backend.NewScope(b)
	defer s.Release()
	n := c.scatter.Rows
	span, err := c.span(s)
	if err != nil {
		return nil, false, err
	}
	s.Free(span.R)
	a, scale := s.New(n, n), c.Columns.Standardizer()
	s.Combine(a, c.weight, c.scatter, 0, backend.Matrix{})
	if opt.Standardized {
		factors := s.PutRow(scale...)
		s.Multiply(a, a, factors.Repeat(n, n))
		s.Multiply(a, a, factors.T().Repeat(n, n))
	}
	pairs, err := linalg.Largest(ctx, s, a, min(span.Rank(), opt.Components))
	if err != nil {
		return nil, false, err
	}
	k := floats.Count(func(v float64) bool { return v > leastVariance*pairs.Values[0] }, pairs.Values)
	if projection, err = backend.Fetch(s, pairs.Vectors.ColRange(0, k)); err != nil {
		return nil, false, err
	}
	linalg.FixSigns(projection, projection)
	projection.Apply(func(i, j int, v float64) float64 {
		if opt.Standardized {
			v *= scale[i]
		}
		if opt.Whitened {
			v /= math.Sqrt(pairs.Values[j])
		}
		return v
	}, projection)
	return projection, k < len(pairs.Values) && !opt.Standardized, nil
}
