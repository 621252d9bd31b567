package hierarchy_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa/hierarchy"
)

// slowProducts returns frames of four values. Each half has a slow product, and the two products differ only by noise.
func slowProducts() *mat.Dense {
	x := tm.Noise(1, 3000, 4)
	for i := range 3000 {
		for _, j := range []int{0, 2} {
			x.Set(i, j, math.Copysign(1, x.At(i, j)))
			x.Set(i, j+1, x.At(i, j)*math.Sin(float64(i)/10)+0.3*x.At(i, j+1))
		}
	}
	return x
}

func tune(t *testing.T, frames []mat.Matrix, network string, names ...string) (*hierarchy.Model, *hierarchy.Tuning) {
	t.Helper()
	var search hierarchy.Search
	for _, name := range names {
		e, err := expansion.Parse(name)
		tm.Must(t, err)
		search.Expansions = append(search.Expansions, e)
	}
	n, err := hierarchy.Parse(network, "")
	tm.Must(t, err)
	m, tuning, err := hierarchy.Tune(t.Context(), dataset.FromMatrices(frames...), hierarchy.Options{Network: n}, search)
	tm.Must(t, err)
	return m, tuning
}

func TestTuneGivesEachLayerItsOwnExpansion(t *testing.T) {
	x := slowProducts()
	m, _ := tune(t, []mat.Matrix{x}, "field=2 outputs=1\nfield=all outputs=1", "qexp", "sexp", "identity")
	if first, top := m.Options.Network[0].Expansion, m.Options.Network[1].Expansion; first.String() != "qexp" || !top.IsIdentity() {
		t.Errorf("the layers have %s and %s", first, top)
	}
	want, err := hierarchy.Fit(t.Context(), dataset.FromMatrices(x), m.Options)
	tm.Must(t, err)
	tm.Near(t, "the deltas", m.Delta, want.Delta, 0)
}

// Five equal sequences make every fold alike, so a fit to four of them is the trial.
func TestATrialIsTheScoreOfEvaluate(t *testing.T) {
	x := slowProducts().Slice(0, 400, 0, 4)
	m, tuning := tune(t, []mat.Matrix{x, x, x, x, x}, "field=2 pca=2 outputs=2 clip=2\nfield=all outputs=2", "qexp/q2")
	fitted, err := hierarchy.Fit(t.Context(), dataset.FromMatrices(x, x, x, x), m.Options)
	tm.Must(t, err)
	e, err := fitted.Evaluate(t.Context(), nil, dataset.FromMatrices(x))
	tm.Must(t, err)
	tm.Near(t, "the top layer's score", []float64{tuning.Trials[1].Score}, []float64{e.Score}, 1e-9)
}

func TestTuneRejectsWhatAmplifiesOutliers(t *testing.T) {
	x := slowProducts()
	x.SetRow(100, []float64{4, 4, 4, 4})
	var frames []mat.Matrix
	ends := []int{0, 600, 1100, 1800, 2350, 3000} // the first sequence is a fifth, and so is held out
	for i := range 5 {
		frames = append(frames, x.Slice(ends[i], ends[i+1], 0, 4))
	}
	m, tuning := tune(t, frames, "field=all outputs=1", "qexp", "qexp/q2")
	if !tuning.Trials[0].Rejected || tuning.Trials[1].Rejected || m.Options.Network[0].Expansion.String() != "qexp/q2" {
		t.Errorf("the trials are %+v", tuning.Trials)
	}
	if _, tuning = tune(t, frames, "field=all outputs=1 clip=4", "qexp"); tuning.Trials[0].Rejected {
		t.Errorf("with clipping the trial is %+v", tuning.Trials[0])
	}
	if m, _ = tune(t, frames, "field=all outputs=1", "qexp"); !strings.Contains(strings.Join(m.Warnings, ""), "every expansion amplifies") {
		t.Errorf("the warnings are %q", m.Warnings)
	}
}
