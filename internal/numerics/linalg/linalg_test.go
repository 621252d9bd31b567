package linalg_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	tm "github.com/lento/lento/internal/test/testmath"
)

func factor(t *testing.T, s *backend.Scope, a *mat.Dense) linalg.Span {
	scale := make([]float64, a.RawMatrix().Rows)
	for i := range scale {
		scale[i] = 1 / math.Sqrt(a.At(i, i))
	}
	span, err := linalg.Factor(s, 1, s.PutDense(a), scale)
	tm.Must(t, err)
	return span
}

func TestRankDoesNotDependOnUnits(t *testing.T) {
	for _, c := range []struct {
		extra float64 // the deviation of what the last column adds to the first two
		rank  int
	}{{1, 5}, {1e-5, 5}, {1e-7, 4}, {0, 4}} {
		s, x := tm.Scope(t), tm.Noise(1, 200, 5)
		x = tm.Build(200, 5, func(i, j int) float64 {
			if j == 4 {
				return 1e-30 * (x.At(i, 0) + x.At(i, 1) + c.extra*x.At(i, 4))
			}
			return math.Pow(1e10, float64(j)) * x.At(i, j)
		})
		span := factor(t, s, tm.Product(x.T(), x))
		if span.Rank() != c.rank {
			t.Fatalf("with %g more the rank is %d, want %d", c.extra, span.Rank(), c.rank)
		}
		w, err := span.Spread(s, span.Whitener(s), 5)
		tm.Must(t, err)
		white := tm.Product(x, w)
		tm.NearMatrix(t, "whitened", tm.Product(white.T(), white), tm.Identity(c.rank), 1e-4)
	}
}

// In a chain of differences every pivot is sizeable in the given order, and yet the columns are dependent.
func TestHiddenDependence(t *testing.T) {
	const n = 12
	r := tm.Build(n, n, func(i, j int) float64 { return map[int]float64{0: 0.1, 1: 1}[j-i] })
	if span := factor(t, tm.Scope(t), tm.Product(r.T(), r)); span.Rank() != n-1 {
		t.Errorf("the rank is %d, want %d", span.Rank(), n-1)
	}
}

func TestPrecision(t *testing.T) {
	const n = 500
	s, x := tm.Scope(t), tm.Noise(2, 2*n, n)
	a, inverse := tm.Product(x.T(), x), s.New(n, n)
	factor(t, s, a).Precision(s, inverse)
	tm.NearMatrix(t, "A^-1 A", tm.Product(tm.Symmetric(tm.Fetch(t, s, inverse)), a), tm.Identity(n), 1e-12)
}

func TestLanczos(t *testing.T) {
	const n = 1500
	for name, c := range map[string]struct {
		k     int
		value func(i int) float64
	}{
		"falling":  {10, func(i int) float64 { return 1 / float64(1+i) }},
		"repeated": {20, func(i int) float64 { return math.Pow(0.5, float64(i/15)) }},
		"low rank": {5, func(i int) float64 { return float64(max(0, 7-i)) }},
		"steep":    {6, func(i int) float64 { return 1e6/math.Pow(1e3, float64(i)) + 1/float64(1+i) }},
		"equal":    {3, func(int) float64 { return 2 }},
	} {
		s, diagonal := tm.Scope(t), tm.Build(n, 1, func(i, _ int) float64 { return c.value(i) })
		d := s.PutDense(diagonal)
		pairs, err := linalg.Lanczos(t.Context(), s, n, c.k, func(dst, x backend.Matrix) { s.Multiply(dst, x, d.Repeat(n, x.Cols)) })
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		v := tm.Fetch(t, s, pairs.Vectors)
		tm.Near(t, name, pairs.Values, diagonal.RawMatrix().Data[:c.k], 1e-14*c.value(0))
		tm.NearMatrix(t, name+": V'V", tm.Product(v.T(), v), tm.Identity(c.k), 1e-12)
		residual := tm.Build(n, c.k, func(i, j int) float64 { return v.At(i, j) * (c.value(i)/pairs.Values[j] - 1) })
		tm.NearMatrix(t, name+": residual", residual, mat.NewDense(n, c.k, nil), 1e-7)
	}
}

func TestLargestFallsBackWhereLanczosIsSlow(t *testing.T) {
	const n = 720
	value := func(i int) float64 { return 2 - math.Pow(float64(i)/n, 3) }
	s := tm.Scope(t)
	a := s.PutDense(tm.Diagonal(n, value))
	if _, err := linalg.Lanczos(t.Context(), s, n, 2, func(dst, x backend.Matrix) { s.Gemm(1, a, x, 0, dst) }); !errors.Is(err, linalg.ErrSlow) {
		t.Fatalf("the test needs a slow problem, and got %v", err)
	}
	pairs, err := linalg.Largest(t.Context(), s, a, 2)
	tm.Must(t, err)
	tm.Near(t, "eigenvalues", pairs.Values, []float64{value(0), value(1)}, 1e-14)
}
