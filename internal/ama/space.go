package ama

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

// space holds the coordinates in which the descent runs. A filter f has the coordinates R f, up to its length, where R'R
// is about the covariance of the rows with the noise. That is also about the loss's curvature.
type space struct {
	b       backend.Backend
	r, work backend.Matrix
}

func newSpace(s *backend.Scope, rows Rows, k int, noise float64) (space, error) {
	const rowsPerColumn = 8
	x := rows.X
	n, skip := x.Cols, max(1, x.Rows/(rowsPerColumn*x.Cols))
	x.Rows, x.RowStride = x.Rows/skip, skip*x.RowStride
	temp := backend.NewScope(s)
	defer temp.Release()
	sample, r := temp.Clone(x), s.New(n, n)
	mean := temp.Product(temp.PutRow(1/float64(x.Rows)).Repeat(1, x.Rows), sample)
	s.Combine(sample, 1, sample, -1, mean.Repeat(x.Rows, n))
	s.Gram(sample, backend.Sum{To: r, Weight: 1 / float64(x.Rows)})
	variances, err := backend.Values(s, r.Diagonal())
	if err != nil {
		return space{}, err
	}
	// The ridge keeps the first steps out of the quietest directions, where they would mostly fit the training rows' noise.
	slices.Sort(variances)
	backend.AddDiagonal(s, r, noise+max(variances[n/2], 1e-10*variances[n-1]))
	if ok, err := s.Cholesky(r); err != nil || !ok {
		return space{}, cmp.Or(err, ErrSingular)
	}
	return space{s, r, s.New(n, k)}, nil
}

// solve replaces each of the vectors, which lie one after another, by R^-1 or R'^-1 times it.
func (sp space) solve(vectors []float64, transposed bool) error {
	sp.b.Upload(sp.work, mat.DenseCopyOf(mat.NewDense(sp.work.Cols, sp.work.Rows, vectors).T()).RawMatrix().Data)
	sp.b.Solve(sp.r, transposed, sp.work)
	return sp.b.Download(vectors, sp.work.T())
}

// point returns the coordinates of filters, each of length 1.
func (sp space) point(filters []float64) ([]float64, error) {
	r, err := backend.Fetch(sp.b, sp.r)
	n := sp.r.Rows
	for f := range slices.Chunk(filters, n) {
		for i := 0; i < n && err == nil; i++ {
			f[i] = floats.Dot(r.RawRowView(i)[i:], f[i:])
		}
		floats.Scale(1/floats.Norm(f, 2), f)
	}
	return filters, err
}

// filters returns the filters at a point, and the lengths that they had before they were given length 1.
func (sp space) filters(point []float64) (filters, lengths []float64, err error) {
	filters = slices.Clone(point)
	err = sp.solve(filters, false)
	for f := range slices.Chunk(filters, sp.r.Rows) {
		length := floats.Norm(f, 2)
		floats.Scale(1/length, f)
		lengths = append(lengths, length)
	}
	return filters, lengths, err
}

// ascent replaces the loss's gradient by the filters by the negated gradient by their coordinates.
func (sp space) ascent(gradient, filters, lengths []float64) error {
	for i, length := range lengths {
		g, f := member(gradient, i, len(lengths)), member(filters, i, len(lengths))
		floats.AddScaled(g, -floats.Dot(g, f), f)
		floats.Scale(-1/length, g)
	}
	return sp.solve(gradient, true)
}
