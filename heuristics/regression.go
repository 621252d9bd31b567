package heuristics

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/linalg"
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
	cross   backend.Matrix // the column that sums z y
}

// regression is empty where it is undefined.
type regression struct {
	predictions []float64 // on the test rows
	norms       []float64 // the paper's scaled norm A of each whitened training row, if asked for
}

// staircaseFrom is the number of inputs from which the staircase of fourth moments beats a plain Gram product.
const staircaseFrom = 2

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
	base := blocks{ctx: ctx, s: s, plan: e.Plan(train.Cols), dim: dim, train: train}
	var d design = base
	if e.IsQuadratic() && train.Cols >= staircaseFrom {
		d = quadratic{base}
	}
	return solve(ctx, s, d, test, target, wantNorms)
}

func solve(ctx context.Context, s *backend.Scope, d design, test backend.Matrix, target []float64, wantNorms bool) (regression, error) {
	rows, mean := len(target), stat.Mean(target, nil)
	centred := append([]float64(nil), target...)
	floats.AddConst(-mean, centred)
	column := s.Put(rows, 1, centred)
	sums, err := d.sums(column)
	if err != nil {
		return regression{}, err
	}
	weight := 1 / float64(rows-1)
	span, err := linalg.Factor(s, weight, sums.scatter, sums.Scale())
	if err != nil {
		return regression{}, err
	} else if span.Rank() == 0 {
		return regression{}, moments.ErrConstant
	}
	w := s.New(span.Rank(), 1)
	s.Combine(w, weight, span.Rows(s, sums.cross), 0, backend.Matrix{})
	s.Solve(span.R, true, w)
	s.Solve(span.R, false, w)
	weights, err := span.Spread(s, w, len(sums.Mean))
	if err != nil {
		return regression{}, err
	}

	var fit regression
	d.predict(column, test, weights.RawMatrix().Data)
	if fit.predictions, err = backend.Values(s, column); err != nil {
		return regression{}, err
	}
	floats.AddConst(mean-floats.Dot(sums.Mean, weights.RawMatrix().Data), fit.predictions)
	if size := floats.Dot(fit.predictions, fit.predictions); math.IsNaN(size) || math.IsInf(size, 0) {
		return regression{}, errOverflow
	}
	if wantNorms {
		fit.norms, err = d.whitenedNorms(span, sums)
		for i, square := range fit.norms {
			fit.norms[i] = math.Sqrt(max(0, square) / float64(span.Rank()))
		}
	}
	return fit, errors.Join(err, ctx.Err())
}

var errOverflow = errors.New("the expansion overflows; use smaller exponents")

// blocks is the design of any expansion: it expands a block of rows at a time.
type blocks struct {
	ctx   context.Context
	s     *backend.Scope
	plan  *expansion.Plan
	dim   int
	train backend.Matrix
}

// each passes f the expansion of each block of x, with a spare row below and a spare column to the right.
func (d blocks) each(x backend.Matrix, f func(room, z backend.Matrix, from, to int)) {
	rows := min(x.Rows, moments.BlockRows(d.s, d.dim+1))
	whole := d.s.New(rows+1, d.dim+1)
	defer d.s.Free(whole)
	for from := 0; from < x.Rows && d.ctx.Err() == nil; from += rows {
		to := min(x.Rows, from+rows)
		z := whole.RowRange(0, to-from).ColRange(0, d.dim)
		d.plan.Apply(d.s, z, x.RowRange(from, to))
		f(whole.RowRange(0, to-from+1), z, from, to)
	}
}

func (d blocks) sums(y backend.Matrix) (sums, error) {
	joint := moments.New(d.s, d.dim+1)
	d.each(d.train, func(room, _ backend.Matrix, from, to int) {
		backend.Copy(d.s, room.RowRange(0, to-from).ColRange(d.dim, d.dim+1), y.RowRange(from, to))
		joint.Add(room)
	})
	if err := d.ctx.Err(); err != nil {
		return sums{}, err
	}
	columns, err := joint.Columns()
	if errors.Is(err, moments.ErrOverflow) {
		err = errOverflow
	}
	if err != nil {
		return sums{}, err
	}
	columns.Mean, columns.Variance = columns.Mean[:d.dim], columns.Variance[:d.dim]
	return sums{columns, joint.Scatter.Square(0, d.dim), joint.Scatter.RowRange(0, d.dim).ColRange(d.dim, d.dim+1)}, nil
}

func (d blocks) predict(dst, x backend.Matrix, w []float64) {
	weights := d.s.Put(d.dim, 1, w)
	d.each(x, func(_, z backend.Matrix, from, to int) { d.s.Gemm(1, z, weights, 0, dst.RowRange(from, to)) })
}

func (d blocks) whitenedNorms(span linalg.Span, sums sums) ([]float64, error) {
	mean, norms := d.s.PutRow(sums.Mean...), d.s.New(d.train.Rows, 1)
	d.each(d.train, func(_, z backend.Matrix, from, to int) {
		d.s.Combine(z, 1, z, -1, mean.Repeat(z.Rows, z.Cols))
		whitened := d.s.New(span.Rank(), z.Rows)
		defer d.s.Free(whitened)
		d.s.Select(whitened, z.T(), span.Columns, nil)
		d.s.Solve(span.R, true, whitened)
		d.s.RowDots(norms.RowRange(from, to), whitened.T(), whitened.T())
	})
	return backend.Values(d.s, norms)
}
