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
func (m *Model) fitInput(ctx context.Context, b backend.Backend, extra []backend.Backend, src dataset.Source, span *rowSpan) error {
	if m.Options.Rounds() == 1 {
		m.Mean = make([]float64, src.Columns())
		return nil
	}
	s := backend.NewScope(b)
	defer s.Release()
	round, err := spread.Plain(ctx, s, extra, span.project(s, src))
	if err != nil {
		return err
	}
	return m.solveInput(ctx, s, round, span)
}

func (m *Model) solveInput(ctx context.Context, s *backend.Scope, round moments.Round, span *rowSpan) error {
	opt := m.Options
	c, err := slowness.CovarianceOf(s, round.Batches[0].Moments)
	if err != nil {
		return err
	}
	if m.Mean, err = span.mean(s, c.Columns.Mean); err != nil {
		return err
	}
	c.SetPrecision(m.precision())
	switch {
	case opt.PCA == 0 && opt.Expansion.IsPolynomial():
		m.Projection, err = c.Whitening(s)
		if err == nil {
			err = m.warnOfDrift(s, c, m.Projection)
		}
	case opt.PCA > 0 || opt.Input == Whitened:
		_, err = m.setComponents(ctx, s, c, span)
	default:
		m.Scale = c.Columns.Standardizer()
	}
	return err
}

// setComponents sets the projection to the principal components that the options ask for, less those without variance. c is
// the covariance of the coordinates in span, and the result is the same projection from those.
func (m *Model) setComponents(ctx context.Context, b backend.Backend, c slowness.Covariance, span *rowSpan) (*mat.Dense, error) {
	opt := m.Options
	projection, inside, lost, err := span.components(ctx, b, c, slowness.PCA{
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
	m.Projection = projection
	return inside, nil
}
