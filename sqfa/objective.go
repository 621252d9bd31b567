package sqfa

import (
	"context"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sqfa/internal/filters"
)

// objectiveFunction returns the sum of the distances as a function of m filters, for at most this many points at once.
func (d *Statistics) objectiveFunction(ctx context.Context, s *backend.Scope, c metric, m, most int) filters.Objective {
	q, n := d.Means.Dims()
	// For each point: F', then F'[C_1 ... C_q], then in p [Psi_1 ... Psi_q] and the derivatives G_i by them.
	allFilters, allHalf, p := s.New(most*m, n), s.New(most*m, q*n), c.pairs(s, q, m, most)
	// A row for each point, the gradient and then the value, so that one transfer brings all.
	allResults := s.New(most, m*n+1)
	var means backend.Matrix
	if c.usesMeans() {
		means = s.PutDense(d.Means)
	}
	return func(points [][]float64) (values []float64, gradients [][]float64, err error) {
		count := len(points)
		filters, half, results := allFilters.RowRange(0, count*m), allHalf.RowRange(0, count*m), allResults.RowRange(0, count)
		p.Psi.Count, p.Grad.Count, p.Means.Count, p.MeansGrad.Count = count, count, count, count
		p.Sums = results.ColRange(m*n, m*n+1)

		s.Upload(filters, slices.Concat(points...))
		s.Gemm(1, filters, d.Second.T(), 0, half)
		// Read with a row for each filter and class, the sums over classes below are single products.
		filters, half = filters.Stacked(count), half.Stacked(count).Reshape(m*q, n)
		s.Gemm(1, half, filters.T(), 0, p.Psi.Reshape(m*q, m))
		if c.usesMeans() {
			s.Gemm(1, filters, means.T(), 0, p.Means)
		}
		if err := c.sum(ctx, s, p); err != nil {
			return nil, nil, err
		}
		gradient := results.Stacked(count).Reshape(m, n)
		s.Gemm(2, p.Grad.Reshape(m*q, m).T(), half, 0, gradient) // 2 sum G_i F'C_i
		if c.usesMeans() {
			s.Gemm(1, p.MeansGrad, means, 1, gradient)
		}

		all, err := backend.Values(s, results)
		for result := range slices.Chunk(all, m*n+1) {
			values, gradients = append(values, result[m*n]), append(gradients, result[:m*n])
		}
		return values, gradients, err
	}
}
