package sfa_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

// allPairs is graph-based SFA by its definition: it visits every pair.
func allPairs(t *testing.T, z *mat.Dense, edge func(i, j int) float64, vertices []float64) []float64 {
	rows, n := z.Dims()
	d, total := mat.NewSymDense(n, nil), 0.0
	for i := range rows {
		for j := range rows {
			if w := edge(i, j); w > 0 {
				d.SymRankOne(d, w, mat.NewVecDense(n, floats.SubTo(make([]float64, n), z.RawRowView(i), z.RawRowView(j))))
				total += w
			}
		}
	}
	d.ScaleSym(1/total, d)
	var c mat.SymDense
	floats.Scale(float64(rows)/floats.Sum(vertices), vertices)
	stat.CovarianceMatrix(&c, z, vertices)
	return tm.Generalized(t, d, &c)
}

func TestGraphsEqualAllPairs(t *testing.T) {
	const rows, groups = 360, 12
	ordered, ranks := tm.Drifting(3, rows, 4), rand.New(rand.NewPCG(2, 2)).Perm(rows)
	x := tm.Build(rows, 4, func(i, j int) float64 { return ordered.At(ranks[i], j) })
	far := tm.Build(rows, 4, func(i, j int) float64 { return x.At(i, j) + 1e7 })
	values, names, sizes := make([]string, rows), make([]string, rows), map[string]float64{}
	for i, rank := range ranks {
		values[i], names[i] = fmt.Sprint(math.Exp(float64(rank)/100)), fmt.Sprint("class ", int(math.Sqrt(float64(rank))))
		sizes[names[i]]++
	}
	for _, c := range []struct {
		labels []string
		opt    sfa.Labels
		edge   func(i, j int) float64
		vertex func(i int) float64
	}{
		{values, sfa.Labels{Graph: sfa.Serial, Groups: groups}, func(i, j int) float64 {
			return when(math.Abs(float64(ranks[i]*groups/rows-ranks[j]*groups/rows)) == 1, 1)
		}, func(i int) float64 { return 1 - when((ranks[i]*groups/rows)%(groups-1) == 0, 0.5) }},
		{names, sfa.Labels{Graph: sfa.Clustered},
			func(i, j int) float64 { return when(names[i] == names[j], 1/sizes[names[i]]) }, func(int) float64 { return 1 }},
	} {
		for name, z := range map[string]*mat.Dense{"identity": x, "qexp": mapRows(x, quadratic)} {
			vertices := make([]float64, rows)
			for i := range vertices {
				vertices[i] = c.vertex(i)
			}
			want := allPairs(t, z, c.edge, vertices)[:4]
			for _, data := range []*mat.Dense{x, far} {
				src := tm.Reblocked(dataset.FromLabelled(data, c.labels), 7)
				m := fitSource(t, sfa.Options{Features: 4, Expansion: named(t, name), Labels: &c.opt}, src)
				tm.Near(t, fmt.Sprint(c.opt.Graph, " ", name), m.Delta, want, 1e-7)
				e, err := m.Evaluate(t.Context(), tm.Scope(t), src)
				tm.Must(t, err)
				tm.Near(t, "deltas on the same data", e.Delta, want, 1e-7)
			}
		}
	}
}

func when(condition bool, value float64) float64 {
	if condition {
		return value
	}
	return 0
}

// Rows on a circle of the label's radius, in random order, hide it from linear features and from time.
func TestDecoderEstimatesWhatAGraphFinds(t *testing.T) {
	rings := func(seed uint64) dataset.Source {
		rng, labels, x := rand.New(rand.NewPCG(seed, 0)), make([]string, 2000), tm.Noise(seed, 2000, 3)
		for i := range labels {
			radius := 1 + rng.Float64()
			sin, cos := math.Sincos(7 * rng.Float64())
			x.Set(i, 0, radius*sin+0.01*x.At(i, 0))
			x.Set(i, 1, radius*cos+0.01*x.At(i, 1))
			labels[i] = fmt.Sprint(radius)
		}
		return dataset.FromLabelled(x, labels)
	}
	m := fitSource(t, sfa.Options{Expansion: named(t, "qexp"), Labels: &sfa.Labels{Graph: sfa.Serial}}, rings(1))
	e, err := m.Evaluate(t.Context(), tm.Scope(t), rings(2))
	tm.Must(t, err)
	if e.Metrics.RMSE > 0.015 { // the noise alone gives 0.01, and chance 0.29
		t.Errorf("the RMSE is %g", e.Metrics.RMSE)
	}
	e, err = m.Evaluate(t.Context(), tm.Scope(t), dataset.FromMatrices(tm.Noise(1, 50, 3)))
	tm.Must(t, err)
	if e.Metrics != nil || e.Pairs != 49 || !strings.Contains(fmt.Sprint(e.Warnings), "time order") {
		t.Errorf("data without labels gave %+v", e)
	}
	unordered := fitSource(t, sfa.Options{Labels: &sfa.Labels{}}, rings(1))
	if !strings.Contains(fmt.Sprint(unordered.Warnings), "--graph") || len(m.Warnings) > 0 {
		t.Errorf("rows in no order gave %q, and on a graph %q", unordered.Warnings, m.Warnings)
	}
}

func TestEvaluationRepeatsTheFit(t *testing.T) {
	src := tm.Reblocked(dataset.FromMatrices(tm.Drifting(1, 300, 3), tm.Drifting(2, 4, 3), tm.Drifting(3, 90, 3)), 2)
	m := fitSource(t, sfa.Options{Expansion: named(t, "0.8exp"), Lag: 5, Delays: 1}, src)
	e, err := m.Evaluate(t.Context(), tm.Scope(t), src)
	tm.Must(t, err)
	tm.Near(t, "deltas", e.Delta, m.Delta, 1e-9)
	if e.Pairs != m.Pairs {
		t.Errorf("%d pairs, and %d in the fit", e.Pairs, m.Pairs)
	}
}

func TestEvaluationShowsFeaturesThatShrink(t *testing.T) {
	x := tm.Drifting(1, 300, 3)
	m := fitSource(t, sfa.Options{}, dataset.FromMatrices(x))
	x.Scale(0.5, x)
	e, err := m.Evaluate(t.Context(), tm.Scope(t), tm.Reblocked(dataset.FromMatrices(x), 7))
	tm.Must(t, err)
	tm.Near(t, "variances", e.Variance, []float64{0.25, 0.25, 0.25}, 1e-9)
	floats.Div(e.Delta, e.Variance)
	tm.Near(t, "deltas over variances", e.Delta, m.Delta, 1e-9)
}
