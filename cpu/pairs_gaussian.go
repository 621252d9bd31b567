package cpu

import (
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu/internal/simd"
)

// nearPair is the part of a Bhattacharyya distance due to the covariances below which its determinants cancel badly.
const nearPair = 1e-5

// gaussianPairs keeps each class as the lower triangle of its covariance, bordered by a row with its mean and a 0.
// Eliminating S from the triangle of a pair, [S d; d' 0], leaves [-S^-1 z; z' -M^2] with z = S^-1 d, and the pivots
// multiply to det S. The gradient has the same layout. Its corner sums the weights of the class's own inverse.
//
// inverses holds what elimination makes of each class alone.
type gaussianPairs struct {
	*pairs
	border int       // where the row of means starts
	roots  []float64 // the reciprocal square roots of each class's pivots, interleaved
}

func newGaussianPairs(p *pairs) gaussianPairs {
	p.size = simd.Triangle(p.m + 1)
	return gaussianPairs{p, simd.Triangle(p.m), make([]float64, roundUp(p.classes, width)*p.m)}
}

func (p gaussianPairs) prepare(w *worker) bool {
	m, valid := p.m, true
	for class := range p.classes {
		a := p.lane(p.data, class)
		p.eachEntry(p.Psi, class, func(at int, diagonal bool, _, upper *float64) {
			a[at] = *upper
			if diagonal {
				a[at] += p.Noise
			}
		})
		for i := range m {
			mean := row(p.Means, i)[class]
			a[p.border+i*width], valid = mean, valid && finite(mean)
		}
	}
	for class := p.classes; class%width != 0; class++ { // idle lanes must stay finite
		a, first := p.lane(p.data, class), p.data
		for k := 0; k < p.size; k += width {
			a[k] = first[k]
		}
	}
	copy(p.inverses, p.data)
	for first := 0; first < p.classes; first += width {
		p.eliminate(w, p.group(p.inverses, first), p.roots[first*m:])
	}
	for k, pivot := range p.roots {
		p.roots[k], valid = 1/math.Sqrt(pivot), valid && pivot > 0 && finite(pivot)
	}
	return valid
}

// eliminate makes a Gauss-Jordan step for each row above the border of interleaved triangles, and records the pivots.
func (p gaussianPairs) eliminate(w *worker, a, pivots []float64) {
	work := w.space(scratchRight, 2*(p.m+1)*width)
	for k := range p.m {
		w.simd.Eliminate(a, work, k, p.m+1)
		*(*lanes)(pivots[k*width:]) = lanes(work[k*width:])
	}
}

func (p gaussianPairs) meet(w *worker, j int, grads, own []float64) (sum float64) {
	m, line, border, corner := p.m, p.m*width, p.border, p.size-width
	space := w.space(scratchResult, 2*p.size+2*line+2*width)
	other, a, pivots, scaled := space[:p.size], space[p.size:][:p.size], space[2*p.size:][:line], space[2*p.size+line:][:line]
	slopes, opposite := (*lanes)(space[2*p.size+2*line:]), (*lanes)(space[2*p.size+2*line+width:])
	z, determinants := a[border:corner], p.measure != backend.Mahalanobis
	p.broadcast(other, j)
	for i := 0; i < j; i += width {
		classes, grad := p.group(p.data, i), p.group(grads, i)
		w.simd.Combine(a[:border], 0.5, classes, 0.5, other)
		w.simd.Combine(a[border:], 1, classes[border:], -1, other[border:])
		p.eliminate(w, a, pivots)
		for lane := range min(width, j-i) {
			slopes[lane] = -a[corner+lane]
			if determinants {
				slopes[lane] = slopes[lane]/8 + p.shapeTerm(i+lane, j, pivots[lane:])
			}
		}
		sum += p.settle(i, j, slopes)

		// M^2 has the derivatives 2 z by the first mean and -z z' / 2 by either covariance. The Bhattacharyya distance
		// has an eighth of those, and (S^-1 - A^-1) / 4 by the covariance A.
		byMean, byMatrix := 2.0, -0.5
		if determinants {
			byMean, byMatrix = 0.25, -0.25
			w.simd.Scale(scaled, 0.25, z)
			w.simd.RankOne(a, z, scaled, m)
		} else {
			clear(a[:border])
			w.simd.RankOne(a, z, z, m)
		}
		for lane, slope := range slopes {
			grad[corner+lane] += slope
			own[corner+lane] += slope
			opposite[lane] = byMatrix * slope
		}
		w.simd.Spread(grad, own, a[:border], opposite, opposite)
		for lane, slope := range slopes {
			slopes[lane], opposite[lane] = byMean*slope, -byMean*slope
		}
		w.simd.Spread(grad[border:], own[border:], z, slopes, opposite)
	}
	return sum
}

// shapeTerm returns log det S / 2 - (log det A + log det B) / 4 for classes i and j, given the pivots of S.
//
// That is the sum of log(1 + s) / 4 over s = (l + 1/l - 2) / 4, for the generalized eigenvalues l. The sum of the s is
// trace((A^-1 - B^-1)(B - A)) / 4, which does not cancel, and for near classes it bounds the term tightly on both sides.
func (p gaussianPairs) shapeTerm(i, j int, pivots []float64) float64 {
	roots := func(class int) []float64 { return p.roots[class/width*width*p.m+class%width:] }
	ofI, ofJ, ratio, log := roots(i), roots(j), 1.0, 0.0
	for k := 0; k < p.m*width; k += width {
		ratio *= pivots[k] * ofI[k] * ofJ[k]
		if ratio > 1e100 {
			ratio, log = 1, log+math.Log(ratio)
		}
	}
	shape := (log + math.Log(ratio)) / 2
	if !(shape < nearPair) {
		return shape
	}
	a, b, inverseA, inverseB := p.lane(p.data, i), p.lane(p.data, j), p.lane(p.inverses, i), p.lane(p.inverses, j)
	s := 0.0
	p.eachEntry(p.Psi, i, func(at int, diagonal bool, _, _ *float64) {
		product := (inverseA[at] - inverseB[at]) * (a[at] - b[at]) / 2
		if diagonal {
			product /= 2
		}
		s += product
	})
	s = max(s, 0)
	return min(max(shape, math.Log1p(s)/4), s/4)
}

func (p gaussianPairs) write(class int, grad []float64) {
	inverse, weight := p.lane(p.inverses, class), grad[p.size-width]/4
	if p.measure == backend.Mahalanobis {
		weight = 0
	}
	p.eachEntry(p.Grad, class, func(at int, _ bool, lower, upper *float64) {
		*lower = grad[at] + weight*inverse[at]
		*upper = *lower
	})
	for i := range p.m {
		row(p.MeansGrad, i)[class] = grad[p.border+i*width]
	}
}
