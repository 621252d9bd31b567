package baseline

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/internal/ascent"
)

// fromPool returns, as rows, the filters of a method that needs only the moments of all rows together.
func (f *fitter) fromPool(ctx context.Context) (*mat.Dense, error) {
	all, err := moments.Gather(ctx, f.s, f.src)
	if err != nil {
		return nil, err
	}
	columns, err := all.Columns()
	if err != nil {
		return nil, err
	}
	variance, err := f.prepare(columns)
	if err != nil {
		return nil, err
	}
	covariance := all.Scatter
	f.s.Combine(covariance, 1/float64(all.Count-1), covariance, 0, backend.Matrix{})
	f.s.Mirror(covariance)
	if f.opt.Standardize {
		rescale(f.s, covariance, covariance, f.out.Scale)
	}
	switch f.out.Method {
	case KPCA:
		return nil, f.kernelComponents(ctx, all.Count, floats.Sum(variance))
	case FA:
		var varying []int
		for j, factor := range columns.Standardizer() {
			if factor > 0 {
				varying = append(varying, j)
			}
		}
		return f.factors(ctx, covariance, variance, varying)
	}
	pairs, err := leading(ctx, f.s, covariance, f.opt.Filters)
	if err != nil {
		return nil, err
	}
	f.fewer(len(pairs.Values), "the rows vary in no more directions")
	return backend.Fetch(f.s, pairs.Vectors.T())
}

// prepare sets the preprocessing and the noise, and returns the variances of the preprocessed columns.
func (f *fitter) prepare(columns moments.Columns) ([]float64, error) {
	standardizer, variance := columns.Standardizer(), slices.Clone(columns.Variance)
	if floats.Max(standardizer) == 0 {
		return nil, moments.ErrConstant
	}
	if f.opt.Center || f.opt.Standardize {
		f.out.Mean = columns.Mean
	}
	if f.opt.Standardize {
		f.out.Scale = standardizer
		floats.Mul(variance, standardizer)
		floats.Mul(variance, standardizer)
	}
	f.out.Noise = sqfa.DefaultNoiseShare * floats.Sum(variance)
	if f.opt.Noise != nil {
		f.out.Noise = *f.opt.Noise
	}
	return variance, nil
}

// rescale sets dst = D a D, where D has the factors on its diagonal. dst may be a.
func rescale(b backend.Backend, dst, a backend.Matrix, factors []float64) {
	s := backend.NewScope(b)
	defer s.Release()
	d := s.PutRow(factors...).Repeat(a.Rows, a.Cols)
	s.Multiply(dst, a, d)
	s.Multiply(dst, dst, d.T())
}

// leading is [linalg.Largest] without the eigenvalues that are only rounding.
func leading(ctx context.Context, s *backend.Scope, a backend.Matrix, k int) (linalg.Eigenpairs, error) {
	pairs, err := linalg.Largest(ctx, s, a, min(k, a.Rows))
	if err != nil {
		return pairs, err
	}
	least := linalg.RankTolerance * pairs.Values[0]
	pairs.Values = slices.DeleteFunc(pairs.Values, func(v float64) bool { return !(v > least) })
	if len(pairs.Values) == 0 {
		return pairs, moments.ErrConstant
	}
	pairs.Vectors = pairs.Vectors.ColRange(0, len(pairs.Values))
	return pairs, nil
}

const (
	// leastUniqueness is the least share of a column's variance that is its own. Without it the likelihood of columns that
	// depend on each other would have no bound.
	leastUniqueness   = 1e-6
	factorEvaluations = 1000
)

// factors fits the covariance LL' + diag(psi), on the correlations of the columns that vary. The likelihood has local
// maxima, so psi starts both equal in the data's units and as an equal share of each variance.
func (f *fitter) factors(ctx context.Context, covariance backend.Matrix, variance []float64, varying []int) (*mat.Dense, error) {
	n := len(varying)
	scale, inUnits := make([]float64, n), make([]float64, n)
	for i, j := range varying {
		scale[i] = 1 / math.Sqrt(variance[j])
		inUnits[i] = math.Log(min(1, 0.1*floats.Sum(variance)/float64(n)/variance[j])) / math.Sqrt(float64(n))
	}
	p := &profile{b: f.s, correlation: f.s.New(n, n), k: min(n, f.opt.Filters)}
	f.s.Select(p.correlation, covariance, varying, varying)
	rescale(f.s, p.correlation, p.correlation, scale)
	likelihood := func(x []float64) (float64, []float64, error) { return p.evaluate(ctx, x) }
	starts := [][]float64{inUnits, slices.Repeat([]float64{math.Log(0.5) / math.Sqrt(float64(n))}, n)}
	best, err := f.maximize(ctx, likelihood, starts, factorEvaluations, ascent.Options{Scale: 1})
	if err != nil {
		return nil, err
	}
	if _, _, err := likelihood(best); err != nil {
		return nil, err
	}
	k := floats.Count(func(theta float64) bool { return theta > 0.5 }, p.values) // a factor without loadings has about 1
	f.fewer(k, "the rows vary in no more directions")
	rows := mat.NewDense(k, len(variance), nil)
	for factor := range k {
		for i, j := range varying {
			rows.Set(factor, j, p.vectors.At(i, factor)/(p.weights[i]*scale[i]))
		}
	}
	return rows, nil
}

// maximize maximises a function from each start, and returns the highest point.
func (f *fitter) maximize(ctx context.Context, fn ascent.Function, starts [][]float64, evaluations int, opt ascent.Options,
) ([]float64, error) {
	var best *ascent.LBFGS
	for i, start := range starts {
		c, err := ascent.Maximize(ctx, fn, start, evaluations, opt)
		if err != nil {
			return nil, err
		}
		f.opt.Progress(float64(i+1) / float64(len(starts)))
		if best == nil || c.Value() > best.Value() {
			best = c
		}
	}
	if !best.Converged {
		f.warn("it had not come to rest after %d steps", best.Steps())
	}
	return best.Best, nil
}

// profile is the likelihood of factor analysis with the best loadings for each psi (Lawley and Maxwell's reduction). With
// the k largest eigenpairs (theta, u) of psi^-1/2 R psi^-1/2, those loadings are psi^1/2 u sqrt(theta - 1).
type profile struct {
	b           backend.Backend
	correlation backend.Matrix // R
	k           int

	// psi^-1/2, theta and u at the last point.
	weights, values []float64
	vectors         *mat.Dense
}

// evaluate returns twice the mean log likelihood, less a constant, at psi = leastUniqueness + exp(x sqrt(n)).
func (p *profile) evaluate(ctx context.Context, x []float64) (value float64, gradient []float64, err error) {
	s := backend.NewScope(p.b)
	defer s.Release()
	n, stretch := len(x), math.Sqrt(float64(len(x)))
	psi := make([]float64, n)
	p.weights, gradient = make([]float64, n), make([]float64, n)
	for i := range x {
		psi[i] = leastUniqueness + math.Exp(x[i]*stretch)
		p.weights[i] = 1 / math.Sqrt(psi[i])
		value -= math.Log(psi[i]) + 1/psi[i] - 1
		gradient[i] = 1/psi[i] - 1
	}
	weighted := s.New(n, n)
	rescale(s, weighted, p.correlation, p.weights)
	pairs, err := linalg.Largest(ctx, s, weighted, p.k)
	if err != nil {
		return 0, nil, err
	}
	if p.vectors, err = backend.Fetch(s, pairs.Vectors); err != nil {
		return 0, nil, err
	}
	p.values = pairs.Values
	for factor, theta := range p.values {
		excess := max(0, theta-1)
		value += excess - math.Log1p(excess)
		for i := range gradient {
			gradient[i] -= excess * p.vectors.At(i, factor) * p.vectors.At(i, factor)
		}
	}
	for i := range gradient {
		gradient[i] *= stretch * (1 - leastUniqueness/psi[i])
	}
	return value, gradient, nil
}
