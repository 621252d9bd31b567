// Package ascent maximises smooth functions of either sign. To minimise a loss, negate it and its gradient.
//
// The points should have a length of about 1, or of about 1 for each filter: no step is first tried longer than 2.
package ascent

import (
	"cmp"
	"context"
	"errors"
)

// Options configures a run. The zero value is the default.
type Options struct {
	// FirstStep is the length of a step along the gradient when no curvature is known. The default is 0.1.
	FirstStep float64
	// Tolerance is the relative rise below which the run has converged. The default is 1e-9.
	Tolerance float64
	// Scale, for a function whose maximum may be near 0, is the least size against which a rise is measured.
	Scale float64
	// Stretch, if set, multiplies v by a positive definite guess at the inverse curvature at the point, up to a factor.
	Stretch func(v, point []float64)
}

// Function returns the value and the gradient at a point, which it must not keep. The value is NaN where the function
// is undefined.
type Function func(point []float64) (value float64, gradient []float64, err error)

// ErrUndefined says that there is no slope to follow.
var ErrUndefined = errors.New("the function is undefined at the start")

// Maximize maximises f from start, for at most the given number of evaluations.
func Maximize(ctx context.Context, f Function, start []float64, evaluations int, opt Options) (*LBFGS, error) {
	c := New(start, opt)
	return c, c.Run(ctx, f, evaluations)
}

// Run maximises f for at most the given number of evaluations. A later call goes on from there.
func (c *LBFGS) Run(ctx context.Context, f Function, evaluations int) error {
	for ; evaluations > 0 && !c.Stopped; evaluations-- {
		value, gradient, err := f(c.Point)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		c.Advance(value, gradient)
	}
	if c.Stopped && c.Best == nil {
		return ErrUndefined
	}
	return nil
}
