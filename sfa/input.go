package sfa

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/linalg"
	"github.com/lento/lento/moments"
)

// fitInput reads the data once to set the steps before the expansion.
func (m *Model) fitInput(ctx context.Context, b backend.Backend, src dataset.Source) error {
	opt := m.Options
	if opt.Input == Raw && opt.PCA == 0 && !opt.Expansion.IsPolynomial() {
		m.Mean = make([]float64, src.Columns())
		return nil
	}
	s := backend.NewScope(b)
	defer s.Release()
	sums, err := moments.Gather(ctx, s, src)
	if err != nil {
		return err
	}
	c, err := covarianceOf(s, sums)
	if err != nil {
		return err
	}
	m.Mean = c.columns.Mean
	switch {
	case opt.PCA == 0 && opt.Expansion.IsPolynomial():
		m.Projection, err = c.whitening(s)
	case opt.PCA > 0 || opt.Input == Whitened:
		m.Projection, err = m.components(ctx, s, c)
	default:
		m.Scale = c.columns.Standardizer()
	}
	return err
}

// whitening returns a map to uncorrelated columns of unit variance, as many as the rank.
func (c covariance) whitening(s *backend.Scope) (*mat.Dense, error) {
	span, err := c.span(s)
	if err != nil {
		return nil, err
	}
	return span.Spread(s, span.Whitener(s), c.scatter.Rows)
}

// components returns the map to the principal components that the options ask for, less those without variance.
func (m *Model) components(ctx context.Context, b backend.Backend, c covariance) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	opt, n := m.Options, c.scatter.Rows
	span, err := c.span(s)
	if err != nil {
		return nil, err
	}
	s.Free(span.R)
	a, scale := s.New(n, n), c.columns.Standardizer()
	s.Combine(a, c.weight, c.scatter, 0, backend.Matrix{})
	standardized := opt.PCAStandardized || opt.PCA == 0
	if standardized {
		factors := s.PutRow(scale...)
		s.Multiply(a, a, factors.Repeat(n, n))
		s.Multiply(a, a, factors.T().Repeat(n, n))
	}
	pairs, err := linalg.Largest(ctx, s, a, min(span.Rank(), cmp.Or(opt.PCA, n)))
	if err != nil {
		return nil, err
	}
	// The eigenvalues are good to about 1e-16 of the largest, so much smaller ones are not variances.
	k := floats.Count(func(v float64) bool { return v > 1e-14*pairs.Values[0] }, pairs.Values)
	if k < len(pairs.Values) && !standardized {
		m.warn("the columns' scales differ so much that only %d principal components can be told apart; use --pca-on standardized", k)
	} else if k < opt.PCA {
		m.warn("the data has %d principal components, not the %d asked for", k, opt.PCA)
	}
	projection, err := backend.Fetch(s, pairs.Vectors.ColRange(0, k))
	if err != nil {
		return nil, err
	}
	linalg.FixSigns(projection, projection)
	projection.Apply(func(i, j int, v float64) float64 {
		if standardized {
			v *= scale[i]
		}
		if opt.Input != Raw || opt.Expansion.IsPolynomial() {
			v /= math.Sqrt(pairs.Values[j])
		}
		return v
	}, projection)
	return projection, nil
}
