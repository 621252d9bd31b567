// Package slowness solves linear SFA from moments, for single nodes and networks alike, and measures the slowness of
// features on new data.
package slowness

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
)

// Problem is C and D = changeWeight change. Both triangles are set.
type Problem struct {
	Covariance
	change       backend.Matrix
	changeWeight float64
}

// ProblemOf shares the memory of sums.
func ProblemOf(b backend.Backend, sums *moments.Temporal) (Problem, error) {
	c, err := CovarianceOf(b, sums.Moments)
	b.Mirror(sums.Change)
	return Problem{c, sums.Change, 1 / sums.PairWeight()}, err
}

// WithNoise returns what the problem is, on average, once independent noise of this variance is added to each column.
func (p Problem) WithNoise(s *backend.Scope, variance float64) Problem {
	p.scatter, p.change, p.Columns.Variance = s.Clone(p.scatter), s.Clone(p.change), slices.Clone(p.Columns.Variance)
	backend.AddDiagonal(s, p.scatter, variance/p.weight)
	backend.AddDiagonal(s, p.change, 2*variance/p.changeWeight)
	floats.AddConst(variance, p.Columns.Variance)
	return p
}

// within returns the problem of the combinations in the columns of w.
func (p Problem) within(s *backend.Scope, w backend.Matrix) Problem {
	p.scatter, p.change = s.Product(w.T(), s.Product(p.scatter, w)), s.Product(w.T(), s.Product(p.change, w))
	return p
}

// Project returns the problem of components that have zero mean and unit variance.
func (p Problem) Project(s *backend.Scope, projection *mat.Dense) Problem {
	_, k := projection.Dims()
	p.Columns = moments.Columns{Mean: make([]float64, k), Variance: slices.Repeat([]float64{1}, k)}
	p.Rounding = nil
	return p.within(s, s.PutDense(projection))
}

// Select returns the problem of some of the columns.
func (p Problem) Select(s *backend.Scope, columns []int) Problem {
	square := func(a backend.Matrix) backend.Matrix {
		part := s.New(len(columns), len(columns))
		s.Select(part, a, columns, columns)
		return part
	}
	pick := func(values []float64) (part []float64) {
		for i := 0; i < len(columns) && values != nil; i++ {
			part = append(part, values[columns[i]])
		}
		return part
	}
	p.scatter, p.change = square(p.scatter), square(p.change)
	p.Columns, p.Rounding = moments.Columns{Mean: pick(p.Columns.Mean), Variance: pick(p.Columns.Variance)}, pick(p.Rounding)
	return p
}

// Solution holds the slowest features.
type Solution struct {
	// Rank is the number of independent columns. The others get no weight.
	Rank    int
	Delta   []float64
	Weights *mat.Dense // columns x features
}

// Solve returns the k slowest features, or as many as the rank.
func (p Problem) Solve(ctx context.Context, b backend.Backend, k int) (Solution, error) {
	s := backend.NewScope(b)
	defer s.Release()
	if solution, err := p.solveIfRegular(ctx, s, k); !errors.Is(err, linalg.ErrSlow) {
		return solution, err
	}
	span, err := p.span(s)
	if err != nil {
		return Solution{}, err
	}
	k = min(k, span.Rank())
	independent := p
	independent.scatter, independent.change = span.Restrict(s, p.scatter), span.Restrict(s, p.change)

	slowest, err := linalg.Eigenpairs{}, linalg.ErrSlow
	if linalg.FewOfMany(span.Rank(), k) {
		slowest, err = independent.slowestFew(ctx, s, k)
	}
	if errors.Is(err, linalg.ErrSlow) {
		slowest, err = independent.slowest(s, span.R, k)
	}
	if err != nil {
		return Solution{}, err
	}
	weights, err := span.Spread(s, slowest.Vectors, p.scatter.Rows)
	if err != nil {
		return Solution{}, err
	}
	return Solution{span.Rank(), slowest.Values, weights}, p.fixSigns(s, weights)
}

// Deltas returns the delta of the combination in each column of weights, at unit variance.
func (p Problem) Deltas(b backend.Backend, weights *mat.Dense) ([]float64, error) {
	s := backend.NewScope(b)
	defer s.Release()
	small := p.within(s, s.PutDense(weights))
	variances, _ := backend.Values(s, small.scatter.Diagonal()) // a failure sticks
	deltas, err := backend.Values(s, small.change.Diagonal())
	for i := range deltas {
		deltas[i] = max(0, p.changeWeight*deltas[i]/(p.weight*variances[i]))
	}
	return deltas, err
}

// slowest solves the whole problem, given C = R'R: the deltas are the least eigenvalues of R'^-1 D R^-1.
func (p Problem) slowest(s *backend.Scope, r backend.Matrix, k int) (linalg.Eigenpairs, error) {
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

// fixSigns makes each feature's strongest correlation with a column positive.
func (c Covariance) fixSigns(s *backend.Scope, weights *mat.Dense) error {
	correlations := s.Product(c.scatter, s.PutDense(weights))
	s.Multiply(correlations, correlations, s.PutRow(c.Columns.Standardizer()...).T().Repeat(correlations.Rows, correlations.Cols))
	guide, err := backend.Fetch(s, correlations)
	if err == nil {
		linalg.FixSigns(weights, guide)
	}
	return err
}
