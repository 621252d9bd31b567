// Package rowspan serves data with far fewer rows than columns. All its moments lie within the span of the rows, so a
// method can work on the rows' coordinates in that span. The cost is then linear in the columns, and not cubic.
package rowspan

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/source"
)

// Below minColumns the full moments are cheap. With fewer than columnsPerRow, finding the span costs as much as they do.
const minColumns, columnsPerRow = 1024, 3

// copies is how many matrices of the rows' size a fit in their span holds at once, at most.
const copies = 6

// Suits reports whether data of this size is solved in the span of its rows.
func Suits(rows, columns int) bool { return columns >= minColumns && rows <= columns/columnsPerRow }

// Load returns the complete rows of src if their number [Suits] its width and they fit in memory. Otherwise it returns nil,
// as soon as it has read one row too many, or one with a weight. It reads nothing of a narrow source.
func Load(ctx context.Context, src source.Source) (*mat.Dense, error) {
	n := src.Columns()
	if !Suits(1, n) {
		return nil, nil
	}
	errMany, memory := errors.New("too many rows"), float64(hostmem.Available())
	var blocks [][]float64
	rows := 0
	err := src.Scan(ctx, func(b source.Block) error {
		if b.Missing {
			return nil
		}
		rows += b.Rows
		if b.LogWeights != nil || !Suits(rows, n) || copies*8*float64(rows)*float64(n) > memory {
			return errMany
		}
		blocks = append(blocks, slices.Clone(b.Data))
		return nil
	})
	switch {
	case errors.Is(err, errMany):
		return nil, nil
	case err != nil:
		return nil, err
	case rows == 0:
		return nil, moments.ErrNoRows
	}
	return mat.NewDense(rows, n, slices.Concat(blocks...)), nil
}

// Center subtracts their mean from the rows of x, and returns the statistics of its columns. It refuses what
// [moments.Moments.Columns] refuses, and rows that are all equal. As there, a constant column becomes exactly 0.
func Center(x *mat.Dense) (moments.Columns, error) {
	rows, n := x.Dims()
	origin, offset, variance := slices.Clone(x.RawRowView(0)), make([]float64, n), make([]float64, n)
	for i := range rows {
		floats.Sub(x.RawRowView(i), origin)
		floats.AddScaled(offset, 1/float64(rows), x.RawRowView(i))
	}
	for i := range rows {
		floats.Sub(x.RawRowView(i), offset)
		for j, v := range x.RawRowView(i) {
			variance[j] += v * v
		}
	}
	if total := floats.Sum(variance); math.IsNaN(total) || math.IsInf(total, 0) {
		return moments.Columns{}, moments.ErrOverflow
	}
	floats.Scale(1/float64(max(1, rows-1)), variance)
	for j, v := range variance {
		if v < 1e-290 && (v > 0 || offset[j] != 0) {
			return moments.Columns{}, moments.ErrUnderflow
		}
	}
	floats.Add(origin, offset)
	columns := moments.Columns{Mean: origin, Variance: variance}
	if floats.Max(columns.Standardizer()) == 0 {
		return moments.Columns{}, moments.ErrConstant
	}
	return columns, nil
}
