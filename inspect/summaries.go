package inspect

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/moments"
)

// Envelope keeps the extremes of a few signals in a bounded number of stretches of rows.
type Envelope struct {
	// Rows counts all rows, and Step those of one stretch.
	Rows, Step int
	// Low and High are indexed by the signal, and then by the stretch. They are NaN where a stretch has no value.
	Low, High [][]float64

	maxStretches int
}

func newEnvelope(signals, maxStretches int) *Envelope {
	return &Envelope{maxStretches: maxStretches / 2 * 2, Step: 1, Low: make([][]float64, signals), High: make([][]float64, signals)}
}

// EnvelopeOf returns the envelope of one signal, in at most so many stretches. A NaN is a missing value.
func EnvelopeOf(values []float64, maxStretches int) *Envelope {
	e := newEnvelope(1, max(2, maxStretches))
	for i := range values {
		e.add(values[i : i+1])
	}
	return e
}

// widen takes a low and a high into stretch i of a signal.
func (e *Envelope) widen(signal, i int, low, high float64) {
	if at := &e.Low[signal][i]; low < *at || math.IsNaN(*at) {
		*at = low
	}
	if at := &e.High[signal][i]; high > *at || math.IsNaN(*at) {
		*at = high
	}
}

// add takes a row, which is nil if it is missing.
func (e *Envelope) add(row []float64) {
	if e.Rows == e.maxStretches*e.Step {
		e.mergePairs()
	}
	i := e.Rows / e.Step
	for s := range e.Low {
		if i == len(e.Low[s]) {
			e.Low[s], e.High[s] = append(e.Low[s], math.NaN()), append(e.High[s], math.NaN())
		}
		if row != nil {
			e.widen(s, i, row[s], row[s])
		}
	}
	e.Rows++
}

// mergePairs halves the number of stretches.
func (e *Envelope) mergePairs() {
	half := e.maxStretches / 2
	for s := range e.Low {
		for i := range half {
			e.Low[s][i], e.High[s][i] = e.Low[s][2*i], e.High[s][2*i]
			e.widen(s, i, e.Low[s][2*i+1], e.High[s][2*i+1])
		}
		e.Low[s], e.High[s] = e.Low[s][:half], e.High[s][:half]
	}
	e.Step *= 2
}

// Sample is a random sample of rows, which depends on nothing but the rows and their order.
type Sample struct {
	Rows [][]float64
	// Seen counts the rows that it was drawn from.
	Seen int

	maxRows int
	random  *rand.Rand
}

func newSample(maxRows int) *Sample {
	return &Sample{maxRows: maxRows, random: rand.New(rand.NewPCG(1, 1))}
}

// add offers a row to the reservoir, with any more values that go with it.
func (s *Sample) add(row []float64, more ...float64) {
	s.Seen++
	if len(s.Rows) < s.maxRows {
		s.Rows = append(s.Rows, slices.Concat(row, more))
	} else if i := s.random.IntN(s.Seen); i < s.maxRows {
		s.Rows[i] = append(append(s.Rows[i][:0], row...), more...)
	}
}

// Column returns value j of each row.
func (s *Sample) Column(j int) []float64 {
	column := make([]float64, len(s.Rows))
	for i, row := range s.Rows {
		column[i] = row[j]
	}
	return column
}

// matrixOf needs at least one row.
func matrixOf(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

// runningVariance follows the variance of each column, by Welford's updates.
type runningVariance struct {
	rows          float64
	mean, squares []float64
}

func (v *runningVariance) add(row []float64) {
	if v.mean == nil {
		v.mean, v.squares = make([]float64, len(row)), make([]float64, len(row))
	}
	v.rows++
	share := 1 / v.rows
	for j, x := range row {
		step := x - v.mean[j]
		v.mean[j] += share * step
		v.squares[j] += step * (x - v.mean[j])
	}
}

// deviations returns the standard deviations, or nil for fewer than two rows.
func (v *runningVariance) deviations() (deviations []float64) {
	if v.rows < 2 {
		return nil
	}
	for _, sum := range v.squares {
		deviations = append(deviations, math.Sqrt(sum/(v.rows-1)))
	}
	return deviations
}

// Histogram counts rows by their first two features, or by their only one.
type Histogram struct {
	// Low and High bound each feature, and Side is the number of bins between them.
	Low, High []float64
	Side      int
	// Counts is laid out like a picture: the first feature rises to the right, and the second upwards.
	Counts []float64
	// IsWeighted is set if the rows have weights. Counts then holds sums of those, in units of the largest.
	IsWeighted bool

	weights moments.WeightSum
}

// newHistogram covers the range of the envelope, in bins that suit the number of rows.
func newHistogram(e *Envelope, rows int) *Histogram {
	h := &Histogram{Side: int(min(100, max(12, 2*math.Cbrt(float64(rows)))))}
	bins := 1
	for i := range min(2, len(e.Low)) {
		values := slices.DeleteFunc(slices.Concat(e.Low[i], e.High[i]), math.IsNaN)
		low, high := slices.Min(values), slices.Max(values)
		margin := cmp.Or(0.03*(high-low), 0.1*math.Abs(low), 1)
		h.Low, h.High = append(h.Low, low-margin), append(h.High, high+margin)
		bins *= h.Side
	}
	h.Counts = make([]float64, bins)
	return h
}

// addBlock takes the rows of a block, with their weights if they have any.
func (h *Histogram) addBlock(b dataset.Block) {
	eachRow(b, func(i int, row []float64) {
		weight, earlier := 1.0, 1.0
		if b.LogWeights != nil {
			h.IsWeighted = true
			weight, earlier = h.weights.Add(b.LogWeights[i])
		}
		if earlier != 1 {
			floats.Scale(earlier, h.Counts)
		}
		h.add(row, weight)
	})
}

// add takes a row, which is nil if it is missing.
func (h *Histogram) add(row []float64, weight float64) {
	bin := func(i int) int {
		return min(h.Side-1, max(0, int(float64(h.Side)*(row[i]-h.Low[i])/(h.High[i]-h.Low[i]))))
	}
	switch {
	case row == nil:
	case len(h.Low) == 1:
		h.Counts[bin(0)] += weight
	default:
		h.Counts[(h.Side-1-bin(1))*h.Side+bin(0)] += weight
	}
}

// FreeEnergy returns minus the logarithm of each count, less that of the fullest bin. An empty bin has NaN.
func (h *Histogram) FreeEnergy() []float64 {
	fullest, energy := slices.Max(h.Counts), make([]float64, len(h.Counts))
	for i, n := range h.Counts {
		energy[i] = math.NaN()
		if n > 0 {
			energy[i] = math.Log(fullest / n)
		}
	}
	return energy
}

// observed is a source that shows each block to a function before it passes it on.
type observed struct {
	dataset.Source
	observe func(dataset.Block)
}

func (o observed) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	return o.Source.Scan(ctx, func(b dataset.Block) error {
		o.observe(b)
		return visit(b)
	})
}

// eachRow passes on the rows of a block, with nil for each if they are missing.
func eachRow(b dataset.Block, visit func(i int, row []float64)) {
	width := len(b.Data) / b.Rows
	for i := range b.Rows {
		if b.Missing {
			visit(i, nil)
		} else {
			visit(i, b.Data[i*width:][:width])
		}
	}
}
