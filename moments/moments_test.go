package moments_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/moments"
)

func Example() {
	b := cpu.New(cpu.Options{})
	defer func() { _ = b.Close() }()
	s := backend.NewScope(b)
	all := moments.New(s, 1)
	for _, share := range [][]float64{{1, 2}, {3, 4, 5}} {
		part, err := moments.Gather(context.Background(), s, dataset.FromMatrices(mat.NewDense(len(share), 1, share)))
		if err != nil {
			fmt.Println(err)
			return
		}
		all.Merge(part)
	}
	columns, err := all.Columns()
	fmt.Printf("%d %.1f %v\n", all.Count, columns, err)
	// Output: 5 {[3.0] [2.5]} <nil>
}

func check(t *testing.T, s *backend.Scope, got *moments.Moments, rows *mat.Dense, tol float64) {
	t.Helper()
	n, _ := rows.Dims()
	if got.Count != n {
		t.Fatalf("the count is %d, want %d", got.Count, n)
	}
	var want mat.SymDense
	stat.CovarianceMatrix(&want, rows, nil)
	scatter := tm.Symmetric(tm.Fetch(t, s, got.Scatter))
	scatter.ScaleSym(1/float64(n-1), scatter)
	tm.NearMatrix(t, "covariance", scatter, &want, tol*mat.Max(&want))
}

// plain returns all complete rows, and the sum of the outer products of their changes.
func plain(sequences []mat.Matrix, lag int) (rows, change *mat.Dense, pairs int) {
	_, cols := sequences[0].Dims()
	var all []float64
	change = mat.NewDense(cols, cols, nil)
	for _, sequence := range sequences {
		x, run := sequence.(*mat.Dense), 0
		for i := range x.RawMatrix().Rows {
			run++
			if math.IsNaN(x.At(i, 0)) {
				run = 0
				continue
			}
			all = append(all, x.RawRowView(i)...)
			if run > lag {
				var d mat.VecDense
				d.SubVec(x.RowView(i), x.RowView(i-lag))
				change.RankOne(change, 1, &d, &d)
				pairs++
			}
		}
	}
	return mat.NewDense(len(all)/cols, cols, all), change, pairs
}

func TestTemporalEqualsPlainSums(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s := tm.Scope(t)
		cols, lag := rapid.IntRange(1, 30).Draw(rt, "columns"), rapid.SampledFrom([]int{1, 1, 2, 7, 100}).Draw(rt, "lag")
		sequences := []mat.Matrix{tm.Drifting(0, 120, cols)}
		for i, rows := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 11, 12, 13, 23, 300, 3500}), 1, 4).Draw(rt, "rows") {
			x := tm.Drifting(uint64(i+1), rows, cols)
			if rapid.Bool().Draw(rt, "gap") {
				x.Set(rows/3, 0, math.NaN())
			}
			sequences = append(sequences, x)
		}
		gather := func(src dataset.Source) *moments.Temporal {
			sums, err := moments.GatherTemporal(t.Context(), s, src, lag, nil)
			tm.Must(t, err)
			return sums
		}
		whole, merged := gather(dataset.FromMatrices(sequences...)), gather(dataset.FromMatrices(sequences[1:]...))
		merged.Merge(gather(dataset.FromMatrices(sequences[0])))
		rows, change, pairs := plain(sequences, lag)
		for _, got := range []*moments.Temporal{whole, merged} {
			check(t, s, got.Moments, rows, 1e-12)
			tm.NearMatrix(t, "changes", tm.Symmetric(tm.Fetch(t, s, got.Change)), change, 1e-12*mat.Max(change))
			if got.Pairs != pairs {
				rt.Errorf("there are %d pairs, want %d", got.Pairs, pairs)
			}
		}
		pieces := gather(tm.Reblocked(dataset.FromMatrices(sequences...), rapid.IntRange(1, 200).Draw(rt, "block")))
		tm.NearMatrix(t, "in other blocks", tm.Fetch(t, s, pieces.Change), tm.Fetch(t, s, whole.Change), 0)
		if t.Failed() {
			rt.FailNow()
		}
	})
}

func TestLagTooLongForWindows(t *testing.T) {
	const lag = 4000
	s, x := tm.Scope(t), tm.Drifting(1, 2*lag+50, 100)
	got, err := moments.GatherTemporal(t.Context(), s, dataset.FromMatrices(x), lag, nil)
	tm.Must(t, err)
	rows, change, _ := plain([]mat.Matrix{x}, lag)
	check(t, s, got.Moments, rows, 1e-12)
	tm.NearMatrix(t, "changes", tm.Symmetric(tm.Fetch(t, s, got.Change)), change, 1e-12*mat.Max(change))
}

// Whole numbers take a large offset without rounding, so any error is the accumulation's.
func TestOffsetAndOutlyingFirstRowCostNoDigits(t *testing.T) {
	s, x := tm.Scope(t), tm.Drifting(2, 40000, 3)
	x.Apply(func(_, _ int, v float64) float64 { return math.Round(v) }, x)
	x.Set(0, 0, 1e5)
	far := tm.Build(40000, 3, func(i, j int) float64 { return x.At(i, j) + 1e12 })
	rows, err := moments.Gather(t.Context(), s, dataset.FromMatrices(far))
	tm.Must(t, err)
	check(t, s, rows, x, 1e-13)
	series, err := moments.GatherTemporal(t.Context(), s, dataset.FromMatrices(far), 1, nil)
	tm.Must(t, err)
	check(t, s, series.Moments, x, 1e-13)
}

func TestClassesInAnyOrderOfRows(t *testing.T) {
	const rows, cols = 9000, 40
	s, x := tm.Scope(t), tm.Noise(3, rows, cols)
	names := []string{"-1", "2", "10", "a", "b"}
	labels := make([]string, rows)
	for i := range labels {
		labels[i] = names[max(0, 4-i%13)]
	}
	classes, err := moments.GatherClasses(t.Context(), s, tm.Reblocked(dataset.FromLabelled(x, labels), 1000))
	tm.Must(t, err)
	for i, name := range names {
		if classes[i].Label != name {
			t.Fatalf("class %d is %s, want %s", i, classes[i].Label, name)
		}
		var own []float64
		for row, label := range labels {
			if label == name {
				own = append(own, x.RawRowView(row)...)
			}
		}
		check(t, s, classes[i].Moments, mat.NewDense(len(own)/cols, cols, own), 1e-13)
	}
}

func TestMoreRowsWaitingThanFit(t *testing.T) {
	const classes, rows, cols = 1000, 900000, 8
	s, labels := tm.Scope(t), make([]string, rows)
	for i := range labels {
		labels[i] = strconv.Itoa(i % classes)
	}
	x := tm.Noise(4, rows, cols)
	got, err := moments.GatherClasses(t.Context(), s, dataset.FromLabelled(x, labels))
	tm.Must(t, err)
	check(t, s, got[7].Moments, tm.Build(rows/classes, cols, func(i, j int) float64 { return x.At(i*classes+7, j) }), 1e-13)
}

func TestErrors(t *testing.T) {
	s := tm.Scope(t)
	if _, err := moments.GatherClasses(t.Context(), s, dataset.FromMatrices(tm.Noise(1, 5, 2))); err == nil {
		t.Error("rows without labels gave classes")
	}
	gaps := mat.NewDense(2, 1, slices.Repeat([]float64{math.NaN()}, 2))
	if _, err := moments.Gather(t.Context(), s, dataset.FromMatrices(gaps)); !errors.Is(err, moments.ErrNoRows) {
		t.Errorf("only missing rows gave %v", err)
	}
	huge, err := moments.Gather(t.Context(), s, dataset.FromMatrices(mat.NewDense(2, 1, []float64{1e200, -1e200})))
	tm.Must(t, err)
	if _, err := huge.Columns(); !errors.Is(err, moments.ErrOverflow) {
		t.Errorf("overflow gave %v", err)
	}
}
