package cpu

// span is the most entries of a row that an entrywise loop takes at once. A transposed operand is gathered in blocks of
// that width, whose cache lines then serve the following rows.
const span = 512

// passCost is that of a pass over m row by row, in multiply-adds. With short rows it is mostly the calls of the kernel.
func passCost(m matrix) int { return streamCost*m.Len() + rowCost*m.Count*m.Rows }

// eachSpan calls f for each piece of each row of the batches, with the pieces of a and b in adjacent memory.
func (w *worker) eachSpan(dst, a, b matrix, f func(w *worker, dst, a, b []float64)) {
	w.shareBatch(dst.Count, passCost(dst), func(w *worker, s int) {
		dst, a, b := dst.Member(s), a.Member(s), b.Member(s)
		out, left, right := entries(dst), entries(a), entries(b)
		if contiguous(dst) && contiguous(a) && contiguous(b) {
			w.shareRange(dst.Len(), span, streamCost*dst.Len(), func(w *worker, from, to int) {
				f(w, out[from:to], left[from:to], right[from:to])
			})
			return
		}
		width, same := dst.Cols, a == b
		if a.ColStride > 1 || b.ColStride > 1 {
			width = span
		}
		w.shareRange(dst.Rows, 8, passCost(dst), func(w *worker, from, to int) {
			for j := 0; j < dst.Cols; j += width {
				n := min(width, dst.Cols-j)
				for i := from; i < to; i++ {
					x := w.adjacent(scratchLeft, left[i*a.RowStride+j*a.ColStride:], a.ColStride, n)
					y := x
					if !same {
						y = w.adjacent(scratchRight, right[i*b.RowStride+j*b.ColStride:], b.ColStride, n)
					}
					f(w, out[i*dst.RowStride+j:][:n], x, y)
				}
			}
		})
	})
}

func contiguous(m matrix) bool { return m.Dense() && (m.Rows == 1 || m.RowStride == m.Cols) }

// adjacent returns n entries of data that lie stride apart: in place if it can, or else gathered into scratch memory.
func (w *worker) adjacent(kind scratchKind, data []float64, stride, n int) []float64 {
	if stride == 1 || n == 1 {
		return data[:n]
	}
	gathered := w.space(kind, n)
	for j := range gathered {
		gathered[j] = data[j*stride]
	}
	return gathered
}

func (w *worker) Combine(dst matrix, alpha float64, a matrix, beta float64, b matrix) {
	if alpha == 0 {
		alpha, a, beta = beta, b, 0
	}
	switch {
	case alpha == 0:
		w.eachSpan(dst, dst, dst, func(_ *worker, dst, _, _ []float64) { clear(dst) })
	case beta == 0 && a.ColStride > 1 && dst.Cols <= thin:
		w.scaleShortRows(dst, alpha, a)
	case beta == 0:
		w.eachSpan(dst, a, a, func(w *worker, dst, a, _ []float64) { w.simd.Scale(dst, alpha, a) })
	default:
		w.eachSpan(dst, a, b, func(w *worker, dst, a, b []float64) { w.simd.Combine(dst, alpha, a, beta, b) })
	}
}

// scaleShortRows sets dst = alpha a, for rows so short that gathering each for a kernel would cost more than its entries.
func (w *worker) scaleShortRows(dst matrix, alpha float64, a matrix) {
	w.shareBatch(dst.Count, streamCost*dst.Len(), func(w *worker, s int) {
		out, in := entries(dst.Member(s)), entries(a.Member(s))
		w.shareRange(dst.Rows, 8, streamCost*dst.Rows*dst.Cols, func(_ *worker, from, to int) {
			down, across, stride, cols := a.RowStride, a.ColStride, dst.RowStride, dst.Cols
			for i := from; i < to; i++ {
				line, at := out[i*stride:][:cols], i*down
				for j := range line {
					line[j] = alpha * in[at]
					at += across
				}
			}
		})
	})
}

func (w *worker) Multiply(dst, a, b matrix) {
	if b.ColStride == 0 && a.Dense() && dst.Count == 1 { // one factor for each row
		out, in, factors := entries(dst), entries(a), entries(b)
		w.shareRange(dst.Rows, 8, passCost(dst), func(w *worker, from, to int) {
			for i := from; i < to; i++ {
				w.simd.Scale(out[i*dst.RowStride:][:dst.Cols], factors[i*b.RowStride], in[i*a.RowStride:])
			}
		})
		return
	}
	w.eachSpan(dst, a, b, func(w *worker, dst, a, b []float64) { w.simd.Product(dst, a, b) })
}

func (w *worker) Clip(a matrix, limit float64) {
	w.eachSpan(a, a, a, func(_ *worker, a, _, _ []float64) {
		for j, v := range a {
			if v > limit {
				a[j] = limit
			} else if v < -limit {
				a[j] = -limit
			}
		}
	})
}

func (w *worker) RowDots(dst, a, b matrix) {
	if a.Cols == 0 {
		w.Combine(dst, 0, dst, 0, dst)
		return
	}
	out, left, right := entries(dst), entries(a), entries(b)
	w.shareRange(a.Rows, 8, passCost(a), func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			out[i*dst.RowStride] = w.simd.Dot(
				w.adjacent(scratchLeft, left[i*a.RowStride:], a.ColStride, a.Cols),
				w.adjacent(scratchRight, right[i*b.RowStride:], b.ColStride, a.Cols))
		}
	})
}

func (w *worker) Select(dst, src matrix, rows, cols []int) {
	const shortRun = 16 // up to this, moves of single vectors beat a call of copy
	const rowsAhead = 2
	data, runs := entries(src), longRuns(cols, src.ColStride)
	source := func(i int) []float64 {
		if rows != nil {
			i = rows[i]
		}
		return data[i*src.RowStride:]
	}
	w.shareRange(dst.Rows, 2, passCost(dst), func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			in, out := source(i), row(dst, i)
			switch {
			case cols == nil:
				copy(out, w.adjacent(scratchLeft, in, src.ColStride, src.Cols))
			case runs > 0 && runs%width == 0 && runs <= shortRun:
				w.simd.Gather(out, in, cols, source(min(i+rowsAhead, dst.Rows-1)))
			case runs > 0:
				for j := 0; j < len(cols); j += runs {
					copy(out[j:j+runs], in[cols[j]:])
				}
			default:
				for j, col := range cols {
					out[j] = in[col*src.ColStride]
				}
			}
		}
	})
}

// longRuns returns a length such that the columns are runs of that many adjacent entries, as the fields of a picture are.
// It is 0 if there is none that repays copying them.
func longRuns(cols []int, stride int) int {
	const shortest = 4
	length := len(cols)
	for j := 1; j < len(cols) && length >= shortest; j++ {
		if cols[j] != cols[j-1]+1 {
			for rest := j; rest != 0; {
				length, rest = rest, length%rest
			}
		}
	}
	if stride != 1 || length < shortest {
		return 0
	}
	return length
}

func (w *worker) Mirror(a matrix) {
	const block = 8 // rows, so that each cache line of the source is read once
	w.shareBatch(a.Count, streamCost*a.Len(), func(w *worker, s int) {
		data, n, stride := entries(a.Member(s)), a.Rows, a.RowStride
		w.shareRange(n, block, streamCost*n*n, func(_ *worker, from, to int) {
			for top := from; top < to; top += block {
				bottom := min(top+block, to)
				for j := range bottom - 1 {
					first := max(top, j+1)
					at := first*stride + j
					for _, v := range data[j*stride+first : j*stride+bottom] {
						data[at] = v
						at += stride
					}
				}
			}
		})
	})
}
