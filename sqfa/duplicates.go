package sqfa

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/sqfa/internal/ascent"
	"github.com/lento/lento/sqfa/internal/filters"
)

// dropDuplicates ends each climb that is close behind another, both in its value and in its filters of n entries, since it
// would only repeat the other's work. It is left without a value.
//
// Filters F and G are apart by half the squared Frobenius norm of FF' - GG'. Unless the climbs are on one sphere they are
// made orthonormal first, and the measure is then the sum of the squared sines of the angles between their spans. On one
// sphere the spans would mislead, because a filter that is of no use shrinks to nothing, in any direction.
func dropDuplicates(optimizers []*ascent.LBFGS, n int, oneSphere bool) {
	const closeValue, closeFilters = 0.02, 0.05
	rows, own := make([][]float64, len(optimizers)), make([]float64, len(optimizers))
	prepare := func(i int) {
		if rows[i] == nil {
			rows[i] = slices.Clone(optimizers[i].Best)
			filters.Constraint{OneSphere: oneSphere, Orthogonal: !oneSphere}.Apply(rows[i], n)
			own[i] = overlap(rows[i], rows[i], n)
		}
	}
	for i, c := range optimizers {
		for j, leader := range optimizers {
			if c == nil || c.Stopped || leader == nil || !(c.Value() < leader.Value() && c.Value() > (1-closeValue)*leader.Value()) {
				continue
			}
			prepare(i)
			prepare(j)
			if (own[i]+own[j])/2-overlap(rows[i], rows[j], n) < closeFilters {
				c.Abandon()
			}
		}
	}
}

// overlap returns the sum of the squared dot products of each row of a with each row of b. Rows have n entries.
func overlap(a, b []float64, n int) (sum float64) {
	for u := range slices.Chunk(a, n) {
		for v := range slices.Chunk(b, n) {
			dot := floats.Dot(u, v)
			sum += dot * dot
		}
	}
	return sum
}
