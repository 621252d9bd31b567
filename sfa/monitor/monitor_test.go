package monitor_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa/monitor"
)

func fit(t *testing.T, opt monitor.Options, x ...mat.Matrix) *monitor.Model {
	t.Helper()
	m, err := monitor.Fit(t.Context(), dataset.FromMatrices(x...), opt)
	tm.Must(t, err)
	return m
}

func run(t *testing.T, m *monitor.Model, src dataset.Source, onset int) (all []monitor.Row, s *monitor.Summary) {
	t.Helper()
	s, err := m.Run(t.Context(), src, monitor.RunOptions{Onset: onset, Backend: tm.Scope(t)}, func(rows []monitor.Row) error {
		for _, row := range rows {
			for k := range row.Contributions {
				row.Contributions[k] = slices.Clone(row.Contributions[k])
			}
			all = append(all, row)
		}
		return nil
	})
	tm.Must(t, err)
	return all, s
}

func part(x *mat.Dense, from, to int) *mat.Dense {
	return mat.DenseCopyOf(x.Slice(from, to, 0, x.RawMatrix().Cols))
}

// Whatever the features, T2 + Te2 is x'C^-1 x and S2 + Se2 is d'D^-1 d, for the change d.
func TestStatisticsAgainstQuadraticForms(t *testing.T) {
	all := tm.Drifting(1, 900, 5)
	train, test := part(all, 0, 600), part(all, 600, 900)
	test.Set(100, 2, math.NaN())
	stack := func(x *mat.Dense) *mat.Dense {
		return tm.Build(x.RawMatrix().Rows-1, 10, func(i, j int) float64 { return x.At(i+1-j/5, j%5) })
	}
	change := func(x *mat.Dense) *mat.Dense {
		return tm.Build(x.RawMatrix().Rows-1, 10, func(i, j int) float64 { return x.At(i+1, j) - x.At(i, j) })
	}
	var c mat.SymDense
	var inverseC, inverseD mat.Dense
	z, fresh := stack(train), stack(test)
	stat.CovarianceMatrix(&c, z, nil)
	d := tm.Product(change(z).T(), change(z))
	d.Scale(1.0/598, d)
	tm.Must(t, inverseC.Inverse(&c))
	tm.Must(t, inverseD.Inverse(d))

	m := fit(t, monitor.Options{Delays: 1, Slow: 4, Confidence: 0.8}, train)
	tm.Near(t, "deltas", m.Delta, tm.Generalized(t, d, &c), 1e-10)
	features, err := m.Apply(test)
	tm.Must(t, err)
	rows, summary := run(t, m, dataset.FromMatrices(test), 0)
	for i, row := range rows {
		want := []float64{math.NaN(), math.NaN(), floats.Dot(features.RawRowView(i)[:4], features.RawRowView(i)[:4])}
		if i >= 1 {
			x := mat.NewVecDense(10, floats.SubTo(make([]float64, 10), fresh.RawRowView(i-1), m.Mean))
			want[0] = mat.Inner(x, &inverseC, x)
		}
		if i >= 2 {
			step := change(fresh).RowView(i - 2)
			want[1] = mat.Inner(step, &inverseD, step)
		}
		v := row.Values
		tm.Near(t, fmt.Sprint("row ", i+1), []float64{v[0] + v[1], v[2] + v[3], v[0]}, want, 1e-8)
		for s, terms := range row.Contributions {
			if row.Alarms[s] != (v[s] > m.Limits[s]) || row.Alarms[s] && !(math.Abs(floats.Sum(terms)-v[s]) < 1e-9) {
				t.Fatalf("row %d: %+v", i+1, row)
			}
		}
	}
	got := []int{summary.Rows, summary.Missing, summary.Tallies[monitor.Te2].Rows, summary.Tallies[monitor.S2].Rows}
	if !slices.Equal(got, []int{300, 1, 297, 295}) || summary.Tallies[monitor.Se2].Alarms == 0 {
		t.Errorf("rows, missing, with Te2 and with S2: %v", got)
	}
}

func TestBlocksDoNotChangeADigit(t *testing.T) {
	x := tm.Drifting(2, 700, 20)
	m := fit(t, monitor.Options{Delays: 2, Confidence: 0.7}, part(x, 0, 400))
	want, _ := run(t, m, dataset.FromMatrices(part(x, 400, 700)), 0)
	for _, size := range []int{1, 7, 100} {
		got, _ := run(t, m, tm.Reblocked(dataset.FromMatrices(part(x, 400, 700)), size), 0)
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("blocks of %d rows give other verdicts", size)
		}
	}
}

// For independent Gaussian rows, and many of them, the textbook is right.
func TestLimitsKeepTheirPromise(t *testing.T) {
	m := fit(t, monitor.Options{Slow: 2, Confidence: 0.9}, tm.Noise(1, 20000, 5))
	fresh := dataset.FromMatrices(tm.Noise(2, 20001, 5))
	rates := func() (rates []float64, warnings []string) {
		_, s := run(t, m, fresh, 0)
		for _, tally := range s.Tallies {
			rates = append(rates, tally.Rate())
		}
		return rates, s.Warnings
	}
	got, warnings := rates()
	tm.Near(t, "textbook", got, []float64{0.1, 0.1, 0.1, 0.1}, 0.01)
	if !slices.Contains(warnings, monitor.Uncalibrated) || !slices.Contains(m.Warnings, monitor.Uncalibrated) {
		t.Errorf("the run warns %q, and the model %q", warnings, m.Warnings)
	}
	tm.Must(t, m.Calibrate(t.Context(), fresh, monitor.CalibrateOptions{Confidence: 0.95}))
	got, warnings = rates()
	tm.Near(t, "calibrated", got, []float64{0.05, 0.05, 0.05, 0.05}, 1e-4)
	if len(warnings)+len(m.Warnings) > 0 {
		t.Errorf("the run warns %q, and the model %q", warnings, m.Warnings)
	}
	tm.Must(t, m.Calibrate(t.Context(), dataset.FromMatrices(tm.Noise(1, 20000, 5)), monitor.CalibrateOptions{}))
	if len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], "the training rows") {
		t.Errorf("on its training rows the model warns %q", m.Warnings)
	}
}

func TestContributionsNameTheFaultySensorInAnyUnits(t *testing.T) {
	units := tm.Diagonal(6, func(j int) float64 { return math.Pow(1e3, float64(j-3)) })
	all := tm.Product(tm.Drifting(3, 2200, 6), units)
	m := fit(t, monitor.Options{Delays: 1}, part(all, 0, 2000))
	for sensor := range 6 {
		x, size := part(all, 2000, 2200), 10*stat.StdDev(mat.Col(nil, sensor, all), nil)
		for i := 100; i < 200; i++ {
			x.Set(i, sensor, x.At(i, sensor)+size)
		}
		rows, s := run(t, m, dataset.FromMatrices(x), 101)
		t2 := s.Tallies[monitor.T2]
		got := []int{floats.MaxIdx(t2.Contributions), floats.MaxIdx(rows[100].Contributions[monitor.S2]), t2.First, t2.After.Alarms}
		if !slices.Equal(got, []int{sensor, sensor, 101, 100}) || t2.Before.Rows != 99 {
			t.Errorf("sensor %d: blamed by T2 and S2, first alarm and alarms: %v", sensor, got)
		}
		tm.Near(t, "shares", []float64{floats.Sum(t2.Contributions)}, []float64{1}, 1e-12)
	}
}

// Columns 3 and 4 are constant, 5 repeats 0, and 6 is the sum of 1 and 2.
func TestLeavingTheSpan(t *testing.T) {
	for _, offset := range []float64{0, 300, 1e8} {
		free := tm.Drifting(4, 600, 3)
		all := tm.Build(600, 7, func(i, j int) float64 {
			a, b, c := offset+free.At(i, 0), offset+free.At(i, 1), free.At(i, 2)
			return []float64{a, b, c, 100.0 / 3, 0, a, b + c}[j]
		})
		path := filepath.Join(t.TempDir(), "model.npz")
		tm.Must(t, fit(t, monitor.Options{Delays: 1}, part(all, 0, 400)).Save(path))
		m, err := monitor.Load(path)
		tm.Must(t, err)
		formats := map[float64][]string{0: {"%.5g", "%.3f"}, 300: {"%.5g", "%.3f"}, 1e8: {"%.3f"}}[offset]
		for _, format := range formats {
			x := part(all, 400, 600)
			for row, change := range map[int][2]float64{10: {3, 0.01}, 20: {4, 1e-6}, 30: {5, 5}, 40: {2, 5}} {
				x.Set(row, int(change[0]), x.At(row, int(change[0]))+change[1])
			}
			x.Set(50, 2, x.At(50, 2)+1e6) // a fault within the span
			x.Set(50, 6, x.At(50, 6)+1e6)
			x.Apply(func(_, j int, v float64) float64 {
				if j != 4 {
					v, _ = strconv.ParseFloat(fmt.Sprintf(format, v), 64)
				}
				return v
			}, x)
			rows, s := run(t, m, dataset.FromMatrices(x), 0)
			got := ""
			for i, row := range rows {
				if row.Outside != nil {
					got += fmt.Sprint(i, row.Outside)
				}
			}
			if got != "10 [3]11 [3]20 [4]21 [4]30 [0 5]31 [0 5]40 [1 2 6]41 [1 2 6]" || s.Span.Alarms != 8 {
				t.Errorf("at the offset %g in the format %s, these rows are outside: %s", offset, format, got)
			}
		}
	}
}

func TestChartIsBoundedAndKeepsEveryPeak(t *testing.T) {
	m := fit(t, monitor.Options{Slow: 1}, tm.Drifting(5, 300, 2))
	x := tm.Drifting(5, 4*monitor.MaxPoints+3, 2)
	x.Set(9000, 0, math.NaN())
	rows, s := run(t, m, dataset.FromMatrices(x), 0)
	if s.Step != 8 || len(s.Chart) != monitor.MaxPoints/2+1 || s.Chart[9000/8].Missing != 1 {
		t.Fatalf("there are %d points of %d rows", len(s.Chart), s.Step)
	}
	for i, p := range s.Chart {
		low, high := math.Inf(1), 0.0
		for _, row := range rows[8*i : min(8*i+8, len(rows))] {
			if v := row.Values[monitor.S2]; !math.IsNaN(v) {
				low, high = min(low, v), max(high, v)
			}
		}
		got := []float64{float64(p.From), p.Low[monitor.S2], p.High[monitor.S2]}
		tm.Near(t, "point", got, []float64{float64(8*i + 1), low, high}, 0)
	}
}

func TestDegenerateData(t *testing.T) {
	// The first column is constant within each batch, so its delta is 0, and any change in it is an alarm.
	batch := func(seed uint64) *mat.Dense {
		x := tm.Noise(seed, 50, 3)
		x.SetCol(0, slices.Repeat([]float64{float64(seed)}, 50))
		return x
	}
	x := batch(2)
	x.Set(20, 0, 2.01)
	x.Set(30, 1, math.MaxFloat64)
	rows, _ := run(t, fit(t, monitor.Options{}, batch(1), batch(2), batch(3)), dataset.FromMatrices(x), 0)
	calm := rows[10].Values[monitor.S2] < 20 && rows[32].Values[monitor.S2] < 20
	if !calm || !rows[20].Alarms[monitor.S2] || !rows[30].Alarms[monitor.T2] {
		t.Errorf("the rows are %v", []monitor.Row{rows[10], rows[20], rows[30], rows[32]})
	}

	one := fit(t, monitor.Options{Confidence: 0.5}, tm.Noise(1, 50, 1))
	if _, s := run(t, one, dataset.FromMatrices(tm.Noise(2, 50, 1)), 0); one.Slow != 1 || s.Tallies[monitor.Te2].Alarms > 0 {
		t.Errorf("with one column: %+v", s.Tallies)
	}
	for want, x := range map[string]*mat.Dense{
		"too few": tm.Noise(1, 10, 20), "no column varies": mat.NewDense(9, 2, nil), "no sequence": tm.Noise(1, 2, 1),
	} {
		_, err := monitor.Fit(t.Context(), dataset.FromMatrices(x), monitor.Options{Delays: 1})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
