package sqfa

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa/internal/filters"
)

var errEqualMeans = errors.New("the classes' means do not differ, so LDA finds no direction")

// LDA returns up to k directions of linear discriminant analysis as columns of length 1, the best first. There are fewer
// if the classes' means span fewer. Classes count by their rows, and ridge is added to the variances within them.
// Columns that add no variance within the classes are left out.
func (d *Statistics) LDA(k int, ridge float64) (*mat.Dense, error) {
	if k < 1 || !(ridge >= 0) {
		return nil, errors.New("LDA needs at least one direction, and a ridge that is not negative")
	}
	s := backend.NewScope(d.s)
	defer s.Release()
	q, n := d.Means.Dims()
	shares := d.shares()
	roots := make([]float64, q)
	for i, share := range shares {
		roots[i] = math.Sqrt(share)
	}
	weights, means, rows := s.PutRow(roots...).T().Repeat(q, n), s.PutDense(d.Means), s.New(q, n)
	within := s.Product(s.PutRow(shares...), d.Second.Reshape(q, n*n)).Reshape(n, n)
	backend.AddDiagonal(s, within, ridge)
	squares, err := backend.Values(s, within.Diagonal())
	if err != nil {
		return nil, err
	}
	s.Multiply(rows, means, weights)
	s.Gram(rows, backend.Sum{To: within, Weight: -1})
	span, err := d.factor(s, within, squares)
	if err != nil || span.Rank() == 0 {
		return nil, cmp.Or(err, option.Errorf("no column varies within the classes, so LDA needs some {noise}"))
	}

	// With R'R the covariance within the classes, and ZZ' that between them after whitening, the directions are R^-1
	// times the eigenvectors of ZZ'.
	s.Combine(rows, 1, means, -1, s.Product(s.PutRow(shares...), means).Repeat(q, n))
	s.Multiply(rows, rows, weights)
	z := s.Clone(span.Rows(s, rows.T()))
	s.Solve(span.R, true, z)
	vectors, err := leftSingular(s, z, min(k, q-1, span.Rank()))
	if err != nil {
		return nil, err
	}
	s.Solve(span.R, false, vectors)
	directions, err := span.Spread(s, vectors, n)
	if err != nil {
		return nil, err
	}
	for j := range vectors.Cols {
		column := mat.Col(nil, j, directions)
		filters.Normalise(column, n)
		directions.SetCol(j, column)
	}
	linalg.FixSigns(directions, directions)
	return directions, nil
}

// leftSingular returns multiples of up to k leading left singular vectors of z, leaving out those that are only rounding.
func leftSingular(s *backend.Scope, z backend.Matrix, k int) (backend.Matrix, error) {
	tall, short := z.Rows > z.Cols, z
	if tall {
		short = z.T()
	}
	vectors := s.New(short.Rows, k)
	values, err := s.Eigen(s.Product(short, short.T()), vectors)
	if err != nil {
		return vectors, err
	}
	least := linalg.RankTolerance * max(floats.Max(values), linalg.RankTolerance)
	k = len(slices.DeleteFunc(values, func(v float64) bool { return v < least }))
	if k == 0 {
		return vectors, errEqualMeans
	}
	if tall {
		return s.Product(z, vectors.ColRange(0, k)), nil
	}
	return s.Clone(vectors.ColRange(0, k)), nil
}
