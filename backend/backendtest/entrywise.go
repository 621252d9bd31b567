package backendtest

import (
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

type shape struct{ rows, cols int }

func (s *suite) shapes() []shape {
	return sized(s, []shape{{1, 1}, {1, 19}, {37, 1}, {5, 4}, {31, 33}, {66, 17}, {3, 261}}, []shape{{1031, 259}, {70001, 3}})
}

func (s *suite) memory() {
	s.add(func(t *trial) {
		dirty := t.PutDense(t.random(9, 31))
		t.Free(dirty)
		t.near("new matrix", t.get(t.New(9, 31)), filled(9, 31, 0), 0)
	}, "New/zeroed after reuse")
	for _, sh := range s.shapes() {
		s.add(func(t *trial) {
			a := t.random(sh.rows, sh.cols)
			view := t.output(sh.rows, sh.cols)
			src := mat.DenseCopyOf(a).RawMatrix().Data
			t.Upload(view, src)
			clear(src)
			t.near("view", t.get(view), a, 0)
			t.near("transpose", t.get(view.T()), a.T(), 0)
		}, "Upload/%dx%d", sh.rows, sh.cols)
	}
	s.add(func(t *trial) {
		a := t.random(6, 6)
		want := build(6, 1, func(i, _ int) float64 { return a.At(i, i) })
		t.near("diagonal", t.get(t.put(a).Diagonal()), want, 0)
	}, "Download/diagonal")
}

func (s *suite) entrywise() {
	for _, sh := range s.shapes() {
		s.add(func(t *trial) {
			a := t.random(sh.rows, sh.cols)
			clipped := t.put(a)
			t.Clip(clipped, 0.5)
			t.near("clipped", t.get(clipped), build(sh.rows, sh.cols, func(i, j int) float64 { return max(-0.5, min(a.At(i, j), 0.5)) }), 0)
		}, "Clip/%dx%d", sh.rows, sh.cols)
		for _, transposed := range []bool{false, true} {
			s.add(func(t *trial) { t.combine(sh, transposed) }, "Combine/%dx%d transposed=%t", sh.rows, sh.cols, transposed)
			s.add(func(t *trial) { t.multiply(sh, transposed) }, "Multiply/%dx%d transposed=%t", sh.rows, sh.cols, transposed)
			s.add(func(t *trial) {
				a, b, dst := t.random(sh.rows, sh.cols), t.random(sh.rows, sh.cols), t.output(sh.rows, 1)
				t.RowDots(dst, t.putAs(a, transposed), t.put(b))
				t.near("dots", t.get(dst), rowDots(a, b), 1e-13)
			}, "RowDots/%dx%d transposed=%t", sh.rows, sh.cols, transposed)
			s.add(func(t *trial) { t.selection(sh, transposed) }, "Select/%dx%d transposed=%t", sh.rows, sh.cols, transposed)
		}
	}
	s.add(func(t *trial) {
		a, b := t.random(15, 7), t.random(5, 7)
		tiled := build(15, 7, func(i, j int) float64 { return b.At(i%5, j) })
		dst := t.output(5, 21).Abreast(3)
		t.Combine(dst, 2, t.put(a).Stacked(3), -1, t.put(b))
		want := combination(2, a, -1, tiled)
		t.near("sum", t.get(dst), want, 1e-15)
		t.Multiply(dst, dst, t.put(b))
		want.MulElem(want, tiled)
		t.near("product", t.get(dst), want, 1e-15)
	}, "Combine/batch")
	for _, n := range sized(s, []int{1, 2, 7, 32, 33, 70}, []int{515}) {
		s.add(func(t *trial) {
			a := t.random(2*n, n)
			batch := t.put(a).Stacked(2)
			t.Mirror(batch)
			for i := range 2 {
				t.near("member", t.get(batch.Member(i)), symmetric(a.Slice(i*n, (i+1)*n, 0, n)), 0)
			}
		}, "Mirror/%d", n)
	}
}

func (t *trial) combine(sh shape, transposed bool) {
	a, b, row := t.random(sh.rows, sh.cols), t.random(sh.rows, sh.cols), t.random(1, sh.cols)
	dst := t.output(sh.rows, sh.cols)
	t.Combine(dst, 2, t.putAs(a, transposed), -0.5, t.put(b))
	want := combination(2, a, -0.5, b)
	t.near("sum", t.get(dst), want, 1e-15)

	t.Combine(dst, 1, dst, -1, t.put(row).Repeat(sh.rows, sh.cols))
	want.Apply(func(_, j int, v float64) float64 { return v - row.At(0, j) }, want)
	t.near("in place, less a row", t.get(dst), want, 1e-15)

	dst = t.output(sh.rows, sh.cols)
	t.Combine(dst, 0, backend.Matrix{}, 3, t.putAs(b, transposed))
	t.near("second operand alone", t.get(dst), combination(0, b, 3, b), 1e-15)

	dst = t.output(sh.rows, sh.cols)
	backend.Copy(t, dst, t.putAs(a, transposed))
	t.near("copy", t.get(dst), a, 0)

	dst = t.output(sh.rows, sh.cols)
	backend.Zero(t, dst)
	backend.AddDiagonal(t, dst, 2)
	t.near("diagonal", t.get(dst), build(sh.rows, sh.cols, func(i, j int) float64 {
		if i == j {
			return 2
		}
		return 0
	}), 0)
}

func (t *trial) multiply(sh shape, transposed bool) {
	a, b := t.random(sh.rows, sh.cols), t.random(sh.rows, sh.cols)
	row, col := t.random(1, sh.cols), t.random(sh.rows, 1)
	dst := t.output(sh.rows, sh.cols)
	t.Multiply(dst, t.put(a), t.putAs(b, transposed))
	t.Multiply(dst, dst, t.putAs(row, transposed).Repeat(sh.rows, sh.cols))
	t.Multiply(dst, t.putAs(col, transposed).Repeat(sh.rows, sh.cols), dst)
	want := build(sh.rows, sh.cols, func(i, j int) float64 { return a.At(i, j) * b.At(i, j) * row.At(0, j) * col.At(i, 0) })
	t.eachNear("product", t.get(dst), want, 1e-15)
}

func (t *trial) selection(sh shape, transposed bool) {
	a := t.random(sh.rows, sh.cols)
	src := t.putAs(a, transposed)
	rows, cols := append(t.rng.Perm(sh.rows), 0), t.rng.Perm(sh.cols)[:(sh.cols+1)/2]
	var fields []int // runs of neighbours that overlap
	for i := range 6 * min(5, sh.cols) {
		fields = append(fields, min(i/5*2, max(0, sh.cols-5))+i%min(5, sh.cols))
	}
	for _, c := range []struct {
		rows, cols []int
		want       *mat.Dense
	}{
		{rows, cols, build(len(rows), len(cols), func(i, j int) float64 { return a.At(rows[i], cols[j]) })},
		{rows, fields, build(len(rows), len(fields), func(i, j int) float64 { return a.At(rows[i], fields[j]) })},
		{rows, nil, build(len(rows), sh.cols, func(i, j int) float64 { return a.At(rows[i], j) })},
		{nil, cols, build(sh.rows, len(cols), func(i, j int) float64 { return a.At(i, cols[j]) })},
	} {
		dst := t.output(c.want.Dims())
		t.Select(dst, src, c.rows, c.cols)
		t.near("selection", t.get(dst), c.want, 0)
	}
}
