package heuristics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/moments"
)

// Ov needs one least-squares solution, and no covariance matrix. With Z the centred expansion, this file solves
// Z'Z w = Z'y by preconditioned conjugate gradients. For a quadratic expansion, Z w is a quadratic form of each row's
// factors, and Z'r is a weighted Gram matrix of the factors. Vectors over the functions are rows on the backend.

// residualTolerance is the share of its first size at which the preconditioned residual counts as 0.
const residualTolerance = 1e-9

// affordableSteps returns how many steps cost as much as forming and factoring the covariance, or 0 if conjugate gradients
// are unlikely to end within those.
func (d quadratic) affordableSteps() int {
	const fewestSteps, mostSteps, rowsPerFunction = 50, 200, 3
	rows, n, dim := float64(d.train.Rows), float64(d.train.Cols+1), float64(d.dim)
	steps := (rows*n*n*n*n/12 + dim*dim*dim/3) / (3 * rows * n * n)
	if steps < fewestSteps || rows < rowsPerFunction*dim {
		return 0
	}
	return int(min(steps, mostSteps))
}

// A weighted Gram matrix is small and its sums are long, so threads share it by parts of this many rows.
const partRows = 128

// normalEquations holds the factors of all training rows.
type normalEquations struct {
	quadratic
	factors backend.Matrix // with rows of zeros up to a whole number of parts
	places  []int          // of each function in an n x n matrix over the factors
	mean    []float64
}

// solveIteratively returns the mean of the functions and their weights for the centred column y. The weights are nil if
// the steps do not suffice, or a function varies too little for raw sums.
func (d quadratic) solveIteratively(y backend.Matrix, steps int) (mean, weights []float64, err error) {
	d.s = backend.NewScope(d.s)
	defer d.s.Release()
	e := &normalEquations{quadratic: d, factors: d.s.New((d.train.Rows+partRows-1)/partRows*partRows, d.train.Cols+1)}
	d.eachFactors(d.train, func(s *backend.Scope, f backend.Matrix, from, to int) {
		backend.Copy(s, e.factors.RowRange(from, to), f)
	})
	d.eachPair(func(_, place int) { e.places = append(e.places, place) })
	scatters, err := e.describeFunctions()
	if scatters == nil {
		return nil, nil, err
	}
	inverse, err := e.precondition(scatters)
	if inverse == nil {
		return nil, nil, err
	}
	weights, err = e.conjugateGradients(y, inverse, steps)
	return e.mean, weights, err
}

// describeFunctions sets the mean, and returns the diagonal of Z'Z. It returns nil if that would lose digits.
func (e *normalEquations) describeFunctions() ([]float64, error) {
	s := backend.NewScope(e.s)
	defer s.Release()
	n, rows := e.factors.Cols, float64(e.train.Rows)
	sums, squares := s.New(2*n, n).Stacked(2), s.New(e.blockRows(), n)
	e.eachBlock(func(f backend.Matrix, _ int) {
		s.Gram(f, backend.Sum{To: sums.Member(0), Weight: 1})
		s.Multiply(squares.RowRange(0, f.Rows), f, f)
		s.Gram(squares.RowRange(0, f.Rows), backend.Sum{To: sums.Member(1), Weight: 1})
	})
	values, err := backend.Values(s, sums)
	if err != nil {
		return nil, err
	}
	var scatters []float64
	for _, place := range e.places {
		mean := values[place] / rows
		scatter := values[n*n+place] - rows*mean*mean
		if !variesEnough(scatter/(rows-1), mean) {
			return nil, nil
		}
		e.mean, scatters = append(e.mean, mean), append(scatters, scatter)
	}
	return scatters, nil
}

func (e *normalEquations) blockRows() int {
	const fewestParts, mostParts = 16, 256
	parts := min(max(moments.BlockRows(e.s, e.factors.Cols)/partRows, fewestParts), mostParts)
	return min(e.factors.Rows, parts*partRows)
}

func (e *normalEquations) eachBlock(visit func(f backend.Matrix, from int)) {
	rows := e.blockRows()
	for from := 0; from < e.factors.Rows; from += rows {
		visit(e.factors.RowRange(from, min(from+rows, e.factors.Rows)), from)
	}
}

// approximateInverse stands for diag(reciprocals) - V'V.
type approximateInverse struct {
	reciprocals, v, image backend.Matrix
}

func (m *approximateInverse) apply(b backend.Backend, dst, x backend.Matrix) {
	b.Multiply(dst, x, m.reciprocals)
	b.RowDots(m.image, m.v, x.Repeat(m.v.Rows, x.Cols))
	b.Gemm(-1, m.image.T(), m.v, 1, dst)
}

// precondition inverts a model of Z'Z by Woodbury's identity. The model is U'U for the smooth course of the functions in
// time, plus a diagonal for the noise. It returns nil if the model is not definite.
func (e *normalEquations) precondition(scatters []float64) (*approximateInverse, error) {
	s := e.s
	u := e.smoothCourse()
	squares := s.New(u.Rows, e.dim)
	s.Multiply(squares, u, u)
	noise, err := backend.Values(s, s.Product(s.PutRow(1).Repeat(1, u.Rows), squares))
	if err != nil {
		return nil, err
	}
	for i, smooth := range noise {
		noise[i] = 1 / (scatters[i] - smooth)
	}
	if !(floats.Min(noise) > 0) {
		return nil, nil
	}
	m := &approximateInverse{reciprocals: s.PutRow(noise...), v: squares, image: s.New(u.Rows, 1)}
	s.Multiply(m.v, u, m.reciprocals.Repeat(u.Rows, e.dim))
	core := s.Identity(u.Rows)
	s.Gemm(1, m.v, u.T(), 1, core)
	if definite, err := s.Cholesky(core); !definite {
		return nil, err
	}
	s.Solve(core, true, m.v)
	return m, nil
}

// smoothCourse returns the functions' coefficients on the first cosines in time, a row for each cosine. The products of
// harmonics 1 to k hold the cosines up to 2 k. The coefficients come from sums over short stretches of rows.
func (e *normalEquations) smoothCourse() backend.Matrix {
	const stretchesPerCosine, stretchesAtOnce = 4, 64
	n, cosines := e.factors.Cols, 2*e.train.Cols
	length := max(1, e.train.Rows/(stretchesPerCosine*cosines))
	stretches := e.train.Rows / length
	u := e.s.New(cosines, e.dim)

	s := backend.NewScope(e.s)
	defer s.Release()
	basis, scale := make([]float64, cosines*stretches), math.Sqrt(2/float64(stretches*length))
	for i := range basis {
		k, stretch := float64(i/stretches+1), float64(i%stretches)
		basis[i] = scale * math.Cos(math.Pi*k*(stretch+0.5)/float64(stretches))
	}
	transform := s.Put(cosines, stretches, basis)
	grams, sums := s.New(stretchesAtOnce, n*n), s.New(stretchesAtOnce, e.dim)
	for from := 0; from < stretches; from += stretchesAtOnce {
		count := min(stretchesAtOnce, stretches-from)
		f := e.factors.RowRange(from*length, (from+count)*length).Stacked(count)
		s.Gemm(1, f.T(), f, 0, grams.Reshape(count*n, n).Stacked(count))
		s.Select(sums.RowRange(0, count), grams.RowRange(0, count), nil, e.places)
		s.Gemm(1, transform.ColRange(from, from+count), sums.RowRange(0, count), 1, u)
	}
	return u
}

// eachBand visits bands of the columns of an n x n matrix. Only their rows up to to-1 meet its upper triangle.
func eachBand(n int, visit func(from, to int)) {
	const band = 24
	for from := 0; from < n; from += band {
		visit(from, min(from+band, n))
	}
}

// conjugateGradients returns the solution, or nil if the steps do not suffice.
func (e *normalEquations) conjugateGradients(y backend.Matrix, inverse *approximateInverse, steps int) ([]float64, error) {
	s, n := e.s, e.factors.Cols
	form, grams, gram, pair := s.New(n, n), s.New(e.blockRows()/partRows, n*n), s.New(1, n*n), s.New(2, e.dim)
	target, one := s.New(e.factors.Rows, 1), s.PutRow(1)
	backend.Copy(s, target.RowRange(0, y.Rows), y)
	scratch, values, offset := s.New(e.blockRows(), n), s.New(e.blockRows(), 1), s.New(1, 1)

	// project returns Z'r, and that times the inverse. r has the mean 0, and rowsOf gives its part for each block.
	project := func(rowsOf func(f backend.Matrix, from int) backend.Matrix) (plain, preconditioned []float64, err error) {
		e.eachBlock(func(f backend.Matrix, from int) {
			r, weighted := rowsOf(f, from), scratch.RowRange(0, f.Rows)
			s.Multiply(weighted, f, r.Repeat(f.Rows, n))
			parts, earlier := f.Rows/partRows, float64(min(from, 1))
			left, right, sums := weighted.Stacked(parts), f.Stacked(parts), grams.Reshape(parts*n, n).Stacked(parts)
			eachBand(n, func(from, to int) {
				s.Gemm(1, left.ColRange(0, to).T(), right.ColRange(from, to), earlier, sums.RowRange(0, to).ColRange(from, to))
			})
		})
		s.Gemm(1, one.Repeat(1, grams.Rows), grams, 0, gram)
		s.Select(pair.RowRange(0, 1), gram, nil, e.places)
		inverse.apply(s, pair.RowRange(1, 2), pair.RowRange(0, 1))
		both, err := backend.Values(s, pair)
		return both[:e.dim], both[e.dim:], err
	}
	// expand returns the part of Z w for a block, with w in form and its product with the mean in offset.
	expand := func(f backend.Matrix, _ int) backend.Matrix {
		image, r := scratch.RowRange(0, f.Rows), values.RowRange(0, f.Rows)
		eachBand(n, func(from, to int) {
			s.Gemm(1, f.ColRange(0, to), form.RowRange(0, to).ColRange(from, to), 0, image.ColRange(from, to))
		})
		s.RowDots(r, image, f)
		s.Combine(r, 1, r, -1, offset.Repeat(f.Rows, 1))
		return r
	}

	residual, gradient, err := project(func(f backend.Matrix, from int) backend.Matrix { return target.RowRange(from, from+f.Rows) })
	weights, direction := make([]float64, e.dim), slices.Clone(gradient)
	size := floats.Dot(residual, gradient)
	goal := residualTolerance * residualTolerance * size
	for step := 0; step < steps && err == nil && e.ctx.Err() == nil; step++ {
		s.Upload(form, e.coefficients(direction))
		s.Upload(offset, []float64{floats.Dot(e.mean, direction)})
		var image, preconditioned []float64
		image, preconditioned, err = project(expand)
		length := size / floats.Dot(direction, image)
		floats.AddScaled(weights, length, direction)
		floats.AddScaled(residual, -length, image)
		floats.AddScaled(gradient, -length, preconditioned)
		previous := size
		size = floats.Dot(residual, gradient)
		if math.Abs(size) <= goal {
			return weights, err
		}
		floats.AddScaledTo(direction, gradient, size/previous, direction)
	}
	return nil, err
}
