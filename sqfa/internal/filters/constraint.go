// Package filters holds the coordinates in which linear filters are optimised: any point stands for filters that obey a
// [Constraint], and a [Whitening] evens out the curvature. Filters lie one after another in a slice, as rows do.
package filters

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Objective returns the value and the gradient of a function at each of several points, so that starts share each pass
// over the data. A point is the filters as rows. The value is NaN where the function is undefined.
type Objective func(points [][]float64) (values []float64, gradients [][]float64, err error)

// Constraint says which filters are allowed. By default all have length 1.
type Constraint struct {
	Frozen     int // this many, the first, do not move
	Orthogonal bool
	// OneSphere asks of the filters that move only that their squared lengths have a mean of 1. It suits an objective
	// that no rotation of the filters changes, since [Constraint.Standardise] then gives each the length 1 for free.
	// It excludes Orthogonal.
	OneSphere bool
}

// Apply makes rows of n entries obey the constraint, and returns the lengths by which it divided them.
func (c Constraint) Apply(rows []float64, n int) (lengths []float64) {
	if c.OneSphere {
		lengths = Normalise(rows[:c.Frozen*n], n)
		return append(lengths, scaleTogether(rows[c.Frozen*n:], n)...)
	}
	if !c.Orthogonal {
		return Normalise(rows, n)
	}
	var earlier [][]float64
	for row := range slices.Chunk(rows, n) {
		lengths, earlier = append(lengths, Orthonormalise(row, earlier)), append(earlier, row)
	}
	return lengths
}

// Impose returns f as a function of any rows of n entries, which it sees after Apply.
func (c Constraint) Impose(f Objective, n int) Objective {
	return func(points [][]float64) ([]float64, [][]float64, error) {
		filters, lengths := make([][]float64, len(points)), make([][]float64, len(points))
		for i, point := range points {
			filters[i] = slices.Clone(point)
			lengths[i] = c.Apply(filters[i], n)
		}
		values, gradients, err := f(filters)
		if err != nil {
			return nil, nil, err
		}
		for i, gradient := range gradients {
			c.pullBack(gradient, points[i], filters[i], lengths[i])
		}
		return values, gradients, nil
	}
}

// pullBack turns the gradient by the filters into that by the point they came from, undoing Apply's steps from the last.
func (c Constraint) pullBack(gradient, point, filters, lengths []float64) {
	n := len(point) / len(lengths)
	defer clear(gradient[:c.Frozen*n])
	if moving := len(lengths) - c.Frozen; c.OneSphere && moving > 0 {
		g, f := gradient[c.Frozen*n:], filters[c.Frozen*n:]
		floats.AddScaled(g, -floats.Dot(g, f)/float64(moving), f) // lengthening all filters alike changes nothing
		floats.Scale(1/lengths[c.Frozen], g)
		return
	}
	row := func(rows []float64, k int) []float64 { return rows[k*n:][:n] }
	for k := len(lengths) - 1; k >= c.Frozen; k-- {
		g, f := row(gradient, k), row(filters, k)
		floats.AddScaled(g, -floats.Dot(g, f), f) // lengthening a filter changes nothing
		floats.Scale(1/lengths[k], g)
		if !c.Orthogonal {
			continue
		}
		u, whole := row(point, k), slices.Clone(g)
		for j := range k { // the step was u - (u'e) e, for each earlier filter e
			e := row(filters, j)
			along := floats.Dot(whole, e)
			floats.AddScaled(row(gradient, j), -floats.Dot(u, e), whole)
			floats.AddScaled(row(gradient, j), -along, u)
			floats.AddScaled(g, -along, e)
		}
	}
}

// scaleTogether divides rows of n entries by the root mean square of their lengths, and returns that once for each row.
func scaleTogether(rows []float64, n int) (lengths []float64) {
	count := len(rows) / n
	length := floats.Norm(rows, 2) / math.Sqrt(float64(count))
	floats.Scale(1/length, rows)
	return slices.Repeat([]float64{length}, count)
}

// Normalise scales each row of n entries to length 1, and returns the lengths that they had.
func Normalise(rows []float64, n int) (lengths []float64) {
	for row := range slices.Chunk(rows, n) {
		length := floats.Norm(row, 2)
		floats.Scale(1/length, row)
		lengths = append(lengths, length)
	}
	return lengths
}

// Orthonormalise takes from v its parts along the orthonormal others, scales it to length 1, and returns the length
// that was left.
func Orthonormalise(v []float64, others [][]float64) float64 {
	for range 2 {
		for _, u := range others {
			floats.AddScaled(v, -floats.Dot(u, v), u)
		}
	}
	length := math.Sqrt(floats.Dot(v, v))
	floats.Scale(1/length, v)
	return length
}
