package heuristics

import (
	"cmp"
	"context"
	"errors"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
)

// blocks is the design of any expansion: it expands a block of rows at a time.
type blocks struct {
	ctx    context.Context
	s      *backend.Scope
	expand func(b backend.Backend, dst, x backend.Matrix)
	dim    int
	train  backend.Matrix
}

// each passes f the expansion z of each block of x. It lies in room, which has a row and extra columns more.
func (d blocks) each(x backend.Matrix, extra int, f func(room, z backend.Matrix, from, to int)) {
	rows := min(x.Rows, moments.BlockRows(d.s, d.dim+extra))
	whole := d.s.New(rows+1, d.dim+extra)
	defer d.s.Free(whole)
	for from := 0; from < x.Rows && d.ctx.Err() == nil; from += rows {
		to := min(x.Rows, from+rows)
		z := whole.RowRange(0, to-from).ColRange(0, d.dim)
		d.expand(d.s, z, x.RowRange(from, to))
		f(whole.RowRange(0, to-from+1), z, from, to)
	}
}

// joint returns the moments of the rows (z, y).
func (d blocks) joint(y backend.Matrix) (backend.Matrix, moments.Columns, error) {
	joint := moments.New(d.s, d.dim+y.Cols)
	d.each(d.train, y.Cols, func(room, _ backend.Matrix, from, to int) {
		backend.Copy(d.s, room.RowRange(0, to-from).ColRange(d.dim, room.Cols), y.RowRange(from, to))
		joint.Add(room)
	})
	columns, err := joint.Columns()
	if errors.Is(err, moments.ErrOverflow) {
		err = errOverflow
	}
	return joint.Scatter, columns, cmp.Or(d.ctx.Err(), err)
}

// part takes from joint moments the sums of the functions from from to to-1 with the targets from dim on.
func part(scatter backend.Matrix, columns moments.Columns, from, to, dim int) sums {
	columns.Mean, columns.Variance = columns.Mean[from:to], columns.Variance[from:to]
	return sums{columns, scatter.Square(from, to), scatter.RowRange(from, to).ColRange(dim, scatter.Cols)}
}

func (d blocks) sums(y backend.Matrix) (sums, error) {
	scatter, columns, err := d.joint(y)
	if err != nil {
		return sums{}, err
	}
	return part(scatter, columns, 0, d.dim, d.dim), nil
}

// predict also takes several columns, with w in row-major order.
func (d blocks) predict(dst, x backend.Matrix, w []float64) {
	weights := d.s.Put(d.dim, dst.Cols, w)
	d.each(x, 0, func(_, z backend.Matrix, from, to int) { d.s.Gemm(1, z, weights, 0, dst.RowRange(from, to)) })
}

func (d blocks) whitenedNorms(span linalg.Span, sums sums) ([]float64, error) {
	mean, norms := d.s.PutRow(sums.Mean...), d.s.New(d.train.Rows, 1)
	d.each(d.train, 0, func(_, z backend.Matrix, from, to int) {
		d.s.Combine(z, 1, z, -1, mean.Repeat(z.Rows, z.Cols))
		whitened := d.s.New(span.Rank(), z.Rows)
		defer d.s.Free(whitened)
		d.s.Select(whitened, z.T(), span.Columns, nil)
		d.s.Solve(span.R, true, whitened)
		d.s.RowDots(norms.RowRange(from, to), whitened.T(), whitened.T())
	})
	return backend.Values(d.s, norms)
}
