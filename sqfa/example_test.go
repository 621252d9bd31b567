package sqfa_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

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
