package heuristics

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
)

// quadratic is the design of an expansion whose functions are the products f_i f_j of a few factors, all but the
// first. It never expands. The moments of z are fourth moments of f, of which only a third differ, and so are the
// coefficients of a whitened norm. Everything that is linear in z is a quadratic form in f.
//
// The fourth moments are raw sums. That costs no digits here, since the simulated inputs have zero mean and unit
// variance, unless the expansion's own functions are nearly constant; sums hands those to the plain design.
type quadratic struct {
	blocks
	plan *expansion.Plan
}

// eachFactors passes f the factors of each block of x. The blocks are long, since each costs a pass over the table.
func (d quadratic) eachFactors(x backend.Matrix, f func(s *backend.Scope, factors backend.Matrix, from, to int)) {
	const rows = 1 << 14
	for from := 0; from < x.Rows && d.ctx.Err() == nil; from += rows {
		to, s := min(x.Rows, from+rows), backend.NewScope(d.s)
		f(s, d.plan.Factors(s, x.RowRange(from, to)), from, to)
		s.Release()
	}
}

// eachPair visits the functions of z with the place of each in an n x n matrix over the factors.
func (d quadratic) eachPair(visit func(function, place int)) {
	n, function := d.train.Cols+1, 0
	for i := range n {
		for j := max(i, 1); j < n; j++ {
			visit(function, i*n+j)
			function++
		}
	}
}

func (d quadratic) sums(y backend.Matrix) (sums, error) {
	n, rows := d.train.Cols+1, float64(d.train.Rows)
	fourth, second := d.s.New(d.dim+1, d.dim+1), d.s.New(2*n, n)
	d.eachFactors(d.train, func(s *backend.Scope, f backend.Matrix, from, to int) {
		s.QuadraticGram(fourth, f)
		s.Gram(f, backend.Sum{To: second.RowRange(0, n), Weight: 1 / rows})
		weighted := s.New(f.Rows, n)
		s.Multiply(weighted, f, y.RowRange(from, to).Repeat(f.Rows, n))
		s.Gemm(1, weighted.T(), f, 1, second.RowRange(n, 2*n))
	})
	products, err := backend.Values(d.s, second)
	if err != nil {
		return sums{}, err
	}
	mean, cross := make([]float64, d.dim), make([]float64, d.dim)
	d.eachPair(func(function, place int) { mean[function], cross[function] = products[place], products[n*n+place] })
	scatter := fourth.Square(1, d.dim+1)
	d.s.Gram(d.s.PutRow(mean...), backend.Sum{To: scatter, Weight: -rows})
	variance, err := backend.Values(d.s, scatter.Diagonal())
	if err != nil {
		return sums{}, err
	}
	floats.Scale(1/(rows-1), variance)
	for i, v := range variance {
		if !variesEnough(v, mean[i]) {
			d.s.Free(fourth)
			return d.blocks.sums(y)
		}
	}
	return sums{moments.Columns{Mean: mean, Variance: variance}, scatter, d.s.Put(d.dim, 1, cross)}, d.ctx.Err()
}

// variesEnough reports whether raw sums keep 13 digits of a function's variance.
func variesEnough(variance, mean float64) bool {
	return variance > 1e-2*mean*mean && !math.IsInf(variance, 0)
}

// coefficients returns z w as a quadratic form in the factors: an upper triangle, in row-major order.
func (d quadratic) coefficients(w []float64) []float64 {
	n := d.train.Cols + 1
	form := make([]float64, n*n)
	d.eachPair(func(function, place int) { form[place] = w[function] })
	return form
}

func (d quadratic) predict(dst, x backend.Matrix, w []float64) {
	form := d.s.Put(x.Cols+1, x.Cols+1, d.coefficients(w))
	d.eachFactors(x, func(s *backend.Scope, f backend.Matrix, from, to int) {
		s.RowDots(dst.RowRange(from, to), s.Product(f, form), f)
	})
}

// whitenedNorms expands (z - mean)' P (z - mean), where P is the inverse of the covariance. Its first term is a quartic
// form of the factors.
func (d quadratic) whitenedNorms(span linalg.Span, sums sums) ([]float64, error) {
	if span.Columns != nil {
		return d.blocks.whitenedNorms(span, sums)
	}
	s := d.s
	mean := s.Put(d.dim, 1, sums.Mean)
	s.Solve(span.R, true, mean)
	whitenedMean, err := backend.Values(s, mean)
	if err != nil {
		return nil, err
	}
	// The three terms are about as large as the last, and must not dwarf their sum, which is about the dimension.
	last := floats.Dot(whitenedMean, whitenedMean)
	if last > 1e4*float64(d.dim) {
		return d.blocks.whitenedNorms(span, sums)
	}
	s.Free(sums.scatter)
	precision, norms := s.New(d.dim+1, d.dim+1), s.New(d.train.Rows, 2)
	span.Precision(s, precision.Square(1, d.dim+1))
	d.eachFactors(d.train, func(s *backend.Scope, f backend.Matrix, from, to int) {
		s.QuarticForm(norms.RowRange(from, to).ColRange(0, 1), f, precision)
	})
	s.Solve(span.R, false, mean)
	weights, err := backend.Values(s, mean)
	if err != nil {
		return nil, err
	}
	d.predict(norms.ColRange(1, 2), d.train, weights)
	s.Combine(norms.ColRange(0, 1), 1, norms.ColRange(0, 1), -2, norms.ColRange(1, 2))
	squares, err := backend.Values(s, norms.ColRange(0, 1))
	floats.AddConst(last, squares)
	return squares, err
}
