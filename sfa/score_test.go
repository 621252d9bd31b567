package sfa_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/test/testenv"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sfa"
)

func scoreOf(t *testing.T, m *sfa.Model, src dataset.Source) float64 {
	t.Helper()
	e, err := m.Evaluate(t.Context(), nil, src)
	tm.Must(t, err)
	return e.Score
}

// A wave of angular frequency w has the eigenvalue cos(w lag), over whole periods.
func TestScoreDependsOnlyOnTheSpanOfTheFeatures(t *testing.T) {
	const lag, period = 3, 600
	cycles := []float64{5, 20, 90} // the last has a negative eigenvalue
	x := tm.Build(50*period+lag, 3, func(i, j int) float64 { return math.Sin(2 * math.Pi * cycles[j] * float64(i) / period) })
	want := math.Pow(math.Cos(2*math.Pi*5*lag/period), 2) + math.Pow(math.Cos(2*math.Pi*20*lag/period), 2)
	mixing := func(weights mat.Matrix) *sfa.Model {
		return &sfa.Model{Map: model.Map{Weights: mat.DenseCopyOf(weights)}, Options: sfa.Options{Lag: lag}}
	}
	for name, weights := range map[string]mat.Matrix{
		"as they are":           tm.Identity(3),
		"shrunk and exploded":   mat.NewDiagDense(3, []float64{1e-30, 1e30, 1}),
		"mixed, and duplicated": tm.Noise(1, 3, 7),
	} {
		tm.Near(t, name, []float64{scoreOf(t, mixing(weights), dataset.FromMatrices(x))}, []float64{want}, 1e-9)
	}
	x.Set(100, 0, 1e6)
	if score := scoreOf(t, mixing(tm.Identity(3)), dataset.FromMatrices(x)); !(score < want-0.9) {
		t.Errorf("with an outlier in the slowest feature the score is %v, and without it %v", score, want)
	}
	if score := scoreOf(t, mixing(tm.Identity(3)), dataset.FromMatrices(x.Slice(0, lag, 0, 3))); !math.IsNaN(score) {
		t.Errorf("without a pair the score is %v", score)
	}
	if score := scoreOf(t, mixing(tm.Identity(3)), dataset.FromMatrices(mat.NewDense(9, 3, nil))); score != 0 {
		t.Errorf("constant features score %v", score)
	}
}

func openShared(t *testing.T, name string) dataset.Source {
	t.Helper()
	set, err := dataset.Open(t.Context(), []string{testenv.Shared(t, name)}, dataset.Options{})
	tm.Must(t, err)
	t.Cleanup(func() { tm.Must(t, set.Close()) })
	return set
}

func parsed(t *testing.T, names ...string) (all []expansion.Expansion) {
	t.Helper()
	for _, name := range names {
		e, err := expansion.Parse(name)
		tm.Must(t, err)
		all = append(all, e)
	}
	return all
}

func TestScoreOfTheDistancesIsNumPys(t *testing.T) {
	train, test := openShared(t, "md/ala2_distances_0.npy"), openShared(t, "md/ala2_distances_1.npy")
	for name, want := range map[string]float64{"identity": 1.183057, "0.8exp": 1.202130} {
		m, err := sfa.Fit(t.Context(), train, sfa.Options{Features: 3, Lag: 5, Expansion: parsed(t, name)[0]})
		tm.Must(t, err)
		tm.Near(t, name, []float64{scoreOf(t, m, test)}, []float64{want}, 1e-6)
	}
}
