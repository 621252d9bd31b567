package sqfa

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/model"
	"github.com/lento/lento/option"
)

// Statistics is all that a fit knows of the data, after preprocessing and shrinkage. It comes from [Gather] or
// [FromArrays], serves any number of fits, and must not be changed.
type Statistics struct {
	// Labels and Counts hold each class's label and its number of rows, which is 0 for all where it is unknown.
	Labels []string
	Counts []int
	// Means has a row for each class.
	Means *mat.Dense
	// Second holds the C_i, one below another, and Pooled their mean.
	Second, Pooled backend.Matrix

	s            *backend.Scope
	closeBackend func(*error)    // closes a backend that was made for these statistics; nil if they only borrow one
	layout       *dataset.Layout // how the rows were read, if they came from files
	made         Options         // says how the rows were prepared
	shift, scale []float64       // the preprocessing, or nil
	variance     []float64       // of each column, over all rows; compressing leaves it alone
	span         *span           // if it is set, the moments and the means are those of coordinates
}

// Release frees the backend's memory.
func (d *Statistics) Release() {
	d.s.Release()
	if d.span != nil {
		d.span.s.Release()
	}
	if d.closeBackend != nil {
		d.closeBackend(new(error)) // the CPU backend has nothing left that could fail
		d.closeBackend = nil
	}
}

// onBackend makes statistics on b or, if that is nil, on a CPU backend that lasts until they are released.
func onBackend(b backend.Backend, build func(backend.Backend) (*Statistics, error)) (*Statistics, error) {
	b, closeBackend := backends.OrCPU(b)
	d, err := build(b)
	if err != nil {
		closeBackend(&err)
		return nil, err
	}
	d.closeBackend = closeBackend
	return d, nil
}

// Columns returns the width of a row.
func (d *Statistics) Columns() int { return d.Second.Cols }

// inputs returns the width of a filter, which exceeds Columns for statistics in a span.
func (d *Statistics) inputs() int {
	if d.span != nil {
		return d.span.basis.Cols
	}
	return d.Columns()
}

// Preprocessing returns the map, still without weights, from a row as given to one that the statistics describe.
//
// Deprecated: plumbing between lento's own packages. Use [Model.Map].
func (d *Statistics) Preprocessing() *model.Map {
	return &model.Map{Mean: d.shift, Scale: d.scale, Contrast: d.made.Contrast}
}

// Noise returns the variance of the noise that the options ask for.
func (d *Statistics) Noise(opt Options) float64 {
	if opt.Noise != nil {
		return *opt.Noise
	}
	return DefaultNoiseShare * floats.Sum(d.variance)
}

func (d *Statistics) samples() (sum int) {
	for _, count := range d.Counts {
		sum += count
	}
	return sum
}

// counted reports whether the numbers of rows are known.
func (d *Statistics) counted() bool { return d.Counts[0] > 0 }

// shares returns each class's share of the rows. They are equal where the numbers are unknown.
func (d *Statistics) shares() []float64 {
	shares := make([]float64, len(d.Counts))
	for i, count := range d.Counts {
		shares[i] = float64(max(count, 1))
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// cheap reports whether the moments are so few that a pass over them is no cost worth saving.
func (d *Statistics) cheap() bool { return d.Second.Len() <= 1<<18 }

// Class returns C_i.
func (d *Statistics) Class(i int) backend.Matrix {
	return d.Second.RowRange(i*d.Columns(), (i+1)*d.Columns())
}

// within returns the matrices B'C_iB, one below another.
func (d *Statistics) within(s *backend.Scope, basis backend.Matrix) backend.Matrix {
	q := len(d.Labels)
	half, small := s.Product(d.Second, basis), s.New(q*basis.Cols, basis.Cols)
	s.Gemm(1, basis.T(), half.Stacked(q), 0, small.Stacked(q))
	s.Mirror(small.Stacked(q))
	s.Free(half)
	return small
}

// compressed returns the statistics of the rows' coordinates in the orthonormal rows of basis.
func (d *Statistics) compressed(basis *mat.Dense) (*Statistics, error) {
	small, temp := *d, backend.NewScope(d.s)
	defer temp.Release()
	small.closeBackend, small.span, small.layout = nil, nil, nil
	small.s, small.made, small.shift, small.scale = backend.NewScope(d.s), Options{}, nil, nil
	columns := temp.PutDense(basis.T())
	small.Second, small.Pooled = d.within(small.s, columns), small.s.Product(columns.T(), temp.Product(d.Pooled, columns))
	var err error
	if small.Means, err = backend.Fetch(temp, temp.Product(temp.PutDense(d.Means), columns)); err != nil {
		small.Release()
	}
	return &small, err
}

// powers returns the pooled mean square of each filter's output, for filters as rows.
func (d *Statistics) powers(s *backend.Scope, filters *mat.Dense) ([]float64, error) {
	f := s.PutDense(filters)
	power := s.New(f.Rows, 1)
	s.RowDots(power, s.Product(f, d.Pooled), f)
	return backend.Values(s, power)
}

// checkDefinite refuses a noise so small that it leaves a class singular, for the objective is then unbounded.
func (d *Statistics) checkDefinite(c metric) error {
	n, noise, offset := d.Columns(), c.noise, 0.0
	for mean := range slices.Chunk(d.Means.RawMatrix().Data, n) {
		offset = max(offset, floats.Dot(mean, mean))
	}
	if c.name == Mahalanobis && offset == 0 {
		return option.Errorf("every class has the mean 0, and the mahalanobis distance sees only the means; choose another {distance}")
	}
	total := floats.Sum(d.variance)
	if total < 1e-10*offset {
		return option.Errorf("the means are %.0e times the deviations, and second moments that hold both lose the latter; use {center}",
			math.Sqrt(offset/total))
	}
	if noise > linalg.RankTolerance*(total/slices.Min(d.shares())+offset) {
		return nil // no class has a second moment that would drown it
	}
	for i, label := range d.Labels {
		rank, err := d.rank(i, noise, c.usesMeans())
		if err != nil {
			return err
		}
		if rank < n {
			return option.Errorf("the class %q is singular (rank %d of %d), so at {noise} %g the objective is unbounded; "+
				"raise {noise}, leave it out for the default, or use {shrinkage}", label, rank, d.inputs(), noise)
		}
	}
	return nil
}

// rank returns that of C_i + noise I, or of the covariance in place of C_i.
func (d *Statistics) rank(i int, noise float64, centred bool) (int, error) {
	s := backend.NewScope(d.s)
	defer s.Release()
	c := s.Clone(d.Class(i))
	backend.AddDiagonal(s, c, noise)
	squares, err := backend.Values(s, c.Diagonal())
	if err != nil {
		return 0, err
	}
	if centred {
		s.Gram(s.PutRow(d.Means.RawRowView(i)...), backend.Sum{To: c, Weight: -1})
	}
	span, err := d.factor(s, c, squares)
	return span.Rank(), err
}
