package cpu

import (
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu/internal/simd"
)

// powerCost is the cost of one power, in multiply-adds.
const powerCost = 64

func (w *worker) Power(dst, x matrix, p float64, signed bool) {
	w.shareRange(x.Rows, 8, powerCost*x.Len()+rowCost*x.Rows, func(w *worker, from, to int) {
		for i := from; i < to; i++ {
			out, in := row(dst, i), row(x, i)
			if p == 2 && !signed {
				w.simd.Product(out, in, in)
			} else {
				w.simd.Power(out, in, p, signed)
			}
		}
	})
}

func (w *worker) Damping(dst, x matrix, a, b, e float64) {
	out, data := entries(dst), entries(x)
	// The pieces are fixed, because one extreme value sends its whole piece down the portable path of Power.
	w.share(divideUp(x.Rows, span), x.Rows*(2*powerCost+streamCost*x.Cols), func(w *worker, task int) {
		first := task * span
		n := min(span, x.Rows-first)
		base, power := w.space(scratchLeft, n), w.space(scratchRight, n)
		for i := range n {
			in := data[(first+i)*x.RowStride:][:x.Cols]
			base[i] = math.Sqrt(w.simd.Dot(in, in) / float64(x.Cols))
		}
		w.simd.Power(power, base, b, false)
		for i, v := range power {
			base[i] = 1 / (a + v)
		}
		w.simd.Power(power, base, e, false)
		for i, v := range power {
			out[(first+i)*dst.RowStride] = v
		}
	})
}

// leadingRuns lists the first runs for the kernel, as far as they have at most two common factors and room terms in all.
// The entry at one is 1. It also returns the number of their terms.
func leadingRuns(terms *backend.Terms, one, room int) (runs []simd.Run, length int) {
	for _, run := range terms.Runs {
		if len(run.Prefix) > 2 || length+run.To-run.From > room {
			break
		}
		r := simd.Run{one, one, run.From, run.To - run.From}
		copy(r[:2], run.Prefix)
		runs, length = append(runs, r), length+r[3]
	}
	return runs, length
}

func (w *worker) Monomials(dst, x matrix, terms *backend.Terms, weight matrix) {
	const shortRun = 8 // below this a plain loop beats a call
	// The kernel may write past its last term. That is harmless only where the next row follows, and is yet to be written.
	safe, safeLength := leadingRuns(terms, x.Cols, terms.Len()-(width-1))
	all, allLength := safe, safeLength
	if dst.RowStride == dst.Cols && dst.Cols >= width {
		all, allLength = leadingRuns(terms, x.Cols, terms.Len())
	}
	w.shareRange(x.Rows, 1, passCost(dst), func(w *worker, from, to int) {
		// For short rows, row would cost as much as the products.
		ins, outs, scales, step := entries(x), entries(dst), []float64{1}, 0
		if weight.Count > 0 {
			scales, step = entries(weight), weight.RowStride
		}
		in := w.space(scratchLeft, x.Cols+width)
		copy(in[x.Cols:], ones[0])
		for i := from; i < to; i++ {
			leading, length := all, allLength
			if i == to-1 {
				leading, length = safe, safeLength
			}
			out, scale, rest := outs[i*dst.RowStride:], scales[i*step], terms.Runs[len(leading):]
			copy(in, ins[i*x.RowStride:][:x.Cols])
			w.simd.Runs(out, in, leading, scale)
			out = out[length:]
			for r := range rest {
				run := &rest[r]
				factor, last := scale, in[run.From:run.To]
				for _, j := range run.Prefix {
					factor *= in[j]
				}
				if len(last) < shortRun {
					for j, v := range last {
						out[j] = factor * v
					}
				} else {
					w.simd.Scale(out[:len(last)], factor, last)
				}
				out = out[len(last):]
			}
		}
	})
}
