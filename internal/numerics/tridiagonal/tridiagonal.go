// Package tridiagonal finds chosen eigenpairs of a symmetric tridiagonal matrix. It is the step of a dense eigenproblem
// that both backends leave to the host, since its cost grows only with the square of the order.
package tridiagonal

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"
)

const (
	epsilon = 0x1p-52
	// Eigenvectors whose eigenvalues are closer than clusterGap, relative to the norm, are orthogonalised explicitly.
	clusterGap = 1e-3
	// An eigenvector is accepted when its residual, relative to the norm, is below maxResidual.
	maxResidual   = 200 * epsilon
	maxIterations = 6
)

// ErrNotFinite says that a matrix holds a NaN or an infinity.
var ErrNotFinite = errors.New("the eigenproblem holds a value that is not finite")

var errNoConvergence = errors.New("the eigenproblem did not converge")

// Largest returns the k largest eigenvalues, in descending order, of the matrix with diagonal d and off-diagonal e,
// and their orthonormal eigenvectors as the rows of a k x len(d) matrix. e has at least len(d)-1 entries.
func Largest(d, e []float64, k int) (values, vectors []float64, err error) {
	n := len(d)
	t := matrix{d: slices.Clone(d), e: slices.Clone(e[:n-1])}
	norm := gonum.Implementation{}.Dlanst(lapack.MaxRowSum, n, t.d, t.e)
	if math.IsNaN(norm) || math.IsInf(norm, 0) {
		return nil, nil, ErrNotFinite
	}
	if norm > 0 {
		for _, part := range [][]float64{t.d, t.e} {
			for i := range part {
				part[i] /= norm
			}
		}
	}
	values = slices.Clone(t.d)
	if !(gonum.Implementation{}).Dsterf(n, values, slices.Clone(t.e)) {
		return nil, nil, errNoConvergence
	}
	slices.Reverse(values)
	values = values[:k]
	vectors, ok := t.inverseIteration(values)
	if !ok {
		if vectors, ok = t.implicitQL(k); !ok {
			return nil, nil, errNoConvergence
		}
	}
	floats.Scale(norm, values)
	return values, vectors, nil
}

// matrix is a symmetric tridiagonal matrix of norm 1 or 0.
type matrix struct {
	d, e []float64
}

// inverseIteration finds an eigenvector for each of the descending values. It reports false if one does not converge,
// which can happen deep inside a large cluster.
func (t matrix) inverseIteration(values []float64) ([]float64, bool) {
	n := len(t.d)
	vectors := make([]float64, len(values)*n)
	rng := rand.New(rand.NewPCG(1, 1))
	lu := newFactors(n)
	first, shift := 0, math.Inf(1)
	for i, value := range values {
		for values[first]-value > clusterGap {
			first++
		}
		// Equal shifts would amplify the same vector again and again.
		shift = min(value, shift-epsilon*math.Abs(value))
		lu.factor(t, shift)
		v := vectors[i*n : (i+1)*n]
		for j := range v {
			v[j] = rng.Float64() - 0.5
		}
		for iteration := 1; ; iteration++ {
			lu.solve(v)
			orthonormalise(v, vectors[first*n:i*n])
			if iteration >= 2 && t.residual(v, value) < maxResidual {
				break
			}
			if iteration == maxIterations {
				return nil, false
			}
		}
	}
	return vectors, true
}

// orthonormalise makes v a unit vector orthogonal to the rows of earlier. It repeats while much of v cancels.
func orthonormalise(v, earlier []float64) {
	floats.Scale(1/floats.Norm(v, 2), v)
	for range 3 {
		for u := range slices.Chunk(earlier, len(v)) {
			floats.AddScaled(v, -floats.Dot(u, v), u)
		}
		left := math.Sqrt(floats.Dot(v, v))
		floats.Scale(1/left, v)
		if left > 0.7 {
			return
		}
	}
}

// residual returns the largest entry of |T v - value v|.
func (t matrix) residual(v []float64, value float64) float64 {
	worst := 0.0
	for i := range v {
		r := (t.d[i] - value) * v[i]
		if i > 0 {
			r += t.e[i-1] * v[i-1]
		}
		if i < len(t.e) {
			r += t.e[i] * v[i+1]
		}
		worst = max(worst, math.Abs(r))
	}
	return worst
}

// implicitQL finds all eigenvectors, slowly but surely, and keeps those of the k largest eigenvalues.
func (t matrix) implicitQL(k int) ([]float64, bool) {
	n := len(t.d)
	all := make([]float64, n*n)
	if !(gonum.Implementation{}).Dsteqr(lapack.EVTridiag, n, slices.Clone(t.d), slices.Clone(t.e), all, n, make([]float64, 2*n)) {
		return nil, false
	}
	vectors := make([]float64, k*n)
	for i := range k {
		for j := range n {
			vectors[i*n+j] = all[j*n+n-1-i]
		}
	}
	return vectors, true
}

// factors is the LU factorisation of T - shift I with row exchanges. U has two diagonals above its own.
type factors struct {
	inversePivot, above, above2, multiplier []float64
	exchanged                               []bool
}

func newFactors(n int) *factors {
	vector := func() []float64 { return make([]float64, n) }
	return &factors{vector(), vector(), vector(), vector(), make([]bool, n)}
}

// factor raises pivots below the rounding error to it, so that the matrix is never singular.
func (f *factors) factor(t matrix, shift float64) {
	off := func(i int) float64 {
		if i < len(t.e) {
			return t.e[i]
		}
		return 0
	}
	row := [3]float64{t.d[0] - shift, off(0), 0}
	for i := range t.d {
		var next [3]float64
		if i < len(t.e) {
			next = [3]float64{t.e[i], t.d[i+1] - shift, off(i + 1)}
		}
		if f.exchanged[i] = math.Abs(next[0]) > max(math.Abs(row[0]), epsilon); f.exchanged[i] {
			row, next = next, row
		}
		f.inversePivot[i] = 1 / math.Copysign(max(math.Abs(row[0]), epsilon), row[0])
		f.above[i], f.above2[i] = row[1], row[2]
		l := next[0] * f.inversePivot[i]
		f.multiplier[i] = l
		row = [3]float64{next[1] - l*row[1], next[2] - l*row[2], 0}
	}
}

func (f *factors) solve(v []float64) {
	for i := range len(v) - 1 {
		if f.exchanged[i] {
			v[i], v[i+1] = v[i+1], v[i]
		}
		v[i+1] -= f.multiplier[i] * v[i]
	}
	var next, next2 float64
	for i := len(v) - 1; i >= 0; i-- {
		v[i] = (v[i] - f.above2[i]*next2 - f.above[i]*next) * f.inversePivot[i]
		next, next2 = v[i], next
	}
}
