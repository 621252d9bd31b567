// Package ama is AMA-Gauss: the filters of length 1 under which the Gaussian decoder has the least mean negative log
// posterior on the training rows.
package ama

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa/internal/ascent"
	"github.com/lento/lento/sqfa/internal/filters"
)

// Options configures a descent. The zero value is the default.
type Options struct {
	// Noise is the variance that is added to each feature.
	Noise      float64
	Priors     decode.Priors
	Constraint filters.Constraint
	// Tolerance is the fall of the loss over three steps, as a share of the loss or of 0.1, at which the descent has come to
	// rest. The default is 1e-5.
	Tolerance float64

	stretch bool // whether steps are lengthened by stretchMixing
}

// Result is where a descent stands.
type Result struct {
	// Filters has a row of length 1 for each.
	Filters *mat.Dense
	Loss    float64
	Steps   int
	// History holds the loss at the start and after each step.
	History []float64
	// Stopped says that no more steps can be taken, and Converged that this is because the descent came to rest.
	Stopped, Converged bool
}

// ErrSingular says that the loss is undefined at the start.
var ErrSingular = option.Errorf("AMA-Gauss cannot start: the features of a class have a singular covariance; raise {noise}")

// Descent is L-BFGS on the loss. It can be stopped and taken further.
type Descent struct {
	loss      *Loss
	space     filters.Whitening
	rule      filters.Constraint
	optimizer *ascent.LBFGS
}

// NewDescent begins at the filters start, which is columns x filters, and runs in the coordinates of space. It lasts as
// long as the scope.
func NewDescent(s *backend.Scope, rows Rows, space filters.Whitening, start mat.Matrix, opt Options) (*Descent, error) {
	n, k := start.Dims()
	if n != rows.X.Cols {
		return nil, fmt.Errorf("the filters have %d entries, and the rows %d", n, rows.X.Cols)
	}
	loss, err := NewLoss(s, rows, k, opt.Noise, opt.Priors)
	if err != nil {
		return nil, err
	}
	return warmStart{filters: mat.DenseCopyOf(start.T())}.resume(loss, space, opt)
}

// Run goes on until it has taken this many steps in all, or has stopped. report, if set, is told the share that is done.
func (d *Descent) Run(ctx context.Context, steps int, report func(done float64)) (Result, error) {
	c, n := d.optimizer, d.loss.rows.X.Cols
	gain := d.space.Impose(d.rule.Impose(func(points [][]float64) ([]float64, [][]float64, error) {
		value, gradient, err := d.loss.Evaluate(ctx, points[0])
		floats.Scale(-1, gradient)
		return []float64{-value}, [][]float64{gradient}, err
	}, n))
	for !c.Stopped && (c.Best == nil || c.Steps() < steps) {
		values, gradients, err := gain([][]float64{c.Point})
		if err != nil {
			return Result{}, err
		}
		c.Advance(values[0], gradients[0])
		if report != nil {
			report(float64(c.Steps()) / float64(steps))
		}
	}
	if c.Best == nil {
		return Result{}, ErrSingular
	}
	rows, err := d.space.Filters(c.Best)
	if err != nil {
		return Result{}, err
	}
	d.rule.Apply(rows, n)
	history := c.Values()
	floats.Scale(-1, history)
	return Result{mat.NewDense(len(rows)/n, n, rows), -c.Value(), c.Steps(), history, c.Stopped, c.Converged}, nil
}
