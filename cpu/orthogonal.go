package cpu

import (
	"math"

	"github.com/lento/lento/cpu/internal/simd"
)

// This file has two ways to multiply interleaved matrices X by orthogonal ones so that their columns become orthogonal.

const (
	// maxSweeps ends Jacobi's method on numbers that are not finite. Others need about ten at most.
	maxSweeps = 40
	// maxSteps ends the QR steps for one eigenvalue likewise. Others need two or three.
	maxSteps = 30
	// minQR is the least order at which the QR method is clearly the faster.
	minQR = 10
	// maxSpread is the largest ratio of the eigenvalues of X'X at which the QR method leaves ten digits in the smallest.
	maxSpread = 1e6
)

// turnByJacobi rotates pairs of columns. It keeps the digits of short columns beside long ones.
func (w *worker) turnByJacobi(x []float64, schedule *simd.Schedule) {
	for range maxSweeps {
		if w.simd.Sweep(x, schedule) {
			return
		}
	}
}

// turnByQR diagonalises X'X, of order 2 or more, by Householder's reduction and QR steps, and applies each
// transformation to X. It reports whether that was accurate enough. If not, Jacobi's method can finish the work,
// usually in two sweeps. A lane of zeros is idle.
func (w *worker) turnByQR(x []float64, m int) bool {
	line, size := m*width, simd.Triangle(m)
	space := w.space(scratchRight, size+4*line)
	a, d, e, turns := space[:size], space[size:][:line], space[size+line:][:line], space[size+2*line:]
	clear(a)
	for i := range m {
		w.simd.RankOne(a, x[i*line:], x[i*line:], m)
	}
	var negligible lanes
	for lane := range negligible {
		trace := 0.0
		for i := range m {
			trace += a[simd.Triangle(i)+i*width+lane]
		}
		if trace != 0 && !(trace > 1e-100 && trace < 1e100) { // squares would leave the range
			return false
		}
		negligible[lane] = 0x1p-53 * trace / float64(m)
	}
	for i := m - 1; i >= 0; i-- {
		row := a[simd.Triangle(i):]
		copy(d[i*width:], row[i*width:][:width])
		if i > 1 {
			w.householder(x, a, row[:i*width], (*lanes)(e[i*width:]), turns, m)
		} else if i == 1 {
			copy(e[width:], row[:width])
		}
	}
	shift := (*lanes)(a) // the triangle has served
	for last := line - width; last > 0; last -= width {
		for step := 0; wilkinson(shift, d[last-width:], e[last:], &negligible); step++ {
			if step == maxSteps {
				return false
			}
			w.simd.ShiftedQR(d[:last+width], e, turns, shift)
			w.simd.Turn(x, turns[:2*last], m)
		}
	}
	for lane := range width {
		least, most := d[lane], d[lane]
		for k := lane; k < line; k += width {
			least, most = min(least, d[k]), max(most, d[k])
		}
		if !(most <= maxSpread*least) {
			return false
		}
	}
	return true
}

// householder reflects v, the part of a row of the triangles a before the diagonal, onto its last entry, which becomes off.
func (w *worker) householder(x, a, v []float64, off *lanes, y []float64, m int) {
	n, last := len(v)/width, (*lanes)(v[len(v)-width:])
	scale := laneDots(v, v)
	for lane, square := range scale {
		off[lane], scale[lane] = 0, 0
		if square > 1e-280 {
			off[lane] = -math.Copysign(math.Sqrt(square), last[lane])
			scale[lane] = 1 / math.Sqrt(square-last[lane]*off[lane])
			last[lane] -= off[lane]
		}
	}
	for k := range v {
		v[k] *= scale[k%width]
	}
	w.simd.Symmetric(y, a, v, n)
	dot := laneDots(v, y)
	for k, entry := range v {
		y[k] = 0.5*dot[k%width]*entry - y[k]
	}
	w.simd.RankOne(a, v, y, n)
	w.simd.RankOne(a, y, v, n)
	w.simd.ReflectRows(x, v, m)
}

// laneDots returns the dot products of interleaved vectors.
func laneDots(a, b []float64) lanes {
	var s0, s1, s2, s3 float64
	for k := 0; k < len(a); k += width {
		u, v := (*lanes)(a[k:]), (*lanes)(b[k:])
		s0, s1, s2, s3 = s0+u[0]*v[0], s1+u[1]*v[1], s2+u[2]*v[2], s3+u[3]*v[3]
	}
	return lanes{s0, s1, s2, s3}
}

// wilkinson sets the shifts for the 2 x 2 blocks with diagonal d and off-diagonal e. It makes negligible entries of e 0,
// and reports whether any other is left.
func wilkinson(shift *lanes, d, e []float64, negligible *lanes) (coupled bool) {
	for lane, off := range e[:width] {
		shift[lane] = d[width+lane]
		if math.Abs(off) <= negligible[lane] {
			e[lane] = 0
			continue
		}
		half := (d[lane] - shift[lane]) / 2
		shift[lane] -= off * off / (half + math.Copysign(math.Sqrt(half*half+off*off), half))
		coupled = true
	}
	return coupled
}
