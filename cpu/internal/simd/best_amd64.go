//go:build !purego

package simd

import (
	"math"
	"sync"

	"golang.org/x/sys/cpu"
)

// Best returns the fastest loops that this machine runs.
func Best() Kernels { return best() }

var best = sync.OnceValue(func() Kernels {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return Portable{}
	case !cpu.X86.HasAVX512F:
		return avx2{}
	case !multipliesLikePortable(avx512{}):
		return withoutAVX512{}
	}
	return avx512{}
})

// avx2 checks the last index of every operand, since the assembly checks none.
type avx2 struct{}

func (avx2) Name() string { return "AVX2 and FMA" }

func (avx2) Panel() int { return Width }

// checkBounds panics unless the operands hold the strip. It returns the start of C2, or nil.
func (s *Strip) checkBounds(panel int) (c2 *float64) {
	i, j, k := s.Rows-1, s.Cols-1, s.Depth-1
	_, _, _ = s.A[i*s.ARow+k*s.AStep], s.B[k*s.BStep+j/panel*s.BPanel+j%panel], s.C[i*s.CRow+j]
	if s.C2 != nil {
		_, c2 = s.C2[i*s.C2Row+j], &s.C2[0]
	}
	return c2
}

func (avx2) Multiply(s *Strip) {
	c2 := s.checkBounds(Width)
	multiplyAVX2(s.Rows, s.Cols, s.Depth, &s.A[0], s.ARow, s.AStep, &s.B[0], s.BStep, s.BPanel,
		&s.C[0], s.CRow, s.Alpha, s.Beta, c2, s.C2Row, s.Alpha2)
}

func (avx2) PackRows(dst []float64, step int, src []float64, stride, panels int) {
	if panels > 0 {
		_, _ = dst[(panels-1)*step+Width*Width-1], src[(Width-1)*stride+panels*Width-1]
		packRowsAVX2(&dst[0], step, &src[0], stride, panels)
	}
}

func (avx2) PackProducts(dst []float64, a, b *[Width][]float64) {
	whole := len(dst) / Width &^ (Width - 1)
	if whole > 0 {
		for c := range Width {
			_, _ = a[c][whole-1], b[c][whole-1]
		}
		packProductsAVX2(&dst[0], a, b, whole)
	}
	packProductsFrom(whole, dst, a, b)
}

func (avx2) Scale(dst []float64, alpha float64, a []float64) { scaleAVX2(dst, a[:len(dst)], alpha) }

func (avx2) Combine(dst []float64, alpha float64, a []float64, beta float64, b []float64) {
	combineAVX2(dst, a[:len(dst)], b[:len(dst)], alpha, beta)
}

func (avx2) Runs(dst, x []float64, runs []Run, scale float64) {
	if len(runs) > 0 {
		runsAVX2(&dst[0], &x[0], &runs[0], len(runs), scale)
	}
}

func (avx2) Gather(dst, src []float64, columns []int, later []float64) {
	_ = dst[len(columns)-1]
	gatherAVX2(&dst[0], &src[0], &columns[0], len(columns)/Width, &later[0])
}

func (avx2) Product(dst, a, b []float64) { productAVX2(dst, a[:len(dst)], b[:len(dst)]) }

func (avx2) Dot(a, b []float64) float64 { return dotAVX2(a, b[:len(a)]) }

// Power leaves to the portable loop any vector in which an input or a result is near the ends of the normal range.
func (avx2) Power(dst, x []float64, p float64, signed bool) {
	sign := 0.0
	if signed {
		sign = math.Copysign(0, -1)
	}
	if !powerAVX2(dst, x[:len(dst)], p, sign, 1000/max(p, 1)-0.5) { // the limit is on the exponent alone
		Portable{}.Power(dst, x, p, signed)
	}
}

// Log leaves to the portable loop any slice with an entry that is not a positive normal number.
func (avx2) Log(dst, x []float64) {
	if !logAVX2(dst, x[:len(dst)]) {
		Portable{}.Log(dst, x)
	}
}

func (avx2) Reflect(a, v, w, u, y []float64, vi, wi, ui float64) float64 {
	n := len(a)
	return reflectAVX2(a, v[:n], w[:n], u[:n], y[:n], vi, wi, ui)
}

func (avx2) Sweep(x []float64, s *Schedule) bool {
	if s.order == 1 {
		return true
	}
	_, _ = x[s.order*s.order*Width-1], [65]struct{}{}[s.order-1] // the assembly has room for that many angles
	return sweepAVX2(&x[0], s.order, s.rounds, &s.pairs[0], s.tolerance)
}

func (avx2) Outer(g1, g2, x, w1, w2 []float64, m int) {
	last := m*m*Width - 1
	_, _, _, _, _ = g1[last], g2[last], x[last], w1[m*Width-1], w2[m*Width-1]
	outerAVX2(&g1[0], &g2[0], &x[0], &w1[0], &w2[0], m)
}

func (avx2) RankOne(a, u, v []float64, m int) {
	_, _, _ = a[Triangle(m)-1], u[m*Width-1], v[m*Width-1]
	rankOneAVX2(&a[0], &u[0], &v[0], m)
}

func (avx2) Spread(g1, g2, x []float64, w1, w2 *[Width]float64) {
	spreadAVX2(x, g1[:len(x)], g2[:len(x)], w1, w2)
}

func (avx2) Eliminate(a, work []float64, k, m int) {
	_, _, _ = a[Triangle(m)-1], work[2*m*Width-1], work[k*Width : m*Width][0]
	eliminateAVX2(&a[0], &a[Triangle(k)], &work[0], &work[m*Width], k, m)
}

func (avx2) Symmetric(y, a, v []float64, m int) {
	_, _, _ = y[m*Width-1], a[Triangle(m)-1], v[m*Width-1]
	symmetricAVX2(&y[0], &a[0], &v[0], m)
}

func (avx2) ReflectRows(x, v []float64, m int) {
	_ = x[(m-1)*m*Width+len(v)-1]
	reflectRowsAVX2(&x[0], &v[0], len(v)/Width, m)
}

func (avx2) ShiftedQR(d, e, turns []float64, shift *[Width]float64) {
	steps := len(d)/Width - 1
	_, _ = e[len(d)-1], turns[2*steps*Width-1]
	shiftedQRAVX2(&d[0], &e[0], &turns[0], shift, steps, tinyPivot)
}

func (avx2) Turn(x, turns []float64, m int) {
	steps := len(turns) / (2 * Width)
	_, _ = x[((m-1)*m+steps+1)*Width-1], turns[2*steps*Width-1]
	turnAVX2(&x[0], &turns[0], steps, m)
}
