package slowness

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
)

// SetPrecision says that the columns were stored with so many binary digits. For 0, a float64, it does nothing.
func (c *Covariance) SetPrecision(digits int) {
	if digits == 0 {
		return
	}
	c.Rounding = make([]float64, len(c.Columns.Mean))
	for j, mean := range c.Columns.Mean {
		c.Rounding[j] = linalg.RoundingVariance(mean*mean+c.Columns.Variance[j], digits)
	}
}

// SetExpandedPrecision is [Covariance.SetPrecision] for columns that are functions of the stored ones, after those were
// standardised by mean and scale. It takes each function to be as coarse, for its variance, as the coarsest input.
func (c *Covariance) SetExpandedPrecision(digits int, mean, scale []float64) {
	const coarsest = 1e-8 // so that one input that hardly varies costs the others nothing
	if digits == 0 {
		return
	}
	share := 0.0
	for j := range scale {
		offset := mean[j] * scale[j]
		share = max(share, linalg.RoundingVariance(offset*offset+1, digits))
	}
	c.Rounding = make([]float64, len(c.Columns.Variance))
	floats.ScaleTo(c.Rounding, min(share, coarsest), c.Columns.Variance)
}

// DriftWarning is what to tell a user if [Covariance.IsRankLostToDrift] holds.
const DriftWarning = "rank was lost: columns share a drift so large that their own signals cannot be told apart, " +
	"and the features miss them; subtract the drift, or one of those columns, from the others"

// IsRankLostToDrift reports whether a column that weights ignores is no copy of others, but shares with them something
// so large that its own signal is lost beside it. weights has a row for each column.
func (c Covariance) IsRankLostToDrift(b backend.Backend, weights *mat.Dense) (bool, error) {
	// These bound the share of a column's variance that another does not explain. Below the first it is a copy.
	const least, most, mostTried = 1e-14, 1e-9, 32
	scale := c.Columns.Standardizer()
	var ignored []int
	for j := 0; j < len(scale) && len(ignored) < mostTried; j++ {
		if scale[j] > 0 && !slices.ContainsFunc(weights.RawRowView(j), func(w float64) bool { return w != 0 }) {
			ignored = append(ignored, j)
		}
	}
	if ignored == nil {
		return false, nil
	}
	s := backend.NewScope(b)
	defer s.Release()
	rows := s.New(len(ignored), len(scale))
	s.Select(rows, c.scatter, ignored, nil)
	scatter, err := backend.Fetch(s, rows)
	if err != nil {
		return false, err
	}
	for i, j := range ignored {
		partners := 0
		for k, v := range scatter.RawRowView(i) {
			// The diagonal stands in for the weight, which in TICA is not that of the columns' variances.
			correlation, floor := v/scatter.At(i, j)*scale[k]/scale[j], least
			if c.Rounding != nil {
				floor += 10 * (c.Rounding[j]*scale[j]*scale[j] + c.Rounding[k]*scale[k]*scale[k])
			}
			if own := 1 - correlation*correlation; own > floor && own < most {
				partners++
			}
		}
		// A single partner is sooner the same quantity in other units, rounded in a text file.
		if partners >= min(2, len(scale)-1) && partners > 0 {
			return true, nil
		}
	}
	return false, nil
}
