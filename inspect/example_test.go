package inspect_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/sfa"
)

// The slow signal is the first column less the second, so the third has no effect on the slowest feature.
func Example() {
	x := mat.NewDense(2000, 3, nil)
	for t := range 2000 {
		slow, fast, other := math.Sin(float64(t)/40), math.Sin(float64(t)), math.Sin(2.5*float64(t))
		x.SetRow(t, []float64{slow + fast, fast, other})
	}
	ctx, data := context.Background(), dataset.FromMatrices(x)
	m, err := sfa.Fit(ctx, data, sfa.Options{Features: 1})
	if err != nil {
		log.Fatal(err)
	}
	found, err := inspect.SFA(ctx, m, inspect.Options{Data: data})
	if err != nil {
		log.Fatal(err)
	}
	for _, slope := range mat.Col(nil, 0, found.Sensitivity.Slopes) {
		fmt.Printf("%.1f\n", math.Abs(slope))
	}
	// Output:
	// 1.4
	// 1.0
	// 0.0
}
