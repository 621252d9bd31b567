package sfa_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

func TestPatternsAreTheRegressionOfRowsOnFeatures(t *testing.T) {
	narrow, wide := tm.Product(tm.Drifting(1, 300, 6), tm.Mixing(2, 6)), wideRows(1, 40, 60)
	for _, c := range []struct {
		x   *mat.Dense
		opt sfa.Options
	}{
		{narrow, sfa.Options{Features: 2}},
		{narrow, sfa.Options{Features: 2, PCA: 4, PCAStandardized: true}},
		{narrow, sfa.Options{Features: 6, TICA: &sfa.TICA{KineticMap: true}}}, // at full rank, how rows are weighed is moot
		{wide, sfa.Options{Features: 3, PCA: 6}},
		{wide, sfa.Options{Features: 3, PCA: 6, PCAStandardized: true}},
	} {
		m, err := sfa.Fit(t.Context(), dataset.FromMatrices(c.x), c.opt)
		tm.Must(t, err)
		features, err := m.Apply(c.x)
		tm.Must(t, err)
		var centred, want mat.Dense
		centred.Apply(func(_, j int, v float64) float64 { return v - m.Mean[j] }, c.x)
		tm.Must(t, want.Solve(features, &centred))
		tm.NearMatrix(t, "patterns", m.Patterns, want.T(), 1e-8*mat.Max(&want))
	}
}
