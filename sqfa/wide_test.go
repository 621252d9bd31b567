package sqfa_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa"
)

const wideColumns = 1024

// wideClasses returns two classes of a dozen rows, whose variances fall off at different rates.
func wideClasses() dataset.Source {
	class := func(seed uint64, rows int, decay float64) *mat.Dense {
		factors := scaled(tm.Noise(seed, rows, 20), func(j int) float64 { return math.Pow(decay, float64(j)) })
		x := tm.Product(factors, tm.Noise(seed+10, 20, wideColumns))
		x.Apply(func(_, j int, v float64) float64 { return 0.3 + v*float64(1+j%3) }, x)
		return x
	}
	return labelled(class(1, 12, 0.6), class(2, 14, 0.8))
}

// checkWideFit compares with a fit from statistics, which always hold the moments of all columns.
func checkWideFit(t *testing.T, b backend.Backend, opt sqfa.Options) {
	t.Helper()
	opt.Filters, opt.Restarts = 2, new(1)
	d, err := sqfa.Gather(t.Context(), tm.Scope(t), wideClasses(), opt)
	tm.Must(t, err)
	defer d.Release()
	want, err := d.Fit(t.Context(), opt)
	tm.Must(t, err)
	opt.Backend = b
	got := fit(t, opt, wideClasses())
	tm.Near(t, "objective and noise", []float64{got.Objective / want.Objective, got.Noise / want.Noise}, []float64{1, 1}, 1e-7)
	tm.NearMatrix(t, "filters", got.Filters, want.Filters, 1e-3)
	if !slices.Equal(got.Warnings, want.Warnings) {
		t.Errorf("the warnings are %q, want %q", got.Warnings, want.Warnings)
	}
}

func TestFewRowsGiveWhatTheFullSpaceGives(t *testing.T) {
	for _, opt := range []sqfa.Options{
		{}, {Standardize: true, Contrast: 100}, {Center: true, OAS: true}, {LDA: 1, Distance: sqfa.Bhattacharyya},
		{Start: tm.Noise(5, wideColumns, 1), Pairwise: true},
	} {
		checkWideFit(t, tm.Scope(t), opt)
	}
}

func TestFewRowsOnTheEmulator(t *testing.T) { checkWideFit(t, emulated(t), sqfa.Options{}) }

func TestFewRowsAreRefinedAndCrossValidated(t *testing.T) {
	src := wideClasses()
	m := fit(t, sqfa.Options{Filters: 1, Refine: true, RefineSteps: 3}, src)
	tm.Near(t, "loss", []float64{m.Refinement.LossAfter}, []float64{evaluate(t, m, src).NLL}, 1e-9)

	m = fit(t, sqfa.Options{Filters: 2, Auto: true, NoRefine: true, Distance: sqfa.Hellinger}, src)
	if m.Choice.Chosen.Accuracy < 0.9 || evaluate(t, m, src).NLL > 0.2 {
		t.Errorf("classes in different subspaces gave %+v", m.Choice.Chosen)
	}

	_, err := sqfa.Fit(t.Context(), src, sqfa.Options{Noise: new(0.0)})
	if err == nil || !strings.Contains(err.Error(), "rank 12 of 1024") {
		t.Errorf("without noise the error is %v", err)
	}
}
