package backendtest

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/numerics/geometry"
)

// pairLimits covers classes that are equal, invalid, very near, very far, or multiples of the identity.
func (s *suite) pairLimits() {
	for _, distance := range geometry.Distances() {
		s.add(func(t *trial) {
			one := t.gaussians(3, 1)
			equal := func() classes {
				return classes{
					build(3, 9, func(i, j int) float64 { return one.psi.At(i, j%3) }),
					build(3, 3, func(i, _ int) float64 { return one.means.At(i, 0) }),
				}
			}
			indefinite := equal()
			indefinite.psi.Set(2, 5, -1)
			got := t.sumPairs(pairProblem{distance: distance}, indefinite, equal())
			if !math.IsNaN(got[0].sum) {
				t.failf("the sum over an indefinite matrix is %g, want NaN", got[0].sum)
			}
			t.nearNumber("sum over equal classes", got[1].sum, 0, 0)
			t.near("its gradient", got[1].grad.psi, filled(3, 9, 0), 0)
			t.near("its gradient by the means", got[1].grad.means, filled(3, 3, 0), 0)
		}, "PairSums/indefinite beside equal, %s", distance)
		for _, m := range []int{3, 11} {
			s.add(func(t *trial) { t.twins(distance, m) }, "PairSums/twins of order %d, %s", m, distance)
		}
	}
	s.add(func(t *trial) {
		c := t.gaussians(3, 3)
		c.psi.Slice(0, 3, 0, 3).(*mat.Dense).Copy(identity(3))
		t.checkPairs(pairProblem{distance: geometry.LogEuclidean, noise: 1}, c)
	}, "PairSums/repeated eigenvalues")
	s.nearPairs()
}

// twins checks that a class given twice counts as one class of weight 2, each copy taking half of its gradient.
func (t *trial) twins(distance geometry.Distance, m int) {
	const q = 5
	once := t.gaussians(m, q)
	repeat := func(a *mat.Dense, each int, scale float64) *mat.Dense {
		return build(m, (q+1)*each, func(i, j int) float64 {
			j %= q * each
			if j < each {
				return scale * a.At(i, j)
			}
			return a.At(i, j)
		})
	}
	got := t.sumPairs(pairProblem{distance: distance}, classes{repeat(once.psi, m, 1), repeat(once.means, 1, 1)})[0]
	want := t.sumPairs(pairProblem{distance: distance, weights: mat.NewDense(1, q, []float64{2, 1, 1, 1, 1})}, once)[0]
	t.nearNumber("distance of the twins", got.table.At(0, q), 0, 0)
	t.nearNumber("sum", got.sum, want.sum, 1e-12*want.sum)
	t.near("gradient", got.grad.psi, repeat(want.grad.psi, m, 0.5), 1e-11)
	t.near("gradient by the means", got.grad.means, repeat(want.grad.means, 1, 0.5), 1e-11)
}

func (s *suite) nearPairs() {
	// To first order, I and I + e B lie e |B| apart.
	for _, distance := range []geometry.Distance{geometry.AffineInvariant, geometry.LogEuclidean} {
		for _, m := range []int{6, 11} {
			s.add(func(t *trial) {
				const e = 1e-8
				b, psi := t.symmetricBlocks(m, 1), &mat.Dense{}
				psi.Augment(identity(m), combination(1, identity(m), e, b))
				got, norm := t.sumPairs(pairProblem{distance: distance}, classes{psi, filled(m, 2, 0)})[0], mat.Norm(b, 2)
				t.nearNumber("distance", got.sum, e*norm, 1e-6*e*norm)
				t.near("gradient", got.grad.psi.Slice(0, m, m, 2*m), combination(1/norm, b, 0, b), 1e-5)
			}, "PairSums/near classes of order %d, %s", m, distance)
		}
	}
	// For A and (1 + e) A, the Bhattacharyya distance is m log(1 + e^2 / (4 + 4e)) / 4.
	for _, e := range []float64{0x1p-8, 0x1p-20, 0x1p-36} {
		s.add(func(t *trial) {
			a, inverse := mat.NewDense(2, 2, []float64{5, 2, 2, 1}), mat.NewDense(2, 2, []float64{1, -2, -2, 5})
			psi := build(2, 4, func(i, j int) float64 { return a.At(i, j%2) * (1 + float64(j/2)*e) })
			got := t.sumPairs(pairProblem{distance: geometry.Hellinger}, classes{psi, filled(2, 2, 0)})[0]
			b := math.Log1p(e*e/(4+4*e)) / 2
			want, tol := math.Sqrt(-math.Expm1(-b)), 1e-9+1e-14/e
			t.nearNumber("distance", got.sum, want, tol*want)
			slope := -math.Exp(-b) / (2 * want) * e / (8 + 4*e)
			t.near("gradient", got.grad.psi.Slice(0, 2, 0, 2), combination(slope, inverse, 0, inverse), tol)
		}, "PairSums/Hellinger of classes %g apart", e)
	}
	// With unit variances and means 64 apart, the Bhattacharyya distance is 512.
	s.add(func(t *trial) {
		c := classes{mat.NewDense(1, 2, []float64{1, 1 + 64*64}), mat.NewDense(1, 2, []float64{0, 64})}
		got := t.sumPairs(pairProblem{distance: geometry.Hellinger}, c)[0]
		t.nearNumber("distance", got.sum, 1, 0)
		want := -8 * math.Exp(-512)
		t.nearNumber("gradient", got.grad.means.At(0, 0), want, -1e-12*want)
	}, "PairSums/Hellinger of far classes")
}
