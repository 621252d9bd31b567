package moments_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/moments"
)

// cramped is a backend that asks for small blocks, so that little data crosses many of their edges.
type cramped struct {
	backend.Backend
	block int
}

func (c cramped) Info() backend.Info {
	info := c.Backend.Info()
	info.Block = c.block
	return info
}

// checkEnds holds the moments against a list of every pair.
func checkEnds(t *testing.T, s *backend.Scope, got *moments.Ends, sequences []mat.Matrix, lag int) {
	t.Helper()
	var ends, changes []float64
	rows := 0
	for _, x := range sequences {
		n, _ := x.Dims()
		run := 0
		for i := range n {
			run++
			if math.IsNaN(x.At(i, 0)) {
				run = 0
			}
			rows += min(run, 1)
			if run > lag {
				ends = append(ends, x.At(i-lag, 0), x.At(i-lag, 1), x.At(i, 0), x.At(i, 1))
				changes = append(changes, x.At(i, 0)-x.At(i-lag, 0), x.At(i, 1)-x.At(i-lag, 1))
			}
		}
	}
	pairs := len(changes) / 2
	if got.Pairs != pairs || got.Count != 2*pairs || got.Rows != rows {
		t.Fatalf("lag %d: got %d pairs, %d ends and %d rows, want %d pairs and %d rows",
			lag, got.Pairs, got.Count, got.Rows, pairs, rows)
	}
	if pairs == 0 {
		return
	}
	all, change := mat.NewDense(2*pairs, 2, ends), mat.NewDense(pairs, 2, changes)
	var scatter mat.SymDense
	stat.CovarianceMatrix(&scatter, all, nil)
	scatter.ScaleSym(float64(2*pairs-1), &scatter)
	columns, err := got.Columns()
	tm.Must(t, err)
	tm.Near(t, "mean", columns.Mean, []float64{stat.Mean(mat.Col(nil, 0, all), nil), stat.Mean(mat.Col(nil, 1, all), nil)}, 1e-8)
	tm.NearMatrix(t, "scatter", tm.Symmetric(tm.Fetch(t, s, got.Scatter)), &scatter, 1e-9*float64(pairs))
	tm.NearMatrix(t, "change", tm.Symmetric(tm.Fetch(t, s, got.Change)), tm.Product(change.T(), change), 1e-9*float64(pairs))
}

func TestBothEndsOfEveryPair(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		var sequences []mat.Matrix
		for i, n := range rapid.SliceOfN(rapid.OneOf(rapid.IntRange(1, 30), rapid.IntRange(200, 900)), 2, 5).Draw(r, "lengths") {
			x := tm.Drifting(uint64(i), n, 2)
			x.Apply(func(_, _ int, v float64) float64 { return 1e5 + v }, x)
			if gap := rapid.IntRange(1, 2*n).Draw(r, "gap"); gap < n {
				x.Set(gap, 0, math.NaN())
			}
			sequences = append(sequences, x)
		}
		lags := []int{rapid.IntRange(1, 3).Draw(r, "lag")}
		for _, step := range rapid.SliceOfN(rapid.SampledFrom([]int{1, 2, 9, 100, 300, 1 << 28}), 0, 4).Draw(r, "steps") {
			lags = append(lags, lags[len(lags)-1]+step)
		}
		outer := tm.Scope(t)
		s := backend.NewScope(cramped{outer.Backend, rapid.SampledFrom([]int{14, 200, 1 << 12}).Draw(r, "block")})
		defer s.Release()
		all, err := moments.GatherLags(t.Context(), s, tm.Reblocked(dataset.FromMatrices(sequences...), 77), lags, nil)
		tm.Must(t, err)
		for i, lag := range lags {
			checkEnds(t, s, all[i], sequences, lag)
			first, err := moments.GatherEnds(t.Context(), s, dataset.FromMatrices(sequences[0]), lag, nil)
			tm.Must(t, err)
			rest, err := moments.GatherEnds(t.Context(), s, dataset.FromMatrices(sequences[1:]...), lag, nil)
			tm.Must(t, err)
			first.Merge(rest)
			checkEnds(t, s, first, sequences, lag)
		}
	})
}
