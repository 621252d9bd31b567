package cpu

import (
	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu/internal/simd"
)

const (
	// thin is the most rows or columns of a product for which packing its large operand costs more than it saves.
	thin = 2 * tile
	// streams is how many rows of a large operand are read side by side when it is not packed. The hardware prefetches
	// that many.
	streams = 16
	// cached is the most entries of an operand that is taken to lie in the second cache, where its order matters little.
	cached = 1 << 14
	// slabRows bounds the rows of a left operand that are packed, or swept, at once.
	slabRows = 2048
)

// product is c = alpha a b + beta c.
type product struct {
	alpha, beta float64
	a, b, c     matrix
}

func (p product) work() int { return p.c.Len() * p.a.Cols }

func (p product) rows(from, to int) product {
	p.a, p.c = p.a.RowRange(from, to), p.c.RowRange(from, to)
	return p
}

// terms returns the part of the product that adds terms from to to-1 of each sum, after the earlier ones.
func (p product) terms(from, to int) product {
	to = min(to, p.a.Cols)
	p.a, p.b = p.a.ColRange(from, to), p.b.RowRange(from, to)
	if from > 0 {
		p.beta = 1
	}
	return p
}

func (w *worker) Gemm(alpha float64, a, b matrix, beta float64, c matrix) {
	w.shareBatch(c.Count, max(c.Len()*a.Cols, streamCost*b.Len()), func(w *worker, s int) {
		w.multiply(product{alpha, beta, a.Member(s), b.Member(s), c.Member(s)})
	})
}

// multiply chooses by shape and layout alone, so that the order of each sum never depends on the threads.
func (w *worker) multiply(p product) {
	m, n := p.c.Rows, p.c.Cols
	switch {
	case m <= thin && p.b.ColStride == 1:
		w.inPlace(p)
	case n <= thin:
		w.narrow(p)
	case m <= thin:
		w.transposed(p)
	default:
		for top := 0; top < m; top += slabRows {
			slab, step := p.rows(top, min(m, top+slabRows)), evenDepth(p.a.Cols)
			for k := 0; k < p.a.Cols; k += step {
				w.blocked(slab.terms(k, k+step))
			}
		}
	}
}

// strips runs the worker's strip, whose right operand is set, down the rows of p. It reads p.a in place, unless packed
// holds its transpose from row offset on.
func (w *worker) strips(p product, packed *panels, offset int) {
	s := &w.strip
	s.Cols, s.Depth, s.CRow, s.Alpha, s.Beta, s.C2 = p.c.Cols, p.a.Cols, p.c.RowStride, p.alpha, p.beta, nil
	s.ARow, s.AStep = p.a.RowStride, p.a.ColStride
	if packed != nil {
		s.ARow, s.AStep = 1, w.panel
	}
	a, c := entries(p.a), entries(p.c)
	for i := 0; i < p.c.Rows; i += w.panel {
		s.Rows, s.A, s.C = min(w.panel, p.c.Rows-i), a[i*p.a.RowStride:], c[i*s.CRow:]
		if packed != nil {
			s.A = packed.from(offset + i)
		}
		w.simd.Multiply(s)
	}
}

// direct multiplies on this thread with both operands in place. p.b is dense.
func (w *worker) direct(p product) {
	w.strip.B, w.strip.BStep, w.strip.BPanel = entries(p.b), p.b.RowStride, w.panel
	w.strips(p, nil, 0)
}

// inPlace multiplies a few rows by a dense matrix, which it reads once, in order.
func (w *worker) inPlace(p product) {
	step := streams
	if p.c.Cols <= thin || p.b.Len() <= cached {
		step = depth // rows this short are read in order anyway
	}
	const piece = 40 * tile // columns, so that what the strips share stays in the first cache
	work := max(p.work(), streamCost*p.b.Len())
	w.shareRange(p.c.Cols, piece/2, work, func(w *worker, from, to int) {
		for ; from < to; from += piece {
			part := p
			part.b, part.c = p.b.ColRange(from, min(to, from+piece)), p.c.ColRange(from, min(to, from+piece))
			for k := 0; k < p.a.Cols; k += step {
				w.direct(part.terms(k, k+step))
			}
		}
	})
}

// narrow multiplies a matrix, which it reads once and in order, by a few columns.
func (w *worker) narrow(p product) {
	step := 8 * depth
	if p.a.ColStride > 1 && p.a.Len() > cached {
		step = streams
	}
	k, n := p.a.Cols, p.c.Cols
	right := p.b
	if !right.Dense() || right.RowStride > 2*n {
		right = wrap(w.space(scratchTable, k*n), k, n)
		w.Combine(right, 1, p.b, 0, p.b)
	}
	p.b = right
	w.shareRange(p.c.Rows, 16*width, max(p.work(), streamCost*p.a.Len()), func(w *worker, from, to int) {
		for ; from < to; from += taskRows {
			part := p.rows(from, min(to, from+taskRows))
			for first := 0; first < k; first += step {
				w.direct(part.terms(first, first+step))
			}
		}
	})
}

// transposed multiplies a few rows by a matrix that is stored by columns, as the narrow product c' = b'a'.
func (w *worker) transposed(p product) {
	m := p.c.Rows
	left := wrap(make([]float64, p.a.Len()), p.a.Cols, m)
	w.Combine(left, 1, p.a.T(), 0, left)
	w.shareRange(p.c.Cols, 16*width, max(p.work(), streamCost*p.b.Len()), func(w *worker, from, to int) {
		for ; from < to; from += taskRows {
			end := min(to, from+taskRows)
			result, c := wrap(w.space(scratchResult, (end-from)*m), end-from, m), p.c.ColRange(from, end)
			w.narrow(product{alpha: 1, a: p.b.ColRange(from, end).T(), b: left, c: result})
			w.Combine(c, p.alpha, result.T(), p.beta, c)
		}
	})
}

// blocked multiplies at most depth terms. Each task packs a block of b and passes rows of a over it.
func (w *worker) blocked(p product) {
	var left *panels
	if p.a.ColStride != 1 {
		packed := w.pack(scratchLeft, p.a.T())
		left = &packed
	}
	m, n := p.c.Rows, p.c.Cols
	cols := roundUp(divideUp(n, divideUp(n, w.blockCols())), 3*w.panel)
	across := divideUp(n, cols)
	rows := m
	if threads := w.threads(p.work()); threads > 1 {
		rows = max(16*width, roundUp(divideUp(m, divideUp(4*threads, across)), w.panel))
	}
	w.share(across*divideUp(m, rows), p.work(), func(w *worker, task int) {
		top, from := task/across*rows, task%across*cols
		part := p.rows(top, min(m, top+rows))
		part.c = part.c.ColRange(from, min(n, from+cols))
		right := w.pack(scratchRight, p.b.ColRange(from, min(n, from+cols)))
		w.strip.B, w.strip.BStep, w.strip.BPanel = right.data, w.panel, right.step
		w.strips(part, left, top)
	})
}

func (w *worker) Gram(y matrix, sums ...backend.Sum) {
	w.shareBatch(y.Count, y.Len()*y.Cols/2, func(w *worker, s int) {
		first, second := sums[0], sums[len(sums)-1]
		first.To, second.To = first.To.Member(s), second.To.Member(s)
		w.gram(y.Member(s), first, second, len(sums) == 2)
	})
}

// gram packs y once at most, to serve as both operands.
func (w *worker) gram(y matrix, first, second backend.Sum, both bool) {
	c, c2 := entries(first.To), entries(second.To)
	output := func(s *simd.Strip, i, j int) {
		s.C, s.CRow, s.Alpha = c[i*first.To.RowStride+j:], first.To.RowStride, first.Weight
		if both {
			s.C2, s.C2Row, s.Alpha2 = c2[i*second.To.RowStride+j:], second.To.RowStride, second.Weight
		}
	}
	step := evenDepth(y.Rows)
	for k := 0; k < y.Rows; k += step {
		packed := w.packIfUseful(scratchLeft, y.RowRange(k, min(y.Rows, k+step)))
		w.stairs(packed, packed, y.Cols, func(i int) int { return i }, output)
	}
}
