package baseline

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/ama"
	"github.com/lento/lento/internal/filters"
	"github.com/lento/lento/internal/linalg"
	"github.com/lento/lento/sqfa"
)

// accuracyMaximising owes nothing to SQFA, so that their times can be compared.
func (f *fitter) accuracyMaximising(ctx context.Context, d *sqfa.Statistics) (*mat.Dense, error) {
	starts, basis, err := f.amaStarts(ctx, d)
	if err != nil {
		return nil, err
	}
	groups, err := decode.Classes(d.Labels, d.Counts, nil)
	if err != nil {
		return nil, err
	}
	d.Release()
	rows, err := ama.Load(ctx, f.s, f.out.steps().Prepared(f.s, f.src), groups)
	if err != nil {
		return nil, err
	}
	best, err := ama.Search(ctx, f.s, rows, basis, starts, ama.Options{Noise: f.out.Noise}, f.opt.Progress)
	if err == nil && !best.Converged {
		f.warn("it had not come to rest after %d steps on all columns", best.Steps)
	}
	return best.Filters, err
}

// amaStarts returns, as rows: the principal components; random mixtures of three times as many; and LDA's directions,
// filled up with another such mixture. The orthonormal basis spans them all, and more components.
func (f *fitter) amaStarts(ctx context.Context, d *sqfa.Statistics) (starts []*mat.Dense, basis *mat.Dense, err error) {
	const leastComponents, mixtures = 32, 3
	n, m := d.Columns(), f.opt.Filters
	k, rng := min(n, 3*m), rand.New(rand.NewPCG(f.opt.Seed, 5))
	components, err := linalg.Principal(ctx, f.s, d.Pooled, min(n, max(k, leastComponents)))
	if err != nil {
		return nil, nil, err
	}
	starts = append(starts, mat.DenseCopyOf(components.Slice(0, m, 0, n)))
	for range mixtures {
		var mixed mat.Dense
		mixed.Mul(mat.NewDense(m, k, linalg.Normal(rng, k*m)), components.Slice(0, k, 0, n))
		starts = append(starts, &mixed)
	}
	rows := slices.Collect(slices.Chunk(components.RawMatrix().Data, n))
	if directions, err := d.LDA(m, f.out.Noise); err == nil { // without them the mixture is as good a start
		starts[mixtures].Copy(directions.T())
		for row := range slices.Chunk(mat.DenseCopyOf(directions.T()).RawMatrix().Data, n) {
			if filters.Orthonormalise(row, rows) > 1e-6 {
				rows = append(rows, row)
			}
		}
	}
	return starts, mat.NewDense(len(rows), n, slices.Concat(rows...)), f.s.Sync()
}
