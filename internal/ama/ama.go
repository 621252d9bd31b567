// Package ama is AMA-Gauss: the filters of length 1 under which the Gaussian decoder has the least mean negative log
// posterior on the training rows.
package ama

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/ascent"
)

// DefaultSteps bounds a descent that does not come to rest.
const DefaultSteps = 500

// Options configures a descent. The zero value is the default.
type Options struct {
	// Noise is the variance that is added to each feature.
	Noise  float64
	Priors decode.Priors
	// Steps is the most steps to take. The default is DefaultSteps.
	Steps int
	// Tolerance is the fall of the loss over three steps, as a share of the loss or of 0.1, at which the descent has come to
	// rest. The default is 1e-5.
	Tolerance float64
	// Step, if set, sees the start and then the result of each step. It ends the descent by returning false.
	Step func(Result) (more bool, err error)
}

// Result is where a descent stands.
type Result struct {
	// Filters is columns x filters, and each filter has length 1.
	Filters            *mat.Dense
	Loss               float64
	Steps, Evaluations int
	Converged          bool
}

// ErrSingular says that the loss is undefined at the start.
var ErrSingular = errors.New("AMA-Gauss cannot start: the features of a class have a singular covariance; raise --noise")

// Fit descends by L-BFGS from the filters start, which is columns x filters.
func Fit(ctx context.Context, b backend.Backend, rows Rows, start mat.Matrix, opt Options) (Result, error) {
	n, k := start.Dims()
	if n != rows.X.Cols {
		return Result{}, fmt.Errorf("the filters have %d entries, and the rows %d", n, rows.X.Cols)
	}
	s := backend.NewScope(b)
	defer s.Release()
	loss, err := NewLoss(s, rows, k, opt.Noise, opt.Priors)
	if err != nil {
		return Result{}, err
	}
	space, err := newSpace(s, rows, k, opt.Noise)
	if err != nil {
		return Result{}, err
	}
	point, err := space.point(mat.DenseCopyOf(start.T()).RawMatrix().Data)
	if err != nil {
		return Result{}, err
	}
	c := ascent.New(point, ascent.Options{Tolerance: cmp.Or(opt.Tolerance, 1e-5), Scale: 0.1})
	res := Result{Steps: -1}
	for more := true; more && !c.Stopped; {
		filters, lengths, err := space.filters(c.Point)
		if err != nil {
			return Result{}, err
		}
		value, gradient, err := loss.Evaluate(ctx, filters)
		if err == nil {
			err = space.ascent(gradient, filters, lengths)
		}
		if err != nil {
			return Result{}, err
		}
		if c.Advance(-value, gradient); c.Best == nil {
			return Result{}, ErrSingular
		}
		if res.Evaluations, res.Converged = res.Evaluations+1, c.Converged; c.Steps() == res.Steps {
			continue
		}
		res.Filters, res.Loss, res.Steps = mat.DenseCopyOf(mat.NewDense(k, n, filters).T()), value, c.Steps()
		if opt.Step != nil {
			if more, err = opt.Step(res); err != nil {
				return Result{}, err
			}
		}
		more = more && res.Steps < cmp.Or(opt.Steps, DefaultSteps)
	}
	return res, nil
}
