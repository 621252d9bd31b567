package sqfa

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// Arrays holds class statistics that were computed elsewhere. All but Matrices may be left out.
type Arrays struct {
	// Matrices holds each class's second moments E[xx'], or its covariance if Covariances is set.
	Matrices    []mat.Matrix
	Covariances bool
	// Means has a row for each class. The default is zeros.
	Means *mat.Dense
	// Counts holds each class's number of rows. The matrices are taken to have been divided by it.
	Counts []int
	// Labels names the classes. The default is their numbers, from 0.
	Labels []string
}

// arrayTolerance is what rounding may leave, relative to the diagonal, in arrays that were computed in float32.
const arrayTolerance = 1e-5

// FromArrays is [Gather] for a user's own statistics. Each matrix must be symmetric and positive semidefinite.
func FromArrays(b backend.Backend, a Arrays, opt Options) (*Statistics, error) {
	if err := opt.ValidateWithoutRows(); err != nil {
		return nil, err
	}
	if opt.OAS && a.Counts == nil {
		return nil, option.Errorf("{shrinkage} oas needs each class's number of rows; give {counts}, or a share as the shrinkage")
	}
	if err := a.complete(); err != nil {
		return nil, err
	}
	return onBackend(b, func(b backend.Backend) (*Statistics, error) { return a.statistics(b, opt) })
}

// statistics checks the complete arrays, and puts them on the backend.
func (a *Arrays) statistics(b backend.Backend, opt Options) (*Statistics, error) {
	q, n := a.Means.Dims()
	if need := 8 * float64(q+4) * float64(n) * float64(n); need > float64(b.Info().Memory) {
		return nil, fmt.Errorf("%w: %d matrices of order %d need %s where %s is available",
			backend.ErrMemory, q, n, hostmem.Format(need), hostmem.Format(float64(b.Info().Memory)))
	}
	for i, label := range a.Labels {
		if err := a.check(b, i); err != nil {
			return nil, fmt.Errorf("the matrix of the class %q %w", label, err)
		}
	}
	return newStatistics(b, a.Labels, a.Counts, a.columns(), opt, func(i int, mean, covariance, shift backend.Matrix) {
		a.upload(b, i, mean, covariance)
		b.Combine(mean, 1, mean, -1, shift)
	})
}

// complete fills in the defaults, and checks that the arrays fit together.
func (a *Arrays) complete() error {
	q := len(a.Matrices)
	if q < 2 {
		return fmt.Errorf("SQFA needs the matrices of at least two classes, and there are %d", q)
	}
	n, _ := a.Matrices[0].Dims()
	for i, c := range a.Matrices {
		if rows, cols := c.Dims(); rows != n || cols != n || n == 0 {
			return fmt.Errorf("matrix %d is %d x %d, and all must be square and of one size", i+1, rows, cols)
		}
	}
	if a.Means == nil {
		a.Means = mat.NewDense(q, n, nil)
	}
	if a.Labels == nil {
		for i := range q {
			a.Labels = append(a.Labels, strconv.Itoa(i))
		}
	}
	switch rows, cols := a.Means.Dims(); {
	case rows != q || cols != n:
		return fmt.Errorf("the means are %d x %d, and %d matrices of order %d need %d x %d", rows, cols, q, n, q, n)
	case !finite(a.Means):
		return errors.New("the means are not finite")
	case len(a.Labels) != q || len(slices.Compact(slices.Sorted(slices.Values(a.Labels)))) != q:
		return fmt.Errorf("%d matrices need as many different labels", q)
	case a.Counts == nil:
		a.Counts = make([]int, q)
		return nil
	case len(a.Counts) != q || slices.Min(a.Counts) < 2:
		return fmt.Errorf("%d matrices need as many counts, each at least 2", q)
	}
	return nil
}

func finite(a mat.Matrix) bool { return math.Abs(mat.Sum(a)) <= math.MaxFloat64 }

// check returns what is wrong with matrix i, as the end of a sentence.
func (a *Arrays) check(b backend.Backend, i int) error {
	c := mat.DenseCopyOf(a.Matrices[i])
	if !finite(c) {
		return errors.New("is not finite")
	}
	n := c.RawMatrix().Rows
	roots, margin := make([]float64, n), make([]float64, n)
	for j := range n {
		if c.At(j, j) < 0 {
			return fmt.Errorf("is not positive semidefinite: entry %d of its diagonal is %g", j+1, c.At(j, j))
		}
		roots[j], margin[j] = math.Sqrt(c.At(j, j)), max(arrayTolerance*c.At(j, j), 1e-290)
		for k := range j {
			if math.Abs(c.At(j, k)-c.At(k, j)) > arrayTolerance*roots[j]*roots[k] {
				return fmt.Errorf("is not symmetric: it has %g in row %d and column %d, and %g across the diagonal",
					c.At(j, k), j+1, k+1, c.At(k, j))
			}
		}
	}
	s := backend.NewScope(b)
	defer s.Release()
	definite := func(r backend.Matrix) (bool, error) {
		s.Combine(r.Diagonal(), 1, r.Diagonal(), 1, s.PutRow(margin...).T())
		return s.Cholesky(r)
	}
	covariance := s.New(n, n)
	a.upload(s, i, s.New(1, n), covariance)
	if ok, err := definite(covariance); ok || err != nil {
		return err
	}
	if ok, _ := definite(s.PutDense(c)); ok { // a failure of the backend sticks, and shows later
		return option.Errorf("is too small to be the second moments about that class's mean; if it is a covariance, use {covariances}")
	}
	return errors.New("is not positive semidefinite, as second moments and covariances are")
}

// upload sets the mean of class i, and the upper triangle of its covariance.
func (a *Arrays) upload(b backend.Backend, i int, mean, covariance backend.Matrix) {
	b.Upload(mean, a.Means.RawRowView(i))
	b.Upload(covariance, mat.DenseCopyOf(a.Matrices[i]).RawMatrix().Data)
	if !a.Covariances {
		b.Gram(mean, backend.Sum{To: covariance, Weight: -1})
	}
}

// columns returns the mean and the variance of each column over all classes.
func (a *Arrays) columns() moments.Columns {
	all, n := &Statistics{Counts: a.Counts}, a.Means.RawMatrix().Cols
	c, shares := moments.Columns{Mean: make([]float64, n), Variance: make([]float64, n)}, all.shares()
	for i, share := range shares {
		floats.AddScaled(c.Mean, share, a.Means.RawRowView(i))
	}
	for i, share := range shares {
		for j, mean := range a.Means.RawRowView(i) {
			own := a.Matrices[i].At(j, j)
			if !a.Covariances {
				own = max(0, own-mean*mean)
			}
			c.Variance[j] += share * (own + (mean-c.Mean[j])*(mean-c.Mean[j]))
		}
	}
	if rows := float64(all.samples()); rows > 0 {
		floats.Scale(rows/(rows-1), c.Variance)
	}
	return c
}
