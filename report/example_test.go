package report_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa"
)

func Example() {
	x := mat.NewDense(500, 2, nil)
	for t := range 500 {
		slow, fast := math.Sin(float64(t)/40), math.Sin(float64(t))
		x.SetRow(t, []float64{slow + fast, fast})
	}
	ctx, data := context.Background(), dataset.FromMatrices(x)
	m, err := sfa.Fit(ctx, data, sfa.Options{})
	if err != nil {
		log.Fatal(err)
	}
	found, err := inspect.SFA(ctx, m, inspect.Options{Data: data})
	if err != nil {
		log.Fatal(err)
	}
	page, err := report.DrawSFA(m, found, report.Picture{})
	if err != nil {
		log.Fatal(err)
	}
	if err := page.WriteHTML(io.Discard); err != nil { // or to a file
		log.Fatal(err)
	}
	for _, f := range page.Figures {
		fmt.Println(f.Name+":", f.Title)
	}
	// Output:
	// deltas: Delta spectrum
	// traces: Traces
	// inputs: Which inputs drive each feature
	// correlations: Correlation with the inputs
}
