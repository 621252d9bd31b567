package decode_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
)

// Two classes with the same mean are told apart by their spread.
func Example() {
	ctx, b := context.Background(), cpu.New(cpu.Options{})
	train := dataset.FromLabelled(mat.NewDense(6, 1, []float64{-1, 0, 1, -10, 0, 10}),
		[]string{"calm", "calm", "calm", "wild", "wild", "wild"})
	groups, err := decode.Survey(ctx, train, decode.Grouping{})
	if err != nil {
		log.Fatal(err)
	}
	decoder, err := decode.Fit(ctx, b, train, groups, decode.Options{})
	if err != nil {
		log.Fatal(err)
	}
	err = decoder.Predict(ctx, b, dataset.FromMatrices(mat.NewDense(2, 1, []float64{0, -4})), func(e decode.Estimates) error {
		for i, class := range e.Groups {
			fmt.Printf("%s %.3f\n", groups.Labels[class], e.Posteriors[i*groups.Len()+class])
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	if err := b.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// calm 0.909
	// wild 0.996
}
