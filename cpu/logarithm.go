package cpu

import (
	"math"

	"github.com/lento/lento/cpu/internal/simd"
)

// Logarithm rotates the columns of each Cholesky factor until they are orthogonal, four members at a time. They are
// then the eigenvectors, each times the root of its eigenvalue.
func (w *worker) Logarithm(logs, vectors, slopes, a matrix, noise float64) {
	m, schedule := a.Rows, simd.NewSchedule(a.Rows).Strict()
	size, line := m*m*width, m*width
	w.share(divideUp(a.Count, width), 64*a.Len()*m, func(w *worker, group int) {
		space := w.space(scratchResult, 3*size+2*line)
		clear(space)
		x, logarithms, spare := space[:size], space[size:2*size], space[2*size:3*size]
		values, logValues := space[3*size:][:line], space[3*size+line:]
		first, count := group*width, min(width, a.Count-group*width)
		var scales lanes // of the factors, which keep the rotations' squares in range
		for lane := range count {
			scales[lane] = math.NaN()
			if factorLane(x[lane:], a.Member(first+lane), noise) {
				_, exponent := math.Frexp(x[lane])
				scales[lane] = math.Ldexp(1, -exponent)
			}
		}
		for k := range x {
			x[k] *= scales[k%width]
		}
		if m >= minQR {
			w.turnByQR(x, m)
		}
		w.turnByJacobi(x, schedule)
		w.simd.Product(spare, x, x)
		w.sumRows(values, spare, m)
		for k, square := range values {
			length := math.Sqrt(square)
			spare[k], length = 1/length, length/scales[k%width]
			values[k], logValues[k] = length*length, 2*math.Log(length)
		}
		for i := 0; i < size; i += line {
			w.simd.Product(x[i:i+line], x[i:], spare)
		}
		w.simd.Outer(logarithms, spare, x, logValues, logValues, m)
		for lane := range count {
			log, v, slope := logs.Member(first+lane), vectors.Member(first+lane), slopes.Member(first+lane)
			toLog, toV, toSlope := entries(log), entries(v), entries(slope)
			for i := range m {
				for j := i; j < m; j++ {
					upper, lower, k, l := (i*m+j)*width+lane, (j*m+i)*width+lane, i*width+lane, j*width+lane
					divided := dividedLog(values[k], values[l], logValues[k]-logValues[l])
					toLog[i*log.RowStride+j], toLog[j*log.RowStride+i] = logarithms[upper], logarithms[upper]
					toV[i*v.RowStride+j], toV[j*v.RowStride+i] = x[upper], x[lower]
					toSlope[i*slope.RowStride+j], toSlope[j*slope.RowStride+i] = divided, divided
				}
			}
		}
	})
}

// dividedLog returns (log a - log b) / (a - b). It uses the numerator that it is given only where that has not cancelled.
func dividedLog(a, b, difference float64) float64 {
	switch {
	case a == b:
		return 1 / a
	case math.Abs(difference) < 0.5:
		difference = math.Log1p((a - b) / b)
	}
	return difference / (a - b)
}
