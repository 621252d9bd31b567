package cpu

import (
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu/internal/simd"
)

const (
	// maxStripes is the number of parts in which the pairs of classes are summed, whatever the number of threads.
	maxStripes = 8
	// largeMember is the most entries of a member for which each thread may hold the stripes of a member of its own.
	largeMember = 1 << 18
)

// lanes holds a number for each of the pairs that are computed together.
type lanes = [width]float64

// pairMethod is how one kind of distance is computed. A vector's lanes hold four classes i against one j.
type pairMethod interface {
	// prepare reads the classes, and reports whether they are valid.
	prepare(w *worker) bool
	// meet pairs class j with all classes before it, and returns their sum. It adds their derivatives to grads, and
	// those of class j, lane by lane, to own.
	meet(w *worker, j int, grads, own []float64) float64
	// write sets the results of one class from its summed derivatives, whose entries lie width apart.
	write(class int, grad []float64)
}

// pairs is the sum over the pairs of one member.
type pairs struct {
	backend.Pairs
	measure    backend.Measure
	m, classes int
	size       int       // the entries of a group of width interleaved classes
	data       []float64 // the classes, as the method keeps them
	inverses   []float64 // as long as data, and the method's to use
}

func (w *worker) PairDistances(sums, grad, psi matrix, noise float64) {
	w.PairSums(backend.AffineInvariant, backend.Pairs{Psi: psi, Noise: noise, Squared: true, Sums: sums, Grad: grad})
}

func (w *worker) PairSums(measure backend.Measure, all backend.Pairs) {
	m, classes, count := all.Psi.Rows, all.Psi.Cols/all.Psi.Rows, all.Psi.Count
	work := classes * classes * m * m * m
	member := func(w *worker, s int) {
		p := &pairs{Pairs: all, measure: measure, m: m, classes: classes}
		for _, batch := range []*matrix{&p.Psi, &p.Means, &p.Grad, &p.MeansGrad, &p.Table} {
			if batch.Count > 0 {
				*batch = batch.Member(s)
			}
		}
		row(all.Sums, s)[0] = w.sumPairs(p, 32*work)
	}
	if m*m*classes <= largeMember {
		w.shareBatch(count, count*32*work, member)
		return
	}
	for s := range count {
		member(w, s)
	}
}

// method returns the method of the measure, which sets p.size.
func (p *pairs) method() pairMethod {
	switch {
	case p.measure.Gaussian():
		return newGaussianPairs(p)
	case p.measure == backend.Euclidean:
		return newEuclideanPairs(p)
	}
	return newAffinePairs(p)
}

func (w *worker) sumPairs(p *pairs, work int) float64 {
	if p.Abandoned() {
		return math.NaN()
	}
	method, groups := p.method(), divideUp(p.classes, width)
	length, sums := groups*p.size, make([]float64, min(maxStripes, groups))
	space := w.space(scratchTable, (2+len(sums))*length)
	clear(space)
	p.data, p.inverses = space[:length], space[length:2*length]
	if !method.prepare(w) {
		return math.NaN()
	}
	parts := space[2*length:]
	w.share(len(sums), work, func(w *worker, stripe int) {
		grads, own, sum := parts[stripe*length:][:length], w.space(scratchLeft, p.size), 0.0
		for j := p.classes - 1 - stripe; j > 0 && !p.Abandoned(); j -= len(sums) {
			clear(own)
			sum += method.meet(w, j, grads, own)
			grad := p.lane(grads, j)
			for k := 0; k < p.size; k += width {
				grad[k] += (own[k] + own[k+1]) + (own[k+2] + own[k+3])
			}
		}
		sums[stripe] = sum
	})
	total := p.data // the classes have served
	w.sumRows(total, parts, len(sums))
	for class := range p.classes {
		method.write(class, p.lane(total, class))
		if p.Table.Count > 0 {
			row(p.Table, class)[class] = 0
		}
	}
	sum := 0.0
	for _, part := range sums {
		sum += part
	}
	return sum
}

// lane returns the interleaved entries of a class, which lie width apart.
func (p *pairs) lane(data []float64, class int) []float64 {
	return data[class/width*p.size+class%width:]
}

// group returns the interleaved entries of the classes from first on, which is a multiple of width.
func (p *pairs) group(data []float64, first int) []float64 { return p.lane(data, first)[:p.size] }

// broadcast fills every lane of dst with one class.
func (p *pairs) broadcast(dst []float64, class int) {
	src := p.lane(p.data, class)
	for k := 0; k < p.size; k += width {
		*(*lanes)(dst[k:]) = lanes{src[k], src[k], src[k], src[k]}
	}
}

// settle takes what was computed for classes first, first + 1, ... against j: the Bhattacharyya distance if the measure
// is built on it, or else the squared distance. It fills in the table, replaces each number by the derivative of the
// pair's weighted term by it, and returns the sum of those terms. Lanes from class j on get 0.
func (p *pairs) settle(first, j int, t *lanes) (sum float64) {
	for lane, base := range t {
		i := first + lane
		t[lane] = 0
		if i >= j {
			continue
		}
		value, slope := term(p.measure, p.Squared, base)
		if p.Table.Count > 0 {
			row(p.Table, i)[j], row(p.Table, j)[i] = value, value
		}
		if p.Weights.Count > 0 {
			weights := entries(p.Weights)
			value, slope = weights[i]*weights[j]*value, weights[i]*weights[j]*slope
		}
		sum, t[lane] = sum+value, slope
	}
	return sum
}

// term returns the distance of a pair, or its square, and the derivative of that by base.
func term(measure backend.Measure, squared bool, base float64) (value, slope float64) {
	const roundingError = 1e-20
	value, slope = base, 1
	switch {
	case base <= 0 || !measure.Gaussian() && base < roundingError:
		return 0, 0
	case measure == backend.Bhattacharyya && squared:
		return base * base, 2 * base
	case measure == backend.Bhattacharyya:
		return base, 1
	case measure == backend.Hellinger:
		if slope = math.Exp(-base); slope < 0.5 {
			value = 1 - slope
		} else {
			value = -math.Expm1(-base)
		}
	}
	if squared {
		return value, slope
	}
	value = math.Sqrt(value)
	return value, slope / (2 * value)
}

// sumRows sets dst to the sum of the first rows rows of data, each as long as dst.
func (w *worker) sumRows(dst, data []float64, rows int) { w.weighRows(dst, data, ones[0], 0, rows) }

// weighRows is sumRows with a weight for each row. The weights lie step apart.
func (w *worker) weighRows(dst, data, weights []float64, step, rows int) {
	w.strip = simd.Strip{
		Rows: 1, Cols: len(dst), Depth: rows, A: weights, AStep: step, B: data, BStep: len(dst), BPanel: w.panel, C: dst, Alpha: 1,
	}
	w.simd.Multiply(&w.strip)
}
