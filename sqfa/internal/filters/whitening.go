package filters

import (
	"cmp"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa/internal/ascent"
)

// Whitening holds coordinates u that stand for the filters u W', where W'AW = I for some moments A.
type Whitening struct {
	w       backend.Matrix
	inverse backend.Matrix // W'^-1
	b       backend.Backend
}

// Whitener returns W for A = moments + diag(ridge), and A. Both triangles of moments are set.
func Whitener(s *backend.Scope, moments backend.Matrix, ridge []float64) (w, a backend.Matrix, err error) {
	a = s.Clone(moments)
	s.Combine(a.Diagonal(), 1, a.Diagonal(), 1, s.PutRow(ridge...).T())
	r := s.Clone(a)
	defer s.Free(r)
	if ok, err := s.Cholesky(r); !ok {
		return w, a, cmp.Or(err, option.Errorf("the moments are singular; raise {noise}"))
	}
	return linalg.Span{R: r}.Whitener(s), a, nil
}

// Whiten returns the coordinates, which last as long as the scope, for A = moments + ridge I.
func Whiten(s *backend.Scope, moments backend.Matrix, ridge float64) (Whitening, error) {
	w, a, err := Whitener(s, moments, slices.Repeat([]float64{ridge}, moments.Rows))
	if err != nil {
		return Whitening{}, err
	}
	defer s.Free(a)
	return Whitening{w, s.Product(a, w), s}, nil
}

func (c Whitening) times(rows []float64, a backend.Matrix) ([]float64, error) {
	s := backend.NewScope(c.b)
	defer s.Release()
	return backend.Values(s, s.Product(s.Put(len(rows)/a.Rows, a.Rows, rows), a))
}

// Point returns the coordinates of filters, scaled as the rule scales filters. Where only the filters' span counts, those that are not
// frozen are made orthogonal to the earlier ones, which keeps the features' moments furthest from singular.
func (c Whitening) Point(filters []float64, rule Constraint, spanOnly bool) ([]float64, error) {
	u, err := c.times(filters, c.inverse)
	if rule.OneSphere {
		rule.Apply(u, c.w.Rows)
		return u, err
	}
	var earlier [][]float64
	for row := range slices.Chunk(u, c.w.Rows) {
		if spanOnly && len(earlier) < rule.Frozen {
			row = slices.Clone(row)
		}
		Orthonormalise(row, earlier)
		if spanOnly {
			earlier = append(earlier, row)
		}
	}
	return u, err
}

// Filters returns those at a point, before any constraint.
func (c Whitening) Filters(point []float64) ([]float64, error) { return c.times(point, c.w.T()) }

// Impose returns f as a function of the coordinates.
func (c Whitening) Impose(f Objective) Objective {
	return func(points [][]float64) ([]float64, [][]float64, error) {
		filters, err := c.Filters(slices.Concat(points...))
		if err != nil {
			return nil, nil, err
		}
		values, gradients, err := f(slices.Collect(slices.Chunk(filters, len(points[0]))))
		if err != nil {
			return nil, nil, err
		}
		all, err := c.times(slices.Concat(gradients...), c.w)
		return values, slices.Collect(slices.Chunk(all, len(points[0]))), err
	}
}

// Leave returns a run's memory in terms of the filters themselves.
func (c Whitening) Leave(m ascent.Memory) (ascent.Memory, error) {
	moves, errMoves := c.Filters(m.Moves)
	falls, err := c.times(m.Falls, c.inverse.T())
	return ascent.Memory{Moves: moves, Falls: falls}, cmp.Or(errMoves, err)
}

// Enter undoes Leave for k filters, and scales the coordinates of each to length 1.
func (c Whitening) Enter(m ascent.Memory, k int) (ascent.Memory, error) {
	moves, errMoves := c.times(m.Moves, c.inverse)
	falls, err := c.times(m.Falls, c.w)
	n := c.w.Rows
	lengths := Normalise(slices.Clone(moves[:k*n]), n)
	for i := range moves {
		moves[i] /= lengths[i/n%k]
		falls[i] *= lengths[i/n%k]
	}
	return ascent.Memory{Moves: moves, Falls: falls}, cmp.Or(errMoves, err)
}
