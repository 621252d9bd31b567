package stats_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/stats"
)

// Two recordings are reduced to statistics, as two machines would do it, and solved together.
func Example() {
	ctx, opt := context.Background(), sfa.Options{Features: 1}
	var shares []*stats.File
	for phase := range 2 {
		x := mat.NewDense(1000, 2, nil)
		for t := range 1000 {
			slow, fast := math.Sin(2*math.Pi*float64(t)/100+float64(phase)), math.Sin(float64(t))
			x.SetRow(t, []float64{slow + fast, slow - 2*fast})
		}
		share, err := sfa.GatherRound(ctx, dataset.FromMatrices(x), nil, opt)
		if err != nil {
			log.Fatal(err)
		}
		shares = append(shares, share)
	}
	all, err := stats.Merge(shares...)
	if err != nil {
		log.Fatal(err)
	}
	m, err := sfa.FitStatistics(ctx, all, nil, opt)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d rows, %d pairs, delta %.4f\n", m.Samples, m.Pairs, m.Delta[0])
	// Output: 2000 rows, 1998 pairs, delta 0.0039
}
