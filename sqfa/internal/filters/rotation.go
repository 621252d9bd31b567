package filters

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/numerics/linalg"
)

var errNotFinite = errors.New("the moments of the features are not finite")

// Standardise picks, by a fixed rule, one of the many sets of filters that differ only by a rotation. Each then has
// length 1. The filters are the rows, which obey the constraint, and second holds the second moments of their features.
// Frozen filters stay as they are. spanOnly says that any invertible map of the filters is as free as a rotation.
//
// The rule is to turn the filters to the principal axes of their features, and then to even out their lengths.
func (c Constraint) Standardise(rows, second *mat.Dense, spanOnly bool) error {
	m, n := rows.Dims()
	if c.Frozen == m {
		return nil
	}
	moving := rows.Slice(c.Frozen, m, 0, n).(*mat.Dense)
	if spanOnly && !c.Orthogonal {
		err := orthogonalAxes(moving, rows, second)
		Normalise(moving.RawMatrix().Data, n)
		return err
	}
	if err := principalAxes(moving, second.Slice(c.Frozen, m, c.Frozen, m)); err != nil {
		return err
	}
	if !c.Orthogonal {
		equaliseLengths(moving)
	}
	Normalise(moving.RawMatrix().Data, n)
	return nil
}

// principalAxes rotates the rows to the eigenvectors of the symmetric matrix a, the largest first, and fixes their signs.
func principalAxes(rows *mat.Dense, a mat.Matrix) error {
	k, _ := rows.Dims()
	negated := mat.DenseCopyOf(a)
	negated.Scale(-1, negated) // since the eigenvalues come in ascending order
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(k, negated.RawMatrix().Data), true) {
		return errNotFinite
	}
	var columns mat.Dense
	columns.Mul(rows.T(), eigen.RawQ())
	linalg.FixSigns(&columns, &columns)
	rows.Copy(columns.T())
	return nil
}

// orthogonalAxes replaces moving, the last of all the rows, by orthogonal filters whose features are orthogonal too, both
// to each other and to those of the earlier rows. All rows together keep their span. The features are whitened first and
// only rotated afterwards, so that they stay independent however much their scales differ.
func orthogonalAxes(moving, all, second *mat.Dense) error {
	m, n := all.Dims()
	k, _ := moving.Dims()
	var cholesky mat.Cholesky
	if !cholesky.Factorize(mat.NewSymDense(m, second.RawMatrix().Data)) {
		return nil // the features are dependent, which the caller's objective shows
	}
	white := mat.DenseCopyOf(all)
	blas64.Trsm(blas.Left, blas.Trans, 1, cholesky.RawU().(*mat.TriDense).RawTriangular(), white.RawMatrix())
	moving.Copy(white.Slice(m-k, m, 0, n))
	var gram mat.Dense
	gram.Mul(moving, moving.T())
	gram.Scale(-1, &gram) // the shortest filter of a white feature is the one of most variance
	return principalAxes(moving, &gram)
}

// equaliseLengths gives length 1 to rows whose squared lengths have a mean of 1, by the plane rotations of Bendel and
// Mickey (1978). Each takes the longest and the shortest of the rows that are left, and gives length 1 to the one that is
// nearer to it, which needs the smaller turn.
func equaliseLengths(rows *mat.Dense) {
	k, _ := rows.Dims()
	left := make([][]float64, k)
	for i := range left {
		left[i] = rows.RawRowView(i)
	}
	for len(left) > 1 {
		excess := make([]float64, len(left))
		for i, row := range left {
			excess[i] = floats.Dot(row, row) - 1
		}
		i, j := floats.MaxIdx(excess), floats.MinIdx(excess)
		if excess[i] <= 0 || excess[j] >= 0 {
			return // all that is left is rounding
		}
		if excess[i] > -excess[j] && len(left) > 2 {
			i, j = j, i
		}
		rotateToUnit(left[i], left[j], excess[i], excess[j])
		left = slices.Delete(left, i, i+1)
	}
}

// rotateToUnit rotates u and v in their plane until u has length 1. Their squared lengths are 1 + a and 1 + b, where a and b
// differ in sign. The tangent t of the angle solves b t^2 + 2 u'v t + a = 0. It is always the positive root, because the
// choice of the smaller one would be left to rounding where u and v are orthogonal.
func rotateToUnit(u, v []float64, a, b float64) {
	cross := floats.Dot(u, v)
	q := -(cross + math.Copysign(math.Sqrt(cross*cross-a*b), cross))
	sin, cos := math.Sincos(math.Atan(max(q/b, a/q)))
	blas64.Rot(blas64.Vector{N: len(u), Data: u, Inc: 1}, blas64.Vector{N: len(v), Data: v, Inc: 1}, cos, sin)
}
