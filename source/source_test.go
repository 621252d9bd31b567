package source_test

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/source"
)

// counter is a source as a program of the first release wrote one: through the names in package dataset, with these two
// methods alone and every field of a block. It must keep compiling, since apidiff cannot follow the aliases.
type counter struct{}

func (counter) Columns() int { return 1 }

func (counter) Scan(_ context.Context, visit func(dataset.Block) error) error {
	return visit(dataset.Block{
		Rows: 2, Data: []float64{1, 2}, Labels: []string{"a", "b"}, Times: []string{"0", "1"}, Start: true,
		Resumes: false, Missing: false, Context: false, Name: "counter", Offset: 0, Faults: []error(nil),
	})
}

func Example() {
	for _, src := range []source.Source{counter{}, dataset.FromMatrices(mat.NewDense(1, 1, nil))} {
		fmt.Println(source.Labelled(context.Background(), src))
	}
	// Output:
	// true <nil>
	// false <nil>
}
