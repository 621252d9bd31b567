package decode_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

// rounded returns rows of k features on a grid, so that many distances tie. Only this many rows differ, and then they repeat.
func rounded(seed uint64, rows, distinct, k int) *mat.Dense {
	x, _ := clouds(seed, distinct, k)
	return tm.Build(rows, k, func(i, j int) float64 { return 1e6 + math.Round(x.At(i%distinct, j)/2) })
}

// byDistance returns the rows of train, the nearest to z first, and the earlier first of two that tie.
func byDistance(train *mat.Dense, z []float64) []int {
	rows, k := train.Dims()
	distances, order := make([]float64, rows), make([]int, rows)
	for j := range distances {
		difference := floats.SubTo(make([]float64, k), z, train.RawRowView(j))
		distances[j] = floats.Dot(difference, difference)
	}
	floats.ArgsortStable(distances, order)
	return order
}

func checkNeighbours(t *testing.T, b backend.Backend, features, distinct, neighbours int) {
	const rows, queries = 400, 70
	train, test := rounded(1, rows, distinct, features), rounded(2, queries, min(distinct, queries), features)
	opt := decode.Options{Rule: decode.Rule{Method: decode.KNN, Neighbours: neighbours}}
	classes := fit(t, train, spell(rows, func(i int) float64 { return float64(classOf(i)) }), opt)
	quantity := func(i int) float64 { return math.Sqrt(float64(i)) }
	var posteriors, values []float64
	var groups []int
	tm.Must(t, classes.Predict(t.Context(), b, dataset.FromMatrices(test), func(e decode.Estimates) error {
		posteriors, groups = append(posteriors, e.Posteriors...), append(groups, e.Groups...)
		return nil
	}))
	tm.Must(t, fit(t, train, spell(rows, quantity), opt).Predict(t.Context(), b, dataset.FromMatrices(test), func(e decode.Estimates) error {
		values = append(values, e.Values...)
		return nil
	}))
	for i := range queries {
		votes, sum := make([]float64, 3), 0.0
		for _, j := range byDistance(train, test.RawRowView(i))[:neighbours] {
			votes[classOf(j)]++
			sum += quantity(j)
		}
		name := fmt.Sprintf("%d features, %d distinct rows, %d neighbours, row %d", features, distinct, neighbours, i)
		if want := slices.Index(votes, slices.Max(votes)); groups[i] != want {
			t.Fatalf("%s: class %d, want %d", name, groups[i], want)
		}
		floats.Scale(1/float64(neighbours), votes)
		tm.Near(t, name+": shares", posteriors[3*i:][:3], votes, 0)
		tm.Near(t, name+": mean", values[i:i+1], []float64{sum / float64(neighbours)}, 0)
	}
}

func TestNeighboursAgreeWithSorting(t *testing.T) {
	for _, features := range []int{1, 4, 10, 11, 30} {
		for _, distinct := range []int{7, 400} {
			for _, neighbours := range []int{1, 4, 90, 400} {
				checkNeighbours(t, tm.Scope(t), features, distinct, neighbours)
			}
		}
	}
}

func TestNeighboursOnTheEmulator(t *testing.T) {
	emulator.Load(t)
	b, err := gpu.Open(0)
	tm.Must(t, err)
	checkNeighbours(t, b, 11, 7, 20)
	tm.Must(t, b.Close())
}
