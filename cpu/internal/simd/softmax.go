package simd

import "math"

// Softmax holds the loops that turn scores into probabilities.
type Softmax interface {
	// Raise sets top[i] to the larger of itself and x[i], or to either if one is NaN.
	Raise(top, x []float64)
	// Exp replaces x[i], which is at most top[i], by exp(x[i] - top[i]), and adds that to sum[i]. An exponent below
	// LeastExponent gives 0.
	Exp(x, top, sum []float64)
}

// LeastExponent keeps results, and their later products, clear of the subnormal numbers that some processors are slow on.
const LeastExponent = -500

// Raise implements [Softmax].
func (Portable) Raise(top, x []float64) {
	for i, v := range x[:len(top)] {
		if v > top[i] {
			top[i] = v
		}
	}
}

// Exp implements [Softmax].
func (Portable) Exp(x, top, sum []float64) {
	for i := range x {
		if exponent := x[i] - top[i]; exponent < LeastExponent {
			x[i] = 0
		} else {
			x[i] = math.Exp(exponent)
		}
		sum[i] += x[i]
	}
}
