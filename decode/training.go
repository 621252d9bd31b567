package decode

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// addFeatures adds those of a row to its group's sum.
func (s *scorer) addFeatures(group int, row []float64) {
	if s.sums == nil {
		s.sums = make([]float64, s.Groups.Len()*len(row))
	}
	floats.Add(s.sums[group*len(row):][:len(row)], row)
}

// sawTrainingRows reports whether each group had as many rows as in training, and the same mean of every feature. Other rows
// would differ by about a standard error, which is far more than rounding.
func (s *scorer) sawTrainingRows() bool {
	const rounding = 1e-7
	if s.sums == nil || s.Unseen > 0 {
		return false
	}
	k := s.Features()
	for group, count := range s.Groups.Counts {
		if count == 0 || s.recalls[group].Rows != count {
			return false
		}
		for j, mean := range s.Means.RawRowView(group) {
			deviation := math.Sqrt(max(0, s.Covariances.At(group*k+j, j)))
			if !(math.Abs(s.sums[group*k+j]/float64(count)-mean) <= rounding*(deviation+1e-3*math.Abs(mean))) {
				return false
			}
		}
	}
	return true
}
