package cpu

import (
	"math"

	"github.com/lento/lento/backend"
)

// leaf is the order below which a triangle is no longer halved.
const leaf = 4 * tile

func half(n int) int { return roundUp(n/2, tile) }

// Solve halves the triangle, so that most of the work is one large product. Threads take columns if there are many.
func (w *worker) Solve(r matrix, transposed bool, b matrix) {
	const piece = 20 * tile
	if b.Cols < 2*piece {
		w.solve(r, transposed, b)
		return
	}
	cols := roundUp(divideUp(b.Cols, roundUp(divideUp(b.Cols, piece), 4)), tile)
	w.shareBatch(divideUp(b.Cols, cols), r.Len()*b.Cols/2, func(w *worker, i int) {
		w.solve(r, transposed, b.ColRange(i*cols, min(b.Cols, (i+1)*cols)))
	})
}

func (w *worker) solve(r matrix, transposed bool, b matrix) {
	n := r.Rows
	if n <= leaf {
		w.shareRange(b.Cols, 4*tile, 2*r.Len()*b.Cols, func(w *worker, from, to int) {
			w.substitute(r, transposed, b.ColRange(from, to))
		})
		return
	}
	h := half(n)
	corner, top, bottom := r.RowRange(0, h).ColRange(h, n), b.RowRange(0, h), b.RowRange(h, n)
	if transposed {
		w.solve(r.Square(0, h), true, top)
		w.multiply(product{-1, 1, corner.T(), top, bottom})
		w.solve(r.Square(h, n), true, bottom)
	} else {
		w.solve(r.Square(h, n), false, bottom)
		w.multiply(product{-1, 1, corner, bottom, top})
		w.solve(r.Square(0, h), false, top)
	}
}

// substitute solves a strip at a time: one product with the rows already known, then the strip's own small triangle.
func (w *worker) substitute(r matrix, transposed bool, b matrix) {
	n := r.Rows
	if transposed {
		r = r.T()
	}
	data, x := entries(r), entries(b)
	eliminate := func(i, from, to int) {
		target := x[i*b.RowStride:][:b.Cols]
		for j := from; j < to; j++ {
			w.simd.Combine(target, 1, target, -data[i*r.RowStride+j*r.ColStride], x[j*b.RowStride:])
		}
		w.simd.Scale(target, 1/data[i*(r.RowStride+r.ColStride)], target)
	}
	for done := 0; done < n; done += width {
		top, bottom, known := done, min(n, done+width), 0
		if !transposed {
			top, bottom, known = n-bottom, n-top, n-done
		}
		if done > 0 {
			coefficients := r.RowRange(top, bottom).ColRange(known, known+done)
			w.direct(product{-1, 1, coefficients, b.RowRange(known, known+done), b.RowRange(top, bottom)})
		}
		for k := range bottom - top {
			if transposed {
				eliminate(top+k, top, top+k)
			} else {
				eliminate(bottom-1-k, bottom-k, bottom)
			}
		}
	}
}

func (w *worker) Cholesky(a matrix) (bool, error) { return w.cholesky(a), w.team.err }

func (w *worker) cholesky(a matrix) bool {
	n := a.Rows
	if n <= leaf {
		for j := range n {
			w.reduceRow(a, 0, j)
			if pivot := row(a, j)[j]; !w.finishRow(a, j, pivot) {
				return false
			}
		}
		return true
	}
	h := half(n)
	if !w.cholesky(a.Square(0, h)) {
		return false
	}
	corner := a.RowRange(0, h).ColRange(h, n)
	w.Solve(a.Square(0, h), true, corner)
	w.Gram(corner, backend.Sum{To: a.Square(h, n), Weight: -1})
	return w.cholesky(a.Square(h, n))
}

// reduceRow takes from row j, from the diagonal on, what the finished rows from top to j-1 contribute to it.
func (w *worker) reduceRow(a matrix, top, j int) {
	if j > top {
		finished := a.RowRange(top, j)
		w.inPlace(product{-1, 1, finished.ColRange(j, j+1).T(), finished.ColRange(j, a.Cols), a.RowRange(j, j+1).ColRange(j, a.Cols)})
	}
}

// finishRow turns the reduced row j into a row of R, if its pivot is positive.
func (w *worker) finishRow(a matrix, j int, pivot float64) bool {
	if !(pivot > 0) {
		return false
	}
	r, root := row(a, j)[j:], math.Sqrt(pivot)
	w.simd.Scale(r, 1/root, r)
	r[0] = root
	return true
}

// PivotedCholesky works in panels. Within one it keeps only the diagonal up to date, which is all that the choice of a
// pivot needs; after it, one product updates the rest.
func (w *worker) PivotedCholesky(a matrix, tol float64) ([]int, error) {
	const panel = 8 * tile
	n, data := a.Rows, entries(a)
	order, pivots, swaps := make([]int, n), make([]float64, n), make([]int, n)
	for i := range n {
		order[i], pivots[i] = i, data[i*a.RowStride+i]
	}
	rank := 0
	for top := 0; top == rank && rank < n; top += panel {
		for ; rank < min(n, top+panel); rank++ {
			best := rank
			for i := rank + 1; i < n; i++ {
				if pivots[i] > pivots[best] || pivots[i] == pivots[best] && order[i] < order[best] {
					best = i
				}
			}
			if !(pivots[best] > tol) {
				break
			}
			swaps[rank] = best
			order[rank], order[best], pivots[rank], pivots[best] = order[best], order[rank], pivots[best], pivots[rank]
			exchange(a, top, rank, best)
			w.reduceRow(a, top, rank)
			w.finishRow(a, rank, pivots[rank])
			for i, v := range row(a, rank)[rank:] {
				pivots[rank+i] -= v * v
			}
		}
		if rank == top+panel && rank < n {
			w.Gram(a.RowRange(top, rank).ColRange(rank, n), backend.Sum{To: a.Square(rank, n), Weight: -1})
		}
	}
	// The rows of each panel have yet to follow the exchanges of the later ones.
	w.shareRange(rank, panel, streamCost*rank*rank, func(_ *worker, from, to int) {
		for i := from; i < to; i++ {
			r := row(a, i)
			for j := (i/panel + 1) * panel; j < rank; j++ {
				r[j], r[swaps[j]] = r[swaps[j]], r[j]
			}
		}
	})
	return order[:rank], w.team.err
}

// exchange swaps variables j <= p in the upper triangle of a, off the diagonal and from row top on.
func exchange(a matrix, top, j, p int) {
	data, stride := entries(a), a.RowStride
	swap := func(x, y int) { data[x], data[y] = data[y], data[x] }
	for i := top; i < j; i++ {
		swap(i*stride+j, i*stride+p)
	}
	for i := j + 1; i < p; i++ {
		swap(j*stride+i, i*stride+p)
	}
	for i := p + 1; i < a.Cols; i++ {
		swap(j*stride+i, p*stride+i)
	}
}
