//go:build !purego

package simd

import "math"

// Best returns the fastest loops that this machine runs. Every arm64 processor that Go supports has NEON.
func Best() Kernels { return neon{} }

// neon checks the last index of every operand, since the assembly checks none.
type neon struct{ Portable }

func (neon) Name() string { return "NEON" }

func (neon) Multiply(s *Strip) {
	i, j, k := s.Rows-1, s.Cols-1, s.Depth-1
	_, _, _ = s.A[i*s.ARow+k*s.AStep], s.B[k*s.BStep+j/Width*s.BPanel+j%Width], s.C[i*s.CRow+j]
	var c2 *float64
	if s.C2 != nil {
		_, c2 = s.C2[i*s.C2Row+j], &s.C2[0]
	}
	multiplyNEON(s.Rows, s.Cols, s.Depth, &s.A[0], s.ARow, s.AStep, &s.B[0], s.BStep, s.BPanel,
		&s.C[0], s.CRow, s.Alpha, s.Beta, c2, s.C2Row, s.Alpha2)
}

func (neon) PackRows(dst []float64, step int, src []float64, stride, panels int) {
	if panels > 0 {
		_, _ = dst[(panels-1)*step+Width*Width-1], src[(Width-1)*stride+panels*Width-1]
		packRowsNEON(&dst[0], step, &src[0], stride, panels)
	}
}

func (neon) PackProducts(dst []float64, a, b *[Width][]float64) {
	whole := len(dst) / Width &^ (Width - 1)
	if whole > 0 {
		for c := range Width {
			_, _ = a[c][whole-1], b[c][whole-1]
		}
		packProductsNEON(&dst[0], a, b, whole/Width)
	}
	packProductsFrom(whole, dst, a, b)
}

func (neon) Scale(dst []float64, alpha float64, a []float64) { scaleNEON(dst, a[:len(dst)], alpha) }

func (neon) Combine(dst []float64, alpha float64, a []float64, beta float64, b []float64) {
	combineNEON(dst, a[:len(dst)], b[:len(dst)], alpha, beta)
}

func (neon) Runs(dst, x []float64, runs []Run, scale float64) {
	if len(runs) > 0 {
		runsNEON(&dst[0], &x[0], &runs[0], len(runs), scale)
	}
}

func (neon) Product(dst, a, b []float64) { productNEON(dst, a[:len(dst)], b[:len(dst)]) }

func (neon) Dot(a, b []float64) float64 { return dotNEON(a, b[:len(a)]) }

// Power leaves to the portable loop any vector in which an input or a result is near the ends of the normal range.
func (neon) Power(dst, x []float64, p float64, signed bool) {
	sign := 0.0
	if signed {
		sign = math.Copysign(0, -1)
	}
	limit := 1000/max(p, 1) - 0.5 // on the exponent of x, to which its mantissa adds at most a half
	if p <= 0 || !powerNEON(dst, x[:len(dst)], p, sign, limit) {
		Portable{}.Power(dst, x, p, signed)
	}
}

// Log leaves to the portable loop any slice with an entry that is not a positive normal number.
func (neon) Log(dst, x []float64) {
	if !logNEON(dst, x[:len(dst)]) {
		Portable{}.Log(dst, x)
	}
}

func (neon) Reflect(a, v, w, u, y []float64, vi, wi, ui float64) float64 {
	n := len(a)
	return reflectNEON(a, v[:n], w[:n], u[:n], y[:n], vi, wi, ui)
}

func (neon) Sweep(x []float64, s *Schedule) bool {
	if s.order == 1 {
		return true
	}
	_, _ = x[s.order*s.order*Width-1], [65]struct{}{}[s.order-1] // the assembly has room for that many angles
	return sweepNEON(&x[0], s.order, s.rounds, &s.pairs[0], s.tolerance)
}

func (neon) Outer(g1, g2, x, w1, w2 []float64, m int) {
	last := m*m*Width - 1
	_, _, _, _, _ = g1[last], g2[last], x[last], w1[m*Width-1], w2[m*Width-1]
	outerNEON(&g1[0], &g2[0], &x[0], &w1[0], &w2[0], m)
}

func (neon) RankOne(a, u, v []float64, m int) {
	_, _, _ = a[Triangle(m)-1], u[m*Width-1], v[m*Width-1]
	rankOneNEON(&a[0], &u[0], &v[0], m)
}

func (neon) Spread(g1, g2, x []float64, w1, w2 *[Width]float64) {
	spreadNEON(x, g1[:len(x)], g2[:len(x)], w1, w2)
}

func (neon) Eliminate(a, work []float64, k, m int) {
	_, _, _ = a[Triangle(m)-1], work[2*m*Width-1], work[k*Width : m*Width][0]
	eliminateNEON(&a[0], &a[Triangle(k)], &work[0], &work[m*Width], k, m)
}

func (neon) Symmetric(y, a, v []float64, m int) {
	_, _, _ = y[m*Width-1], a[Triangle(m)-1], v[m*Width-1]
	symmetricNEON(&y[0], &a[0], &v[0], m)
}

func (neon) ReflectRows(x, v []float64, m int) {
	_ = x[(m-1)*m*Width+len(v)-1]
	reflectRowsNEON(&x[0], &v[0], len(v)/Width, m)
}

func (neon) ShiftedQR(d, e, turns []float64, shift *[Width]float64) {
	steps := len(d)/Width - 1
	_, _ = e[len(d)-1], turns[2*steps*Width-1]
	shiftedQRNEON(&d[0], &e[0], &turns[0], shift, steps, tinyPivot)
}

func (neon) Turn(x, turns []float64, m int) {
	steps := len(turns) / (2 * Width)
	_, _ = x[((m-1)*m+steps+1)*Width-1], turns[2*steps*Width-1]
	turnNEON(&x[0], &turns[0], steps, m)
}

func (neon) Raise(top, x []float64) { raiseNEON(top, x[:len(top)]) }

func (neon) Exp(x, top, sum []float64) { expNEON(x, top[:len(x)], sum[:len(x)], LeastExponent) }
