package sqfa

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// constraint says which filters are allowed. All have length 1.
type constraint struct {
	frozen     int // this many, the first, do not move
	orthogonal bool
}

// apply makes rows of n entries obey the constraint, and returns the lengths by which it divided them.
func (c constraint) apply(rows []float64, n int) (lengths []float64) {
	if !c.orthogonal {
		return normalise(rows, n)
	}
	var earlier [][]float64
	for row := range slices.Chunk(rows, n) {
		lengths, earlier = append(lengths, orthonormalise(row, earlier)), append(earlier, row)
	}
	return lengths
}

// impose returns f as a function of any rows of n entries, which it sees after apply.
func (c constraint) impose(f surface, n int) surface {
	return func(points [][]float64) ([]float64, [][]float64, error) {
		filters, lengths := make([][]float64, len(points)), make([][]float64, len(points))
		for i, point := range points {
			filters[i] = slices.Clone(point)
			lengths[i] = c.apply(filters[i], n)
		}
		values, gradients, err := f(filters)
		for i, gradient := range gradients {
			c.pullBack(gradient, points[i], filters[i], lengths[i])
		}
		return values, gradients, err
	}
}

// pullBack turns the gradient by the filters into that by the point they came from, undoing apply's steps from the last.
func (c constraint) pullBack(gradient, point, filters, lengths []float64) {
	n := len(point) / len(lengths)
	row := func(rows []float64, k int) []float64 { return rows[k*n:][:n] }
	for k := len(lengths) - 1; k >= c.frozen; k-- {
		g, f := row(gradient, k), row(filters, k)
		floats.AddScaled(g, -floats.Dot(g, f), f) // lengthening a filter changes nothing
		floats.Scale(1/lengths[k], g)
		if !c.orthogonal {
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
	clear(gradient[:c.frozen*n])
}

// normalise scales each row of n entries to length 1, and returns the lengths that they had.
func normalise(rows []float64, n int) (lengths []float64) {
	for row := range slices.Chunk(rows, n) {
		length := floats.Norm(row, 2)
		floats.Scale(1/length, row)
		lengths = append(lengths, length)
	}
	return lengths
}
