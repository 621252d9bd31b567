package sqfa

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/linalg"
	"github.com/lento/lento/moments"
)

// statistics is all that a fit knows of the data, after preprocessing.
type statistics struct {
	labels       []string
	counts       []int
	samples      int
	shift, scale []float64      // the preprocessing, or nil
	variance     []float64      // of each column, over all rows
	means        *mat.Dense     // a row for each class
	stack        backend.Matrix // the C_i, one below another
	pooled       backend.Matrix // their mean
}

// newStatistics frees each class's scatter, which belongs to temp, as soon as it has served.
func newStatistics(s, temp *backend.Scope, classes []moments.Class, center, standardize bool) (*statistics, error) {
	if err := checkClasses(classes); err != nil {
		return nil, err
	}
	q, n := len(classes), classes[0].Scatter.Rows
	all := moments.New(temp, n)
	for _, class := range classes {
		all.Merge(class.Moments)
	}
	columns, err := all.Columns()
	if err != nil {
		return nil, err
	}
	if floats.Max(columns.Standardizer()) == 0 {
		return nil, moments.ErrConstant
	}
	d := &statistics{samples: all.Count, variance: columns.Variance, stack: s.New(q*n, n), pooled: s.New(n, n)}
	shift, means := temp.New(1, n), temp.New(q, n)
	if center || standardize {
		d.shift = columns.Mean
		s.Upload(shift, d.shift)
	}
	for i, class := range classes {
		d.labels, d.counts = append(d.labels, class.Label), append(d.counts, class.Count)
		mean, c := means.RowRange(i, i+1), d.class(i)
		class.MeanFrom(mean, shift)
		s.Combine(c, 1/float64(class.Count), class.Scatter, 0, backend.Matrix{})
		temp.Free(class.Scatter)
		s.Gram(mean, backend.Sum{To: c, Weight: 1})
		s.Mirror(c)
		s.Combine(d.pooled, 1, d.pooled, 1/float64(q), c)
	}
	if standardize {
		d.standardize(temp, columns.Standardizer(), means)
	}
	d.means, err = backend.Fetch(s, means)
	return d, err
}

func checkClasses(classes []moments.Class) error {
	if len(classes) == 1 {
		return fmt.Errorf("all rows are of the class %q, and SQFA needs at least two; check --labels", classes[0].Label)
	}
	for _, class := range classes {
		if class.Count < 2 {
			return fmt.Errorf("the class %q, one of %d, has only one row, and each needs at least two; check --labels, "+
				"or leave it out with --where", class.Label, len(classes))
		}
	}
	return nil
}

func (d *statistics) standardize(s *backend.Scope, scale []float64, means backend.Matrix) {
	n, factors := len(scale), s.PutRow(scale...)
	for _, c := range []backend.Matrix{d.stack.Stacked(means.Rows), d.pooled} {
		s.Multiply(c, c, factors.Repeat(n, n))
		s.Multiply(c, c, factors.T().Repeat(n, n))
	}
	s.Multiply(means, means, factors.Repeat(means.Rows, n))
	for j, factor := range scale {
		d.variance[j] *= factor * factor
	}
	d.scale = scale
}

func (d *statistics) columns() int { return d.stack.Cols }

// cheap reports whether the moments are so few that a pass over them is no cost worth saving.
func (d *statistics) cheap() bool { return d.stack.Len() <= 1<<18 }

// class returns C_i.
func (d *statistics) class(i int) backend.Matrix {
	return d.stack.RowRange(i*d.columns(), (i+1)*d.columns())
}

// within returns the matrices B'C_iB, one below another.
func (d *statistics) within(s *backend.Scope, basis backend.Matrix) backend.Matrix {
	q := len(d.labels)
	half, small := s.Product(d.stack, basis), s.New(q*basis.Cols, basis.Cols)
	s.Gemm(1, basis.T(), half.Stacked(q), 0, small.Stacked(q))
	s.Mirror(small.Stacked(q))
	s.Free(half)
	return small
}

// powers returns the pooled mean square of each filter's output, for filters as rows.
func (d *statistics) powers(s *backend.Scope, filters *mat.Dense) ([]float64, error) {
	f := s.PutDense(filters)
	power := s.New(f.Rows, 1)
	s.RowDots(power, s.Product(f, d.pooled), f)
	return backend.Values(s, power)
}

// checkDefinite refuses a noise so small that it leaves a class singular, for the objective is then unbounded.
func (d *statistics) checkDefinite(b backend.Backend, noise float64) error {
	n, offset := d.columns(), 0.0
	for mean := range slices.Chunk(d.means.RawMatrix().Data, n) {
		offset = max(offset, floats.Dot(mean, mean))
	}
	total := floats.Sum(d.variance)
	if total < 1e-10*offset {
		return fmt.Errorf("the means are %.0e times the deviations, and second moments that hold both lose the latter; use --center",
			math.Sqrt(offset/total))
	}
	if noise > linalg.RankTolerance*(total*float64(d.samples)/float64(slices.Min(d.counts))+offset) {
		return nil // no class has a second moment that would drown it
	}
	for i, label := range d.labels {
		rank, err := d.rank(b, i, noise)
		if err != nil {
			return err
		}
		if rank < n {
			return fmt.Errorf("the class %q is singular (rank %d of %d), so at --noise %g the objective is unbounded; "+
				"raise --noise, or leave it out for the default", label, rank, n, noise)
		}
	}
	return nil
}

// rank returns that of C_i + noise I.
func (d *statistics) rank(b backend.Backend, i int, noise float64) (int, error) {
	s := backend.NewScope(b)
	defer s.Release()
	c := s.Clone(d.class(i))
	backend.AddDiagonal(s, c, noise)
	squares, err := backend.Values(s, c.Diagonal())
	if err != nil {
		return 0, err
	}
	span, err := linalg.Factor(s, 1, c, moments.Columns{Mean: make([]float64, len(squares)), Variance: squares}.RankScale())
	return span.Rank(), err
}
