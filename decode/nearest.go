package decode

import (
	"cmp"
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/fitting/backends"
)

// Nearest passes the label of each complete row of features to visit, with the groups of its Neighbours, the nearest first.
// One search thus serves every smaller number of neighbours too. groups is valid only while it is being visited.
func (d *Decoder) Nearest(ctx context.Context, b backend.Backend, features dataset.Source, visit func(label string, groups []int),
) (err error) {
	b, closeBackend := backends.OrCPU(b)
	defer closeBackend(&err)
	if d, err = d.With(Rule{Method: KNN, Neighbours: d.Neighbours}); err != nil {
		return err
	}
	if features, err = leading(features, d.Features()); err != nil {
		return err
	}
	s := backend.NewScope(b)
	defer s.Release()
	v, groups := newKNNVotes(s, d), make([]int, d.neighbours())
	return features.Scan(ctx, func(block dataset.Block) error {
		for from := 0; from < block.Rows && !block.Missing; from += v.piece() {
			piece := block.Slice(from, min(block.Rows, from+v.piece()))
			found, err := v.find(piece.Data)
			if err := cmp.Or(err, needLabels(piece), ctx.Err()); err != nil {
				return err
			}
			for _, n := range found {
				n.sort()
			}
			for i, number := range v.numbers {
				for rank, n := range found[number] {
					groups[rank] = v.groups[n.example]
				}
				visit(piece.Labels[i], groups)
			}
		}
		return nil
	})
}
