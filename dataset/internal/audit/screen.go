package audit

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// screen tells cheaply which rows may hold a value far outside its column's range. It sums a few rows at a time, each
// column in units of its range. That sum is small unless such a value is among them, and it is not finite if one of
// them is not. So the test for NaN, which every reading needs, pays for the search for fill values too.
type screen struct {
	width, rows int       // of a group
	weights     []float64 // for each value of a group; nil until the ranges are known
	middle      float64   // the sum of a row whose values are in the middle of their ranges
	stale       bool      // the ranges have changed much since the weights were set

	far      []bool // for each group of the last rows that were screened
	foundFar bool
}

// groupValues is about how many values are summed at a time.
const groupValues = 512

func (s *screen) setWeights(ranges []valueRange) {
	s.width, s.rows, s.middle, s.stale = len(ranges), max(groupValues/len(ranges), 1), 0, false
	row := make([]float64, len(ranges))
	for j := range ranges {
		low, high := ranges[j].within(1) // without the ends, which may be fill values
		if !(low < high) {
			low, high = ranges[j].within(0)
			low, high = min(low, 0), max(high, 1)
		}
		row[j] = 1 / max(high-low, 1e-300)
		s.middle += row[j] * (low/2 + high/2)
	}
	s.weights = slices.Repeat(row, s.rows)
}

// isNear reports that the rows of a group, or fewer, are finite and not far out.
func (s *screen) isNear(data []float64) bool {
	sum := floats.Dot(data, s.weights[:len(data)])
	return math.Abs(sum-s.middle*float64(len(data)/s.width)) < float64(len(s.weights))
}

// Screen prepares [Audit.Add] for some rows, and returns what [AllFinite] would.
func (a *Audit) Screen(data []float64) (allFinite bool) {
	s := &a.screen
	if s.stale {
		s.setWeights(a.ranges)
	}
	s.far, s.foundFar = s.far[:0], false
	if s.weights == nil {
		return AllFinite(data)
	}
	allFinite = true
	for group := range slices.Chunk(data, len(s.weights)) {
		isFar := !s.isNear(group)
		s.far, s.foundFar = append(s.far, isFar), s.foundFar || isFar
		allFinite = allFinite && (!isFar || AllFinite(group))
	}
	return allFinite
}

// AllFinite reports that no value is infinite or NaN. It sums them, which costs a fraction of a test of each; so it
// also says no where huge values overflow, and the caller must look closer.
func AllFinite(values []float64) bool {
	var a, b, c, d, e, f, g, h float64
	for ; len(values) >= 8; values = values[8:] {
		a, b, c, d = a+values[0], b+values[1], c+values[2], d+values[3]
		e, f, g, h = e+values[4], f+values[5], g+values[6], h+values[7]
	}
	for _, v := range values {
		a += v
	}
	return (a+b+c+d+e+f+g+h)*0 == 0
}
