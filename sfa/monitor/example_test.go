package monitor_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sfa/monitor"
)

// Three sensors follow one wandering level. From row 501 on, the second reads high, though well within its usual range.
func Example() {
	rng := rand.New(rand.NewPCG(1, 2))
	plant := func(bias float64) dataset.Source {
		x, level := mat.NewDense(1000, 4, nil), 0.0
		for i := range 1000 {
			level = 0.95*level + rng.NormFloat64()
			for j := range 3 {
				x.Set(i, j, level+0.1*rng.NormFloat64())
			}
			x.Set(i, 3, rng.NormFloat64())
			if i >= 500 {
				x.Set(i, 1, x.At(i, 1)+bias)
			}
		}
		return dataset.FromMatrices(x)
	}
	ctx := context.Background()
	model, err := monitor.Fit(ctx, plant(0), monitor.Options{Slow: 1})
	if err != nil {
		log.Fatal(err)
	}
	if err := model.Calibrate(ctx, plant(0), monitor.CalibrateOptions{}); err != nil {
		log.Fatal(err)
	}
	run, err := model.Run(ctx, plant(1), monitor.RunOptions{Onset: 501}, nil)
	if err != nil {
		log.Fatal(err)
	}
	te2 := run.Tallies[monitor.Te2]
	culprit := monitor.Largest(te2.Contributions, 1)[0]
	fmt.Printf("Te2 detects %.0f%% from row %d, and blames %s\n", 100*te2.After.Rate(), te2.First, run.Names[culprit.Input])
	// Output: Te2 detects 100% from row 501, and blames column 2
}
