package sfa_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

// weightedSource gives each row the log weight that a function has for its index in its sequence.
type weightedSource struct {
	dataset.Source
	logWeight func(row int) float64
}

func (w weightedSource) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	return w.Source.Scan(ctx, func(b dataset.Block) error {
		for i := range b.Rows {
			b.LogWeights = append(b.LogWeights, w.logWeight(b.Offset+i))
		}
		return visit(b)
	})
}

// weightedDeltas forms C and D term by term, and solves them with gonum.
func weightedDeltas(t *testing.T, sequences []*mat.Dense, weight func(row int) float64, lag int, isTICA bool) []float64 {
	_, n := sequences[0].Dims()
	var terms []mat.Vector
	var weights []float64
	c, d, pairs := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil), 0.0
	for _, x := range sequences {
		for i := range x.RawMatrix().Rows {
			hasPair, w := i+lag < x.RawMatrix().Rows, weight(i)
			if hasPair || !isTICA {
				terms, weights = append(terms, x.RowView(i)), append(weights, w)
			}
			if hasPair && isTICA {
				terms, weights = append(terms, x.RowView(i+lag)), append(weights, w)
			}
			if hasPair {
				var change mat.VecDense
				change.SubVec(x.RowView(i+lag), x.RowView(i))
				d.RankOne(d, w, &change, &change)
				pairs += w
			}
		}
	}
	mean, total, squares := mat.NewVecDense(n, nil), 0.0, 0.0
	for i, w := range weights {
		mean.AddScaledVec(mean, w, terms[i])
		total, squares = total+w, squares+w*w
	}
	for i, w := range weights {
		var centred mat.VecDense
		centred.AddScaledVec(terms[i], -1/total, mean)
		c.RankOne(c, w, &centred, &centred)
	}
	if !isTICA {
		total -= squares / total
	}
	c.Scale(1/total, c)
	d.Scale(1/pairs, d)
	return slices.Sorted(slices.Values(tm.Generalized(t, d, c)))
}

func TestWeightsAgainstPlainSums(t *testing.T) {
	// The weights grow, so that their unit changes between blocks. The first rows have none, and exp would overflow.
	const offset = 900
	logWeight := func(row int) float64 {
		if row < 40 || row%7 == 0 {
			return math.Inf(-1)
		}
		return float64(row)/8000 + math.Sin(float64(row))
	}
	var plain, expanded []*mat.Dense
	var sequences []mat.Matrix
	for seed, rows := range []int{300, 2, 25000} {
		x := tm.Noise(uint64(seed), rows, 2)
		for i := 1; i < rows; i++ {
			x.Set(i, 0, 0.9*x.At(i-1, 0)+x.At(i, 0))
		}
		plain, sequences = append(plain, x), append(sequences, x)
		expanded = append(expanded, tm.Build(rows, 5, func(i, j int) float64 {
			a, b := x.At(i, 0), x.At(i, 1)
			return [...]float64{a, b, a * a, a * b, b * b}[j]
		}))
	}
	src := weightedSource{dataset.FromMatrices(sequences...), func(row int) float64 { return logWeight(row) + offset }}
	weight := func(row int) float64 { return math.Exp(logWeight(row)) }
	quadratic, err := expansion.Parse("qexp")
	tm.Must(t, err)
	extra := cpu.New(cpu.Options{Threads: 1})
	defer func() { tm.Must(t, extra.Close()) }()
	for _, opt := range []sfa.Options{
		{Lag: 1}, {Lag: 3, Expansion: quadratic}, {Lag: 3, TICA: &sfa.TICA{}}, {Lag: 1, TICA: &sfa.TICA{}, Expansion: quadratic},
	} {
		name, rows := fmt.Sprint("lag ", opt.Lag, ", ", opt.Expansion, ", TICA ", opt.TICA), plain
		if !opt.Expansion.IsIdentity() {
			rows = expanded
		}
		want := weightedDeltas(t, rows, weight, opt.Lag, opt.TICA != nil)
		m, err := sfa.Fit(t.Context(), src, opt)
		tm.Must(t, err)
		tm.Near(t, name, m.Delta, want, 1e-10)
		tm.Near(t, "rows and pairs", []float64{float64(m.Samples), float64(m.Pairs)},
			[]float64{25302, float64(25300 - 2*opt.Lag + max(0, 2-opt.Lag))}, 0)

		e, err := m.Evaluate(t.Context(), nil, src)
		tm.Must(t, err)
		tm.Near(t, name+", evaluated", e.Delta, want, 1e-10)
		if opt.TICA == nil {
			tm.Near(t, "variances", e.Variance, slices.Repeat([]float64{1}, len(want)), 1e-10)
		} else {
			all, err := sfa.FitTimescales(t.Context(), src, []int{opt.Lag, 20}, opt)
			tm.Must(t, err)
			tm.Near(t, name+", among other lags", all.Eigenvalues[0], m.Eigenvalues(), 1e-10)
		}

		opt.Extra = []backend.Backend{extra}
		shared, err := sfa.Fit(t.Context(), tm.Reblocked(src, 17), opt)
		tm.Must(t, err)
		tm.Near(t, name+", on two backends", append(shared.Delta, shared.EffectiveRows/m.EffectiveRows), append(want, 1), 1e-10)
	}
}

func TestEqualWeightsChangeNothing(t *testing.T) {
	rows := dataset.FromMatrices(tm.Noise(1, 200, 4))
	opt := sfa.Options{PCA: 3, Delays: 1}
	want, err := sfa.Fit(t.Context(), rows, opt)
	tm.Must(t, err)
	got, err := sfa.Fit(t.Context(), weightedSource{rows, func(int) float64 { return -2000 }}, opt)
	tm.Must(t, err)
	tm.Near(t, "deltas and effective rows", append(got.Delta, got.EffectiveRows), append(want.Delta, 199), 1e-12)
	tm.NearMatrix(t, "weights", got.Weights, want.Weights, 1e-10)
}

func TestWeightsThatLeaveLittle(t *testing.T) {
	for want, logWeight := range map[string]func(row int) float64{
		"weights are all 0":            func(int) float64 { return math.Inf(-1) },
		"weights of all pairs are 0":   func(row int) float64 { return math.Log(float64(row / 199)) },
		"infinite or no number":        func(int) float64 { return math.NaN() },
		"only 10.0 rows of 200":        func(row int) float64 { return math.Log(float64(row / 190)) },
		"only 1.0 rows of 200, so a f": func(row int) float64 { return -10 * float64(row) },
	} {
		m, err := sfa.Fit(t.Context(), weightedSource{dataset.FromMatrices(tm.Noise(1, 200, 2)), logWeight}, sfa.Options{})
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.Join(m.Warnings, "; ")
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
