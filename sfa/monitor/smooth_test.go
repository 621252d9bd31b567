package monitor_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sfa/monitor"
)

// meansOf returns the mean of each row and those before it, and NaN where there are too few.
func meansOf(x *mat.Dense, n int) *mat.Dense {
	rows, columns := x.Dims()
	return tm.Build(rows, columns, func(i, j int) float64 {
		if i < n-1 {
			return math.NaN()
		}
		return mat.Sum(x.Slice(i-n+1, i+1, j, j+1)) / float64(n)
	})
}

// shifted returns noise in which a column is far off in some ranges of rows, which count from 1 and include both ends.
func shifted(rows, column int, ranges ...[2]int) *mat.Dense {
	x := tm.Noise(2, rows, 3)
	for _, r := range ranges {
		for i := r[0] - 1; i < r[1]; i++ {
			x.Set(i, column, x.At(i, column)+100)
		}
	}
	return x
}

func spans(s *monitor.Summary) (all [][2]int) {
	for _, e := range s.Episodes {
		all = append(all, [2]int{e.Start, e.End})
	}
	return all
}

func TestSmoothedStatisticsAreThoseOfTheMeans(t *testing.T) {
	train, test := tm.Noise(1, 500, 3), tm.Noise(2, 90, 3)
	test.Set(40, 1, math.NaN())
	smoothed, plain := fit(t, monitor.Options{Smooth: 4, Delays: 1}, train), fit(t, monitor.Options{Delays: 1}, meansOf(train, 4))
	want, _ := run(t, plain, dataset.FromMatrices(meansOf(test, 4)), 0)
	for _, rows := range []int{1, 3, 90} {
		got, s := run(t, smoothed, tm.Reblocked(dataset.FromMatrices(test), rows), 0)
		for i := range want {
			tm.Near(t, fmt.Sprint("row ", i+1), got[i].Values[:], want[i].Values[:], 1e-9)
		}
		tm.Near(t, "missing and unscored", []float64{float64(s.Missing), float64(s.Unscored)}, []float64{1, 9}, 0)
	}
	for s, limit := range plain.Limits {
		tm.Near(t, "limit", smoothed.Limits[s:s+1], []float64{monitor.SmoothedMargin * limit}, 1e-9)
	}
	got, err := smoothed.Apply(test)
	tm.Must(t, err)
	features, err := plain.Apply(meansOf(test, 4))
	tm.Must(t, err)
	tm.NearMatrix(t, "features", got, features, 1e-9)

	for version, m := range map[int]*monitor.Model{1: fit(t, monitor.Options{Smooth: 1}, train), 3: smoothed} {
		path := filepath.Join(t.TempDir(), "m.npz")
		tm.Must(t, m.Save(path))
		if meta, err := model.ReadMeta(path); err != nil || meta.FormatVersion != version {
			t.Errorf("the format version is %d (%v), want %d", meta.FormatVersion, err, version)
		}
	}
}

func TestEpisodes(t *testing.T) {
	x := shifted(200, 1, [2]int{20, 40}, [2]int{45, 60}, [2]int{100, 130}, [2]int{191, 200})
	x.Set(109, 0, math.NaN()) // which does not end the third
	for _, c := range []struct {
		smooth int
		want   [][2]int
	}{
		// The step back is an alarm of S2. The second file's first rows are off too, and make an episode of their own.
		{1, [][2]int{{20, 41}, {45, 61}, {100, 131}, {191, 200}, {201, 211}}},
		// An alarm begins with the third mean that is off. S2 is off for three rows after a fault, and its alarm for two more.
		{3, [][2]int{{22, 65}, {102, 135}, {193, 200}, {205, 215}}},
	} {
		m := fit(t, monitor.Options{Smooth: c.smooth, Slow: 2, Confidence: 1 - 1e-9}, tm.Noise(1, 2000, 3))
		rows, s := run(t, m, dataset.FromMatrices(x, shifted(50, 1, [2]int{1, 10})), 0)
		if !slices.Equal(spans(s), c.want) {
			t.Errorf("smoothed over %d, the episodes are %v, want %v", c.smooth, spans(s), c.want)
		}
		for _, e := range s.Episodes {
			if top := e.Contributions[0]; top.Input != 1 || top.Value < 0.6 || top.Value > 1.01 {
				t.Errorf("the episode from row %d blames %v", e.Start, e.Contributions)
			}
		}
		for _, row := range rows {
			isInside := slices.ContainsFunc(c.want, func(e [2]int) bool { return e[0] <= row.Number && row.Number <= e[1] })
			if row.IsAlarm() != isInside && !math.IsNaN(row.Values[monitor.T2]) {
				t.Errorf("row %d has the alarms %v", row.Number, row.Alarms)
			}
		}
	}
}

func TestAlarmsThatWaitToEndBlameNothing(t *testing.T) {
	m := fit(t, monitor.Options{Smooth: 5, Slow: 2}, tm.Noise(1, 2000, 3))
	_, s := run(t, m, dataset.FromMatrices(shifted(100, 1, [2]int{20, 24})), 0)
	if tally := s.Tallies[monitor.T2]; tally.Alarms == 0 || math.Abs(tally.Contributions[1]-1) > 0.05 {
		t.Errorf("%d alarms have the shares %v", tally.Alarms, tally.Contributions)
	}
}

func TestDriftIsNamedAndAllowedFor(t *testing.T) {
	// Column 1 warms up, column 2 swings with a period that divides a tenth of the rows, and column 3 drifts only later.
	noise := tm.Noise(1, 1600, 4)
	x := tm.Build(1600, 4, func(i, j int) float64 {
		return noise.At(i, j) + [...]float64{float64(i) / 40, 3 * math.Sin(float64(i)*math.Pi/20), float64(max(i-800, 0)) / 50, 0}[j]
	})
	for _, smooth := range []int{1, 5} {
		m := fit(t, monitor.Options{Smooth: smooth}, part(x, 0, 400))
		if !slices.Equal(m.Drifting, []string{"column 1"}) || !strings.Contains(m.Warnings[0], "column 1 drifts") {
			t.Errorf("the fit names %v, and warns %q", m.Drifting, m.Warnings)
		}
		_, s := run(t, m, dataset.FromMatrices(part(x, 400, 800)), 0)
		if rate := s.Tallies[monitor.T2].Rate(); smooth == 1 && rate < 0.5 || smooth > 1 && rate > 0 {
			t.Errorf("smoothed over %d, the drift gives T2 the rate %v", smooth, rate)
		}
		fault := part(x, 400, 800)
		fault.Apply(func(_, j int, v float64) float64 { return v + [...]float64{300, 0, 0, 0}[j] }, fault)
		if _, s = run(t, m, dataset.FromMatrices(fault), 0); s.Tallies[monitor.T2].Rate() < 0.95 {
			t.Errorf("smoothed over %d, a fault in the drifting column is missed", smooth)
		}
		tm.Must(t, m.Calibrate(t.Context(), dataset.FromMatrices(part(x, 800, 1600)), monitor.CalibrateOptions{}))
		if got := strings.Join(m.Warnings, "\n"); !strings.Contains(got, "calibration: column 3 drifts") ||
			!strings.Contains(got, "column 1 drifts") {
			t.Errorf("the calibration warns %q", got)
		}
	}
}

// The F distribution with 2 and d degrees of freedom has the quantile d/2 ((1-p)^(-2/d) - 1).
func TestLimitsAtAHighConfidence(t *testing.T) {
	const n, d = 2000.0, 1997.0
	for _, p := range []float64{0.99, 1 - 1e-6, 1 - 1e-9} {
		m := fit(t, monitor.Options{Slow: 2, Confidence: p}, tm.Noise(1, n, 3))
		want := n * (n - 2) / (n - 1) * (math.Pow(1-p, -2/d) - 1)
		tm.Near(t, fmt.Sprint("at ", p), []float64{m.Limits[monitor.S2]}, []float64{want}, 1e-8)
	}
}
