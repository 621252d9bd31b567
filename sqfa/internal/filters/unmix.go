package filters

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Span returns an orthonormal basis of the filters. Both are rows. Filters that all but repeat others add nothing to it.
func Span(rows *mat.Dense) (*mat.Dense, error) {
	const repeated = 1e-3 // of the largest singular value
	var svd mat.SVD
	if !svd.Factorize(rows, mat.SVDThinV) {
		return nil, errNotFinite
	}
	var v mat.Dense
	svd.VTo(&v)
	return mat.DenseCopyOf(v.Slice(0, v.RawMatrix().Rows, 0, svd.Rank(repeated)).T()), nil
}

// Unmix returns the common spatial patterns' filters within a basis: rows of length 1, whose features are as nearly
// uncorrelated in every class as they can be. Those whose power differs most between classes come first. moments holds each
// class's second moments in the basis, k x k, one below another. The noise is added to their diagonals.
func Unmix(basis, moments *mat.Dense, noise float64) (*mat.Dense, error) {
	k, n := basis.Dims()
	var classes []*mat.Dense
	sum := mat.NewDense(k, k, nil)
	for values := range slices.Chunk(mat.DenseCopyOf(moments).RawMatrix().Data, k*k) {
		for j := range k {
			values[j*k+j] += noise
		}
		classes = append(classes, mat.NewDense(k, k, values))
		sum.Add(sum, classes[len(classes)-1])
	}
	var cholesky mat.Cholesky
	var whitener mat.TriDense
	if !cholesky.Factorize(mat.NewSymDense(k, sum.RawMatrix().Data)) {
		return nil, errNotFinite
	}
	if err := whitener.InverseTri(cholesky.RawU()); err != nil {
		return nil, err
	}
	for _, c := range classes {
		c.Product(whitener.T(), mat.DenseCopyOf(c), &whitener)
	}
	var white mat.Dense
	white.Mul(whitener.T(), basis)
	diagonaliseJointly(classes, &white)

	// Each feature's powers now sum to 1, so their squares grow as they differ.
	order, squares := make([]int, k), make([]float64, k)
	for j := range order {
		order[j] = j
		for _, c := range classes {
			squares[j] += c.At(j, j) * c.At(j, j)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(squares[b], squares[a]) })
	white.PermuteRows(order, false)
	Normalise(white.RawMatrix().Data, n)
	return &white, nil
}

// diagonaliseJointly turns symmetric matrices towards diagonal ones, by the Jacobi angles of Cardoso and Souloumiac (1996).
// The rows turn with them.
func diagonaliseJointly(matrices []*mat.Dense, rows *mat.Dense) {
	const mostSweeps, leastSine = 100, 1e-9
	k, _ := rows.Dims()
	rotate := func(u, v mat.Vector, cos, sin float64) {
		blas64.Rot(u.(*mat.VecDense).RawVector(), v.(*mat.VecDense).RawVector(), cos, sin)
	}
	for sweep, moved := 0, true; moved && sweep < mostSweeps; sweep++ {
		moved = false
		for q := range k {
			for p := range q {
				var x, y float64
				for _, a := range matrices {
					on, off := a.At(p, p)-a.At(q, q), 2*a.At(p, q)
					x, y = x+on*on-off*off, y+2*on*off
				}
				sin, cos := math.Sincos(math.Atan2(y, x) / 4)
				if math.Abs(sin) < leastSine {
					continue
				}
				moved = true
				rotate(rows.RowView(p), rows.RowView(q), cos, sin)
				for _, a := range matrices {
					rotate(a.RowView(p), a.RowView(q), cos, sin)
					rotate(a.ColView(p), a.ColView(q), cos, sin)
				}
			}
		}
	}
}
