package ascent

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// history is the number of steps whose curvature L-BFGS remembers.
	history = 24
	// The constants of the Wolfe conditions, and the most trials that one line search may take.
	sufficientRise, flatter = 1e-4, 0.9
	maxTrials               = 25
	// patience is the number of steps over which the rise is measured.
	patience = 3
	// longestStep bounds the first trial of a line search. The points have a length of about 1 for each filter.
	longestStep = 2
)

// LBFGS maximises a function by L-BFGS with a Wolfe line search. It does not call the function: the caller evaluates
// it at Point and passes the result to Advance, so that many optimizers can share one batch of evaluations.
//
// It is not gonum's L-BFGS because it must back off from points where the function is undefined, and start near a
// maximum without first taking a step of length 1.
type LBFGS struct {
	Point []float64 // where the next evaluation is wanted
	Best  []float64 // the last point that was accepted, or nil if the function is undefined at the start
	// Stopped says that no more evaluations are wanted, and Converged that this is because the run came to rest.
	Stopped, Converged bool

	opt       Options
	gradient  []float64 // at Best
	values    []float64 // at each accepted point
	steps     []curvature
	direction []float64
	slope     float64 // along direction, at Best
	step      float64
	low, high float64 // steps that are known to be too short and too long
	trials    int

	leastSteps int // before it may come to rest
}

// curvature is a step s and the fall y of the gradient over it.
type curvature struct {
	s, y []float64
	sy   float64
}

// New starts a run.
func New(start []float64, opt Options) *LBFGS {
	opt.FirstStep, opt.Tolerance = cmp.Or(opt.FirstStep, 0.1), cmp.Or(opt.Tolerance, 1e-9)
	return &LBFGS{Point: slices.Clone(start), opt: opt}
}

// Steps returns the number of steps taken.
func (c *LBFGS) Steps() int { return max(0, len(c.values)-1) }

// Values returns the value at the start and after each step.
func (c *LBFGS) Values() []float64 { return slices.Clone(c.values) }

// size returns what a rise is measured against.
func (c *LBFGS) size() float64 { return max(math.Abs(c.Value()), c.opt.Scale) }

// Value returns the value at Best, or -Inf if the function is undefined at the start.
func (c *LBFGS) Value() float64 {
	if len(c.values) == 0 {
		return math.Inf(-1)
	}
	return c.values[len(c.values)-1]
}

// Abandon stops the run for good, and leaves it without a value.
func (c *LBFGS) Abandon() {
	c.Stopped, c.Converged, c.values = true, true, append(c.values, math.Inf(-1))
}

// Advance takes the value and the gradient at Point, and moves Point or stops.
func (c *LBFGS) Advance(value float64, gradient []float64) {
	defined := !math.IsNaN(value+floats.Dot(gradient, gradient)) && !math.IsInf(value, 0)
	if c.Best == nil {
		c.Stopped = !defined
		if defined {
			c.accept(value, gradient)
		}
		return
	}
	c.trials++
	rise := value - c.Value()
	switch {
	case !defined || rise < sufficientRise*c.step*c.slope:
		c.high = c.step
		share := 0.1
		if defined { // the top of the parabola through what is known
			share = min(max(c.step*c.slope/(2*(c.step*c.slope-rise)), 0.1), 0.5)
		}
		c.step = c.low + share*(c.high-c.low)
	case floats.Dot(gradient, c.direction) > flatter*c.slope && c.trials < maxTrials/2:
		c.low, c.step = c.step, min(4*c.step, (c.step+c.high)/2)
	default:
		c.accept(value, gradient)
		return
	}
	// A rise that is lost in rounding cannot be confirmed: this is as near the top as the function can tell.
	c.Converged = c.step*c.slope < 1e-14*c.size()
	if c.Converged || c.trials == maxTrials {
		c.Stopped = true
		return
	}
	floats.AddScaledTo(c.Point, c.Best, c.step, c.direction)
}

func (c *LBFGS) accept(value float64, gradient []float64) {
	if c.Best != nil {
		last := curvature{s: floats.SubTo(c.direction, c.Point, c.Best), y: c.gradient} // both are replaced below
		floats.Sub(last.y, gradient)
		last.sy = floats.Dot(last.s, last.y)
		if last.sy > 0 {
			c.steps = append(c.steps[max(0, len(c.steps)+1-history):], last)
		}
	}
	c.Best, c.gradient, c.values = append(c.Best[:0], c.Point...), slices.Clone(gradient), append(c.values, value)
	c.aim()
	c.step, c.low, c.high, c.trials = 1, 0, math.Inf(1), 0
	c.Converged = c.flat()
	if c.Converged {
		c.Stopped = true
		return
	}
	floats.AddTo(c.Point, c.Best, c.direction)
}

// flat reports whether neither the last steps nor the next one promise a rise worth having.
func (c *LBFGS) flat() bool {
	const negligible = 1e-10 // a function this flat, and the square of this near 0, is only rounding
	last, enough := len(c.values)-1, c.opt.Tolerance*c.size()
	if c.size() < negligible*negligible && c.slope < negligible || !(c.slope > 0) {
		return true
	}
	return last >= c.leastSteps && c.slope < enough && c.Value()-c.values[max(0, last-patience)] < enough
}

func (c *LBFGS) stretched(v []float64) []float64 {
	if c.opt.Stretch != nil {
		v = slices.Clone(v)
		c.opt.Stretch(v, c.Best)
	}
	return v
}

// aim sets the direction by the two-loop recursion.
func (c *LBFGS) aim() {
	d, weights := slices.Clone(c.gradient), make([]float64, len(c.steps))
	for i, step := range slices.Backward(c.steps) {
		weights[i] = floats.Dot(step.s, d) / step.sy
		floats.AddScaled(d, -weights[i], step.y)
	}
	d = c.stretched(d)
	if len(c.steps) == 0 {
		floats.Scale(c.opt.FirstStep/floats.Norm(d, 2), d)
	} else {
		last := c.steps[len(c.steps)-1]
		floats.Scale(last.sy/floats.Dot(last.y, c.stretched(last.y)), d)
	}
	for i, step := range c.steps {
		floats.AddScaled(d, weights[i]-floats.Dot(step.y, d)/step.sy, step.s)
	}
	if length := floats.Norm(d, 2); length > longestStep {
		floats.Scale(longestStep/length, d)
	}
	c.direction, c.slope = d, floats.Dot(d, c.gradient)
}
