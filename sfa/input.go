package sfa

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/slowness"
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
	c, err := slowness.CovarianceOf(s, sums)
	if err != nil {
		return err
	}
	m.Mean = c.Columns.Mean
	switch {
	case opt.PCA == 0 && opt.Expansion.IsPolynomial():
		m.Projection, err = c.Whitening(s)
	case opt.PCA > 0 || opt.Input == Whitened:
		m.Projection, err = m.components(ctx, s, c)
	default:
		m.Scale = c.Columns.Standardizer()
	}
	return err
}

// components returns the map to the principal components that the options ask for, less those without variance.
func (m *Model) components(ctx context.Context, b backend.Backend, c slowness.Covariance) (*mat.Dense, error) {
	opt := m.Options
	projection, lost, err := c.Components(ctx, b, slowness.PCA{
		Components:   cmp.Or(opt.PCA, len(c.Columns.Mean)),
		Standardized: opt.PCAStandardized || opt.PCA == 0,
		Whitened:     opt.Input != Raw || opt.Expansion.IsPolynomial(),
	})
	if err != nil {
		return nil, err
	}
	if _, k := projection.Dims(); lost {
		m.warn("the columns' scales differ so much that only %d principal components can be told apart; use --pca-on standardized", k)
	} else if k < opt.PCA {
		m.warn("the data has %d principal components, not the %d asked for", k, opt.PCA)
	}
	return projection, nil
}
