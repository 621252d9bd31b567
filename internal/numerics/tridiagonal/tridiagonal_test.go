package tridiagonal

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func checkPairs(t *testing.T, m matrix, values, vectors []float64) {
	t.Helper()
	n := len(m.d)
	for i, value := range values {
		v := vectors[i*n:][:n]
		if r := m.residual(v, value); !(r < 1e-12) {
			t.Fatalf("vector %d has the residual %g", i, r)
		}
		for j := range i + 1 {
			dot := floats.Dot(v, vectors[j*n:][:n])
			if j == i {
				dot--
			}
			if !(math.Abs(dot) < 1e-12) {
				t.Fatalf("vectors %d and %d are off orthonormal by %g", i, j, dot)
			}
		}
	}
}

func TestSecondDifferenceMatrix(t *testing.T) {
	const n, k = 200, 30
	m := matrix{make([]float64, n), make([]float64, n-1)}
	floats.AddConst(1, m.e)
	values, vectors, err := Largest(m.d, m.e, k)
	if err != nil {
		t.Fatal(err)
	}
	for i, value := range values {
		if want := 2 * math.Cos(math.Pi*float64(i+1)/(n+1)); math.Abs(value-want) > 1e-14 {
			t.Fatalf("eigenvalue %d is %v, want %v", i, value, want)
		}
	}
	checkPairs(t, m, values, vectors)
	vectors, ok := m.implicitQL(k)
	if !ok {
		t.Fatal("the fallback did not converge")
	}
	checkPairs(t, m, values, vectors)
}

// Wilkinson's matrices, glued together, have clusters of eigenvalues that agree to all digits.
func TestGluedWilkinsonMatrices(t *testing.T) {
	for _, glue := range []float64{0, 1e-14, 1e-8} {
		var m matrix
		for i := range 8 * 21 {
			m.d, m.e = append(m.d, math.Abs(float64(i%21-10))), append(m.e, 1)
			if i%21 == 20 {
				m.e[i] = glue
			}
		}
		m.e = m.e[:len(m.d)-1]
		values, vectors, err := Largest(m.d, m.e, len(m.d))
		if err != nil {
			t.Fatal(err)
		}
		checkPairs(t, m, values, vectors)
	}
}
