package cpu

import (
	"math"

	"github.com/lento/lento/cpu/internal/simd"
)

// eachEntry visits the lower triangle of one class in a member shaped like Psi. at is the entry's place in a triangle.
func (p *pairs) eachEntry(member matrix, class int, visit func(at int, diagonal bool, lower, upper *float64)) {
	a, stride, at := entries(member)[class*p.m:], member.RowStride, 0
	for i := range p.m {
		for j := range i + 1 {
			visit(at, i == j, &a[i*stride+j], &a[j*stride+i])
			at += width
		}
	}
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// euclideanPairs keeps the lower triangle of each class. Subtracting before squaring keeps the digits of near classes.
type euclideanPairs struct{ *pairs }

func newEuclideanPairs(p *pairs) euclideanPairs {
	p.size = simd.Triangle(p.m)
	return euclideanPairs{p}
}

func (p euclideanPairs) prepare(*worker) bool {
	valid := true
	for class := range p.classes {
		a := p.lane(p.data, class)
		p.eachEntry(p.Psi, class, func(at int, _ bool, _, upper *float64) {
			a[at], valid = *upper, valid && finite(*upper)
		})
	}
	return valid
}

func (p euclideanPairs) meet(w *worker, j int, grads, own []float64) (sum float64) {
	space, count := w.space(scratchResult, 4*p.size+2*width), p.size/width
	other, difference, squares, copies := space[:p.size], space[p.size:][:p.size], space[2*p.size:][:p.size], space[3*p.size:]
	forI, forJ := (*lanes)(space[4*p.size:]), (*lanes)(space[4*p.size+width:])
	p.broadcast(other, j)
	for k := range count {
		copies[k] = 2
	}
	for i := range p.m {
		copies[simd.Triangle(i)/width+i] = 1
	}
	for i := 0; i < j; i += width {
		w.simd.Combine(difference, 1, p.group(p.data, i), -1, other)
		w.simd.Product(squares, difference, difference)
		w.weighRows(forI[:], squares, copies, 1, count)
		sum += p.settle(i, j, forI)
		for lane, slope := range forI {
			forI[lane], forJ[lane] = 2*slope, -2*slope
		}
		w.simd.Spread(p.group(grads, i), own, difference, forI, forJ)
	}
	return sum
}

func (p euclideanPairs) write(class int, grad []float64) {
	p.eachEntry(p.Grad, class, func(at int, _ bool, lower, upper *float64) { *lower, *upper = grad[at], grad[at] })
}
