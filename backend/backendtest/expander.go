package backendtest

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

func (s *suite) expander() {
	for _, sh := range s.shapes() {
		for _, p := range []float64{0.3, 0.8, 1, 2, 2.5} {
			s.add(func(t *trial) { t.power(t.random(sh.rows, sh.cols), p, 1e-14) }, "Power/%dx%d p=%g", sh.rows, sh.cols, p)
		}
		for _, c := range [][3]float64{{1, 2, 1}, {1, 3, 0.5}, {0.5, 1.5, 1}} {
			s.add(func(t *trial) { t.damping(sh, c[0], c[1], c[2]) }, "Damping/%dx%d %v", sh.rows, sh.cols, c)
		}
	}
	extremes := []float64{0, 1, -1, 5e-324, -1e-310, 2.3e-308, 1e-200, -1e-30, 1e30, -1e200, 1.7e308, 0, 3, 0.7, 0, 1e-154, 2}
	for _, p := range []float64{0.4, 1.7} {
		s.add(func(t *trial) { t.power(mat.NewDense(1, len(extremes), extremes), p, 1e-12) }, "Power/extremes p=%g", p)
	}
	s.add(func(t *trial) {
		dst := t.output(1, 4)
		t.Power(dst, t.PutRow(1.3, 0.8, 1, -1.3), 5000, true)
		t.within("power", t.get(dst), mat.NewDense(1, 4, []float64{math.Inf(1), 0, 1, math.Inf(-1)}), func(float64) float64 { return 0 })
	}, "Power/beyond the range")
	for _, sh := range sized(s, []shape{{1, 1}, {7, 2}, {33, 5}, {9, 13}}, []shape{{700, 21}}) {
		for _, weighted := range []bool{false, true} {
			s.add(func(t *trial) { t.monomials(sh, weighted) }, "Monomials/%dx%d weighted=%t", sh.rows, sh.cols, weighted)
		}
	}
	small := []shape{{1, 1}, {3, 4}, {17, 11}, {16, 12}, {15, 13}, {1100, 5}, {33, 64}, {9, 65}, {20, 131}}
	for _, sh := range sized(s, small, []shape{{255, 257}, {257, 255}, {1030, 530}, {40000, 19}}) {
		s.add(func(t *trial) { t.gram(sh, 1.5) }, "Gram/%dx%d", sh.rows, sh.cols)
		s.add(func(t *trial) { t.gram(sh, 1, -0.25) }, "Gram/%dx%d two sums", sh.rows, sh.cols)
	}
	for _, sh := range sized(s, []shape{{1, 1}, {18, 13}, {300, 5}, {7, 66}}, []shape{{270, 131}, {9000, 17}}) {
		s.add(func(t *trial) { t.gramBatch(sh, 3) }, "Gram/%dx%d batch of 3", sh.rows, sh.cols)
	}
	s.add(func(t *trial) { t.gramBatch(shape{40, 24}, 16) }, "Gram/batch of 16")
	for _, sh := range sized(s, []shape{{1, 1}, {5, 2}, {300, 3}, {31, 8}, {18, 17}}, []shape{{515, 25}, {130, 41}, {9000, 6}}) {
		s.add(func(t *trial) {
			x := t.random(sh.rows, sh.cols)
			z := pairProducts(x)
			_, n := z.Dims()
			start := t.random(n, n)
			dst := t.put(start)
			t.QuadraticGram(dst, t.put(x))
			t.near("moments", upper(t.get(dst)), upper(combination(1, start, 1, product(z.T(), z))), 1e-13)
		}, "QuadraticGram/%dx%d", sh.rows, sh.cols)
		s.add(func(t *trial) {
			x := t.random(sh.rows, sh.cols)
			z := pairProducts(x)
			_, n := z.Dims()
			m, dst := symmetric(t.random(n, n)), t.output(sh.rows, 1)
			t.QuarticForm(dst, t.put(x), t.putUpper(m))
			t.near("forms", t.get(dst), rowDots(product(z, m), z), 1e-13)
		}, "QuarticForm/%dx%d", sh.rows, sh.cols)
	}
}

func (t *trial) power(x *mat.Dense, p, tol float64) {
	rows, cols := x.Dims()
	for _, signed := range []bool{false, true} {
		dst := t.output(rows, cols)
		t.Power(dst, t.put(x), p, signed)
		t.eachNear("power", t.get(dst), build(rows, cols, func(i, j int) float64 {
			fraction, exponent := math.Frexp(math.Abs(x.At(i, j))) // math.Pow alone is inexact on subnormal numbers
			v := math.Pow(fraction*2, p) * math.Pow(2, float64(exponent-1)*p)
			if signed {
				return math.Copysign(v, x.At(i, j))
			}
			return v
		}), tol)
	}
}

func (t *trial) damping(sh shape, a, b, e float64) {
	x, dst := t.random(sh.rows, sh.cols), t.output(sh.rows, 1)
	clear(x.RawRowView(sh.rows / 2))
	t.Damping(dst, t.put(x), a, b, e)
	t.eachNear("damping", t.get(dst), build(sh.rows, 1, func(i, _ int) float64 {
		r := mat.Norm(x.RowView(i), 2) / math.Sqrt(float64(sh.cols))
		return math.Pow(a+math.Pow(r, b), -e)
	}), 1e-13)
}

func (t *trial) monomials(sh shape, weighted bool) {
	n := sh.cols
	terms := &backend.Terms{Runs: []backend.Run{{From: 0, To: n}, {Prefix: []int{0, 0, n - 1, n / 2}, From: n / 2, To: n}}}
	for i := range n {
		terms.Runs = append(terms.Runs, backend.Run{Prefix: []int{i}, From: i, To: n}, backend.Run{Prefix: []int{n / 3, i}, To: i + 1})
	}
	x, w, weight := t.random(sh.rows, n), filled(sh.rows, 1, 1), backend.Matrix{}
	if weighted {
		w = t.random(sh.rows, 1)
		weight = t.put(w)
	}
	var want []float64
	for i := range sh.rows {
		for _, run := range terms.Runs {
			for last := run.From; last < run.To; last++ {
				v := w.At(i, 0) * x.At(i, last)
				for _, j := range run.Prefix {
					v *= x.At(i, j)
				}
				want = append(want, v)
			}
		}
	}
	dst := t.output(sh.rows, terms.Len())
	t.Monomials(dst, t.put(x), terms, weight)
	t.eachNear("terms", t.get(dst), mat.NewDense(sh.rows, terms.Len(), want), 2e-15)
}

func (t *trial) gram(sh shape, weights ...float64) {
	y := t.random(sh.rows, sh.cols)
	gram := product(y.T(), y)
	var starts []*mat.Dense
	var sums []backend.Sum
	for _, w := range weights {
		start := t.random(sh.cols, sh.cols)
		starts, sums = append(starts, start), append(sums, backend.Sum{To: t.put(start), Weight: w})
	}
	t.Gram(t.put(y), sums...)
	for i, sum := range sums {
		t.near("sum", upper(t.get(sum.To)), upper(combination(1, starts[i], sum.Weight, gram)), 1e-13)
	}
}

// gramBatch has its members side by side, as the nodes of a network's layer are.
func (t *trial) gramBatch(sh shape, count int) {
	n := sh.cols
	y, starts := t.random(sh.rows, count*n), [2]*mat.Dense{t.random(count*n, n), t.random(count*n, n)}
	sums := []backend.Sum{{To: t.put(starts[0]).Stacked(count), Weight: 1}, {To: t.put(starts[1]).Stacked(count), Weight: -0.25}}
	t.Gram(t.put(y).Abreast(count), sums...)
	for s := range count {
		member := y.Slice(0, sh.rows, s*n, (s+1)*n)
		for i, sum := range sums {
			want := combination(1, starts[i].Slice(s*n, (s+1)*n, 0, n), sum.Weight, product(member.T(), member))
			t.near("sum", upper(t.get(sum.To.Member(s))), upper(want), 1e-13)
		}
	}
}
