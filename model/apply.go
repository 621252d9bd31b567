package model

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/backends"
)

// Apply returns the features that a model gives each row of x, computed on the CPU. A row without a result is NaN.
func Apply(m decode.Transformer, x mat.Matrix) (features *mat.Dense, err error) {
	b, closeBackend := backends.OrCPU(nil) // a Transformer of another package may not take a nil backend
	defer closeBackend(&err)
	var data []float64
	err = m.Transform(context.Background(), b, dataset.FromMatrices(x), func(block dataset.Block) error {
		if block.Missing {
			block.Data = slices.Repeat([]float64{math.NaN()}, block.Rows*m.Outputs())
		}
		data = append(data, block.Data...)
		return nil
	})
	if err != nil || len(data) == 0 {
		return nil, cmp.Or(err, errors.New("the data has no rows"))
	}
	return mat.NewDense(len(data)/m.Outputs(), m.Outputs(), data), nil
}
