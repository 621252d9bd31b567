package ascent

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Memory is what a run has learned, for a run of a similar function to begin with. Its vectors lie one after another.
type Memory struct {
	// Moves holds the best point, and then the last steps.
	Moves []float64
	// Falls holds the gradient there, and then its fall over each of those steps.
	Falls []float64
}

// Memory returns what the optimizer knows. It must have a best point.
func (c *LBFGS) Memory() Memory {
	m := Memory{slices.Clone(c.Best), slices.Clone(c.gradient)}
	for _, step := range c.steps {
		m.Moves, m.Falls = append(m.Moves, step.s...), append(m.Falls, step.y...)
	}
	return m
}

// Resume starts a run in n coordinates where another ended, and with its curvature. That may understate what is left to
// gain, so the run takes a few steps before it can come to rest.
func Resume(m Memory, n int, opt Options) *LBFGS {
	c := New(m.Moves[:n], opt)
	c.leastSteps = patience
	for at := n; at < len(m.Moves); at += n {
		step := curvature{s: m.Moves[at : at+n], y: m.Falls[at : at+n]}
		step.sy = floats.Dot(step.s, step.y)
		if step.sy > 0 {
			c.steps = append(c.steps, step)
		}
	}
	return c
}
