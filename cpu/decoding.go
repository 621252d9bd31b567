package cpu

import (
	"math"
)

// CrossEntropy works on many columns side by side, so that its vectors are full however few the classes.
func (w *worker) CrossEntropy(loss, scores, classes matrix) {
	const piece, exponentialCost = 256, 24
	w.shareRange(scores.Cols, 8*width, exponentialCost*scores.Len(), func(w *worker, from, to int) {
		for ; from < to; from += piece {
			end := min(to, from+piece)
			w.crossEntropy(row(loss, 0)[from:end], scores.ColRange(from, end), row(classes, 0)[from:end])
		}
	})
}

func (w *worker) crossEntropy(loss []float64, scores matrix, classes []float64) {
	top, sum := w.space(scratchLeft, len(loss)), w.space(scratchRight, len(loss))
	data := entries(scores)
	truth := func(t int) *float64 {
		if class := classes[t]; class >= 0 && class < float64(scores.Rows) && class == math.Trunc(class) {
			return &data[int(class)*scores.RowStride+t]
		}
		return new(math.NaN())
	}
	copy(top, row(scores, 0))
	for i := 1; i < scores.Rows; i++ {
		w.simd.Raise(top, row(scores, i))
	}
	for t := range loss {
		loss[t] = top[t] - *truth(t)
	}
	clear(sum)
	for i := range scores.Rows {
		w.simd.Exp(row(scores, i), top, sum)
	}
	for t, v := range sum {
		loss[t], sum[t] = loss[t]+math.Log(v), 1/v
	}
	for i := range scores.Rows {
		w.simd.Product(row(scores, i), row(scores, i), sum)
	}
	for t := range loss {
		*truth(t)--
	}
}
