package ascent

import "math"

// NAdam maximises by Adam's steps with Nesterov's momentum (Dozat, 2016), at the customary decays.
type NAdam struct {
	// Rate is about how far a step moves each coordinate.
	Rate float64

	mean, square []float64 // running means of the gradient and of its square
	steps        float64
}

// Step moves the point, given the gradient there.
func (a *NAdam) Step(point, gradient []float64) {
	const decay, squareDecay, guard = 0.9, 0.999, 1e-8
	if a.mean == nil {
		a.mean, a.square = make([]float64, len(point)), make([]float64, len(point))
	}
	a.steps++
	// The running means start at 0, and these are their total weights.
	now, next, squares := 1-math.Pow(decay, a.steps), 1-math.Pow(decay, a.steps+1), 1-math.Pow(squareDecay, a.steps)
	for i, g := range gradient {
		a.mean[i] += (1 - decay) * (g - a.mean[i])
		a.square[i] += (1 - squareDecay) * (g*g - a.square[i])
		point[i] += a.Rate * (decay*a.mean[i]/next + (1-decay)*g/now) / (math.Sqrt(a.square[i]/squares) + guard)
	}
}
