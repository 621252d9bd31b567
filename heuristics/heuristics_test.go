package heuristics

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
)

func Example() {
	results, err := Evaluate(context.Background(), Options{Expansions: expansion.Paper()[:2], Dim: 10})
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range results {
		fmt.Printf("%s has %d dimensions, and doubles a frequency with the error %.1f\n", r.Expansion, r.Dim, r.P[1])
	}
	// Output:
	// identity has 10 dimensions, and doubles a frequency with the error 1.0
	// qexp has 65 dimensions, and doubles a frequency with the error 0.8
}

func TestTableII(t *testing.T) {
	if testing.Short() {
		t.Skip("the full-size experiment")
	}
	nan := math.NaN()
	printed := [][9]float64{ // P1 to P7, Ov, Oamp
		{0, 1, 1, 1, 1, 1, 1, 0.9969, 1},
		{0, 0.7810, 0.7071, 0.7933, 0.8209, 0.7137, 0.7163, 1.0959, 1.0520},
		{0, 0.7810, 0.7032, 0.7934, 0.7755, 0.6962, 0.6599, nan, nan},
		{0.3777, 0.7348, 0.6706, 0.7725, 0.8084, 0.6603, 0.6608, 1.0946, 0.9631},
		{0.1122, 0.7815, 0.6421, 0.8259, 0.7118, 0.6134, 0.5518, nan, nan},
		{0.2648, 0.7431, 0.7225, 0.7766, 0.8202, 0.6673, 0.6607, 1.0938, 0.9793},
		{0.0122, 0.7498, 0.6659, 0.7853, 0.7251, 0.6099, 0.5574, nan, nan},
		{0, 0.7431, 1.0001, 0.7766, 1, 1, 1.0001, 0.9970, 0.9854},
		{0, 0.7810, 1.0001, 0.7933, 1, 1, 1, 0.9977, 1.0872},
	}
	results, err := Evaluate(t.Context(), Options{Seed: 7, Backend: tm.Scope(t)})
	tm.Must(t, err)
	for i, r := range results {
		// Each tolerance is the bias of the printed value and five standard deviations over seeds.
		tolerances := [9]float64{0.013, 0.015, 0.018, 0.014, 0.018, 0.018, 0.021, 0.006, 0.013}
		if r.Dim > 120 {
			tolerances[7] = 0.025
		}
		for row, got := range append(r.P[:], r.OvLabels, r.Oamp) {
			tm.Near(t, fmt.Sprintf("%s, row %d", r.Expansion, row+1), []float64{got}, printed[i][row:row+1], tolerances[row])
		}
		theory := math.Sqrt(float64(r.Dim) / float64(DefaultSamples-r.Dim))
		tm.Near(t, r.Expansion.String()+", equation 5", []float64{r.Ov}, []float64{theory}, 0.03)
	}
	tm.Near(t, "the score of qexp/q2", []float64{results[3].Score()}, []float64{0.837}, 0.02)
}

// Least squares and whitening by gonum's SVD, on the whole expansion, must equal both designs.
func TestRegressionAgainstSVD(t *testing.T) {
	for _, c := range []struct {
		name       string
		rows, cols int
	}{
		{"identity", 200, 3}, {"qexp", 17000, 4}, {"qexp/q2", 700, 23}, {"qexp*0.4/q3", 300, 5}, {"cexp/q3", 5000, 4},
		{"identity+qexp+sexp", 300, 4}, {"qexp*0.001", 300, 3},
	} {
		s := tm.Scope(t)
		e, err := expansion.Parse(c.name)
		tm.Must(t, err)
		train, test := s.PutDense(tm.Noise(1, c.rows, c.cols)), s.PutDense(tm.Noise(2, c.rows, c.cols))
		target := tm.Build(c.rows, 1, func(i, _ int) float64 { return 2 + math.Sin(float64(i)) })
		got, err := regress(t.Context(), s, e, train, test, target.RawMatrix().Data, true)
		tm.Must(t, err)

		z := s.New(2*c.rows, e.Dim(c.cols))
		e.Plan(c.cols).Apply(s, z.RowRange(0, c.rows), train)
		e.Plan(c.cols).Apply(s, z.RowRange(c.rows, 2*c.rows), test)
		var both, u, w mat.Dense
		both.Augment(tm.Build(2*c.rows, 1, func(int, int) float64 { return 1 }), tm.Fetch(t, s, z))
		var svd mat.SVD
		if !svd.Factorize(both.Slice(0, c.rows, 0, z.Cols+1), mat.SVDThin) {
			t.Fatal("no SVD")
		}
		rank := svd.Rank(1e-10)
		svd.SolveTo(&w, target, rank)
		tm.Near(t, c.name+": predictions", got.predictions, tm.Product(both.Slice(c.rows, 2*c.rows, 0, z.Cols+1), &w).RawMatrix().Data, 1e-9)

		svd.UTo(&u)
		norms := make([]float64, c.rows)
		for i := range norms { // a row's leverage, less the constant's share, is its whitened square over rows - 1
			row := u.RowView(i).(*mat.VecDense).SliceVec(0, rank)
			norms[i] = math.Sqrt((mat.Dot(row, row) - 1/float64(c.rows)) * float64(c.rows-1) / float64(rank-1))
		}
		tm.Near(t, c.name+": norms", got.norms, norms, 1e-9)
	}
}

// The problems share one pass, and must come out as they do one by one.
func TestProblemsEqualSingleRegressions(t *testing.T) {
	s := tm.Scope(t)
	for _, c := range []struct {
		name    string
		samples int
	}{{"cexp/q3", 3000}, {"identity+qexp*0.4+0.8exp", 500}, {"pexp4", 30}} {
		e, err := expansion.Parse(c.name)
		tm.Must(t, err)
		tm.Must(t, newSignals(Options{Samples: c.samples, Dim: 2}, s).at(s, 1, func(tr *trial) error {
			got, err := tr.richness(t.Context(), e)
			for i, p := range problems {
				train, test := tr.train.ColRange(p.first-1, p.last), tr.test.ColRange(p.first-1, p.last)
				if i == 0 {
					test = train
				}
				target := mat.Col(nil, p.target, tm.Fetch(t, s, tr.wanted))
				fit, err := regress(t.Context(), s, e, train, test, target, false)
				tm.Must(t, err)
				tm.Near(t, fmt.Sprintf("%s, P%d", e, i+1), got[i:i+1], []float64{rmse(fit.predictions, target)}, 1e-8)
			}
			return err
		}))
	}
}

func TestUndefinedFromAsManyDimensionsAsSamples(t *testing.T) {
	for samples, defined := range map[int]bool{20: false, 21: true} {
		results, err := Evaluate(t.Context(), Options{Expansions: expansion.Paper()[1:2], Samples: samples, Dim: 5})
		tm.Must(t, err)
		r := results[0]
		if math.IsNaN(r.Ov+r.OvLabels+r.Oamp+r.Score()) == defined || slices.ContainsFunc(r.P[:], math.IsNaN) {
			t.Errorf("%d samples of 20 dimensions give %+v", samples, r)
		}
	}
}

func TestDefaultExpansionsTooLargeToMeasureAreSkipped(t *testing.T) {
	if work := (Options{Samples: 10 * DefaultSamples}).Work(); work > 10.001*(Options{}).Work() {
		t.Errorf("ten times the samples take %g operations, against %g", work, Options{}.Work())
	}
	results, err := Evaluate(t.Context(), Options{Samples: 200, Dim: 5, maxDim: 30})
	tm.Must(t, err)
	for _, r := range results {
		if cubic := r.Dim == 55; r.Skipped != cubic || math.IsNaN(r.Ov+r.Oamp) != cubic || math.IsNaN(r.P[6]) {
			t.Errorf("got %+v", r)
		}
	}
}

func TestErrors(t *testing.T) {
	huge, err := expansion.Parse("qexp*900")
	tm.Must(t, err)
	for want, opt := range map[string]Options{
		"at least 20":              {Samples: 5},
		"out of memory":            {Samples: 1 << 40},
		"lower --samples or --dim": {Samples: 1e6, Dim: 150, Expansions: expansion.Paper()[2:3]},
		"overflows":                {Samples: 100, Dim: 3, Expansions: []expansion.Expansion{huge}},
	} {
		if _, err := Evaluate(t.Context(), opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
	ending, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Evaluate(ending, Options{Progress: func(float64) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled evaluation gave %v", err)
	}
}
