package linalg

import (
	"math"
	"slices"

	"github.com/lento/lento/backend"
)

// aboveRounding is how many times the variance of its rounding errors a direction must have to count.
const aboveRounding = 4

// RoundingVariance returns the most variance that rounding to so many binary digits adds to values of this mean square.
func RoundingVariance(meanSquare float64, digits int) float64 {
	return math.Ldexp(meanSquare, 2-2*digits) / 12
}

// RoundedScale returns scale, lowered so that errors of the variances in rounding stay below [RankTolerance].
func RoundedScale(scale, rounding []float64) []float64 {
	scale = slices.Clone(scale)
	for j, variance := range rounding {
		scale[j] = min(scale[j], math.Sqrt(RankTolerance/(aboveRounding*variance)))
	}
	return scale
}

// FactorRounded is [Factor] for columns that were rounded when they were stored. rounding holds the variance of each
// column's errors. A direction that varies hardly more than its errors is left out of the span.
func FactorRounded(s *backend.Scope, weight float64, a backend.Matrix, scale, rounding []float64) (Span, error) {
	span, err := Factor(s, weight, a, RoundedScale(scale, rounding))
	if err != nil || span.Columns == nil || span.Rank() == 0 {
		return span, err
	}
	// What a column adds to those before it has their errors as well as its own. Column i of the whitener is that
	// direction at a variance of 1.
	temp := backend.NewScope(s)
	defer temp.Release()
	errors := make([]float64, span.Rank())
	for i, j := range span.Columns {
		errors[i] = rounding[j]
	}
	squares := span.Whitener(temp)
	temp.Multiply(squares, squares, squares)
	shares, err := backend.Values(temp, temp.Product(temp.PutRow(errors...), squares))
	if rank := slices.IndexFunc(shares, func(share float64) bool { return aboveRounding*share > 1 }); rank >= 0 {
		span = Span{Columns: span.Columns[:rank], R: span.R.Square(0, rank)}
	}
	return span, err
}
