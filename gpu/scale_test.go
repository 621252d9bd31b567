package gpu

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
)

// The squares of these scales, and their ratios, lie outside the range of a float64.
func TestExtremeScales(t *testing.T) {
	s := backend.NewScope(backend.Checked(emulated(t)))
	near := func(got, want float64) bool { return got == want || math.Abs(got/want-1) < 1e-13 }
	expect := func(what string, m backend.Matrix, want ...float64) {
		t.Helper()
		got, err := backend.Values(s, m)
		if err != nil || !floats.EqualFunc(got, want, near) {
			t.Errorf("%s: got %v, %v, want %v", what, got, err, want)
		}
	}
	for _, scale := range []float64{1e300, 1e-300} {
		put := func(rows int, entries ...float64) backend.Matrix {
			floats.Scale(scale, entries)
			return s.Put(rows, len(entries)/rows, entries)
		}
		damping := s.New(1, 1)
		s.Damping(damping, put(1, 1, -7), scale, 1, 1)
		expect("damping", damping, 1/(6*scale))

		root := math.Sqrt(scale)
		a, pivoted := put(2, 4, 2, 0, 2), put(2, 2, 2, 0, 4)
		if ok, err := s.Cholesky(a); !ok {
			t.Errorf("Cholesky refused a matrix of scale %g: %v", scale, err)
		}
		expect("factor", a, 2*root, root, 0, root)
		if order, err := s.PivotedCholesky(pivoted, 0); len(order) != 2 {
			t.Errorf("PivotedCholesky at scale %g: %v, %v", scale, order, err)
		}
		expect("pivoted factor", pivoted, 2*root, root, 0, root)

		values, err := s.Eigen(put(3, 2, 1, 1, 0, 2, 1, 0, 0, 2), s.New(3, 3))
		if err != nil {
			t.Fatal(err)
		}
		expect("eigenvalues", s.PutRow(values...), 4*scale, scale, scale)

		// The classes are scale A and A / scale, and the inverse of A is [2 -1; -1 2] / 3.
		psi, sums, grad := s.New(2, 4), s.New(1, 1), s.New(2, 4)
		s.Combine(psi.ColRange(0, 2), scale, s.Put(2, 2, []float64{2, 1, 1, 2}), 0, psi)
		s.Combine(psi.ColRange(2, 4), 1/scale, s.Put(2, 2, []float64{2, 1, 1, 2}), 0, psi)
		s.PairDistances(sums, grad, psi, 0)
		log := 2 * math.Log(scale)
		first, second := 2*log/3/scale, -2*log/3*scale
		expect("distance", sums, 2*log*log)
		expect("gradient", grad, 2*first, -first, 2*second, -second, -first, 2*first, -second, 2*second)
	}
}
