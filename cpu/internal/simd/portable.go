package simd

import "math"

// Portable implements the loops in plain Go.
type Portable struct{}

// Name implements [Kernels].
func (Portable) Name() string { return "portable Go" }

// Panel implements [Kernels].
func (Portable) Panel() int { return Width }

// Multiply implements [Kernels]. It works on two rows of one panel at a time, which fits the scalar registers.
func (Portable) Multiply(s *Strip) {
	for j := 0; j < s.Cols; j += Width {
		b, cols := s.B[j/Width*s.BPanel:], min(Width, s.Cols-j)
		for i := 0; i < s.Rows; i += 2 {
			a0, a1 := s.A[i*s.ARow:], s.A[min(i+1, s.Rows-1)*s.ARow:]
			var sums [2][Width]float64
			if cols == Width {
				sums = fullPanel(a0, a1, b, s.AStep, s.BStep, s.Depth)
			} else {
				for k := range s.Depth {
					for c, v := range b[k*s.BStep:][:cols] {
						sums[0][c] += a0[k*s.AStep] * v
						sums[1][c] += a1[k*s.AStep] * v
					}
				}
			}
			for r := i; r < min(i+2, s.Rows); r++ {
				s.store(r, j, sums[r-i][:cols])
			}
		}
	}
}

func fullPanel(a0, a1, b []float64, aStep, bStep, depth int) [2][Width]float64 {
	var s00, s01, s02, s03, s10, s11, s12, s13 float64
	for ia, ib := 0, 0; depth > 0; ia, ib, depth = ia+aStep, ib+bStep, depth-1 {
		x, y, v := a0[ia], a1[ia], b[ib:ib+Width:ib+Width]
		s00, s10 = s00+x*v[0], s10+y*v[0]
		s01, s11 = s01+x*v[1], s11+y*v[1]
		s02, s12 = s02+x*v[2], s12+y*v[2]
		s03, s13 = s03+x*v[3], s13+y*v[3]
	}
	return [2][Width]float64{{s00, s01, s02, s03}, {s10, s11, s12, s13}}
}

func (s *Strip) store(i, j int, sums []float64) {
	c := s.C[i*s.CRow+j:][:len(sums)]
	if s.Beta == 0 {
		clear(c)
	}
	for k, v := range sums {
		c[k] = s.Beta*c[k] + s.Alpha*v
		if s.C2 != nil {
			s.C2[i*s.C2Row+j+k] += s.Alpha2 * v
		}
	}
}

// PackRows implements [Kernels].
func (Portable) PackRows(dst []float64, step int, src []float64, stride, panels int) {
	for p := range panels {
		for r := range Width {
			*(*[Width]float64)(dst[p*step+r*Width:]) = [Width]float64(src[r*stride+p*Width:])
		}
	}
}

// PackProducts implements [Kernels].
func (Portable) PackProducts(dst []float64, a, b *[Width][]float64) { packProductsFrom(0, dst, a, b) }

func packProductsFrom(first int, dst []float64, a, b *[Width][]float64) {
	for t := first; t < len(dst)/Width; t++ {
		for c := range Width {
			dst[t*Width+c] = a[c][t] * b[c][t]
		}
	}
}

// Scale implements [Kernels].
func (Portable) Scale(dst []float64, alpha float64, a []float64) {
	for i, v := range a[:len(dst)] {
		dst[i] = alpha * v
	}
}

// Combine implements [Kernels].
func (Portable) Combine(dst []float64, alpha float64, a []float64, beta float64, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = alpha*a[i] + beta*b[i]
	}
}

// Product implements [Kernels].
func (Portable) Product(dst, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

// Dot implements [Kernels].
func (Portable) Dot(a, b []float64) float64 {
	sum := 0.0
	for i, v := range b[:len(a)] {
		sum += a[i] * v
	}
	return sum
}

// Power implements [Kernels].
func (Portable) Power(dst, x []float64, p float64, signed bool) {
	const lift = 0x1p64 // math.Pow is inexact on subnormal numbers on some machines
	for i, v := range x[:len(dst)] {
		if size := math.Abs(v); size < 0x1p-1022 {
			dst[i] = math.Pow(size*lift, p) * math.Pow(1/lift, p)
		} else {
			dst[i] = math.Pow(size, p)
		}
		if signed {
			dst[i] = math.Copysign(dst[i], v)
		}
	}
}

// Log implements [Kernels].
func (Portable) Log(dst, x []float64) {
	for i, v := range x[:len(dst)] {
		dst[i] = math.Log(v)
	}
}

// Reflect implements [Kernels].
func (Portable) Reflect(a, v, w, u, y []float64, vi, wi, ui float64) float64 {
	sum := 0.0
	for j := range a {
		a[j] -= vi*w[j] + wi*v[j]
		y[j] += ui * a[j]
		sum += a[j] * u[j]
	}
	return sum
}

// Sweep implements [Kernels].
func (Portable) Sweep(x []float64, s *Schedule) bool {
	row, done := s.order*Width, true
	for k := 0; k < len(s.pairs); k += 2 {
		for lane := range Width {
			p, q := x[s.pairs[k]+lane:], x[s.pairs[k+1]+lane:]
			var pp, qq, pq float64
			for i := 0; i < s.order*row; i += row {
				pp, qq, pq = pp+p[i]*p[i], qq+q[i]*q[i], pq+p[i]*q[i]
			}
			if pq*pq > s.tolerance*pp*qq {
				done = false
			}
			// The smaller angle with tan 2a = 2 pq / (qq - pp). The tiny term makes 0/0 no rotation.
			d, g := qq-pp, 2*pq
			u := math.Abs(d) + math.Sqrt(d*d+g*g+1e-300)
			h := 1 / math.Sqrt(u*u+g*g)
			cos, sin := u*h, g*math.Copysign(h, d)
			for i := 0; i < s.order*row; i += row {
				p[i], q[i] = cos*p[i]-sin*q[i], sin*p[i]+cos*q[i]
			}
		}
	}
	return done
}

// Outer implements [Kernels].
func (Portable) Outer(g1, g2, x, w1, w2 []float64, m int) {
	row := m * Width
	for i := range m {
		for j := i; j < m; j++ {
			var s1, s2 [Width]float64
			for k, v := range x[i*row:][:row] {
				t := v * x[j*row+k]
				s1[k%Width] += t * w1[k]
				s2[k%Width] += t * w2[k]
			}
			for lane := range Width {
				g1[i*row+j*Width+lane] += s1[lane]
				g2[i*row+j*Width+lane] += s2[lane]
			}
		}
	}
}
