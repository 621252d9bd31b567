package sqfa

import (
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
)

// patterns returns C F (F'CF)^-1 for the filters F, as columns, where C is the covariance of the rows of all classes.
// Where features depend on each other, the pseudo-inverse stands in for the inverse.
func (d *Statistics) patterns(filters *mat.Dense) (*mat.Dense, error) {
	s := backend.NewScope(d.s)
	defer s.Release()
	rows, err := d.span.coordinates(filters.T())
	if err != nil {
		return nil, err
	}
	q, n := d.Means.Dims()
	shares := s.PutRow(d.shares()...)
	covariance := s.Product(shares, d.Second.Reshape(q, n*n)).Reshape(n, n)
	mean := s.Product(shares, s.PutDense(d.Means))
	s.Gemm(-1, mean.T(), mean, 1, covariance)
	withInputs, err := backend.Fetch(s, s.Product(s.PutDense(rows), covariance))
	if err != nil {
		return nil, err
	}
	var features mat.SVD
	if !features.Factorize(product(withInputs, rows.T()), mat.SVDThin) {
		return nil, moments.ErrOverflow
	}
	k, _ := rows.Dims()
	patterns := mat.NewDense(k, n, nil)
	if rank := features.Rank(linalg.RankTolerance); rank > 0 {
		features.SolveTo(patterns, withInputs, rank)
	}
	if patterns, err = d.span.expand(patterns); err != nil {
		return nil, err
	}
	return mat.DenseCopyOf(patterns.T()), nil
}
