package report

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report/internal/chart"
)

// envelope keeps the extremes of a few signals in a bounded number of stretches, each of step rows.
type envelope struct {
	most, step, rows int
	low, high        [][]float64 // by signal, and then by stretch; NaN where a stretch has no value
}

func newEnvelope(signals, most int) *envelope {
	return &envelope{most: most / 2 * 2, step: 1, low: make([][]float64, signals), high: make([][]float64, signals)}
}

// widen takes a low and a high into stretch i of a signal.
func (e *envelope) widen(signal, i int, low, high float64) {
	if at := &e.low[signal][i]; low < *at || math.IsNaN(*at) {
		*at = low
	}
	if at := &e.high[signal][i]; high > *at || math.IsNaN(*at) {
		*at = high
	}
}

// add takes a row, which is nil if it is missing.
func (e *envelope) add(row []float64) {
	if e.rows == e.most*e.step {
		for s := range e.low {
			for i := range e.most / 2 {
				e.low[s][i], e.high[s][i] = e.low[s][2*i], e.high[s][2*i]
				e.widen(s, i, e.low[s][2*i+1], e.high[s][2*i+1])
			}
			e.low[s], e.high[s] = e.low[s][:e.most/2], e.high[s][:e.most/2]
		}
		e.step *= 2
	}
	i := e.rows / e.step
	for s := range e.low {
		if i == len(e.low[s]) {
			e.low[s], e.high[s] = append(e.low[s], math.NaN()), append(e.high[s], math.NaN())
		}
		if row != nil {
			e.widen(s, i, row[s], row[s])
		}
	}
	e.rows++
}

// mark draws a signal against the number of its row.
func (e *envelope) mark(signal int) chart.Mark {
	x := series(len(e.low[signal]), func(i int) float64 { return float64(i*e.step+1+min(e.rows, (i+1)*e.step)) / 2 })
	return trace(x, e.low[signal], e.high[signal], e.step)
}

// trace draws the extremes of stretches of step rows.
func trace(x, low, high []float64, step int) chart.Mark {
	if step == 1 {
		return chart.Line{X: x, Y: high, Width: 1}
	}
	return chart.Band{X: x, Low: low, High: high}
}

// reservoir keeps a random sample of rows, which depends on nothing but the rows and their order.
type reservoir struct {
	rows       [][]float64
	most, seen int
	random     *rand.Rand
}

func newReservoir(most int) *reservoir {
	return &reservoir{most: most, random: rand.New(rand.NewPCG(1, 1))}
}

// add offers a row, with any more values that go with it.
func (r *reservoir) add(row []float64, more ...float64) {
	r.seen++
	if len(r.rows) < r.most {
		r.rows = append(r.rows, slices.Concat(row, more))
	} else if i := r.random.IntN(r.seen); i < r.most {
		r.rows[i] = append(append(r.rows[i][:0], row...), more...)
	}
}

func (r *reservoir) column(j int) []float64 {
	return each(r.rows, func(row []float64) float64 { return row[j] })
}

// matrix needs a row.
func (r *reservoir) matrix() *mat.Dense {
	return mat.NewDense(len(r.rows), len(r.rows[0]), slices.Concat(r.rows...))
}

// remark is a sentence for a caption, if the sample is not all rows.
func (r *reservoir) remark() string {
	if r.seen == len(r.rows) {
		return ""
	}
	return " It shows a random sample of " + count(len(r.rows), "row") + "."
}

// spread follows the standard deviation of each column, by Welford's updates.
type spread struct {
	rows          float64
	mean, squares []float64
}

func (s *spread) add(row []float64) {
	s.rows++
	if s.mean == nil {
		s.mean, s.squares = make([]float64, len(row)), make([]float64, len(row))
	}
	share := 1 / s.rows
	for j, v := range row {
		step := v - s.mean[j]
		s.mean[j] += share * step
		s.squares[j] += step * (v - s.mean[j])
	}
}

func (s *spread) deviations() []float64 {
	return each(s.squares, func(sum float64) float64 { return math.Sqrt(sum / (s.rows - 1)) })
}

// tapped shows each block of a source to a function first.
type tapped struct {
	dataset.Source
	tap func(dataset.Block)
}

func (t tapped) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	return t.Source.Scan(ctx, func(b dataset.Block) error { t.tap(b); return visit(b) })
}

// eachRow passes on the rows of a block, with nil for each if they are missing.
func eachRow(b dataset.Block, visit func(i int, row []float64)) {
	for i, width := 0, len(b.Data)/b.Rows; i < b.Rows; i++ {
		if b.Missing {
			visit(i, nil)
		} else {
			visit(i, b.Data[i*width:][:width])
		}
	}
}

var errNoRows = option.Errorf("the data has no complete row that the model can use; check {rows}, {where} and the missing values")
