package sfa

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/fitting/rowspan"
	"github.com/lento/lento/sfa/internal/slowness"
)

// setPatterns regresses the rows on the features of a linear model. Since W'CW = I, the coefficients are C W.
// c is the covariance of the coordinates in span, and weights gives the features from those.
func (m *Model) setPatterns(s *backend.Scope, c slowness.Covariance, weights backend.Matrix, span *rowSpan) (err error) {
	if m.Patterns, err = c.Times(s, weights); err != nil || span == nil {
		return err
	}
	rows, err := rowspan.Expand(s, m.Patterns.T(), span.basis)
	if err != nil {
		return err
	}
	m.Patterns = mat.DenseCopyOf(rows.T())
	for j, scale := range span.steps.Scale {
		floats.Scale(1/cmp.Or(scale, 1), m.Patterns.RawRowView(j)) // a constant column has no part in the basis
	}
	return nil
}

// patternsFit reports whether the patterns, if there are any, have a row for each input and a column for each feature.
func (m *Model) patternsFit() bool {
	if m.Patterns == nil {
		return true
	}
	rows, columns := m.Patterns.Dims()
	return rows == len(m.Mean) && columns == m.Outputs()
}
