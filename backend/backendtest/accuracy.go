package backendtest

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

// accuracy holds products to the accuracy of float64 on awkward data, entry by entry. A backend that rounds its operands
// to a fixed point can pass all other cases and fail these.
func (s *suite) accuracy() {
	for _, sh := range sized(s, []shape{{300, 40}}, []shape{{5000, 300}}) {
		s.add(func(t *trial) { t.gramRank(sh) }, "Gram/%dx%d with dependent columns, heavy tails and mixed units", sh.rows, sh.cols)
		s.add(func(t *trial) { t.opposedUnits(sh) }, "Gemm/%dx%d with opposed units", sh.rows, sh.cols)
		s.add(func(t *trial) { t.notFinite(sh) }, "Gram/%dx%d with NaN and infinity", sh.rows, sh.cols)
		for _, scale := range []float64{1e-140, 1e-100, 1e100, 1e140} {
			s.add(func(t *trial) {
				y := t.random(sh.rows, sh.cols)
				y.Scale(scale, y)
				t.nearBesideDiagonal(t.gramOf(y), product(y.T(), y))
			}, "Gram/%dx%d of scale %g", sh.rows, sh.cols, scale)
		}
	}
	for _, sh := range sized(s, []shape{{200, 6}}, []shape{{3000, 24}}) {
		s.add(func(t *trial) {
			x := t.random(sh.rows, sh.cols)
			for j := range sh.cols {
				x.Set(7*j, j, 1e5)
			}
			z := pairProducts(x)
			_, n := z.Dims()
			dst := t.put(filled(n, n, 0))
			t.QuadraticGram(dst, t.put(x))
			t.nearBesideDiagonal(t.get(dst), product(z.T(), z))
		}, "QuadraticGram/%dx%d with outliers", sh.rows, sh.cols)
	}
}

func (t *trial) gramOf(y *mat.Dense) *mat.Dense {
	_, n := y.Dims()
	dst := t.put(filled(n, n, 0))
	t.Gram(t.put(y), backend.Sum{To: dst, Weight: 1})
	return t.get(dst)
}

// correlations returns the upper triangle of a, scaled by the roots of the diagonal of by.
func correlations(a, by mat.Matrix) *mat.Dense {
	n, _ := a.Dims()
	return upper(build(n, n, func(i, j int) float64 { return a.At(i, j) / math.Sqrt(by.At(i, i)) / math.Sqrt(by.At(j, j)) }))
}

// nearBesideDiagonal compares the upper triangles of two Gram matrices, in the units in which rank is judged.
func (t *trial) nearBesideDiagonal(got, want mat.Matrix) {
	t.near("correlations", correlations(got, want), correlations(want, want), 1e-13)
}

// unit runs from 1e-9 to 1e9, and then starts again.
func unit(j int) float64 { return math.Pow(10, float64(j%19-9)) }

func (t *trial) gramRank(sh shape) {
	rank := sh.cols * 3 / 4
	signals := build(sh.rows, rank, func(int, int) float64 { return t.rng.NormFloat64() / t.rng.NormFloat64() }) // Cauchy
	y := build(sh.rows, sh.cols, func(i, j int) float64 {
		if j < rank {
			return unit(j) * signals.At(i, j)
		}
		return unit(j) * (0.3*signals.At(i, j-rank) - 1.7*signals.At(i, j-rank+1))
	})
	got := t.gramOf(y)
	t.nearBesideDiagonal(got, product(y.T(), y))
	order, err := t.PivotedCholesky(t.put(correlations(got, got)), 1e-12)
	if t.ok(err) && len(order) != rank {
		t.failf("the rank is %d, want %d", len(order), rank)
	}
}

// opposedUnits multiplies columns in many units by weights that undo them, as applying a model does. Only the later rows
// have such columns.
func (t *trial) opposedUnits(sh shape) {
	a := build(sh.rows, sh.cols, func(i, k int) float64 {
		if i < sh.rows/2 && unit(k) != 1e-9 {
			return 0
		}
		return unit(k) * t.rng.NormFloat64()
	})
	b := build(sh.cols, sh.cols, func(k, _ int) float64 { return t.rng.NormFloat64() / unit(k) })
	start := t.random(sh.rows, sh.cols)
	dst := t.put(start)
	t.Gemm(2, t.put(a), t.put(b), 3, dst)
	t.near("update", t.get(dst), combination(2, product(a, b), 3, start), 1e-13)
}

func (t *trial) notFinite(sh shape) {
	y := t.random(sh.rows, sh.cols)
	y.Set(5, 3, math.NaN())
	y.Set(sh.rows-1, sh.cols-2, math.Inf(-1))
	y.SetCol(9, make([]float64, sh.rows))
	want := build(sh.cols, sh.cols, func(i, j int) (sum float64) {
		for k := range sh.rows {
			sum += y.At(k, i) * y.At(k, j)
		}
		return sum
	})
	whole, onDevice := t.output(sh.cols, sh.cols), t.put(y)
	t.Gemm(1, onDevice.T(), onDevice, 0, whole)
	// The two infinities and NaN become three numbers that no sum here can reach.
	coded := func(a *mat.Dense) *mat.Dense {
		return build(sh.cols, sh.cols, func(i, j int) float64 {
			if math.IsNaN(a.At(i, j)) {
				return 3 * float64(sh.rows)
			}
			return min(max(a.At(i, j), -2*float64(sh.rows)), 2*float64(sh.rows))
		})
	}
	t.near("Gram", upper(coded(t.gramOf(y))), upper(coded(want)), 1e-13)
	t.near("Gemm", coded(t.get(whole)), coded(want), 1e-13)
}
