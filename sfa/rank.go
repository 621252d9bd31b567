package sfa

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/sfa/internal/slowness"
)

// setExpandedRounding gives the expanded functions the rounding errors of their input.
func (m *Model) setExpandedRounding(c *slowness.Covariance) {
	switch {
	case m.Projection != nil: // it has already left out the directions of mere rounding
	case m.Scale == nil:
		c.SetPrecision(m.precision())
	default:
		c.SetExpandedPrecision(m.precision(), m.Mean, m.Scale)
	}
}

// precision returns the binary digits with which the training data was stored, or 0 for those of a float64.
func (m *Model) precision() int {
	if m.Data == nil {
		return 0
	}
	return m.Data.Precision
}

// warnOfDrift warns if weights, which has a row for each column, ignores columns only because of a drift.
func (m *Model) warnOfDrift(b backend.Backend, c slowness.Covariance, weights *mat.Dense) error {
	isLost, err := c.IsRankLostToDrift(b, weights)
	if isLost {
		m.warn("%s", slowness.DriftWarning)
	}
	return err
}

func (m *Model) warnOfRank() {
	if m.Options.Features > m.Rank {
		m.warn("the data has rank %d, so it gives %s and not the %d asked for",
			m.Rank, plural.Count(m.Rank, "feature"), m.Options.Features)
	}
	switch pairs := min(m.Pairs, m.Samples); {
	case 2*m.Rank >= pairs:
		m.warn("%s for %s of rows overfit: this many can make a perfect slow cosine out of anything, even noise; "+
			"use more rows, --pca or a smaller expansion", plural.Count(m.Rank, "dimension"), plural.Count(pairs, "pair"))
	case m.Options.TICA != nil && m.Rank >= 10 && 10*m.Rank >= pairs:
		// The eigenvalues of white noise follow the Kesten-McKay law, which has this edge.
		share := float64(m.Rank) / float64(pairs)
		m.warn("with %d dimensions for %d pairs of rows, even noise reaches an eigenvalue near %.1f, so the timescales may be far too long; "+
			"use more rows, fewer columns or --pca", m.Rank, pairs, math.Sqrt(share*(2-share)))
	case 2*m.Rank < min(m.Dim, 2*DefaultFeatures) && len(m.Warnings) == 0:
		m.warn("only %d of %d dimensions are independent; if that is a surprise, look for a row of extreme values, "+
			"such as a code that needs --missing, or for a huge drift that the columns share", m.Rank, m.Dim)
	}
}
