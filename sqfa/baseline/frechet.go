package baseline

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/internal/ascent"
	"github.com/lento/lento/sqfa/internal/filters"
)

const (
	spreadEvaluations = 2000
	// The search for the Fréchet mean ends when the mean of the logarithms has this norm, or is lost in rounding.
	meanTolerance, meanSteps = 1e-10, 500
)

// geometryAware starts from the principal components, and from SQFA's filters. Where the classes' matrices commute, the
// two objectives differ only by the number of classes, so SQFA's search among the local maxima serves for both.
func (f *fitter) geometryAware(ctx context.Context, d *sqfa.Statistics) (*mat.Dense, error) {
	opt := f.opt.sqfa()
	opt.Progress = nil
	pairwise, err := d.Fit(ctx, opt)
	if err != nil {
		return nil, err
	}
	components, err := linalg.Principal(ctx, f.s, d.Pooled, f.opt.Filters)
	if err != nil {
		return nil, err
	}
	starts := [][]float64{mat.DenseCopyOf(pairwise.Filters.T()).RawMatrix().Data, components.RawMatrix().Data}
	objective := &spread{b: f.s, second: d.Second, noise: f.out.Noise}
	best, err := f.maximize(ctx, objective.evaluate, starts, spreadEvaluations, ascent.Options{})
	if err != nil {
		return nil, err
	}
	return mat.NewDense(f.opt.Filters, d.Columns(), best), nil
}

// spread is the sum of squared affine-invariant distances from each Psi_i = F'C_iF + noise I to their Fréchet mean M.
//
// M minimises that very sum, so its own movement adds nothing to the derivative, which is exact with M held fixed. With
// W'MW = I and S_i = W'Psi_iW, the derivative by Psi_i is G_i = 2 W S_i^-1 log(S_i) W'.
type spread struct {
	b      backend.Backend
	second backend.Matrix // the C_i, one below another
	noise  float64
	// lead took the arithmetic mean's whitener to W at the last point. It is as good a guess at the next.
	lead *mat.Dense
}

// evaluate takes filters as rows of any length, and sees them scaled to length 1.
func (o *spread) evaluate(point []float64) (float64, []float64, error) {
	values, gradients, err := filters.Constraint{}.Impose(func(points [][]float64) ([]float64, [][]float64, error) {
		value, gradient, err := o.at(points[0])
		return []float64{value}, [][]float64{gradient}, err
	}, o.second.Cols)([][]float64{point})
	if err != nil {
		return 0, nil, err
	}
	return values[0], gradients[0], nil
}

// at returns the sum and its gradient for filters as they are.
func (o *spread) at(rows []float64) (float64, []float64, error) {
	s := backend.NewScope(o.b)
	defer s.Release()
	n := o.second.Cols
	q, m := o.second.Rows/n, len(rows)/n
	f := s.Put(m, n, rows)
	half, psi := s.Product(f, o.second.T()).Abreast(q), s.New(q*m, m).Stacked(q) // F'C_i and Psi_i
	s.Gemm(1, half, f.T(), 0, psi)
	backend.AddDiagonal(s, psi, o.noise)
	value, derivatives, err := o.variance(s, psi)
	if err != nil || math.IsNaN(value) {
		return value, make([]float64, m*n), err
	}
	terms := s.New(q*m, n)
	s.Gemm(2, derivatives, half, 0, terms.Stacked(q))
	gradient, err := backend.Values(s, s.Product(s.PutRow(1).Repeat(1, q), terms.Reshape(q, m*n)))
	return value, gradient, err
}

// variance returns the sum for a contiguous batch of matrices, and the G_i. The sum is NaN if one is not positive
// definite. It finds M by gradient steps whose length suits the least and the greatest curvature.
func (o *spread) variance(s *backend.Scope, psi backend.Matrix) (value float64, derivatives backend.Matrix, err error) {
	q, m := psi.Count, psi.Rows
	batch := func() backend.Matrix { return s.New(q*m, m).Stacked(q) }
	w, half, whitened, logs, vectors, slopes := s.New(m, m), batch(), batch(), batch(), batch(), batch()
	flat := func(a backend.Matrix) backend.Matrix { return a.Member(0).Reshape(q, m*m) }
	shares, mean := s.PutRow(1/float64(q)).Repeat(1, q), s.New(1, m*m)
	average := func(a backend.Matrix) (*mat.Dense, error) {
		s.Gemm(1, shares, flat(a), 0, mean)
		return backend.Fetch(s, mean.Reshape(m, m))
	}
	arithmetic, err := average(psi)
	if err != nil {
		return 0, derivatives, err
	}
	whitener := spectral(arithmetic, func(l float64) float64 { return 1 / math.Sqrt(l) })
	if o.lead != nil {
		whitener.Mul(mat.DenseCopyOf(whitener), o.lead)
	}
	var reciprocals []float64 // of the eigenvalues of each S_i
	for step, last := 0, math.Inf(1); ; step++ {
		s.Upload(w, whitener.RawMatrix().Data)
		s.Gemm(1, psi, w, 0, half)
		s.Gemm(1, w.T(), half, 0, whitened)
		s.Mirror(whitened)
		s.Logarithm(logs, vectors, slopes, whitened, 0)
		drift, err := average(logs)
		if err != nil || floats.HasNaN(drift.RawMatrix().Data) {
			return math.NaN(), derivatives, err
		}
		if reciprocals, err = backend.Values(s, slopes.Diagonal()); err != nil {
			return 0, derivatives, err
		}
		norm := mat.Norm(drift, 2)
		if norm < meanTolerance || norm < 1e-6 && norm >= last {
			break
		}
		last = norm
		if step == meanSteps {
			return 0, derivatives, option.Errorf("the classes are too near to singular for their Fréchet mean; raise {noise}")
		}
		curvature := 0.0
		for class := range slices.Chunk(reciprocals, m) {
			reach := max(1e-9, math.Log(floats.Max(class)/floats.Min(class))/2)
			curvature += reach / math.Tanh(reach) / float64(q)
		}
		whitener.Mul(mat.DenseCopyOf(whitener), spectral(drift, func(l float64) float64 { return math.Exp(-l / (1 + curvature)) }))
	}
	o.lead = new(mat.Dense)
	o.lead.Mul(spectral(arithmetic, math.Sqrt), whitener)
	for i, reciprocal := range reciprocals {
		log := -math.Log(reciprocal)
		value, reciprocals[i] = value+log*log, 2*log*reciprocal
	}
	s.Gemm(1, w, vectors, 0, half)
	s.Multiply(vectors, half, s.Put(q, m, reciprocals).Stacked(q).Repeat(m, m))
	s.Gemm(1, vectors, half.T(), 0, logs)
	return value, logs, nil
}

// spectral applies a function to the eigenvalues of a symmetric matrix. The result is NaN if there are none to be had.
func spectral(a *mat.Dense, fn func(float64) float64) *mat.Dense {
	m := a.RawMatrix().Rows
	var eig mat.EigenSym
	if data := a.RawMatrix().Data; floats.HasNaN(data) || !eig.Factorize(mat.NewSymDense(m, data), true) {
		return mat.NewDense(m, m, slices.Repeat([]float64{math.NaN()}, m*m))
	}
	var vectors, result mat.Dense
	eig.VectorsTo(&vectors)
	values := eig.Values(nil)
	for i, l := range values {
		values[i] = fn(l)
	}
	result.Product(&vectors, mat.NewDiagDense(m, values), vectors.T())
	return &result
}
