package sfa

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa/internal/slowness"
)

// Rounds returns how many readings gather moments: 2 if the input of an expansion is scaled first, and otherwise 1.
func (o Options) Rounds() int {
	if o.Expansion.IsIdentity() || o.Input == Raw && o.PCA == 0 && !o.Expansion.IsPolynomial() {
		return 1
	}
	return 2
}

// fitInput sets the steps before the expansion, which may take a round.
func (m *Model) fitInput(ctx context.Context, b backend.Backend, extra []backend.Backend, src dataset.Source) error {
	if m.Options.Rounds() == 1 {
		m.Mean = make([]float64, src.Columns())
		return nil
	}
	s := backend.NewScope(b)
	defer s.Release()
	round, err := spread.Plain(ctx, s, extra, src)
	if err != nil {
		return err
	}
	return m.solveInput(ctx, s, round)
}

func (m *Model) solveInput(ctx context.Context, s *backend.Scope, round moments.Round) error {
	opt := m.Options
	c, err := slowness.CovarianceOf(s, round.Batches[0].Moments)
	if err != nil {
		return err
	}
	m.Mean = c.Columns.Mean
	c.SetPrecision(m.precision())
	switch {
	case opt.PCA == 0 && opt.Expansion.IsPolynomial():
		m.Projection, err = c.Whitening(s)
		if err == nil {
			err = m.warnOfDrift(s, c, m.Projection)
		}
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
	_, k := projection.Dims()
	if lost {
		m.warn("the columns' scales differ so much that only %s can be told apart; use --pca-on standardized",
			plural.Count(k, "principal component"))
	} else if k < opt.PCA {
		m.warn("the data has %s, not the %d asked for", plural.Count(k, "principal component"), opt.PCA)
	}
	return projection, nil
}
