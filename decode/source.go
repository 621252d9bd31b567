package decode

import (
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
)

// Transformer is a model's map from rows to features.
type Transformer interface {
	// Outputs returns the number of features.
	Outputs() int
	// Transform passes the features of every row of src to visit, in order, with the rows' labels.
	Transform(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) error
}

// Features returns the source of the features that t gives the rows of src. Each scan computes them anew, on b.
func Features(t Transformer, b backend.Backend, src dataset.Source) dataset.Source {
	return source{t.Outputs(), func(ctx context.Context, visit func(dataset.Block) error) error {
		return t.Transform(ctx, b, src, visit)
	}}
}

type source struct {
	columns int
	scan    func(context.Context, func(dataset.Block) error) error
}

func (s source) Columns() int { return s.columns }

func (s source) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	return s.scan(ctx, visit)
}

// leading returns the first k columns of src.
func leading(src dataset.Source, k int) (dataset.Source, error) {
	n := src.Columns()
	if n < k || k < 1 {
		return nil, fmt.Errorf("there are %d features, and the decoder takes %d", n, k)
	} else if n == k {
		return src, nil
	}
	return source{k, func(ctx context.Context, visit func(dataset.Block) error) error {
		var kept []float64
		return src.Scan(ctx, func(b dataset.Block) error {
			if !b.Missing {
				kept = kept[:0]
				for i := range b.Rows {
					kept = append(kept, b.Data[i*n:i*n+k]...)
				}
				b.Data = kept
			}
			return visit(b)
		})
	}}, nil
}
