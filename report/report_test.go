package report

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/bench"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/monitor"
	"github.com/lento/lento/sqfa"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func noise(rows, columns int) *mat.Dense {
	return mat.NewDense(rows, columns, linalg.Normal(rand.New(rand.NewPCG(uint64(rows), 1)), rows*columns))
}

// wandering returns columns of different sizes that each forget their values at their own rate.
func wandering(rows, columns int) *mat.Dense {
	x := noise(rows, columns)
	for i := 1; i < rows; i++ {
		for j := range columns {
			x.Set(i, j, float64(j+1)*x.At(i, j)+x.At(i-1, j)*0.9/float64(j+1))
		}
	}
	return x
}

// labelled returns rows whose class shows in the variance of one column.
func labelled(each, columns int, labels ...string) dataset.Source {
	x := noise(each*len(labels), columns)
	x.Apply(func(i, j int, v float64) float64 { return v * map[bool]float64{true: 3, false: 1}[i/each%columns == j] }, x)
	return dataset.FromLabelled(x, series(each*len(labels), func(i int) string { return labels[i/each] }))
}

// markOf returns the first mark of a kind in a panel of a figure.
func markOf[M chart.Mark](t *testing.T, p *Page, name string, panel int) M {
	t.Helper()
	for _, mark := range must(p.Figure(name)).chart.Panels[panel].Marks {
		if m, ok := mark.(M); ok {
			return m
		}
	}
	t.Fatalf("panel %d of %s has no such mark", panel, name)
	return *new(M)
}

func htmlOf(t *testing.T, p *Page) string {
	t.Helper()
	var file bytes.Buffer
	if err := p.WriteHTML(&file); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestEnvelopeKeepsTheExtremesOfEachStretch(t *testing.T) {
	values := noise(1000, 1).RawMatrix().Data
	copy(values[100:], nans(200))
	e := inspect.EnvelopeOf(values, 20)
	if e.Step != 64 || len(e.Low[0]) != 16 {
		t.Fatalf("%d stretches of %d rows", len(e.Low[0]), e.Step)
	}
	for i, stretch := range slices.Collect(slices.Chunk(values, e.Step)) {
		low, high := extent(stretch)
		if !slices.ContainsFunc(stretch, finite) {
			low, high = math.NaN(), math.NaN()
		}
		if got := []float64{e.Low[0][i], e.High[0][i]}; !floats.Same(got, []float64{low, high}) {
			t.Errorf("stretch %d spans %v, want %v to %v", i, got, low, high)
		}
	}
}

func TestEllipsesLieTwoDeviationsOut(t *testing.T) {
	mean, c := []float64{1, 0, -2}, mat.NewSymDense(3, []float64{4, 0, -1.5, 0, 1, 0, -1.5, 0, 1})
	var marginal mat.Cholesky
	marginal.Factorize(mat.NewSymDense(2, []float64{4, -1.5, -1.5, 1}))
	x, y := ellipse(mean, c, 0, 2)
	for i := range x {
		d := stat.Mahalanobis(mat.NewVecDense(2, []float64{x[i], y[i]}), mat.NewVecDense(2, []float64{1, -2}), &marginal)
		if math.Abs(d-2) > 1e-12 {
			t.Fatalf("corner %d lies at %v", i, d)
		}
	}
}

func TestDriversAreTheSlopesOfTheFeatures(t *testing.T) {
	x := wandering(200, 3)
	src := dataset.FromMatrices(x)
	for _, name := range []string{"identity", "qexp", "sexp"} {
		m := must(sfa.Fit(t.Context(), src, sfa.Options{Expansion: must(expansion.Parse(name)), Features: 2}))
		form, want := must(m.Quadratic(t.Context())).Form(1), make([]float64, 3)
		for j := range want {
			for i := range 200 {
				slope := form.F[j] + floats.Dot(mat.Row(nil, j, form.H), floats.SubTo(make([]float64, 3), x.RawRowView(i), m.Mean))
				want[j] += slope * slope / 200
			}
			want[j] = math.Sqrt(want[j]) * stat.StdDev(mat.Col(nil, j, x), nil)
			if name == "identity" {
				want[j] = math.Copysign(want[j], form.F[j])
			}
		}
		p := must(SFA(t.Context(), m, Options{Data: src}))
		if got := markOf[chart.Bars](t, p, "inputs", 1).Values; !floats.EqualApprox(got, want, 1e-4) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
		r := stat.Correlation(mat.Col(nil, 2, x), mat.Col(nil, 1, must(m.Apply(x))), nil)
		if got := markOf[chart.Bars](t, p, "correlations", 1).Values[2]; math.Abs(got-r) > 1e-12 {
			t.Errorf("%s: the correlation is %v, want %v", name, got, r)
		}
		// A quadratic's mean squared slope depends on the covariance alone, which Gaussian rows share.
		got := markOf[chart.Bars](t, must(SFA(t.Context(), m, Options{})), "inputs", 1).Values
		if name != "identity" && floats.Distance(got, want, 2) > 0.1*floats.Norm(want, 2) {
			t.Errorf("%s without data: got %v, want about %v", name, got, want)
		}
	}
}

func TestStimuliOfATableDoNotDependOnItsUnits(t *testing.T) {
	x := wandering(200, 3)
	var stimuli [2][]float64
	for i := range stimuli {
		m := must(sfa.Fit(t.Context(), dataset.FromMatrices(x), sfa.Options{Expansion: must(expansion.Parse("qexp")), Features: 1}))
		m.Data = &dataset.Layout{Width: 3, Table: true}
		p := must(SFA(t.Context(), m, Options{}))
		for panel := range 2 { // a feature's sign is arbitrary
			stimuli[i] = append(stimuli[i], markOf[chart.Bars](t, p, "stimuli", panel).Values...)
		}
		slices.Sort(stimuli[i])
		x.Mul(x, mat.NewDiagDense(3, []float64{1000, 1, 0.01}))
	}
	if !floats.EqualApprox(stimuli[0], stimuli[1], 1e-6) {
		t.Errorf("got %v, and in other units %v", stimuli[0], stimuli[1])
	}
}

func TestEarlyFilesGetTheirDistances(t *testing.T) {
	m := must(sqfa.Load("../model/testdata/v1_sqfa.npz"))
	d := markOf[chart.Image](t, must(SQFA(t.Context(), m, Options{})), "distances", 0).Values[1]
	if m.Distances != nil || math.Abs(d*d-m.Objective) > 1e-9 {
		t.Errorf("the only distance is %v, and the objective %v", d, m.Objective)
	}
}

func TestChannelsAndDelaysBecomePlanes(t *testing.T) {
	values := ordinals(2 * 24)
	for shape, want := range map[[3]int]float64{{2, 3, 4}: 24 + 12 + 2, {3, 4, 2}: 24 + 4} {
		in := must(newInputs(nil, 24, 1, Picture{Shape: shape[:]}))
		if got := in.plane(values, 3); len(got) != 12 || got[1] != want || in.planeName(3) != ", channel 2, t−1" {
			t.Errorf("%v: the last plane is %v", shape, got)
		}
	}
	if _, err := newInputs(nil, 24, 0, Picture{Shape: []int{5, 5}}); err == nil {
		t.Error("a shape that does not fit was taken")
	}
}

func TestAMillionRows(t *testing.T) {
	const rows, spike = 1_000_000, 777_777
	x := wandering(rows, 2)
	x.Set(spike-1, 0, 40)
	train, src := dataset.FromMatrices(x.Slice(0, 20_000, 0, 2)), dataset.FromMatrices(x)
	slow := must(SFA(t.Context(), must(sfa.Fit(t.Context(), train, sfa.Options{TICA: new(sfa.TICA)})), Options{Data: src}))
	watch := must(Monitor(t.Context(), must(monitor.Fit(t.Context(), train, monitor.Options{Slow: 1})), Options{Data: src}))
	for _, p := range []*Page{slow, watch} {
		if size := len(htmlOf(t, p)); size > 2e6 {
			t.Errorf("%s takes %d bytes", p.Title, size)
		}
	}
	if band := markOf[chart.Band](t, slow, "traces", 0); max(slices.Max(band.High), -slices.Min(band.Low)) < 15 {
		t.Error("the trace has lost the outlier")
	}
	if alarms := markOf[chart.Dots](t, watch, "charts", 0); math.Abs(alarms.X[floats.MaxIdx(alarms.Y)]-spike) > 256 {
		t.Error("the control chart has lost the outlier")
	}
	if !slices.Contains(watch.Warnings, monitor.Uncalibrated) {
		t.Errorf("the warnings are %q", watch.Warnings)
	}
	// The features are standard normal, so the free energy is half the squared distance from 0.
	panel, energy := must(slow.Figure("free-energy")).chart.Panels[0], markOf[chart.Image](t, slow, "free-energy", 0)
	for _, at := range [][2]float64{{0, 0}, {2, 0}, {-1, 2}} {
		bin := func(a chart.Axis, v float64) (index int, centre float64) {
			width := (a.Max - a.Min) / float64(energy.Columns)
			index = int((v - a.Min) / width)
			return index, a.Min + width*(float64(index)+0.5)
		}
		column, u := bin(panel.X, at[0])
		row, v := bin(panel.Y, at[1])
		if got := energy.Values[(energy.Columns-1-row)*energy.Columns+column]; math.Abs(got-(u*u+v*v)/2) > 0.25 {
			t.Errorf("the free energy at %.2f, %.2f is %v", u, v, got)
		}
	}
}

func TestLargeModelsGiveSmallPages(t *testing.T) {
	for _, c := range []struct{ classes, filters, columns int }{{1000, 1, 2}, {2, 64, 5000}} {
		m := &sqfa.Model{
			Filters: noise(c.columns, c.filters), ClassMeans: mat.NewDense(c.classes, c.filters, nil),
			Distances:    noise(c.classes, c.classes),
			ClassMoments: mat.NewDense(c.classes*c.filters, c.filters, nil),
			Results:      sqfa.Results{Classes: c.classes, Labels: numbered("class", c.classes), Counts: make([]int, c.classes), Noise: 1},
			Data:         &dataset.Layout{Width: c.columns, Names: numbered(strings.Repeat("a long name ", 100), c.columns), Table: true},
		}
		for _, shape := range [][]int{nil, {2, c.columns / 2}} {
			if size := len(htmlOf(t, must(SQFA(t.Context(), m, Options{Picture: Picture{Shape: shape}})))); size > 2e6 {
				t.Errorf("%+v takes %d bytes", c, size)
			}
		}
	}
}

func TestTheEmulatorIsInNoFigure(t *testing.T) {
	for _, column := range []string{"gpu", "emulator"} {
		p := Bench(&bench.Report{
			Hardware: []bench.Hardware{{Column: "cpu"}, {Column: column}},
			Cases:    []bench.Case{{Name: "case", Timings: map[string]bench.Timing{"cpu": {Median: 0.5}, column: {Median: 0.123}}}},
		})
		drawn := fmt.Sprint(each(p.Figures, func(f Figure) string { return string(f.chart.SVG("")) }))
		for _, text := range []string{">123<", ">gpu<"} {
			if strings.Contains(drawn, text) != (column == "gpu") || strings.Contains(drawn, "emulator") {
				t.Errorf("with the column %s, the figures are wrong about %s", column, text)
			}
		}
	}
}
