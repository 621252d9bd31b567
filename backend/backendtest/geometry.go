package backendtest

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

func (s *suite) geometry() {
	s.pairDistances()
	s.logarithms()
	s.pairSums()
	s.pairLimits()
}

func (s *suite) pairDistances() {
	small := [][3]int{
		{1, 1, 2}, {1, 2, 1}, {2, 2, 3}, {3, 3, 6}, {2, 4, 19}, {1, 8, 7}, {1, 9, 5}, {1, 10, 6}, {1, 16, 3}, {1, 17, 3}, {1, 33, 2},
	}
	for _, c := range sized(s, small, [][3]int{{5, 8, 41}, {1, 2, 300}, {2, backend.MaxSPD, 3}}) {
		s.add(func(t *trial) {
			t.distances(c[0], c[1], c[2], 0.1, 1e-11, func() *mat.Dense { return t.definite(c[1]) })
		}, "PairDistances/%d of %d classes of order %d", c[0], c[2], c[1])
	}
	s.add(func(t *trial) {
		base, scale := t.definite(5), 0.5
		t.distances(1, 5, 3, 0, 1e-11, func() *mat.Dense {
			scale *= 2
			return combination(scale, base, 0, base)
		})
	}, "PairDistances/repeated eigenvalues")
	s.add(func(t *trial) {
		t.distances(1, 4, 4, 0, 1e-7, func() *mat.Dense {
			y := t.random(3, 4)
			return combination(1e-40, product(y.T(), y), 1e-44, identity(4))
		})
	}, "PairDistances/tiny and ill-conditioned")
	s.add(func(t *trial) {
		t.distances(1, 12, 3, 0, 1e-11, func() *mat.Dense {
			a := filled(12, 12, 0)
			for top := 0; top < 12; top += 4 {
				a.Slice(top, top+4, top, top+4).(*mat.Dense).Copy(t.definite(4))
			}
			return a
		})
	}, "PairDistances/block diagonal")
	// For I and the reflected diag(l), the squared distance is the sum of log(l)^2.
	for _, scale := range []float64{1, 1e-120} {
		s.add(func(t *trial) {
			const m = 12
			u, values, want := t.random(m, 1), make([]float64, m), 0.0
			for i := range values {
				values[i] = scale * math.Pow(5, float64(-i))
				want += math.Pow(math.Log(values[i]), 2)
			}
			reflection, psi := combination(1, identity(m), -2/product(u.T(), u).At(0, 0), product(u, u.T())), &mat.Dense{}
			psi.Augment(product(reflection, diagonal(values), reflection), identity(m))
			sums, grad := t.output(1, 1), t.output(m, 2*m)
			t.PairDistances(sums, grad, t.put(psi), 0)
			for i, l := range values {
				values[i] = -2 * math.Log(l)
			}
			t.eachNear("sum", t.get(sums), filled(1, 1, want), 1e-8)
			t.near("gradient", t.get(grad.ColRange(m, 2*m)), product(reflection, diagonal(values), reflection), 1e-8)
		}, "PairDistances/eigenvalues from %g down 8 decades", scale)
	}
	s.add(func(t *trial) {
		a := t.definite(3)
		psi := build(6, 6, func(i, j int) float64 { return a.At(i%3, j%3) })
		psi.Set(2, 5, -1)
		sums, grad := t.output(2, 1), t.output(6, 6).Stacked(2)
		t.PairDistances(sums, grad, t.put(psi).Stacked(2), 0)
		got := t.get(sums)
		if !math.IsNaN(got.At(0, 0)) {
			t.failf("the sum over an indefinite matrix is %g, want NaN", got.At(0, 0))
		}
		t.within("sum over equal classes", got.Slice(1, 2, 0, 1), filled(1, 1, 0), func(float64) float64 { return 1e-26 })
		t.within("its gradient", t.get(grad.Member(1)), filled(3, 6, 0), func(float64) float64 { return 1e-13 })
	}, "PairDistances/indefinite beside equal")
}

func (t *trial) distances(count, m, q int, noise, tol float64, class func() *mat.Dense) {
	psi, wantGrad, wantSums := filled(count*m, q*m, 0), filled(count*m, q*m, 0), filled(count, 1, 0)
	place := func(whole *mat.Dense, s, i int, a mat.Matrix) {
		whole.Slice(s*m, (s+1)*m, i*m, (i+1)*m).(*mat.Dense).Copy(a)
	}
	for s := range count {
		classes := make([]*mat.Dense, q)
		for i := range classes {
			a := symmetric(class())
			place(psi, s, i, a)
			classes[i] = combination(1, a, noise, identity(m))
		}
		sum, grads := pairDistances(classes)
		wantSums.Set(s, 0, sum)
		for i, g := range grads {
			place(wantGrad, s, i, g)
		}
	}
	sums, grad := t.output(count, 1), t.output(count*m, q*m).Stacked(count)
	t.PairDistances(sums, grad, t.put(psi).Stacked(count), noise)
	t.eachNear("sums", t.get(sums), wantSums, tol)
	t.near("gradient", t.get(grad), wantGrad, tol)
}

func (s *suite) logarithms() {
	small := [][2]int{{1, 1}, {4, 2}, {5, 4}, {18, 3}, {3, 9}, {5, 10}, {1, 33}}
	for _, c := range sized(s, small, [][2]int{{41, 8}, {2, backend.MaxSPD}}) {
		s.add(func(t *trial) {
			t.logarithm(c[0], c[1], 0.1, func() *mat.Dense { return t.definite(c[1]) })
		}, "Logarithm/%d of order %d", c[0], c[1])
	}
	for _, gap := range []float64{0, 1e-15, 1e-9} {
		s.add(func(t *trial) {
			t.logarithm(2, 5, 0, func() *mat.Dense { return combination(3, identity(5), gap, t.definite(5)) })
		}, "Logarithm/eigenvalues %g apart", gap)
	}
	for _, scale := range []float64{1e-200, 1e200} {
		s.add(func(t *trial) {
			t.logarithm(1, 3, 0, func() *mat.Dense { return combination(scale, t.definite(3), 0, identity(3)) })
		}, "Logarithm/scale %g", scale)
	}
}

func (t *trial) logarithm(count, m int, noise float64, next func() *mat.Dense) {
	all := filled(count*m, m, 0)
	member := func(whole *mat.Dense, s int) *mat.Dense { return whole.Slice(s*m, (s+1)*m, 0, m).(*mat.Dense) }
	for s := range count {
		member(all, s).Copy(symmetric(next()))
	}
	result := func() backend.Matrix { return t.output(count*m, m).Stacked(count) }
	logs, vectors, slopes := result(), result(), result()
	t.Logarithm(logs, vectors, slopes, t.put(all).Stacked(count), noise)
	gotLogs, gotVectors, gotSlopes := t.get(logs), t.get(vectors), t.get(slopes)
	for s := range count {
		a, v := combination(1, member(all, s), noise, identity(m)), member(gotVectors, s)
		t.near("logarithm", member(gotLogs, s), spectral(a, math.Log), 1e-12)
		t.near("V'V", product(v.T(), v), identity(m), 1e-13)
		values := product(v.T(), a, v)
		t.near("V'AV", values, values.DiagView(), 1e-13)
		t.eachNear("slopes", member(gotSlopes, s), build(m, m, func(i, j int) float64 {
			x, y := values.At(i, i), values.At(j, j)
			if x == y {
				return 1 / x
			}
			return 2 * math.Atanh((x-y)/(x+y)) / (x - y)
		}), 1e-11)
	}
}
