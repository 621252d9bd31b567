package rowspan

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/source"
)

// Basis returns orthonormal rows, in s, that span the rows of x, which are not all 0. It leaves x undefined. What a row
// adds to the others is rounding if it is shorter than negligible, or than 1e-14 of the longest row.
//
// A Gram matrix tells directions apart only to about 1e-5 of the longest row. So what a pass leaves of the rows gets
// another, and columns in very different units lose nothing.
func Basis(ctx context.Context, s *backend.Scope, x backend.Matrix, negligible float64) (backend.Matrix, error) {
	const resolved, rounding = 1e-10, 1e-28 // shares of a squared length
	temp := backend.NewScope(s)
	defer temp.Release()
	basis, rank := s.New(x.Rows, x.Cols), 0
	gram, floor := temp.New(x.Rows, x.Rows), negligible*negligible
	for rank < x.Rows {
		s.RowDots(gram.Reshape(x.Rows, 1), x, x)
		squares, err := backend.Values(s, gram.Reshape(x.Rows, 1))
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return basis, err
		}
		largest := floats.Max(squares)
		floor = max(floor, rounding*largest)
		if !(largest > 2*floor) {
			break
		}
		s.Gemm(1, x, x.T(), 0, gram)
		order, err := s.PivotedCholesky(gram, max(resolved*largest, floor))
		if err != nil {
			return basis, err
		}
		order = order[:min(len(order), x.Rows-rank)]
		added := basis.RowRange(rank, rank+len(order))
		s.Select(added, x, order, nil)
		s.Solve(gram.Square(0, len(order)), true, added)
		if err := reorthonormalise(s, added, basis.RowRange(0, rank)); err != nil {
			return basis, err
		}
		rank += len(order)
		subtractProjection(s, x, added)
	}
	return basis.RowRange(0, rank), s.Sync()
}

// subtractProjection takes from the rows of x their parts along the orthonormal rows of basis.
func subtractProjection(b backend.Backend, x, basis backend.Matrix) {
	if basis.Rows == 0 {
		return
	}
	s := backend.NewScope(b)
	defer s.Release()
	s.Gemm(-1, s.Product(x, basis.T()), basis, 1, x)
}

// reorthonormalise removes the errors from rows that are nearly orthonormal, both to each other and to the earlier ones.
func reorthonormalise(b backend.Backend, rows, earlier backend.Matrix) error {
	s := backend.NewScope(b)
	defer s.Release()
	subtractProjection(s, rows, earlier)
	gram := s.Product(rows, rows.T())
	if ok, err := s.Cholesky(gram); !ok {
		return cmp.Or(err, errors.New("the span of the rows is lost in rounding; rescale the data"))
	}
	s.Solve(gram, true, rows)
	return nil
}

// Coordinates returns the rows of x in the orthonormal rows of basis, which lies on b.
func Coordinates(b backend.Backend, x mat.Matrix, basis backend.Matrix) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	return backend.Fetch(s, s.Product(s.PutDense(x), basis.T()))
}

// Expand undoes [Coordinates] for rows within the span.
func Expand(b backend.Backend, coordinates mat.Matrix, basis backend.Matrix) (*mat.Dense, error) {
	return Coordinates(b, coordinates, basis.T())
}

// Project returns src with the [Coordinates] of its rows, which it computes at each scan.
func Project(b backend.Backend, src source.Source, basis backend.Matrix) source.Source {
	return projected{src, b, basis}
}

type projected struct {
	rows  source.Source
	b     backend.Backend
	basis backend.Matrix
}

func (p projected) Columns() int { return p.basis.Rows }

func (p projected) Scan(ctx context.Context, visit func(source.Block) error) error {
	return p.rows.Scan(ctx, func(block source.Block) error {
		if block.Missing {
			return visit(block)
		}
		z, err := Coordinates(p.b, mat.NewDense(block.Rows, p.basis.Cols, block.Data), p.basis)
		if err != nil {
			return err
		}
		block.Data = z.RawMatrix().Data
		return visit(block)
	})
}
