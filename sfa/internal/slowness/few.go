package slowness

import (
	"cmp"
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
)

// A few features of many dimensions come from the factor R'R = D + shift C. They are the largest eigenpairs,
// 1 / (delta + shift), of R'^-1 C R^-1, and stand far apart from the rest, so Lanczos's method finds them quickly.
// The shift keeps R regular when a delta is 0. The larger one is for when rounding defeats the smaller.
const smallShift, largeShift = 1e-6, 1e-2

// solveIfRegular finds a few features without factoring C. No delta exceeds about 4, so C has full rank if D + shift C
// is far from singular. The error is linalg.ErrSlow if it is not, or if the features are too many.
func (p Problem) solveIfRegular(ctx context.Context, b backend.Backend, k int) (Solution, error) {
	n := p.scatter.Rows
	if !linalg.FewOfMany(n, k) {
		return Solution{}, linalg.ErrSlow
	}
	s := backend.NewScope(b)
	defer s.Release()
	r := s.New(n, n)
	s.Combine(r, p.changeWeight, p.change, smallShift*p.weight, p.scatter)
	if full, err := linalg.FactorFull(s, r, linalg.RoundedScale(p.Columns.RankScale(), p.Rounding)); !full {
		return Solution{}, cmp.Or(err, linalg.ErrSlow)
	}
	slowest, err := p.slowestByLanczos(ctx, s, r, k)
	if err != nil {
		return Solution{}, err
	}
	weights, err := backend.Fetch(s, slowest.Vectors)
	if err != nil {
		return Solution{}, err
	}
	return Solution{n, slowest.Values, weights}, p.fixSigns(s, weights)
}

// slowestFew finds a few features of independent columns.
func (p Problem) slowestFew(ctx context.Context, s *backend.Scope, k int) (linalg.Eigenpairs, error) {
	r := s.New(p.scatter.Rows, p.scatter.Rows)
	defer s.Free(r)
	for _, shift := range []float64{smallShift, largeShift} {
		s.Combine(r, p.changeWeight, p.change, shift*p.weight, p.scatter)
		ok, err := s.Cholesky(r)
		if err != nil {
			return linalg.Eigenpairs{}, err
		}
		if ok {
			return p.slowestByLanczos(ctx, s, r, k)
		}
	}
	return linalg.Eigenpairs{}, linalg.ErrSlow
}

// slowestByLanczos takes the factor r of D + shift C. A last solution within the vectors found takes the shift out again.
func (p Problem) slowestByLanczos(ctx context.Context, s *backend.Scope, r backend.Matrix, k int) (linalg.Eigenpairs, error) {
	found, err := linalg.Lanczos(ctx, s, r.Rows, k, func(dst, x backend.Matrix) {
		s.Solve(r, false, x)
		s.Gemm(p.weight, p.scatter, x, 0, dst)
		s.Solve(r, true, dst)
	})
	if err != nil {
		return found, err
	}
	s.Solve(r, false, found.Vectors)
	return p.refine(s, found.Vectors)
}

// refine solves the problem within the columns of w.
func (p Problem) refine(s *backend.Scope, w backend.Matrix) (linalg.Eigenpairs, error) {
	small := p.within(s, w)
	s.Combine(small.scatter, p.weight, small.scatter, 0, backend.Matrix{})
	if ok, err := s.Cholesky(small.scatter); !ok {
		return linalg.Eigenpairs{}, cmp.Or(err, linalg.ErrSlow)
	}
	pairs, err := small.slowest(s, small.scatter, w.Cols)
	pairs.Vectors = s.Product(w, pairs.Vectors)
	return pairs, err
}
