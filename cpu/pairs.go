package cpu

import (
	"math"

	"github.com/lento/lento/cpu/internal/simd"
)

const (
	// maxStripes is the number of parts in which the pairs of classes are summed, whatever the number of threads.
	maxStripes = 8
	// maxSweeps ends Jacobi's method on numbers that are not finite. Others need fewer than ten.
	maxSweeps = 40
)

// PairDistances factors each class as L L'. The generalized eigenvalues l of classes i and j are the squared singular
// values of X = Lj^-1 Li, so rotating the columns of X until they are orthogonal gives them as squared lengths: always
// positive, and with no eigenvectors to accumulate. The columns of Lj'^-1 X are then the generalized eigenvectors, each
// times sqrt(l). A vector's lanes hold four classes i against one j.
func (w *worker) PairDistances(sums, grad, psi matrix, noise float64) {
	m, classes := psi.Rows, psi.Cols/psi.Rows
	schedule, work := simd.NewSchedule(m), 32*classes*classes*m*m*m
	w.shareBatch(psi.Count, psi.Count*work, func(w *worker, s int) {
		p := w.newPairs(m, classes, schedule)
		if !p.factor(psi.Member(s), noise) {
			row(sums, s)[0] = math.NaN()
			return
		}
		w.share(len(p.sums), work, func(w *worker, stripe int) { w.sumStripe(p, stripe) })
		row(sums, s)[0] = w.collect(p, grad.Member(s))
	})
}

// pairs holds the classes of one member. Factors and gradients are interleaved in groups of width classes.
type pairs struct {
	m, classes int
	schedule   *simd.Schedule
	factors    []float64 // L
	inverses   []float64 // L^-1, not interleaved
	grads      []float64 // each stripe's part of the gradient, as long as factors
	sums       []float64 // each stripe's part of the sum
}

func (w *worker) newPairs(m, classes int, schedule *simd.Schedule) *pairs {
	size, stripes := roundUp(classes, width)*m*m, min(maxStripes, divideUp(classes, width))
	space := w.space(scratchTable, (2+stripes)*size)
	clear(space)
	return &pairs{
		m: m, classes: classes, schedule: schedule,
		factors: space[:size], inverses: space[size : 2*size], grads: space[2*size:], sums: make([]float64, stripes),
	}
}

// lane returns the interleaved matrix of a class, whose entries lie width apart.
func (p *pairs) lane(data []float64, class int) []float64 {
	return data[class/width*width*p.m*p.m+class%width:]
}

// factor reports whether every class is positive definite.
func (p *pairs) factor(psi matrix, noise float64) bool {
	m := p.m
	for class := range p.classes {
		a, l, inverse := entries(psi)[class*m:], p.lane(p.factors, class), p.inverses[class*m*m:]
		for i := range m {
			for j := range i + 1 {
				v := a[j*psi.RowStride+i]
				for k := range j {
					v -= l[(i*m+k)*width] * l[(j*m+k)*width]
				}
				if j < i {
					l[(i*m+j)*width] = v * inverse[j*m+j]
					continue
				}
				if v += noise; !(v > 0) || math.IsInf(v, 0) {
					return false
				}
				l[(i*m+i)*width] = math.Sqrt(v)
				inverse[i*m+i] = 1 / math.Sqrt(v)
			}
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

// sumStripe pairs each class j of one stripe with all classes before it.
func (w *worker) sumStripe(p *pairs, stripe int) {
	m, lanes, size := p.m, p.m*width, p.m*p.m*width
	space := w.space(scratchResult, 3*size+3*lanes)
	x, vectors, gradJ := space[:size], space[size:2*size], space[2*size:3*size]
	lengths, weightI, weightJ := space[3*size:][:lanes], space[3*size+lanes:][:lanes], space[3*size+2*lanes:]
	grads, sum := p.grads[stripe*len(p.factors):], 0.0
	for j := p.classes - 1 - stripe; j > 0; j -= len(p.sums) {
		inverse := p.inverses[j*m*m:]
		clear(gradJ)
		for i := 0; i < j; i += width {
			w.leftMultiply(x, inverse, m, 1, p.lane(p.factors, i), m)
			for range maxSweeps {
				if w.simd.Sweep(x, p.schedule) {
					break
				}
			}
			w.simd.Product(vectors, x, x)
			w.sumRows(lengths, vectors, m)
			for k, l := range lengths {
				weightI[k], weightJ[k] = 0, 0
				if i+k%width < j {
					log, reciprocal := math.Log(l), 1/l
					sum += log * log
					weightI[k], weightJ[k] = 2*log*reciprocal*reciprocal, -2*log*reciprocal
				}
			}
			w.leftMultiply(vectors, inverse, 1, m, x, m)
			w.simd.Outer(p.lane(grads, i), gradJ, vectors, weightI, weightJ, m)
		}
		own := p.lane(grads, j)
		for k := 0; k < size; k += width {
			own[k] += (gradJ[k] + gradJ[k+1]) + (gradJ[k+2] + gradJ[k+3])
		}
	}
	p.sums[stripe] = sum
}

// leftMultiply sets dst = a x for interleaved matrices x of order m, and one matrix a with the given strides.
func (w *worker) leftMultiply(dst, a []float64, rowStride, colStride int, x []float64, m int) {
	s, lanes := &w.strip, m*width
	*s = simd.Strip{Cols: lanes, Depth: m, ARow: rowStride, AStep: colStride, B: x, BStep: lanes, BPanel: width, CRow: lanes, Alpha: 1}
	for i := 0; i < m; i += width {
		s.Rows, s.A, s.C = min(width, m-i), a[i*rowStride:], dst[i*lanes:]
		w.simd.Multiply(s)
	}
}

// sumRows sets dst to the sum of the first rows rows of data, each as long as dst.
func (w *worker) sumRows(dst, data []float64, rows int) {
	w.strip = simd.Strip{Rows: 1, Cols: len(dst), Depth: rows, A: ones[0], B: data, BStep: len(dst), BPanel: width, C: dst, Alpha: 1}
	w.simd.Multiply(&w.strip)
}

// collect adds up the stripes, writes the gradient and returns the sum.
func (w *worker) collect(p *pairs, grad matrix) float64 {
	total, m := p.factors, p.m // the factors have served
	w.sumRows(total, p.grads, len(p.sums))
	for class := range p.classes {
		g, out := p.lane(total, class), entries(grad)[class*m:]
		for i := range m {
			for j := i; j < m; j++ {
				out[i*grad.RowStride+j], out[j*grad.RowStride+i] = g[(i*m+j)*width], g[(i*m+j)*width]
			}
		}
	}
	sum := 0.0
	for _, part := range p.sums {
		sum += part
	}
	return sum
}
