// Package linalg holds the linear algebra that the methods share, written once on top of the backend interface.
package linalg

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

// RankTolerance is the variance, in units of a column's own, that a column must add to the others to count.
const RankTolerance = 1e-12

// Span is a largest set of independent columns of some data, with the Cholesky factor of their covariance.
type Span struct {
	// Columns lists them, or is nil if it is all columns in their order.
	Columns []int
	// R holds the factor in its upper triangle.
	R backend.Matrix
}

// Rank returns the number of independent columns.
func (sp Span) Rank() int { return sp.R.Rows }

// Factor finds the span of the covariance weight a, given by the upper triangle of a. Rank is decided on the
// correlations, so that units do not matter: scale holds the factor that gives each column a variance of at most 1.
func Factor(s *backend.Scope, weight float64, a backend.Matrix, scale []float64) (Span, error) {
	temp := backend.NewScope(s)
	defer temp.Release()
	n := a.Rows
	r := s.New(n, n)
	s.Combine(r, weight, a, 0, backend.Matrix{})
	if full, err := FactorFull(temp, r, scale); full || err != nil {
		return Span{R: r}, err
	}

	factors := temp.PutRow(scale...)
	s.Combine(r, weight, a, 0, backend.Matrix{})
	s.Multiply(r, r, factors.Repeat(n, n))
	s.Multiply(r, r, factors.T().Repeat(n, n))
	if err := roundDiagonal(temp, r); err != nil {
		return Span{}, err
	}
	columns, err := s.PivotedCholesky(r, RankTolerance)
	if err != nil {
		return Span{}, err
	}
	rank := len(columns)
	units := make([]float64, rank)
	for i, j := range columns {
		units[i] = 1 / scale[j]
	}
	r = r.Square(0, rank)
	s.Multiply(r, r, temp.PutRow(units...).Repeat(rank, rank))
	return Span{Columns: columns, R: r}, nil
}

// FactorFull factors r in place without pivots, which is faster, and reports whether that proves full rank.
//
// No pivot is below the least eigenvalue of the correlation matrix, whose reciprocal is below the trace of its inverse.
// A few random solves estimate that trace; they fall short by the margin left here about once in 1e15 times.
func FactorFull(s *backend.Scope, r backend.Matrix, scale []float64) (bool, error) {
	const probes, margin = 8, 1e4
	if ok, err := s.Cholesky(r); !ok {
		return false, err
	}
	x := Random(s, rand.New(rand.NewPCG(1, 1)), r.Rows, probes)
	s.Solve(r, false, x)
	solved, err := backend.Values(s, x)
	trace := 0.0
	for i, v := range solved {
		v /= scale[i/probes]
		trace += v * v / probes
	}
	return trace*margin < 1/RankTolerance, err
}

// roundDiagonal makes correlations of a column with itself exactly 1, so that rounding never picks the first pivot and
// every backend takes the same columns.
func roundDiagonal(s *backend.Scope, r backend.Matrix) error {
	diagonal, err := backend.Values(s, r.Diagonal())
	for i, v := range diagonal {
		if math.Abs(v-1) < RankTolerance {
			diagonal[i] = 1
		}
	}
	s.Upload(r.Diagonal(), diagonal)
	return err
}

// Rows returns the rows of a that belong to the span's columns. It may be a itself.
func (sp Span) Rows(s *backend.Scope, a backend.Matrix) backend.Matrix {
	if sp.Columns == nil {
		return a
	}
	part := s.New(sp.Rank(), a.Cols)
	s.Select(part, a, sp.Columns, nil)
	return part
}

// Restrict returns the part of the symmetric matrix a, both of whose triangles are set, that belongs to the span's
// columns. It may be a itself.
func (sp Span) Restrict(s *backend.Scope, a backend.Matrix) backend.Matrix {
	if sp.Columns == nil {
		return a
	}
	part := s.New(sp.Rank(), sp.Rank())
	s.Select(part, a, sp.Columns, sp.Columns)
	return part
}

// Spread returns w, which has a row for each column of the span, with a row for each of all n columns. The new rows
// are zero.
func (sp Span) Spread(b backend.Backend, w backend.Matrix, n int) (*mat.Dense, error) {
	part, err := backend.Fetch(b, w)
	if err != nil || sp.Columns == nil {
		return part, err
	}
	all := mat.NewDense(n, w.Cols, nil)
	for i, j := range sp.Columns {
		all.SetRow(j, part.RawRowView(i))
	}
	return all, nil
}

// Whitener returns R^-1, whose columns are uncorrelated combinations of the span's columns, of unit variance.
func (sp Span) Whitener(s *backend.Scope) backend.Matrix {
	w := s.Identity(sp.Rank())
	s.Solve(sp.R, false, w)
	return w
}

// Precision adds the inverse of the covariance to the upper triangle of dst. It is X'X with the triangle X = R'^-1, and
// panels skip most of the zeros in both steps.
func (sp Span) Precision(b backend.Backend, dst backend.Matrix) {
	const panel = 240
	s := backend.NewScope(b)
	defer s.Release()
	n := sp.Rank()
	x := s.Identity(n)
	for from := 0; from < n; from += panel {
		to := min(n, from+panel)
		s.Solve(sp.R.Square(from, n), true, x.RowRange(from, n).ColRange(from, to))
		s.Gram(x.RowRange(from, to).ColRange(0, to), backend.Sum{To: dst.Square(0, to), Weight: 1})
	}
}

// Random returns a matrix of standard normal numbers. They are drawn on the host, so every backend gets the same.
func Random(s *backend.Scope, rng *rand.Rand, rows, cols int) backend.Matrix {
	return s.Put(rows, cols, Normal(rng, rows*cols))
}

// Normal returns n standard normal numbers.
func Normal(rng *rand.Rand, n int) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

// FixSigns flips each column of w unless the largest entry, by magnitude, in that column of guide is positive. Of
// entries that tie to six digits the first decides, so that rounding does not. guide may be w.
func FixSigns(w, guide *mat.Dense) {
	rows, cols := w.Dims()
	for j := range cols {
		column := mat.Col(nil, j, guide)
		largest := floats.Norm(column, math.Inf(1))
		for _, v := range column {
			if math.Abs(v) < largest*(1-1e-6) {
				continue
			}
			for i := 0; i < rows && v < 0; i++ {
				w.Set(i, j, 0-w.At(i, j)) // never a negative zero
			}
			break
		}
	}
}
