package heuristics

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
)

// design computes with the expansion z of some rows without holding it whole.
type design interface {
	// sums returns the moments of z on the training rows, and of z with the column y, which has zero mean.
	sums(y backend.Matrix) (sums, error)
	// predict sets the column dst to z w, for the rows of x.
	predict(dst, x backend.Matrix, w []float64)
	// whitenedNorms returns |R'^-1 (z - mean)|^2 for the training rows. It may free the scatter.
	whitenedNorms(span linalg.Span, sums sums) ([]float64, error)
}

type sums struct {
	moments.Columns
	scatter backend.Matrix // the upper triangle of the sum of (z - mean)(z - mean)'
	cross   backend.Matrix // the sum of (z - mean) y'
}

// leastSquares solves the normal equations. Functions that depend on others get no weight.
func (m sums) leastSquares(s *backend.Scope, rows int) (linalg.Span, *mat.Dense, error) {
	weight := 1 / float64(rows-1)
	span, err := linalg.Factor(s, weight, m.scatter, m.RankScale())
	if err != nil {
		return span, nil, err
	} else if span.Rank() == 0 {
		return span, nil, moments.ErrConstant
	}
	w := s.New(span.Rank(), m.cross.Cols)
	s.Combine(w, weight, span.Rows(s, m.cross), 0, backend.Matrix{})
	s.Solve(span.R, true, w)
	s.Solve(span.R, false, w)
	weights, err := span.Spread(s, w, len(m.Mean))
	return span, weights, err
}

// regression is empty where it is undefined.
type regression struct {
	predictions []float64 // on the test rows
	norms       []float64 // the paper's scaled norm A of each whitened training row, if asked for
}

// regress fits target by least squares from the expansion of train and a constant, and applies the fit to test.
func regress(ctx context.Context, b backend.Backend, e expansion.Expansion, train, test backend.Matrix, target []float64,
	wantNorms bool,
) (regression, error) {
	dim := e.Dim(train.Cols)
	if dim >= train.Rows {
		return regression{}, ctx.Err()
	}
	s := backend.NewScope(b)
	defer s.Release()
	plan := e.Plan(train.Cols)
	base := blocks{ctx: ctx, s: s, expand: plan.Apply, dim: dim, train: train}
	var d design = base
	if e.IsQuadratic() {
		d = quadratic{base, plan}
	}

	rows, mean := len(target), stat.Mean(target, nil)
	centred := slices.Clone(target)
	floats.AddConst(-mean, centred)
	column := s.Put(rows, 1, centred)
	var fit regression
	var means, weights []float64
	var err error
	if q, ok := d.(quadratic); ok && !wantNorms && q.affordableSteps() > 0 {
		means, weights, err = q.solveIteratively(column, q.affordableSteps())
	}
	if weights == nil && err == nil {
		means, weights, fit.norms, err = solveDirectly(s, d, column, wantNorms)
	}
	if err != nil {
		return regression{}, err
	}

	d.predict(column, test, weights)
	if fit.predictions, err = backend.Values(s, column); err != nil {
		return regression{}, err
	}
	floats.AddConst(mean-floats.Dot(means, weights), fit.predictions)
	if size := floats.Dot(fit.predictions, fit.predictions); math.IsNaN(size) || math.IsInf(size, 0) {
		return regression{}, errOverflow
	}
	return fit, ctx.Err()
}

// solveDirectly factors the covariance of the functions. It returns their means and their weights for the centred column y.
func solveDirectly(s *backend.Scope, d design, y backend.Matrix, wantNorms bool) (means, weights, norms []float64, err error) {
	sums, err := d.sums(y)
	if err != nil {
		return nil, nil, nil, err
	}
	span, solution, err := sums.leastSquares(s, y.Rows)
	if err != nil {
		return nil, nil, nil, err
	}
	if wantNorms {
		norms, err = d.whitenedNorms(span, sums)
		for i, square := range norms {
			norms[i] = math.Sqrt(max(0, square) / float64(span.Rank()))
		}
	}
	return sums.Mean, solution.RawMatrix().Data, norms, err
}

var errOverflow = errors.New("the expansion overflows; use smaller exponents")
