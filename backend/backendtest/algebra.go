package backendtest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

type gemmShape struct{ m, n, k int }

func (s *suite) products() {
	small := []gemmShape{
		{1, 1, 1}, {3, 5, 2}, {4, 12, 16}, {5, 13, 17}, {1, 70, 33}, {70, 1, 33}, {8, 4, 1100}, {130, 8, 19},
		{12, 131, 12}, {63, 65, 15}, {64, 64, 32}, {129, 66, 5},
	}
	full := []gemmShape{
		{257, 255, 259}, {530, 270, 513}, {3000, 7, 300}, {9, 3001, 300}, {12, 1500, 12}, {1, 700, 700}, {700, 1, 700},
		{13, 11, 30000}, {1500, 48, 70}, {48, 1500, 70},
	}
	for _, sh := range sized(s, small, full) {
		for _, trans := range [][2]bool{{false, false}, {false, true}, {true, false}, {true, true}} {
			s.add(func(t *trial) {
				a, b, dst := t.random(sh.m, sh.k), t.random(sh.k, sh.n), t.output(sh.m, sh.n)
				da, db, ab := t.putAs(a, trans[0]), t.putAs(b, trans[1]), product(a, b)
				t.Gemm(2, da, db, 0, dst)
				t.near("product", t.get(dst), combination(2, ab, 0, ab), 1e-13)
				t.Gemm(-0.5, da, db, 1.5, dst)
				t.near("update", t.get(dst), combination(2.5, ab, 0, ab), 1e-13)
			}, "Gemm/%dx%dx%d transposed=%v", sh.m, sh.n, sh.k, trans)
		}
	}
	s.add(func(t *trial) {
		b, dst := t.random(40, 9), t.output(1, 9)
		t.Gemm(1, t.PutRow(0.5).Repeat(1, 40), t.put(b), 0, dst)
		t.near("column sums", t.get(dst), product(filled(1, 40, 0.5), b), 1e-13)
	}, "Gemm/repeated entry")
	for _, c := range sized(s, [][4]int{{3, 5, 7, 6}, {9, 12, 30, 12}, {5, 1, 33, 33}}, [][4]int{{70000, 2, 2, 2}, {41, 64, 64, 450}}) {
		for _, shared := range []bool{false, true} {
			s.add(func(t *trial) { t.gemmBatch(c[0], gemmShape{c[1], c[2], c[3]}, shared) }, "Gemm/batch %v shared=%t", c, shared)
		}
	}
}

func (t *trial) gemmBatch(count int, sh gemmShape, shared bool) {
	members := count
	if shared {
		members = 1
	}
	a, b := t.random(members*sh.m, sh.k), t.random(count*sh.k, sh.n)
	dst := t.output(sh.m, count*sh.n).Abreast(count)
	t.Gemm(1, t.put(a).Stacked(members), t.put(b).Stacked(count), 0, dst)
	t.near("products", t.get(dst), build(count*sh.m, sh.n, func(row, j int) float64 {
		sum := 0.0
		for p := range sh.k {
			sum += a.At(row%(members*sh.m), p) * b.At(row/sh.m*sh.k+p, j)
		}
		return sum
	}), 1e-13)
}

// definite returns a well-conditioned SPD matrix.
func (t *trial) definite(n int) *mat.Dense {
	y := t.random(n+3, n)
	return combination(1/float64(n+3), product(y.T(), y), 0.5, identity(n))
}

func (s *suite) factorisations() {
	for _, n := range sized(s, []int{1, 2, 13, 32, 33, 64, 67, 131}, []int{257, 530}) {
		s.add(func(t *trial) {
			a := t.definite(n)
			r := t.putUpper(a)
			if ok, err := t.Cholesky(r); t.ok(err) && !ok {
				t.failf("a definite matrix was refused")
			}
			t.near("factor", upper(t.get(r)), cholesky(a), 1e-13)
		}, "Cholesky/%d", n)
		s.add(func(t *trial) {
			a := t.definite(n)
			a.Set(n*3/4, n*3/4, -a.At(0, 0))
			if ok, err := t.Cholesky(t.putUpper(a)); t.ok(err) && ok {
				t.failf("an indefinite matrix was factored")
			}
		}, "Cholesky/%d indefinite", n)
		for _, rank := range slices.Compact([]int{n, (2*n + 2) / 3}) {
			s.add(func(t *trial) { t.pivoted(n, rank) }, "PivotedCholesky/%d rank %d", n, rank)
		}
		for _, cols := range sized(s, []int{1, 12, 35}, []int{301}) {
			for _, transposed := range []bool{false, true} {
				s.add(func(t *trial) {
					var r mat.Matrix = cholesky(t.definite(n))
					factor, x := t.putUpper(r), t.random(n, cols)
					if transposed {
						r = r.T()
					}
					b := t.put(product(r, x))
					t.Solve(factor, transposed, b)
					t.near("solution", t.get(b), x, 1e-13)
				}, "Solve/%dx%d transposed=%t", n, cols, transposed)
			}
		}
	}
	s.add(func(t *trial) {
		order, err := t.PivotedCholesky(t.put(diagonal([]float64{1, 1, 0, 2, 1e-13, 2, 1})), 1e-12)
		if want := []int{3, 5, 0, 1, 6}; t.ok(err) && !slices.Equal(order, want) {
			t.failf("the order is %v, want %v", order, want)
		}
	}, "PivotedCholesky/ties")
	s.add(func(t *trial) {
		if order, err := t.PivotedCholesky(t.New(5, 5), 0); t.ok(err) && len(order) > 0 {
			t.failf("the rank is %d, want 0", len(order))
		}
	}, "PivotedCholesky/zero")
}

func cholesky(a mat.Matrix) *mat.Dense {
	var chol mat.Cholesky
	if !chol.Factorize(symmetric(a)) {
		n, _ := a.Dims()
		return filled(n, n, math.NaN())
	}
	return mat.DenseCopyOf(chol.RawU())
}

func (t *trial) pivoted(n, rank int) {
	y := t.random(rank, n)
	a := combination(1/float64(rank), product(y.T(), y), 0, identity(n))
	if rank == n {
		a = t.definite(n)
	}
	factor := t.putUpper(a)
	order, err := t.PivotedCholesky(factor, 1e-10)
	if !t.ok(err) {
		return
	}
	if len(order) != rank || len(slices.Compact(slices.Sorted(slices.Values(order)))) != rank {
		t.failf("the order %v does not have %d distinct columns", order, rank)
		return
	}
	r := upper(t.get(factor.Square(0, rank)))
	t.near("R'R", product(r.T(), r), build(rank, rank, func(i, j int) float64 { return a.At(order[i], order[j]) }), 1e-13)
	for i := 1; i < rank; i++ {
		if r.At(i, i) > r.At(i-1, i-1)*(1+1e-12) {
			t.failf("pivot %d is larger than the one before", i)
			return
		}
	}
}

func (s *suite) eigen() {
	spectra := []struct {
		name  string
		value func(i int) float64 // descending
	}{
		{"even", func(i int) float64 { return float64(10 - i) }},
		{"repeated", func(i int) float64 { return float64(1 - i/5) }},
		{"graded", func(i int) float64 { return 1e50 * math.Pow(0.1, float64(i)) }},
		{"equal", func(int) float64 { return 3 }},
		{"zero", func(int) float64 { return 0 }},
	}
	for _, c := range sized(s, [][2]int{{1, 1}, {2, 2}, {3, 1}, {12, 12}, {33, 33}, {70, 9}}, [][2]int{{130, 130}, {300, 48}}) {
		for _, spectrum := range spectra {
			s.add(func(t *trial) { t.eigen(c[0], c[1], spectrum.value) }, "Eigen/%d of %d %s", c[1], c[0], spectrum.name)
		}
	}
	s.add(func(t *trial) {
		values, err := t.Eigen(t.put(diagonal([]float64{1, 4, -2, 3})), t.output(4, 3))
		if t.ok(err) {
			t.near("eigenvalues", diagonal(values), diagonal([]float64{4, 3, 1}), 1e-15)
		}
	}, "Eigen/diagonal")
}

func (t *trial) eigen(n, k int, value func(int) float64) {
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(t.random(n, n))
	qr.QTo(&q)
	want := build(1, n, func(_, i int) float64 { return value(i) }).RawRowView(0)
	a := symmetric(product(&q, diagonal(want), q.T()))
	vectors := t.output(n, k)
	values, err := t.Eigen(t.putUpper(a), vectors)
	if !t.ok(err) {
		return
	}
	if len(values) != k {
		t.failf("there are %d eigenvalues, want %d", len(values), k)
		return
	}
	v := t.get(vectors)
	bound := func(float64) float64 { return 1e-12 * max(math.Abs(want[0]), math.Abs(want[n-1])) }
	t.within("eigenvalues", diagonal(values), diagonal(want[:k]), bound)
	t.within("A V", product(a, v), product(v, diagonal(values)), bound)
	t.near("V'V", product(v.T(), v), identity(k), 1e-12)
}
