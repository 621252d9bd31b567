package sqfa_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sqfa"
)

// Two classes have the same mean, and differ only in the variance of their last column.
func Example() {
	rng := rand.New(rand.NewPCG(1, 1))
	x, labels := mat.NewDense(4000, 3, nil), make([]string, 4000)
	for i := range labels {
		labels[i] = []string{"calm", "rough"}[i%2]
		x.SetRow(i, []float64{5 * rng.NormFloat64(), 5 * rng.NormFloat64(), float64(1+2*(i%2)) * rng.NormFloat64()})
	}
	model, err := sqfa.Fit(context.Background(), dataset.FromLabelled(x, labels), sqfa.Options{Filters: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("weight of the last column: %.2f\n", model.Filters.At(2, 0))
	// Output: weight of the last column: 1.00
}

// apart is the squared distance between two classes' mean features.
type apart struct{}

func (apart) Name() string { return "apart" }

func (apart) Between(a, b, byA, byB sqfa.Class) float64 {
	var difference mat.VecDense
	difference.SubVec(a.Mean, b.Mean)
	byA.Mean.ScaleVec(2, &difference)
	byB.Mean.ScaleVec(-2, &difference)
	return mat.Dot(&difference, &difference)
}

// The means of two classes lie 5 apart, along (0.6, 0.8).
func ExampleDistance() {
	x := mat.NewDense(4, 2, []float64{1, 0, -1, 0, 3, 5, 3, 3})
	src := dataset.FromLabelled(x, []string{"a", "a", "b", "b"})
	model, err := sqfa.Fit(context.Background(), src, sqfa.Options{Filters: 1, Custom: apart{}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.2f along %.2f\n", model.Distance, model.Objective, mat.Col(nil, 0, model.Filters))
	// Output: apart: 25.00 along [0.60 0.80]
}

// Class statistics need no rows behind them.
func ExampleFromArrays() {
	b := cpu.New(cpu.Options{})
	defer func() { _ = b.Close() }()
	second := []mat.Matrix{mat.NewDiagDense(2, []float64{9, 1}), mat.NewDiagDense(2, []float64{9, math.E})}
	statistics, err := sqfa.FromArrays(b, sqfa.Arrays{Matrices: second}, sqfa.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer statistics.Release()
	if model, err := statistics.Fit(context.Background(), sqfa.Options{Filters: 1, Noise: new(0.0)}); err == nil {
		fmt.Printf("distance: %.2f\n", model.Distances.At(0, 1))
	}
	// Output: distance: 1.00
}
