package sqfa

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa/internal/filters"
)

// For --auto, wide data is searched within some directions in which the classes differ, and a principal component for each
// rowsPerComponent rows, between these bounds.
const rowsPerComponent, fewestComponents, mostComponents = 250, 128, 256

// candidates holds the directions that the data suggests, as rows of length 1, the most promising of each kind first.
type candidates struct {
	components, differences, discriminants [][]float64
	space                                  *subspace // the last one that was made of them, or nil
}

// candidates returns up to this many principal components, and directions of each other kind.
func (d *Statistics) candidates(ctx context.Context, noise float64, useMeans bool, principal, others int) (found candidates, err error) {
	components, err := linalg.Principal(ctx, d.s, d.Pooled, principal)
	if err != nil {
		return found, err
	}
	found.components = rowsOf(components)
	found.differences, err = d.differingDirections(ctx, noise, others)
	if err == nil && useMeans {
		found.discriminants, err = d.discriminants(others, noise)
	}
	return found, err
}

// differingDirections returns up to k directions along which single classes differ most from the rest, at this noise.
func (d *Statistics) differingDirections(ctx context.Context, noise float64, k int) ([][]float64, error) {
	_, rows, err := d.differences(ctx, d.s, slices.Repeat([]float64{noise}, d.Columns()), k)
	if err != nil {
		return nil, err
	}
	return rowsOf(rows), nil
}

// discriminants is LDA with the directions as rows, of which there may be none.
func (d *Statistics) discriminants(k int, noise float64) ([][]float64, error) {
	directions, err := d.LDA(k, noise)
	if errors.Is(err, errEqualMeans) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return rowsOf(directions.T()), nil
}

// starts returns a list of at least as many filters as there are components, for each kind of candidate. The first few
// discriminants are already taken.
func (found *candidates) starts(taken int) [][][]float64 {
	starts := [][][]float64{found.components, slices.Concat(found.differences, found.components)}
	if len(found.discriminants) > taken {
		starts = append(starts, slices.Concat(found.discriminants[taken:], found.components))
	}
	return starts
}

// independent returns the rows that do not lie within the span of the earlier ones. Equal filters would get equal
// gradients, and so stay equal.
func independent(rows [][]float64) (kept [][]float64) {
	var span [][]float64
	for _, row := range rows {
		if rest := slices.Clone(row); filters.Orthonormalise(rest, span) > 1e-9 {
			kept, span = append(kept, row), append(span, rest)
		}
	}
	return kept
}

// basis returns orthonormal rows that span the candidates and the further rows.
func (found *candidates) basis(further [][]float64) *mat.Dense {
	rows := slices.Clone(found.components)
	for _, row := range slices.Concat(found.differences, found.discriminants, further) {
		row = slices.Clone(row)
		if filters.Orthonormalise(row, rows) > 1e-6 {
			rows = append(rows, row)
		}
	}
	return stack(rows)
}

// searchSpace returns orthonormal rows that span the principal components, and the directions in which the classes differ
// at several levels of noise. For narrow data they span everything.
func (d *Statistics) searchSpace(ctx context.Context, rows int, opt Options) (*mat.Dense, error) {
	principal := max(fewestComponents, min(rows/rowsPerComponent, mostComponents), 3*opt.Filters)
	n, others := d.Columns(), max(minDifferences, opt.Filters)
	if d.inputs() <= principal+3*others || n <= principal {
		return mat.DenseCopyOf(mat.NewDiagDense(n, slices.Repeat([]float64{1}, n))), nil
	}
	usual := d.Noise(Options{})
	found, err := d.candidates(ctx, usual, true, principal, others)
	if err != nil {
		return nil, err
	}
	quiet, err := d.differingDirections(ctx, 1e-6*usual, others/2)
	if err != nil {
		return nil, err
	}
	further, err := d.discriminants(others, *cmp.Or(opt.Noise, new(1e-3*usual)))
	return found.basis(slices.Concat(further, quiet)), err
}

// unitRows returns filters, given as columns, as rows of length 1. Errors say whose they are.
func unitRows(columns mat.Matrix, whose string) ([][]float64, error) {
	rows := rowsOf(columns.T())
	for i, row := range rows {
		filters.Normalise(row, len(row))
		if floats.HasNaN(row) {
			return nil, option.Errorf("filter %d of "+whose+" is zero or not finite", i+1)
		}
	}
	return rows, nil
}

func rowsOf(a mat.Matrix) [][]float64 {
	raw := mat.DenseCopyOf(a).RawMatrix()
	return slices.Collect(slices.Chunk(raw.Data, raw.Cols))
}

func stack(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

func product(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}
