package sfa

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/internal/fitting/rowspan"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sfa/internal/slowness"
)

// rowSpan holds the coordinates in which the principal components of few rows of many columns are found. Those of a row x
// are ((x - Mean) * Scale) basis'. A nil *rowSpan stands for the columns themselves.
type rowSpan struct {
	steps model.Map // with a Mean and, for components of standardised columns, a Scale
	basis backend.Matrix
}

// fewRows returns the rows of src, with their delays, if the fit is to work in their span. Otherwise it returns nil.
func (o Options) fewRows(ctx context.Context, src dataset.Source) (*mat.Dense, error) {
	if o.PCA == 0 {
		return nil, nil
	}
	return rowspan.Load(ctx, dataset.Delay(src, o.Delays))
}

// setupInSpan is setup for a fit in the span of the rows of x, which has no more dimensions than they are.
func (o Options) setupInSpan(x *mat.Dense) backends.Setup {
	o.Delays = 0 // x holds them already
	return o.setup(x.RawMatrix().Rows)
}

// spanOf returns the span of the rows of x, in s, or nil if x is nil. It leaves x undefined.
func (m *Model) spanOf(ctx context.Context, s *backend.Scope, x *mat.Dense) (*rowSpan, error) {
	if x == nil {
		return nil, nil
	}
	columns, err := rowspan.Center(x)
	if err != nil {
		return nil, err
	}
	temp := backend.NewScope(s)
	defer temp.Release()
	span, rows := &rowSpan{steps: model.Map{Mean: columns.Mean}}, temp.PutDense(x)
	if m.Options.PCAStandardized {
		span.steps.Scale = columns.Standardizer()
		s.Multiply(rows, rows, temp.PutRow(span.steps.Scale...).Repeat(rows.Rows, rows.Cols))
	}
	span.basis, err = rowspan.Basis(ctx, s, rows, span.rounding(columns.Variance, m.precision()))
	return span, err
}

// rounding bounds the length of a row's errors, if its values were stored with so many binary digits, or 0 for float64.
func (r *rowSpan) rounding(variances []float64, digits int) float64 {
	// A row's errors add to those of the rows that explain it. But a column that hardly varies must not hide the others.
	const margin, largestShare = 8, 2e-3
	var squares, total float64
	for j, variance := range variances {
		scale := 1.0
		if r.steps.Scale != nil {
			scale = r.steps.Scale[j]
		}
		total += variance * scale * scale
		mean := r.steps.Mean[j] * scale
		squares += variance*scale*scale + mean*mean
	}
	return min(math.Ldexp(margin*math.Sqrt(squares), -cmp.Or(digits, 53)), largestShare*math.Sqrt(total))
}

// project returns src in the coordinates.
func (r *rowSpan) project(b backend.Backend, src dataset.Source) dataset.Source {
	if r == nil {
		return src
	}
	return rowspan.Project(b, r.steps.Prepared(b, src), r.basis)
}

// mean returns the mean of the rows, given that of their coordinates.
func (r *rowSpan) mean(b backend.Backend, inside []float64) ([]float64, error) {
	if r == nil {
		return inside, nil
	}
	row, err := rowspan.Expand(b, mat.NewDense(1, len(inside), inside), r.basis)
	if err != nil {
		return nil, err
	}
	mean := row.RawRowView(0)
	for j, scale := range r.steps.Scale {
		mean[j] /= cmp.Or(scale, 1) // a constant column has no part in the basis
	}
	floats.Add(mean, r.steps.Mean)
	return mean, nil
}

// components returns the map to the principal components from the centred rows, and the one from their coordinates, whose
// covariance is c.
func (r *rowSpan) components(ctx context.Context, b backend.Backend, c slowness.Covariance, opt slowness.PCA) (
	projection, inside *mat.Dense, lost bool, err error,
) {
	if r == nil {
		projection, lost, err = c.Components(ctx, b, opt)
		return projection, projection, lost, err
	}
	if projection, lost, err = c.WideComponents(ctx, b, r.basis, opt); err != nil {
		return nil, nil, false, err
	}
	rows, err := rowspan.Coordinates(b, projection.T(), r.basis)
	if err != nil {
		return nil, nil, false, err
	}
	for j, scale := range r.steps.Scale {
		floats.Scale(scale, projection.RawRowView(j))
	}
	return projection, mat.DenseCopyOf(rows.T()), lost, nil
}
