package cpu

import (
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/lento/lento/internal/numerics/tridiagonal"
)

// Eigen reduces a to a tridiagonal matrix, finds only the wanted eigenvectors of that, and reflects them back.
func (w *worker) Eigen(a, vectors matrix) ([]float64, error) {
	if w.team.err != nil {
		return nil, w.team.err
	}
	n, k := a.Rows, vectors.Cols
	d, e, tau := w.tridiagonalise(a)
	values, rows, err := tridiagonal.Largest(d, e, k)
	if err != nil {
		w.team.err = err
		return nil, err
	}
	const group = 8 // vectors that share one reading of the reflectors
	w.share(divideUp(k, group), 4*n*n*k, func(w *worker, task int) {
		for j := n - 2; j >= 0; j-- {
			u := row(a, j)[j+1:]
			for i := task * group; i < min(k, (task+1)*group); i++ {
				x := rows[i*n+j+1 : (i+1)*n]
				w.simd.Combine(x, 1, x, -tau[j]*w.simd.Dot(x, u), u)
			}
		}
	})
	w.Combine(vectors, 1, wrap(rows, k, n).T(), 0, vectors)
	return values, nil
}

// tridiagonalise applies the Householder reflections I - tau[j] u u' to both sides of a, and leaves each u in row j, to
// the right of the diagonal.
//
// A reflection changes a by -(v z' + z v'), where v is its vector and z comes from a v. That update is put off until
// the next reflection's product passes over a, so each step reads the matrix once.
func (w *worker) tridiagonalise(a matrix) (d, e, tau []float64) {
	n, data := a.Rows, entries(a)
	vector := func() []float64 { return make([]float64, n) }
	d, e, tau = vector(), vector(), vector()
	u, y, v, z := vector(), vector(), vector(), vector()
	for j := range n {
		top := row(a, j)
		w.simd.Reflect(top[j:], v[j:], z[j:], u[j:], y[j:], v[j], z[j], 0)
		d[j] = top[j]
		if j == n-1 {
			break
		}
		e[j], tau[j] = gonum.Implementation{}.Dlarfg(n-j-1, top[j+1], top[j+2:], 1)
		top[j+1] = 1
		copy(u[j+1:], top[j+1:])
		clear(y)
		for i := j + 1; i < n; i++ {
			r := data[i*a.RowStride+i : i*a.RowStride+n]
			r[0] -= 2 * v[i] * z[i]
			y[i] += r[0]*u[i] + w.simd.Reflect(r[1:], v[i+1:], z[i+1:], u[i+1:], y[i+1:], v[i], z[i], u[i])
		}
		rest := y[j+1:]
		w.simd.Combine(rest, tau[j], rest, -tau[j]*tau[j]/2*w.simd.Dot(rest, u[j+1:]), u[j+1:])
		u, v, y, z = v, u, z, y
	}
	return d, e, tau
}
