package sfa

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/linalg"
	"github.com/lento/lento/moments"
)

// covariance is C = weight scatter. Both triangles are set.
type covariance struct {
	scatter backend.Matrix
	weight  float64
	columns moments.Columns
}

func covarianceOf(b backend.Backend, sums *moments.Moments) (covariance, error) {
	b.Mirror(sums.Scatter)
	columns, err := sums.Columns()
	return covariance{sums.Scatter, 1 / float64(max(1, sums.Count-1)), columns}, err
}

func (c covariance) span(s *backend.Scope) (linalg.Span, error) {
	span, err := linalg.Factor(s, c.weight, c.scatter, c.columns.RankScale())
	if err == nil && span.Rank() == 0 {
		err = moments.ErrConstant
	}
	return span, err
}

// problem is C and D = changeWeight change. Both triangles are set.
type problem struct {
	covariance
	change       backend.Matrix
	changeWeight float64
}

// within returns the problem of the combinations in the columns of w.
func (p problem) within(s *backend.Scope, w backend.Matrix) problem {
	p.scatter, p.change = s.Product(w.T(), s.Product(p.scatter, w)), s.Product(w.T(), s.Product(p.change, w))
	return p
}

// project returns the problem of components that have zero mean and unit variance.
func (p problem) project(s *backend.Scope, projection *mat.Dense) problem {
	_, k := projection.Dims()
	p.columns = moments.Columns{Mean: make([]float64, k), Variance: slices.Repeat([]float64{1}, k)}
	return p.within(s, s.PutDense(projection))
}

// solve sets the model's rank, deltas and weights. Columns that depend on others get no weight.
func (m *Model) solve(ctx context.Context, s *backend.Scope, p problem) error {
	span, err := p.span(s)
	if err != nil {
		return err
	}
	m.Rank = span.Rank()
	k := min(cmp.Or(m.Options.Features, DefaultFeatures), m.Rank)
	independent := p
	independent.scatter, independent.change = span.Restrict(s, p.scatter), span.Restrict(s, p.change)

	slowest, err := linalg.Eigenpairs{}, linalg.ErrSlow
	if linalg.FewOfMany(m.Rank, k) {
		slowest, err = independent.slowestFew(ctx, s, k)
	}
	if errors.Is(err, linalg.ErrSlow) {
		slowest, err = independent.slowest(s, span.R, k)
	}
	if err != nil {
		return err
	}
	m.Delta = slowest.Values
	if m.Weights, err = span.Spread(s, slowest.Vectors, p.scatter.Rows); err != nil {
		return err
	}
	return p.fixSigns(s, m.Weights)
}

// slowest solves the whole problem, given C = R'R: the deltas are the least eigenvalues of R'^-1 D R^-1.
func (p problem) slowest(s *backend.Scope, r backend.Matrix, k int) (linalg.Eigenpairs, error) {
	half := s.New(r.Rows, r.Rows)
	s.Combine(half, -p.changeWeight, p.change, 0, backend.Matrix{}) // negated, since Eigen finds the largest
	s.Solve(r, true, half)
	whole := s.Clone(half.T())
	s.Free(half)
	s.Solve(r, true, whole)
	w := s.New(r.Rows, k)
	delta, err := s.Eigen(whole, w)
	s.Solve(r, false, w)
	for i, v := range delta {
		delta[i] = max(0, -v)
	}
	return linalg.Eigenpairs{Values: delta, Vectors: w}, err
}

// slowestFew factors D + shift C as R'R. The slowest features are then the largest eigenpairs, 1 / (delta + shift), of
// R'^-1 C R^-1, and stand far apart from the rest, so Lanczos's method finds them quickly. The shift keeps R regular
// when a delta is 0. A last solution within the vectors found takes the shift out again.
func (p problem) slowestFew(ctx context.Context, s *backend.Scope, k int) (linalg.Eigenpairs, error) {
	n := p.scatter.Rows
	r := s.New(n, n)
	defer s.Free(r)
	for _, shift := range []float64{1e-6, 1e-2} {
		s.Combine(r, p.changeWeight, p.change, shift*p.weight, p.scatter)
		if ok, err := s.Cholesky(r); err != nil {
			return linalg.Eigenpairs{}, err
		} else if !ok {
			continue
		}
		found, err := linalg.Lanczos(ctx, s, n, k, func(dst, x backend.Matrix) {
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
	return linalg.Eigenpairs{}, linalg.ErrSlow
}

// refine solves the problem within the columns of w.
func (p problem) refine(s *backend.Scope, w backend.Matrix) (linalg.Eigenpairs, error) {
	small := p.within(s, w)
	s.Combine(small.scatter, p.weight, small.scatter, 0, backend.Matrix{})
	if ok, err := s.Cholesky(small.scatter); !ok {
		return linalg.Eigenpairs{}, cmp.Or(err, linalg.ErrSlow)
	}
	pairs, err := small.slowest(s, small.scatter, w.Cols)
	pairs.Vectors = s.Product(w, pairs.Vectors)
	return pairs, err
}

// fixSigns makes each feature's strongest correlation with a column positive.
func (c covariance) fixSigns(s *backend.Scope, weights *mat.Dense) error {
	correlations := s.Product(c.scatter, s.PutDense(weights))
	s.Multiply(correlations, correlations, s.PutRow(c.columns.Standardizer()...).T().Repeat(correlations.Rows, correlations.Cols))
	guide, err := backend.Fetch(s, correlations)
	if err == nil {
		linalg.FixSigns(weights, guide)
	}
	return err
}
