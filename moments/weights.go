package moments

import (
	"errors"
	"math"
)

// Errors in the weights of rows.
var (
	ErrWeighted = errors.New("the rows have weights, which only SFA and TICA without labels can use")
	ErrNoWeight = errors.New("the weights are all 0, so no row counts")
)

// WeightSum holds the sum of some weights and that of their squares. The weights are measured in units of the largest, so
// that log weights of any size neither overflow nor vanish. The zero value is that of no weight.
type WeightSum struct {
	// LogUnit is the logarithm of the largest weight.
	LogUnit float64 `json:"log_unit"`
	Sum     float64 `json:"sum"`
	Squares float64 `json:"squares"`
}

// Add takes in a weight, given as its logarithm. It returns that weight in the unit, and the factor by which a change of
// the unit has scaled the weights before it.
func (s *WeightSum) Add(logWeight float64) (weight, earlier float64) {
	if math.IsInf(logWeight, -1) {
		return 0, 1
	}
	earlier, weight = s.merge(WeightSum{logWeight, 1, 1})
	return weight, earlier
}

// merge takes in other. It returns the factors that bring the weights of s, and those of other, to the common unit.
func (s *WeightSum) merge(other WeightSum) (own, others float64) {
	own, others = 1, 1
	switch {
	case other.Sum == 0, other.LogUnit == s.LogUnit:
	case s.Sum == 0:
		s.LogUnit = other.LogUnit
	case other.LogUnit > s.LogUnit:
		own, s.LogUnit = math.Exp(s.LogUnit-other.LogUnit), other.LogUnit
	default:
		others = math.Exp(other.LogUnit - s.LogUnit)
	}
	s.Sum, s.Squares = own*s.Sum+others*other.Sum, own*own*s.Squares+others*others*other.Squares
	return own, others
}

// Effective returns the number of equal weights that would be worth as much, Sum^2 / Squares, or 0 for no weight.
func (s WeightSum) Effective() float64 {
	if s.Sum == 0 {
		return 0
	}
	return s.Sum * s.Sum / s.Squares
}

// Unbiased returns what a weighted scatter is divided by to give an unbiased covariance: Sum - Squares / Sum. For n equal
// weights that is n - 1. It is at least the rounding error of that difference.
func (s WeightSum) Unbiased() float64 {
	const rounding = 1e-15
	return max(s.Sum-s.Sum/max(s.Effective(), 1), rounding)
}

// Weights describes the weights behind some moments. Their sums are in the unit of Scatter.
type Weights struct {
	// Rows sums over all complete rows, and Scatter over the terms of the scatter, which in TICA are the ends of pairs.
	Rows    WeightSum `json:"rows"`
	Scatter WeightSum `json:"scatter"`
	// Pairs is the sum of the pairs' weights.
	Pairs float64 `json:"pairs"`
}

// weightsOr returns w, or if that is nil the weights of so many rows and pairs that all have the weight 1.
func weightsOr(w *Weights, rows, pairs int) Weights {
	if w != nil {
		return *w
	}
	equal := WeightSum{Sum: float64(rows), Squares: float64(rows)}
	return Weights{equal, equal, float64(pairs)}
}

// mergeWeights returns the weights of two sets of rows together, and the factors that bring the sums of each to their unit.
func mergeWeights(a, b Weights) (both *Weights, ofA, ofB float64) {
	a.Rows.merge(b.Rows)
	ofA, ofB = a.Scatter.merge(b.Scatter)
	a.Pairs = ofA*a.Pairs + ofB*b.Pairs
	return &a, ofA, ofB
}

// TotalWeight returns the sum of the weights in the scatter, which without weights is Count.
func (m *Moments) TotalWeight() float64 { return weightsOr(m.Weights, m.Count, 0).Scatter.Sum }

// UnbiasedWeight returns what the scatter is divided by to give the covariance, which without weights is Count - 1.
func (m *Moments) UnbiasedWeight() float64 {
	if m.Weights == nil {
		return float64(max(1, m.Count-1))
	}
	return m.Weights.Scatter.Unbiased()
}

// PairWeight returns the sum of the pairs' weights, which without weights is Pairs.
func (t *Temporal) PairWeight() float64 { return weightsOr(t.Weights, t.Count, t.Pairs).Pairs }
