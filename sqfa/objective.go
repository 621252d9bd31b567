package sqfa

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
)

// objective evaluates equation 5 and its gradient at several points at once, so that starts share each pass over the
// moments. A point is m filters, as rows of any length; the objective sees them scaled to length 1.
type objective struct {
	s       *backend.Scope
	stack   backend.Matrix // the C_i, one below another
	classes int
	m       int
	noise   float64

	// For each point: F', then F'[C_1 ... C_q], then [Psi_1 ... Psi_q] and the derivatives G_i by them.
	filters, half, psi, derivatives backend.Matrix
	// results has a row for each point, the gradient and then the value, so that one transfer brings all.
	results backend.Matrix
	unit    []float64
}

func newObjective(s *backend.Scope, stack backend.Matrix, m, points int, noise float64) *objective {
	n := stack.Cols
	q := stack.Rows / n
	return &objective{
		s: s, stack: stack, classes: q, m: m, noise: noise,
		filters: s.New(points*m, n), half: s.New(points*m, q*n), psi: s.New(points*m, q*m), derivatives: s.New(points*m, q*m),
		results: s.New(points, m*n+1),
	}
}

// evaluate returns the value and the gradient at each point. The value is NaN where a Psi is not positive definite.
func (o *objective) evaluate(points [][]float64) (values []float64, gradients [][]float64, err error) {
	count, m, n, q := len(points), o.m, o.stack.Cols, o.classes
	o.unit = o.unit[:0]
	for _, point := range points {
		o.unit = append(o.unit, point...)
	}
	lengths := normalise(o.unit, n)
	batch := func(all backend.Matrix) backend.Matrix { return all.RowRange(0, count*m).Stacked(count) }
	filters, half, psi, derivatives := batch(o.filters), batch(o.half), batch(o.psi), batch(o.derivatives)
	results := o.results.RowRange(0, count)

	o.s.Upload(o.filters.RowRange(0, count*m), o.unit)
	o.s.Gemm(1, o.filters.RowRange(0, count*m), o.stack.T(), 0, o.half.RowRange(0, count*m))
	// Read with a row for each filter and class, the sums over classes below are single products.
	half = half.Reshape(m*q, n)
	o.s.Gemm(1, half, filters.T(), 0, psi.Reshape(m*q, m))
	o.s.PairDistances(results.ColRange(m*n, m*n+1), derivatives, psi, o.noise)
	o.s.Gemm(2, derivatives.Reshape(m*q, m).T(), half, 0, results.Stacked(count).Reshape(m, n)) // 2 sum G_i F'C_i

	all, err := backend.Values(o.s, results)
	if err != nil {
		return nil, nil, err
	}
	for result := range slices.Chunk(all, m*n+1) {
		first := len(values) * m
		for k := range m {
			g, f := result[k*n:][:n], o.unit[(first+k)*n:][:n]
			floats.AddScaled(g, -floats.Dot(g, f), f) // lengthening a filter changes nothing
			floats.Scale(1/lengths[first+k], g)
		}
		values, gradients = append(values, result[m*n]), append(gradients, result[:m*n])
	}
	return values, gradients, nil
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
