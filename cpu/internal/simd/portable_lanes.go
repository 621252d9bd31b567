package simd

import "math"

// This file has the loops over interleaved triangles and tridiagonal matrices.

// Triangle returns the place of row i in interleaved lower triangles, whose rows lie one after another.
func Triangle(i int) int { return i * (i + 1) / 2 * Width }

// RankOne implements [Kernels].
func (Portable) RankOne(a, u, v []float64, m int) {
	for i := range m {
		left, row := (*[Width]float64)(u[i*Width:]), a[:(i+1)*Width]
		for k, right := range v[:len(row)] {
			row[k] += left[k%Width] * right
		}
		a = a[len(row):]
	}
}

// Spread implements [Kernels].
func (Portable) Spread(g1, g2, x []float64, w1, w2 *[Width]float64) {
	for k, v := range x {
		g1[k] += w1[k%Width] * v
		g2[k] += w2[k%Width] * v
	}
}

// Eliminate implements [Kernels].
func (p Portable) Eliminate(a, work []float64, k, m int) {
	column, scaled := work[:m*Width], work[m*Width:]
	entry := func(i int) []float64 { return a[Triangle(max(i, k))+min(i, k)*Width:][:Width] }
	var reciprocal [Width]float64
	for lane, pivot := range entry(k) {
		reciprocal[lane] = -1 / pivot
	}
	for i := range m {
		for lane, v := range entry(i) {
			column[i*Width+lane], scaled[i*Width+lane] = v, v*reciprocal[lane]
		}
	}
	p.RankOne(a, column, scaled, m)
	for i := range m {
		for lane := range Width {
			entry(i)[lane] = -scaled[i*Width+lane]
		}
	}
	copy(entry(k), reciprocal[:])
}

// Symmetric implements [Kernels].
func (Portable) Symmetric(y, a, v []float64, m int) {
	for i := range m {
		var sum [Width]float64
		own := (*[Width]float64)(v[i*Width:])
		for k, entry := range a[:i*Width] {
			sum[k%Width] += entry * v[k]
			y[k] += entry * own[k%Width]
		}
		for lane := range Width {
			y[i*Width+lane] = sum[lane] + a[i*Width+lane]*own[lane]
		}
		a = a[(i+1)*Width:]
	}
}

// ReflectRows implements [Kernels].
func (Portable) ReflectRows(x, v []float64, m int) {
	for i := range m {
		var dot [Width]float64
		row := x[i*m*Width:][:len(v)]
		for k, entry := range row {
			dot[k%Width] += entry * v[k]
		}
		for k := range row {
			row[k] -= dot[k%Width] * v[k]
		}
	}
}

// ShiftedQR implements [Kernels].
func (Portable) ShiftedQR(d, e, turns []float64, shift *[Width]float64) {
	last := len(d) - Width
	for lane, shift := range shift {
		p, cos, sin := d[lane]-shift, 1.0, 0.0
		for k := lane; k < last; k += Width {
			p += math.Copysign(tinyPivot, p)
			next, off := d[k+Width]-shift, e[k+Width]
			g, h, r := cos*off, cos*p, math.Sqrt(p*p+off*off)
			e[k] = sin * r
			cos, sin = p/r, off/r
			p, d[k] = cos*next-sin*g, h+sin*(cos*g+sin*next)+shift
			turns[2*k-lane], turns[2*k-lane+Width] = cos, sin
		}
		d[last+lane], e[last+lane] = cos*p+shift, sin*p
	}
}

// Turn implements [Kernels].
func (Portable) Turn(x, turns []float64, m int) {
	for i := range m {
		row := x[i*m*Width:]
		for k := 0; 2*k < len(turns); k += Width {
			pair, turn := (*[2 * Width]float64)(row[k:]), (*[2 * Width]float64)(turns[2*k:])
			for lane := range Width {
				a, b, cos, sin := pair[lane], pair[lane+Width], turn[lane], turn[lane+Width]
				pair[lane], pair[lane+Width] = cos*a+sin*b, cos*b-sin*a
			}
		}
	}
}
