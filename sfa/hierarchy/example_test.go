package hierarchy_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sfa/hierarchy"
)

// A spot drifts slowly across 16 x 16 pixels, while it flickers and jumps up and down. The slowest feature is its place.
func Example() {
	const frames, side = 2000, 16
	x, place := mat.NewDense(frames, side*side, nil), make([]float64, frames)
	for t := range place {
		place[t] = 2 + 11*float64(t)/frames
		height, light := 7.5+4*math.Sin(1.3*float64(t)), 2+math.Sin(2.1*float64(t))
		for i := range side * side {
			x.Set(t, i, light*math.Exp(-math.Pow(math.Hypot(float64(i%side)-place[t], float64(i/side)-height), 2)/18))
		}
	}
	network, err := hierarchy.Parse(`
		field=8 stride=4 pca=6 expansion=qexp/q2 outputs=6 weights=shared
		field=all pca=12 expansion=qexp/q2 outputs=3`, "")
	if err != nil {
		log.Fatal(err)
	}
	shape := hierarchy.Shape{Height: side, Width: side, Channels: 1}
	m, err := hierarchy.Fit(context.Background(), dataset.FromMatrices(x), hierarchy.Options{Shape: shape, Network: network})
	if err != nil {
		log.Fatal(err)
	}
	features, err := m.Apply(x)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("correlation with the place: %.2f\n", math.Abs(stat.Correlation(mat.Col(nil, 0, features), place, nil)))
	// Output: correlation with the place: 0.92
}
