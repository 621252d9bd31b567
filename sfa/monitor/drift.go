package monitor

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
)

const (
	// A signal drifts if its autocorrelation stays above driftCorrelation at every lag up to a tenth of the rows. The rows
	// then hold too few independent values of it to show its range.
	driftCorrelation, driftLagShare = 0.3, 0.1
	// driftAllowance is the factor by which a smoothed monitor lets a drifting feature stray further than the others.
	driftAllowance = 10
	// mostStretches bounds the memory of [stretchSums].
	mostStretches = 128
)

// stretchSums follows the rows of a source, once, by their sums over stretches of equal length. That is enough to find their
// autocorrelation at long lags.
type stretchSums struct {
	dataset.Source
	rows, length int // all complete rows so far, and those of a stretch
	// The rows are measured from the first, which is the origin.
	origin, squares []float64
	sums            [][]float64
}

func (c *stretchSums) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	return c.Source.Scan(ctx, func(b dataset.Block) error {
		for row := range slices.Chunk(b.Data, c.Columns()) {
			c.add(row)
		}
		return visit(b)
	})
}

func (c *stretchSums) add(row []float64) {
	if c.rows == 0 {
		c.origin, c.squares, c.length = slices.Clone(row), make([]float64, len(row)), 1
	}
	if c.rows == mostStretches*c.length {
		for i := range mostStretches / 2 {
			c.sums[i] = floats.AddTo(c.sums[2*i], c.sums[2*i], c.sums[2*i+1])
		}
		c.sums, c.length = c.sums[:mostStretches/2], 2*c.length
	}
	if c.rows%c.length == 0 {
		c.sums = append(c.sums, make([]float64, len(row)))
	}
	sums := c.sums[len(c.sums)-1]
	for j, v := range row {
		v -= c.origin[j]
		sums[j] += v
		c.squares[j] += v * v
	}
	c.rows++
}

// offset returns the mean of the rows, less the origin.
func (c *stretchSums) offset() []float64 {
	offset := make([]float64, len(c.origin))
	for _, sums := range c.sums {
		floats.AddScaled(offset, 1/float64(c.rows), sums)
	}
	return offset
}

// centred returns a row for each whole stretch: its mean, less that of all rows.
func (c *stretchSums) centred() *mat.Dense {
	offset := c.offset()
	means := mat.NewDense(c.rows/c.length, len(offset), nil)
	means.Apply(func(i, j int, _ float64) float64 { return c.sums[i][j]/float64(c.length) - offset[j] }, means)
	return means
}

// drifts takes the centred means of a signal over the stretches, and the signal's variance over the rows.
func (c *stretchSums) drifts(means []float64, variance float64) bool {
	const chance = 4 // standard errors of the autocorrelation of white noise
	least := max(driftCorrelation, chance/math.Sqrt(float64(c.rows)))
	longest := int(math.Round(driftLagShare * float64(len(means))))
	for lag := 1; lag <= longest; lag++ {
		pairs := len(means) - lag
		if !(floats.Dot(means[:pairs], means[lag:])/float64(pairs) > least*variance) {
			return false
		}
	}
	return longest > 0
}

// driftingColumns reports for each of the first columns whether it drifts.
func (c *stretchSums) driftingColumns(columns int) []bool {
	means, drifting := c.centred(), make([]bool, columns)
	for j, offset := range c.offset()[:columns] {
		drifting[j] = c.drifts(mat.Col(nil, j, means), c.squares[j]/float64(c.rows)-offset*offset)
	}
	return drifting
}

// findDrift takes the sums of the training rows. It names the variables that drift, and in a smoothed monitor also finds
// the features that do.
func (m *Model) findDrift(c *stretchSums) {
	names := m.Names()
	for j, drifts := range c.driftingColumns(m.Inputs()) {
		if drifts && m.deviation[j] > 0 {
			m.Drifting = append(m.Drifting, names[j])
		}
	}
	if m.Options.isSmoothed() {
		var features mat.Dense
		features.Mul(c.centred(), m.Weights)
		for k := range m.Rank {
			if c.drifts(mat.Col(nil, k, &features), 1) {
				m.DriftingFeatures = append(m.DriftingFeatures, k+1)
			}
		}
	}
	if m.Drifting == nil {
		return
	}
	effect := "normal rows may raise alarms; fit on a longer time, choose other --columns, or see --smooth"
	if m.DriftingFeatures != nil {
		effect = "the monitor allows for the drift, and is slow to see a fault that resembles it; fit on a longer time to avoid that"
	} else if m.Options.isSmoothed() {
		effect = "normal rows may raise alarms; fit on a longer time, or choose other --columns"
	}
	m.warn("%s too slowly for %d training rows to set a limit, so %s", driftOf(m.Drifting), m.Samples, effect)
}

// warnOfDriftSince takes the sums of the calibration's rows. It names the variables, other than those that the fit named,
// which drift within these rows or have moved since the training.
func (m *Model) warnOfDriftSince(c *stretchSums) {
	const farthest = 3 // standard deviations of the training rows
	var drifting []string
	names, offset := m.Names(), c.offset()
	for j, drifts := range c.driftingColumns(m.Inputs()) {
		// The mean of few noisy rows is itself uncertain.
		noise := math.Sqrt(max(0, c.squares[j]/float64(c.rows)-offset[j]*offset[j]) / float64(c.rows))
		hasMoved := math.Abs(c.origin[j]+offset[j]-m.Mean[j]) > farthest*(m.deviation[j]+noise)
		if (drifts || hasMoved) && m.deviation[j] > 0 && !slices.Contains(m.Drifting, names[j]) {
			drifting = append(drifting, names[j])
		}
	}
	if drifting != nil {
		m.warn(calibrationWarning+"%s too slowly for the training rows and these to set a limit, so normal rows may "+
			"raise alarms; fit on a longer time, or choose other --columns", driftOf(drifting))
	}
}

// driftOf returns "a drifts" or "a and b drift".
func driftOf(names []string) string {
	const most = 6
	if len(names) == 1 {
		return names[0] + " drifts"
	}
	return plural.List(names, most) + " drift"
}

// levelScales returns the factor of each feature in T2 and Te2, or nil if all are 1.
func (m *Model) levelScales() []float64 {
	if m.DriftingFeatures == nil {
		return nil
	}
	scales := slices.Repeat([]float64{1}, m.Rank)
	for _, k := range m.DriftingFeatures {
		scales[k-1] = 1.0 / driftAllowance
	}
	return scales
}
