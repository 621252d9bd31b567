package sfa

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/model"
	"github.com/lento/lento/option"
)

// Form is a feature as a function of a row x, with its delayed rows beside it: d'Hd/2 + F'd + C, where d = x - Mean.
type Form struct {
	H *mat.SymDense
	F []float64
	C float64
}

// Stimuli holds the rows at a given distance from the model's Mean that excite and inhibit a feature most, less that
// mean, and the feature's responses to them.
type Stimuli struct {
	Excitatory, Inhibitory []float64
	Highest, Lowest        float64
}

// ErrNotQuadratic is wrapped by the error for a model whose features are no quadratic functions.
var ErrNotQuadratic = errors.New("the features are not quadratic")

// Quadratic holds a model's features as quadratic forms, for their analysis as in Berkes and Wiskott's work on complex
// cells. It keeps them within the subspace that the model sees, which PCA can make far smaller than a row.
type Quadratic struct {
	// Norm is the root mean square distance of the training rows from their mean, within that subspace. It is 0 if the
	// model does not tell, as with raw input.
	Norm  float64
	basis *mat.Dense // orthonormal columns
	forms []Form     // in that basis
}

// Quadratic returns the forms of a model with an expansion of degree 2 at most, such as qexp or sexp.
func (m *Model) Quadratic(ctx context.Context) (*Quadratic, error) {
	forms, err := m.expandedForms(ctx)
	if err != nil {
		return nil, err
	}
	// The expansion takes u = P'd. With P = basis R, that is R' times the coordinates of d in the basis.
	projection := m.Projection
	n := len(m.Mean)
	if projection == nil {
		projection = mat.NewDense(n, n, nil)
		for i := range n {
			projection.Set(i, i, 1)
			if m.Scale != nil {
				projection.Set(i, i, m.Scale[i])
			}
		}
	}
	var svd mat.SVD // which never ends on numbers that are not finite
	if !(mat.Norm(projection, 1) <= math.MaxFloat64) || !svd.Factorize(projection, mat.SVDThin) {
		return nil, errors.New("the model's projection cannot be factored")
	}
	q := &Quadratic{basis: new(mat.Dense)}
	svd.UTo(q.basis)
	var r mat.Dense
	r.Mul(q.basis.T(), projection)
	for _, form := range forms {
		q.forms = append(q.forms, form.through(&r))
	}
	// Each u has unit variance, so the variance along a vector of the basis is 1 over its squared singular value.
	whitened := m.Projection != nil && (m.Options.Input != Raw || m.Expansion.IsPolynomial())
	for _, value := range svd.Values(nil) {
		if (whitened || m.Scale != nil) && value > 0 {
			q.Norm = math.Hypot(q.Norm, 1/value)
		}
	}
	return q, nil
}

// through returns the form of d, where f is that of a'd.
func (f Form) through(a mat.Matrix) Form {
	n, k := a.Dims()
	var h mat.Dense
	h.Product(a, f.H, a.T())
	linear := mat.NewVecDense(n, nil)
	linear.MulVec(a, mat.NewVecDense(k, f.F))
	return Form{mat.NewSymDense(n, h.RawMatrix().Data), linear.RawVector().Data, f.C}
}

// At returns the feature's response to the row Mean + d.
func (f Form) At(d []float64) float64 {
	v := mat.NewVecDense(len(d), d)
	return mat.Inner(v, f.H, v)/2 + floats.Dot(f.F, d) + f.C
}

// expandedForms returns the forms of the expansion's input. A quadratic is fixed by its values at 0, at -e_i and e_i, and
// at e_i + e_j; a few more points show whether the features are one, however their expansion is spelt.
func (m *Model) expandedForms(ctx context.Context) (forms []Form, err error) {
	const checks = 4
	k := len(m.Mean)
	if m.Projection != nil {
		_, k = m.Projection.Dims()
	}
	if dim := m.Expansion.Dim(k); dim > 4*k*(k+3) || dim > k && k > 1000 {
		return nil, fmt.Errorf("%w, or too many to analyse: the expansion is %s", ErrNotQuadratic, m.Expansion.Label())
	}
	pairs := k * (k - 1) / 2
	if m.Expansion.IsIdentity() {
		pairs = 0
	}
	points := mat.NewDense(checks+1+2*k+pairs, k, nil)
	copy(points.RawMatrix().Data, linalg.Normal(rand.New(rand.NewPCG(1, 1)), checks*k))
	zero := checks
	plus, minus, pair := zero+1, zero+1+k, zero+1+2*k
	for i := range k {
		points.Set(plus+i, i, 1)
		points.Set(minus+i, i, -1)
		for j := 0; j < i && pairs > 0; j++ {
			points.Set(pair+i*(i-1)/2+j, i, 1)
			points.Set(pair+i*(i-1)/2+j, j, 1)
		}
	}
	b := cpu.New(cpu.Options{})
	defer func() { err = errors.Join(err, b.Close()) }()
	var values []float64
	top := model.Map{Mean: make([]float64, k), Expansion: m.Expansion, Center: m.Center, Weights: m.Weights}
	err = top.Transform(ctx, b, dataset.FromMatrices(points), func(b dataset.Block) error {
		values = append(values, b.Data...)
		return nil
	})
	for feature := 0; feature < m.Outputs() && err == nil; feature++ {
		y := mat.Col(nil, feature, mat.NewDense(len(values)/m.Outputs(), m.Outputs(), values))
		f := Form{mat.NewSymDense(k, nil), make([]float64, k), y[zero]}
		for i := range k {
			f.F[i] = (y[plus+i] - y[minus+i]) / 2
			for j := 0; j < i && pairs > 0; j++ {
				f.H.SetSym(j, i, y[pair+i*(i-1)/2+j]-y[plus+i]-y[plus+j]+f.C)
			}
			if !m.Expansion.IsIdentity() {
				f.H.SetSym(i, i, y[plus+i]+y[minus+i]-2*f.C)
			}
		}
		for i := range checks {
			if math.Abs(f.At(points.RawRowView(i))-y[i]) > 1e-11*float64(k*k)*floats.Norm(y, math.Inf(1)) {
				return nil, option.Errorf("%w: the expansion is %s; fit with {expansion} qexp", ErrNotQuadratic, m.Expansion.Label())
			}
		}
		forms = append(forms, f)
	}
	return forms, err
}

// Form returns the form of a feature, counted from 0.
func (q *Quadratic) Form(feature int) Form { return q.forms[feature].through(q.basis) }

// Stimuli returns the optimal stimuli of a feature, counted from 0, that have the given positive norm.
func (q *Quadratic) Stimuli(feature int, norm float64) (Stimuli, error) {
	f := q.forms[feature]
	if !(norm > 0 && norm*norm <= math.MaxFloat64) {
		return Stimuli{}, errors.New("the norm of a stimulus must be positive and finite")
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(f.H, true) {
		return Stimuli{}, errors.New("the quadratic form has no eigenvectors")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	linalg.FixSigns(&vectors, &vectors)
	extreme := func(sign float64) ([]float64, float64) {
		var linear, within, stimulus mat.VecDense
		linear.MulVec(vectors.T(), mat.NewVecDense(len(f.F), f.F))
		linear.ScaleVec(sign, &linear)
		values := eigen.Values(nil)
		floats.Scale(sign, values)
		within.MulVec(&vectors, mat.NewVecDense(len(values), highestOnSphere(values, linear.RawVector().Data, norm)))
		stimulus.MulVec(q.basis, &within)
		return stimulus.RawVector().Data, f.At(within.RawVector().Data)
	}
	var s Stimuli
	s.Excitatory, s.Highest = extreme(1)
	s.Inhibitory, s.Lowest = extreme(-1)
	return s, nil
}

// highestOnSphere maximises the sum of h_i x_i^2 / 2 + f_i x_i over |x| = r. At the maximum x_i = f_i / (max h - h_i + t)
// for some t >= 0, and |x| falls as t grows. If even t = 0 leaves x too short, the axis of max h takes the rest.
func highestOnSphere(h, f []float64, r float64) []float64 {
	top, x := floats.MaxIdx(h), make([]float64, len(h))
	at := func(t float64) float64 {
		for i := range x {
			x[i] = f[i] / (h[top] - h[i] + t)
		}
		return floats.Norm(x, 2)
	}
	high := max(floats.Norm(f, 2)/r, 1e-200)
	low := 1e-100 * high
	for range 80 {
		if t := math.Sqrt(low) * math.Sqrt(high); at(t) > r {
			low = t
		} else {
			high = t
		}
	}
	length := at(high)
	x[top] = math.Copysign(math.Sqrt(x[top]*x[top]+max(0, (r-length)*(r+length))), x[top])
	return x
}
