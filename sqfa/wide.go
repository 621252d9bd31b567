package sqfa

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/fitting/rowspan"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
)

// gatherForFit is [Gather], except that few rows of many columns give statistics of their coordinates in a basis.
//
// The basis spans the preprocessed rows, the filters to start from, and one more direction for each filter. Outside the
// span of the rows all directions are alike, even after shrinkage, so those few stand for all and the maxima are the same.
func gatherForFit(ctx context.Context, b backend.Backend, src dataset.Source, opt Options) (d *Statistics, err error) {
	x, err := rowspan.Load(ctx, src)
	if err != nil {
		return nil, err
	}
	if x == nil {
		return Gather(ctx, b, src, opt)
	}
	steps, columns, err := preprocess(ctx, b, x, opt)
	if err != nil {
		return nil, err
	}
	s := backend.NewScope(b)
	defer func() {
		if err != nil {
			s.Release()
		}
	}()
	basis, err := searchBasis(ctx, s, x, columns, opt)
	if err != nil {
		return nil, err
	}
	inside := Options{Shrinkage: opt.Shrinkage, OAS: opt.OAS, inputs: src.Columns()}
	if d, err = Gather(ctx, b, rowspan.Project(b, steps.Prepared(b, src), basis), inside); err != nil {
		return nil, err
	}
	d.span = &span{basis, s}
	d.made, d.shift, d.scale, d.variance = opt, steps.Mean, steps.Scale, columns.Variance
	return d, nil
}

// preprocess returns the preprocessing that the options ask for, and the statistics of the columns after it. It replaces
// the rows of x by their differences from the mean after it.
func preprocess(ctx context.Context, b backend.Backend, x *mat.Dense, opt Options) (*model.Map, moments.Columns, error) {
	steps, rest := &model.Map{Contrast: opt.Contrast}, model.Map{Contrast: opt.Contrast}
	if opt.centred() {
		columns, err := rowspan.Center(x)
		if err != nil {
			return nil, columns, err
		}
		steps.Mean = columns.Mean
		if opt.Standardize {
			steps.Scale, rest.Scale = columns.Standardizer(), columns.Standardizer()
		}
	}
	if opt.Standardize || opt.Contrast > 0 {
		unwritten := x.RawMatrix().Data // each block is read before it is overwritten
		err := rest.Prepared(b, dataset.FromMatrices(x)).Scan(ctx, func(block dataset.Block) error {
			unwritten = unwritten[copy(unwritten, block.Data):]
			return nil
		})
		if err != nil {
			return nil, moments.Columns{}, err
		}
	}
	columns, err := rowspan.Center(x)
	return steps, columns, err
}

// searchBasis returns the basis, in s, for rows that have been centred and had these columns before.
func searchBasis(ctx context.Context, s *backend.Scope, centred *mat.Dense, columns moments.Columns, opt Options) (
	backend.Matrix, error,
) {
	rows, n := centred.Dims()
	further := slices.Collect(slices.Chunk(linalg.Normal(rand.New(rand.NewPCG(1, 4)), opt.Filters*n), n))
	if opt.Start != nil {
		start, err := unitRows(opt.Start, "{start}")
		if err != nil {
			return backend.Matrix{}, err
		}
		further = append(further, start...)
	}
	// All get about the length of the rows, so that none is lost beside another. A mean of mere rounding stays negligible.
	length := math.Sqrt(floats.Sum(columns.Variance))
	for _, row := range further {
		floats.Scale(length/floats.Norm(row, 2), row)
	}
	mean := slices.Clone(columns.Mean)
	floats.Scale(min(1, length/floats.Norm(mean, 2)), mean)
	further = append(further, mean)

	temp := backend.NewScope(s)
	defer temp.Release()
	all := temp.New(rows+len(further), n)
	s.Upload(all.RowRange(0, rows), centred.RawMatrix().Data)
	s.Upload(all.RowRange(rows, all.Rows), slices.Concat(further...))
	return rowspan.Basis(ctx, s, all, 0)
}

// span is the basis, as orthonormal rows, of statistics that hold coordinates. A nil *span stands for the columns themselves.
type span struct {
	basis backend.Matrix
	s     *backend.Scope // which holds it
}

// coordinates returns those of filters, given as rows, that lie within the span.
func (sp *span) coordinates(rows mat.Matrix) (*mat.Dense, error) {
	if sp == nil {
		return mat.DenseCopyOf(rows), nil
	}
	return rowspan.Coordinates(sp.s, rows, sp.basis)
}

// expand undoes coordinates.
func (sp *span) expand(rows *mat.Dense) (*mat.Dense, error) {
	if sp == nil {
		return rows, nil
	}
	return rowspan.Expand(sp.s, rows, sp.basis)
}

// project returns preprocessed rows in the coordinates.
func (sp *span) project(src dataset.Source) dataset.Source {
	if sp == nil {
		return src
	}
	return rowspan.Project(sp.s, src, sp.basis)
}
