package cpu

import (
	"math"
	"slices"

	"github.com/lento/lento/cpu/internal/simd"
)

// clustered is the squared distance below which a pair's eigenvalues lie too close for the usual end of Jacobi's method.
const clustered = 1e-6

// affinePairs factors each class as L L'. The generalized eigenvalues l of classes i and j are the squared singular
// values of X = Lj^-1 Li, so rotating the columns of X until they are orthogonal gives them as squared lengths: always
// positive, and with no eigenvectors to accumulate. The columns of Lj'^-1 X are then the generalized eigenvectors, each
// times sqrt(l).
//
// data holds each L, and inverses each L^-1, not interleaved.
type affinePairs struct {
	*pairs
	schedule *simd.Schedule
}

func newAffinePairs(p *pairs) affinePairs {
	p.size = p.m * p.m * width
	return affinePairs{p, simd.NewSchedule(p.m)}
}

func (p affinePairs) prepare(*worker) bool {
	m := p.m
	for class := range p.classes {
		l, inverse := p.lane(p.data, class), p.inverses[class*m*m:]
		if !factorLane(l, p.Psi.ColRange(class*m, (class+1)*m), p.Noise) {
			return false
		}
		for i := range m {
			inverse[i*m+i] = 1 / l[(i*m+i)*width]
			for j := range i {
				v := 0.0
				for k := j; k < i; k++ {
					v -= l[(i*m+k)*width] * inverse[k*m+j]
				}
				inverse[i*m+j] = v * inverse[i*m+i]
			}
		}
	}
	return true
}

// factorLane sets the lower triangle of one interleaved matrix to L, where L L' = a + noise I, and reports whether that
// is positive definite.
func factorLane(l []float64, a matrix, noise float64) bool {
	m := a.Rows
	for j := range m {
		var scale float64
		for i, v := range row(a, j)[j:] {
			i += j
			for k := range j {
				v -= l[(i*m+k)*width] * l[(j*m+k)*width]
			}
			if i == j {
				v += noise
				if !(v > 0) || math.IsInf(v, 0) {
					return false
				}
				scale = 1 / math.Sqrt(v)
			}
			l[(i*m+j)*width] = v * scale
		}
	}
	return true
}

func (p affinePairs) meet(w *worker, j int, grads, own []float64) (sum float64) {
	m, line, size := p.m, p.m*width, p.size
	space := w.space(scratchResult, 2*size+2*line)
	x, vectors, weightI, weightJ := space[:size], space[size:2*size], space[2*size:][:line], space[2*size+line:][:line]
	inverse := p.inverses[j*m*m:]
	// squares returns the squared distances of the first pairs, and sets the weights of the columns in their derivatives.
	squares := func(pairs int) (t lanes) {
		w.simd.Product(vectors, x, x)
		w.sumRows(weightI, vectors, m)
		for lane := pairs; lane < width; lane++ {
			for k := lane; k < line; k += width {
				weightI[k] = 1 // whose logarithm adds nothing
			}
		}
		w.simd.Log(weightJ, weightI)
		for k, log := range weightJ {
			reciprocal := 1 / weightI[k]
			t[k%width] += log * log
			weightI[k], weightJ[k] = 2*log*reciprocal*reciprocal, -2*log*reciprocal
		}
		return t
	}
	for i := 0; i < j && !p.Abandoned(); i += width {
		w.leftMultiply(x, inverse, m, 1, p.group(p.data, i), m)
		if m < minQR || !w.turnByQR(x, m) {
			w.turnByJacobi(x, p.schedule)
		}
		t := squares(j - i)
		if slices.Min(t[:min(width, j-i)]) < clustered {
			w.turnByJacobi(x, p.schedule.Strict())
			t = squares(j - i)
		}
		sum += p.settle(i, j, &t)
		if t != (lanes{1, 1, 1, 1}) {
			for k := range weightI {
				weightI[k] *= t[k%width]
				weightJ[k] *= t[k%width]
			}
		}
		w.leftMultiply(vectors, inverse, 1, m, x, m)
		w.simd.Outer(p.group(grads, i), own, vectors, weightI, weightJ, m)
	}
	return sum
}

func (p affinePairs) write(class int, grad []float64) {
	m, out, stride := p.m, entries(p.Grad)[class*p.m:], p.Grad.RowStride
	for i := range m {
		for j := i; j < m; j++ {
			out[i*stride+j], out[j*stride+i] = grad[(i*m+j)*width], grad[(i*m+j)*width]
		}
	}
}

// leftMultiply sets dst = a x for interleaved matrices x of order m, and one matrix a with the given strides.
func (w *worker) leftMultiply(dst, a []float64, rowStride, colStride int, x []float64, m int) {
	s, line := &w.strip, m*width
	*s = simd.Strip{Cols: line, Depth: m, ARow: rowStride, AStep: colStride, B: x, BStep: line, BPanel: w.panel, CRow: line, Alpha: 1}
	for i := 0; i < m; i += w.panel {
		s.Rows, s.A, s.C = min(w.panel, m-i), a[i*rowStride:], dst[i*line:]
		w.simd.Multiply(s)
	}
}
