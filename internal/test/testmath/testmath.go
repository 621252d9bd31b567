// Package testmath holds the seeded data and the comparisons that the methods' tests share.
package testmath

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
)

// Scope returns a scope on a CPU backend. At the end of the test it checks that nothing else holds memory there.
func Scope(tb testing.TB) *backend.Scope {
	b := cpu.New(cpu.Options{})
	s := backend.NewScope(b)
	tb.Cleanup(func() {
		s.Release()
		if live := b.Usage().Live; live != 0 {
			tb.Errorf("%d bytes were never freed", live)
		}
		Must(tb, b.Close())
	})
	return s
}

// Must ends the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Fetch returns a matrix of the backend.
func Fetch(tb testing.TB, b backend.Backend, m backend.Matrix) *mat.Dense {
	tb.Helper()
	got, err := backend.Fetch(b, m)
	Must(tb, err)
	return got
}

// Build returns the matrix with the given entries.
func Build(rows, cols int, entry func(i, j int) float64) *mat.Dense {
	a := mat.NewDense(rows, cols, nil)
	a.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, a)
	return a
}

// Noise returns standard normal numbers.
func Noise(seed uint64, rows, cols int) *mat.Dense {
	rng := rand.New(rand.NewPCG(seed, 0))
	return Build(rows, cols, func(int, int) float64 { return rng.NormFloat64() })
}

// Drifting returns a mixture of autoregressive signals, from very slow to white.
func Drifting(seed uint64, rows, cols int) *mat.Dense {
	x := Noise(seed, rows, cols)
	for i := 1; i < rows; i++ {
		for j := range cols {
			x.Set(i, j, x.At(i, j)+0.98*math.Pow(0.8, float64(j))*x.At(i-1, j))
		}
	}
	return Product(x, Mixing(seed+1, cols))
}

// Mixing returns a random matrix that is far from singular.
func Mixing(seed uint64, n int) *mat.Dense {
	a := Noise(seed, n, n)
	for i := range n {
		a.Set(i, i, a.At(i, i)+3*math.Sqrt(float64(n)))
	}
	return a
}

// Product returns the product of the factors.
func Product(factors ...mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Product(factors...)
	return &p
}

// Symmetric returns the symmetric matrix with the upper triangle of a.
func Symmetric(a mat.Matrix) *mat.SymDense {
	n, _ := a.Dims()
	return mat.NewSymDense(n, mat.DenseCopyOf(a).RawMatrix().Data)
}

// Identity returns the identity matrix of order n.
func Identity(n int) *mat.DiagDense { return Diagonal(n, func(int) float64 { return 1 }) }

// Diagonal returns the diagonal matrix with the given entries.
func Diagonal(n int, entry func(i int) float64) *mat.DiagDense {
	return mat.NewDiagDense(n, Build(1, n, func(_, i int) float64 { return entry(i) }).RawRowView(0))
}

// Generalized returns the eigenvalues of a v = l b v in ascending order, by gonum alone.
func Generalized(tb testing.TB, a, b mat.Matrix) []float64 {
	tb.Helper()
	var chol mat.Cholesky
	var inverse mat.TriDense
	var eig mat.EigenSym
	if !chol.Factorize(Symmetric(b)) {
		tb.Fatal("the reference needs a definite matrix")
	}
	Must(tb, inverse.InverseTri(chol.RawU()))
	if !eig.Factorize(Symmetric(Product(inverse.T(), Symmetric(a), &inverse)), false) {
		tb.Fatal("the reference did not converge")
	}
	return eig.Values(nil)
}

// Near checks that each value is within tol of the one wanted.
func Near(tb testing.TB, what string, got, want []float64, tol float64) {
	tb.Helper()
	if len(got) != len(want) {
		tb.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tol) && !(math.IsNaN(got[i]) && math.IsNaN(want[i])) {
			tb.Errorf("%s: value %d is %.15g, want %.15g to within %g", what, i, got[i], want[i], tol)
			return
		}
	}
}

// NearMatrix is Near for matrices.
func NearMatrix(tb testing.TB, what string, got, want mat.Matrix, tol float64) {
	tb.Helper()
	Near(tb, what, mat.DenseCopyOf(got).RawMatrix().Data, mat.DenseCopyOf(want).RawMatrix().Data, tol)
}

// Reblocked returns src in blocks of at most the given number of rows.
func Reblocked(src dataset.Source, rows int) dataset.Source { return reblocked{src, rows} }

type reblocked struct {
	dataset.Source
	rows int
}

func (r reblocked) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	return r.Source.Scan(ctx, func(b dataset.Block) error {
		for from := 0; from < b.Rows; from += r.rows {
			part := b
			part.Rows, part.Start = min(r.rows, b.Rows-from), b.Start && from == 0
			if !b.Missing {
				part.Data = b.Data[from*r.Columns():][:part.Rows*r.Columns()]
			}
			if b.Labels != nil {
				part.Labels = b.Labels[from:][:part.Rows]
			}
			if b.LogWeights != nil {
				part.LogWeights = b.LogWeights[from:][:part.Rows]
			}
			if err := visit(part); err != nil {
				return err
			}
		}
		return nil
	})
}
