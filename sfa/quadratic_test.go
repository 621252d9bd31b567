package sfa_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

func TestFormsGiveTheFeatures(t *testing.T) {
	x := tm.Drifting(5, 600, 6)
	for _, c := range []struct {
		expansion string
		pca       int
	}{{"qexp", 0}, {"qexp", 4}, {"sexp", 0}, {"identity+qexp", 3}, {"identity", 0}} {
		m := fit(t, sfa.Options{Expansion: named(t, c.expansion), PCA: c.pca, Features: 3}, x)
		q, err := m.Quadratic(t.Context())
		tm.Must(t, err)
		want, err := m.Apply(x)
		tm.Must(t, err)
		forms := []sfa.Form{q.Form(0), q.Form(1), q.Form(2)}
		tm.NearMatrix(t, c.expansion, tm.Build(600, 3, func(i, j int) float64 {
			return forms[j].At(floats.SubTo(make([]float64, 6), x.RawRowView(i), m.Mean))
		}), want, 1e-9)
	}
	for _, name := range []string{"0.8exp", "qexp/q2", "cexp", "qexp*0.9"} {
		if _, err := fit(t, sfa.Options{Expansion: named(t, name)}, x).Quadratic(t.Context()); !errors.Is(err, sfa.ErrNotQuadratic) {
			t.Errorf("%s gave %v", name, err)
		}
	}
	m := fit(t, sfa.Options{}, x)
	m.Scale = []float64{1, 1, math.Inf(1), 1, 1, 1}
	if _, err := m.Quadratic(t.Context()); err == nil {
		t.Error("an infinite scale gave no error")
	}
}

func TestStimuliBeatAllOthersOfTheirNorm(t *testing.T) {
	x := tm.Drifting(6, 500, 3)
	negated := tm.Build(500, 3, func(i, j int) float64 { return -x.At(i, j) })
	// With the negated rows as well, a feature has no linear part or no quadratic one: the two degenerate cases.
	for _, sequences := range [][]mat.Matrix{{x}, {x, negated}} {
		m := fit(t, sfa.Options{Expansion: named(t, "qexp")}, sequences...)
		q, err := m.Quadratic(t.Context())
		tm.Must(t, err)
		if len(sequences) == 1 {
			var c mat.SymDense
			stat.CovarianceMatrix(&c, x, nil)
			tm.Near(t, "norm", []float64{q.Norm}, []float64{math.Sqrt(c.Trace())}, 1e-9)
		}
		others := mapRows(tm.Noise(1, 3000, 3), func(d []float64) []float64 {
			return floats.AddScaledTo(d, m.Mean, q.Norm/floats.Norm(d, 2), d)
		})
		responses, err := m.Apply(others)
		tm.Must(t, err)
		for k := range m.Outputs() {
			s, err := q.Stimuli(k, q.Norm)
			tm.Must(t, err)
			tm.Near(t, "norms", []float64{floats.Norm(s.Excitatory, 2), floats.Norm(s.Inhibitory, 2)}, []float64{q.Norm, q.Norm}, 1e-9)
			got, err := m.Apply(tm.Build(2, 3, func(i, j int) float64 { return m.Mean[j] + [][]float64{s.Excitatory, s.Inhibitory}[i][j] }))
			tm.Must(t, err)
			tm.Near(t, "responses", mat.Col(nil, k, got), []float64{s.Highest, s.Lowest}, 1e-8)
			if column := mat.Col(nil, k, responses); floats.Max(column) > s.Highest || floats.Min(column) < s.Lowest {
				t.Errorf("feature %d ranges from %g to %g, beyond %+v", k+1, floats.Min(column), floats.Max(column), s)
			}
		}
	}
}
