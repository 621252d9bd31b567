package ama

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/sqfa/internal/ascent"
	"github.com/lento/lento/sqfa/internal/filters"
)

// warmStart is where a descent ended, with the curvature that L-BFGS had learnt. The loss on more rows or columns has a
// similar curvature, so a descent of that loss need not learn it again.
type warmStart struct {
	filters *mat.Dense    // as rows
	memory  ascent.Memory // in terms of the filters, or empty
}

// runToWarmStart is Run for a descent that another will take further.
func (d *Descent) runToWarmStart(ctx context.Context, steps int) (t warmStart, err error) {
	res, err := d.Run(ctx, steps, nil)
	// Without noise the next descent first makes the filters orthogonal, and the curvature no longer fits them.
	t.filters = res.Filters
	if err == nil && d.loss.noise > 0 {
		t.memory, err = d.space.Leave(d.optimizer.Memory())
	}
	return t, err
}

// widened returns the warm start in all columns, given the orthonormal rows in whose coordinates it is.
func (t warmStart) widened(basis *mat.Dense) warmStart {
	widen := func(rows []float64) *mat.Dense {
		var wide mat.Dense
		n, _ := basis.Dims()
		if len(rows) > 0 {
			wide.Mul(mat.NewDense(len(rows)/n, n, rows), basis)
		}
		return &wide
	}
	moves, falls := widen(t.memory.Moves).RawMatrix().Data, widen(t.memory.Falls).RawMatrix().Data
	return warmStart{widen(t.filters.RawMatrix().Data), ascent.Memory{Moves: moves, Falls: falls}}
}

// resume begins a descent of the loss from the warm start, in the coordinates of space.
func (t warmStart) resume(loss *Loss, space filters.Whitening, opt Options) (*Descent, error) {
	d := &Descent{loss: loss, space: space, rule: opt.Constraint}
	stopping := ascent.Options{Tolerance: cmp.Or(opt.Tolerance, 1e-5), Scale: 0.1}
	k, n := t.filters.Dims()
	if opt.stretch {
		stopping.Stretch = func(v, point []float64) { stretchMixing(v, point, n) }
	}
	if len(t.memory.Moves) == 0 {
		point, err := space.Point(t.filters.RawMatrix().Data, opt.Constraint, opt.Noise == 0)
		d.optimizer = ascent.New(point, stopping)
		return d, err
	}
	memory, err := space.Enter(t.memory, k)
	d.optimizer = ascent.Resume(memory, k*n, stopping)
	return d, err
}

// stretchMixing lengthens the part of a move that only mixes the filters at the point, each of which has n entries. Only
// the noise makes the loss depend on that, so it is a long, flat valley.
func stretchMixing(move, point []float64, n int) {
	const factor = 16
	var span [][]float64
	for row := range slices.Chunk(slices.Clone(point), n) {
		if filters.Orthonormalise(row, span) > 1e-6 {
			span = append(span, row)
		}
	}
	for row := range slices.Chunk(move, n) {
		for _, u := range span {
			floats.AddScaled(row, factor*floats.Dot(row, u), u)
		}
	}
}
