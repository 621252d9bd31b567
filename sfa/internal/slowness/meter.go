package slowness

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/moments"
	"github.com/lento/lento/source"
)

// Meter measures the delta of each column of some features as they are: it does not scale them to unit variance.
type Meter struct {
	lag   int
	graph *moments.Graph
	sums  []float64 // of squared changes, or of weighted squares within groups

	recent        [][]float64 // the last lag rows of the sequence, as a ring
	run, pairs    int
	recentWeights []float64 // the logarithms of those rows' weights
	pairWeights   moments.WeightSum

	weights []float64
	means   [][]float64
	counts  []int
	groups  []int
}

// NewMeter pairs rows by the graph, or at the lag if that is nil.
func NewMeter(width, lag int, graph *moments.Graph) *Meter {
	m := &Meter{lag: lag, graph: graph, sums: make([]float64, width)}
	if graph != nil {
		m.weights, _, _ = graph.Weights()
		m.means, m.counts = make([][]float64, len(m.weights)), make([]int, len(m.weights))
	}
	return m
}

// Add takes the next block.
func (m *Meter) Add(b source.Block) (err error) {
	if b.Start || b.Missing {
		m.run = 0
	}
	if b.Missing {
		return nil
	}
	if m.graph != nil {
		m.groups, err = m.graph.Groups(m.groups[:0], b)
	}
	for i, n := 0, len(m.sums); i < b.Rows && err == nil; i++ {
		if m.graph != nil {
			m.addToGroup(b.Data[i*n:][:n], m.groups[i])
		} else {
			m.addInTime(b.Data[i*n:][:n], logWeight(b, i))
		}
	}
	return err
}

// logWeight returns that of row i of b, which is 0 if the rows have no weights.
func logWeight(b source.Block, i int) float64 {
	if b.LogWeights == nil {
		return 0
	}
	return b.LogWeights[i]
}

// addWeight adds a weight to total, and brings sums to its unit. It returns the weight in that unit.
func addWeight(total *moments.WeightSum, logWeight float64, sums []float64) float64 {
	weight, earlier := total.Add(logWeight)
	if earlier != 1 {
		floats.Scale(earlier, sums)
	}
	return weight
}

// addInTime gives a pair the weight of its earlier row.
func (m *Meter) addInTime(row []float64, logWeight float64) {
	slot := m.run % m.lag
	if slot == len(m.recent) {
		m.recent, m.recentWeights = append(m.recent, make([]float64, len(row))), append(m.recentWeights, 0)
	}
	m.run++
	if m.run > m.lag {
		weight := addWeight(&m.pairWeights, m.recentWeights[slot], m.sums)
		for j, before := range m.recent[slot] {
			m.sums[j] += weight * (row[j] - before) * (row[j] - before)
		}
		m.pairs++
	}
	copy(m.recent[slot], row)
	m.recentWeights[slot] = logWeight
}

func (m *Meter) addToGroup(row []float64, group int) {
	m.counts[group]++
	if m.means[group] == nil {
		m.means[group] = make([]float64, len(row))
	}
	mean, share := m.means[group], 1/float64(m.counts[group])
	for j, v := range row {
		step := v - mean[j]
		mean[j] += share * step
		m.sums[j] += m.weights[group] * (1 - share) * step * step
	}
}

// Pairs returns the number of pairs.
func (m *Meter) Pairs() int {
	if m.graph != nil {
		return int(min(m.graph.Pairs(), math.MaxInt/2))
	}
	return m.pairs
}

// Deltas returns each column's mean squared change over the pairs, or NaN if there are none.
func (m *Meter) Deltas() []float64 {
	deltas := make([]float64, len(m.sums))
	if m.graph == nil {
		return floats.ScaleTo(deltas, 1/m.pairWeights.Sum, m.sums)
	}
	_, within, between := m.graph.Weights()
	floats.ScaleTo(deltas, within, m.sums)
	for g, weight := range between {
		for j := range min(len(m.means[g]), len(m.means[g+1])) {
			deltas[j] += weight * (m.means[g+1][j] - m.means[g][j]) * (m.means[g+1][j] - m.means[g][j])
		}
	}
	return deltas
}

// runningVariance measures the variance of each column, by Welford's method.
type runningVariance struct {
	rows        int
	weights     moments.WeightSum
	means, sums []float64
}

func newRunningVariance(width int) *runningVariance {
	return &runningVariance{means: make([]float64, width), sums: make([]float64, width)}
}

func (s *runningVariance) add(b source.Block) {
	for i, n := 0, len(s.sums); i < b.Rows && !b.Missing; i++ {
		s.rows++
		weight := addWeight(&s.weights, logWeight(b, i), s.sums)
		if weight == 0 {
			continue
		}
		for j, v := range b.Data[i*n:][:n] {
			step := v - s.means[j]
			s.means[j] += weight * step / s.weights.Sum
			s.sums[j] += weight * step * (v - s.means[j])
		}
	}
}

// variances returns NaN for fewer than two rows.
func (s *runningVariance) variances() []float64 {
	scale := math.NaN()
	if s.rows > 1 {
		scale = 1 / s.weights.Unbiased()
	}
	return floats.ScaleTo(make([]float64, len(s.sums)), scale, s.sums)
}
