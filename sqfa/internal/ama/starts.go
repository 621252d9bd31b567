package ama

import (
	"context"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/sqfa/internal/filters"
)

// starts returns, as rows: the principal components; random mixtures of three times as many; and the directions that part
// the classes' means, filled up with another such mixture. The orthonormal basis spans them all, and more components.
func (o Search) starts(ctx context.Context, s *backend.Scope, rows Rows, covariance backend.Matrix) (
	starts []*mat.Dense, basis *mat.Dense, err error,
) {
	const leastComponents, mixtures = 32, 3
	n, m := rows.X.Cols, o.Filters
	k, rng := min(n, 3*m), rand.New(rand.NewPCG(o.Seed, 5))
	components, err := linalg.Principal(ctx, s, covariance, min(n, max(k, leastComponents)))
	if err != nil {
		return nil, nil, err
	}
	starts = append(starts, mat.DenseCopyOf(components.Slice(0, m, 0, n)))
	for range mixtures {
		var mixed mat.Dense
		mixed.Mul(mat.NewDense(m, k, linalg.Normal(rng, k*m)), components.Slice(0, k, 0, n))
		starts = append(starts, &mixed)
	}
	directions, err := rows.discriminants(ctx, s, covariance, o.Noise, min(m, rows.Groups.Len()-1))
	if err != nil {
		return nil, nil, err
	}
	starts[mixtures].Copy(directions)
	spanned := slices.Collect(slices.Chunk(components.RawMatrix().Data, n))
	for row := range slices.Chunk(directions.RawMatrix().Data, n) {
		filters.Orthonormalise(row, nil)
		if filters.Orthonormalise(row, spanned) > 1e-6 {
			spanned = append(spanned, row)
		}
	}
	return starts, mat.NewDense(len(spanned), n, slices.Concat(spanned...)), nil
}

// discriminants returns LDA's k directions as rows: the principal components of the classes' whitened means.
func (r Rows) discriminants(ctx context.Context, s *backend.Scope, covariance backend.Matrix, noise float64, k int) (*mat.Dense, error) {
	variances, err := backend.Values(s, covariance.Diagonal())
	if err != nil {
		return nil, err
	}
	least := max(noise, 1e-20*slices.Max(variances))
	for j, v := range variances {
		variances[j] = max(least, 1e-10*v)
	}
	w, _, err := filters.Whitener(s, covariance, variances)
	if err != nil {
		return nil, err
	}
	q, one, first := r.Groups.Len(), s.PutRow(1), bounds(r.Groups.Counts)
	means := s.New(q, r.X.Cols)
	for c, count := range r.Groups.Counts {
		s.Gemm(1/float64(count), one.Repeat(1, count), r.X.RowRange(first[c], first[c+1]), 0, means.RowRange(c, c+1))
	}
	s.Combine(means, 1, means, -1/float64(q), s.Product(one.Repeat(1, q), means).Repeat(q, means.Cols))
	white := s.Product(means, w)
	if q < white.Cols { // the axes are mixtures of the means, and the eigenproblem for those is smaller
		white, w = white.T(), s.Product(w, white.T())
	}
	axes, err := linalg.Principal(ctx, s, s.Product(white.T(), white), k)
	if err != nil {
		return nil, err
	}
	return backend.Fetch(s, s.Product(s.PutDense(axes), w.T()))
}
