package report

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sqfa"
)

func TestStimuliWithAConstantColumnAndOtherData(t *testing.T) {
	x := wandering(200, 3)
	x.SetCol(1, slices.Repeat([]float64{5}, 200))
	m := must(sfa.Fit(t.Context(), dataset.FromMatrices(x), sfa.Options{Expansion: must(expansion.Parse("sexp")), Features: 1}))
	m.Data = &dataset.Layout{Width: 3, Table: true}
	alone := markOf[chart.Bars](t, must(SFA(t.Context(), m, Options{})), "stimuli", 0).Values
	x.Mul(x, mat.NewDiagDense(3, []float64{50, 1, 1}))
	beside := markOf[chart.Bars](t, must(SFA(t.Context(), m, Options{Data: dataset.FromMatrices(x)})), "stimuli", 0).Values
	if floats.HasNaN(alone) || !floats.Equal(alone, beside) {
		t.Errorf("got %v, and with data %v", alone, beside)
	}
}

func TestAnOutlierLeavesTheEllipsesReadable(t *testing.T) {
	m := must(sqfa.Fit(t.Context(), labelled(30, 2, "1", "2"), sqfa.Options{Filters: 2, Restarts: new(0), Standardize: true}))
	x := mat.NewDense(3, 2, []float64{1, 0, 1e6, 1e5, 0, 1})
	p := must(SQFA(t.Context(), m, Options{Data: dataset.FromLabelled(x, []string{"1", "1", "1"})}))
	if dots := markOf[chart.Dots](t, p, "classes", 0); len(dots.X) != 2 || peak(dots.X) > 10 {
		t.Errorf("the dots lie at %v", dots.X)
	}
	page := htmlOf(t, p)
	for text, want := range map[string]bool{"without 1 more": true, "standardised values": true, "RMSE": false} {
		if strings.Contains(page, text) != want {
			t.Errorf("the page is wrong about %q", text)
		}
	}
}

func TestAKineticMapIsAsSlowOnItsOwnData(t *testing.T) {
	src := dataset.FromMatrices(wandering(200, 3))
	m := must(sfa.Fit(t.Context(), src, sfa.Options{TICA: &sfa.TICA{KineticMap: true}}))
	if page := htmlOf(t, must(SFA(t.Context(), m, Options{Data: src}))); !strings.Contains(page, "This is the training data") {
		t.Error("the deltas on the training data differ from those of training")
	}
}
