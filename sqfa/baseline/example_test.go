package baseline_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sqfa/baseline"
)

// The first column varies most, and the second tells the classes apart.
func Example() {
	x := mat.NewDense(8, 2, []float64{9, 1, 9, -1, -9, 1, -9, -1, 9, 3, 9, -3, -9, 3, -9, -3})
	src := dataset.FromLabelled(x, []string{"a", "a", "a", "a", "b", "b", "b", "b"})
	for _, method := range []baseline.Method{baseline.PCA, baseline.GEV} {
		f, err := baseline.Fit(context.Background(), method, src, baseline.Options{Filters: 1})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s uses %.0f%% of the second column\n", method, 100*f.Filters.At(1, 0)*f.Filters.At(1, 0))
	}
	// Output:
	// pca uses 0% of the second column
	// gev uses 100% of the second column
}
