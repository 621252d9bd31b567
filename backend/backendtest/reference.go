package backendtest

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

// This file is the plain reference: loops, and gonum as it is shipped.

func build(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	a := mat.NewDense(rows, cols, nil)
	for i := range rows {
		for j := range cols {
			a.Set(i, j, entry(i, j))
		}
	}
	return a
}

func filled(rows, cols int, v float64) *mat.Dense {
	return build(rows, cols, func(int, int) float64 { return v })
}

func diagonal(values []float64) *mat.DiagDense { return mat.NewDiagDense(len(values), values) }

func identity(n int) *mat.DiagDense { return diagonal(filled(1, n, 1).RawRowView(0)) }

func product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

func combination(alpha float64, a mat.Matrix, beta float64, b mat.Matrix) *mat.Dense {
	rows, cols := a.Dims()
	return build(rows, cols, func(i, j int) float64 { return alpha*a.At(i, j) + beta*b.At(i, j) })
}

func rowDots(a, b *mat.Dense) *mat.Dense {
	rows, _ := a.Dims()
	return build(rows, 1, func(i, _ int) float64 { return mat.Dot(a.RowView(i), b.RowView(i)) })
}

// upper returns a with zeros below the diagonal.
func upper(a mat.Matrix) *mat.Dense {
	rows, cols := a.Dims()
	return build(rows, cols, func(i, j int) float64 {
		if j < i {
			return 0
		}
		return a.At(i, j)
	})
}

// symmetric returns the symmetric matrix with the upper triangle of a.
func symmetric(a mat.Matrix) *mat.SymDense {
	n, _ := a.Dims()
	return mat.NewSymDense(n, mat.DenseCopyOf(a).RawMatrix().Data)
}

// pairProducts returns the products x[t,i] x[t,j] with i <= j.
func pairProducts(x *mat.Dense) *mat.Dense {
	rows, n := x.Dims()
	var z []float64
	for t := range rows {
		for i := range n {
			for j := i; j < n; j++ {
				z = append(z, x.At(t, i)*x.At(t, j))
			}
		}
	}
	return mat.NewDense(rows, n*(n+1)/2, z)
}

// spectral applies f to the eigenvalues of the symmetric matrix a.
func spectral(a mat.Matrix, f func(float64) float64) *mat.Dense {
	n, _ := a.Dims()
	var eig mat.EigenSym
	if !eig.Factorize(symmetric(a), true) {
		return filled(n, n, math.NaN())
	}
	var v mat.Dense
	eig.VectorsTo(&v)
	values := eig.Values(nil)
	for i, l := range values {
		values[i] = f(l)
	}
	return product(&v, diagonal(values), v.T())
}

// pairDistances returns the sum over pairs of |log(A^-1/2 B A^-1/2)|^2. Its derivative by A is, for each B,
// -2 A^-1/2 log(A^-1/2 B A^-1/2) A^-1/2.
func pairDistances(classes []*mat.Dense) (sum float64, grads []*mat.Dense) {
	for i, a := range classes {
		m, _ := a.Dims()
		root := spectral(a, func(l float64) float64 { return 1 / math.Sqrt(l) })
		logs := mat.NewDense(m, m, nil)
		for j, b := range classes {
			if j != i {
				log := spectral(product(root, b, root), math.Log)
				sum += math.Pow(mat.Norm(log, 2), 2) / 2
				logs.Add(logs, log)
			}
		}
		logs.Scale(-2, logs)
		grads = append(grads, product(root, logs, root))
	}
	return sum, grads
}
