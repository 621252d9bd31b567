package sfa_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/sfa"
)

// Two fast signals hide a slow one, which a quadratic function of them recovers.
func Example() {
	const rows = 2000
	x, hidden := mat.NewDense(rows, 2, nil), make([]float64, rows)
	for i := range rows {
		t := 2 * math.Pi * float64(i) / rows
		hidden[i] = math.Sin(t)
		x.SetRow(i, []float64{hidden[i] + math.Pow(math.Cos(11*t), 2), math.Cos(11 * t)})
	}
	qexp, err := expansion.Parse("qexp")
	if err != nil {
		log.Fatal(err)
	}
	model, err := sfa.Fit(context.Background(), dataset.FromMatrices(x), sfa.Options{Expansion: qexp, Features: 1})
	if err != nil {
		log.Fatal(err)
	}
	slow, err := model.Apply(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("correlation with the hidden signal: %.4f\n", stat.Correlation(mat.Col(nil, 0, slow), hidden, nil))
	// Output: correlation with the hidden signal: 1.0000
}
