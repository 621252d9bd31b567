package monitor

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/model"
)

// Row is the verdict on one row of data.
type Row struct {
	// Number counts from 1. Rows of the file that were not selected are counted too.
	Number int
	// Time is the row's time as it was given, if the source has times.
	Time string
	// Missing is set if the row lacks a value, and Fault too if that is because its line could not be read.
	Missing bool
	Fault   error
	// Values holds NaN for a statistic that the row does not have: all four if it is missing or among the first rows of
	// a sequence, which the delays and the means need, and S2 and Se2 for one more. A statistic that overflows is infinite.
	Values Values
	// Alarms is set for a statistic above its limit. In a smoothed monitor it changes only after Smooth such rows in a row,
	// or as many that are not above.
	Alarms [len(Statistics)]bool
	// Contributions splits each statistic that is an alarm, unless it overflows, into a term for each input, summed over
	// the delays. A term can be slightly negative.
	Contributions [len(Statistics)][]float64
	// Outside lists the inputs, from 0, by which the row leaves the span of the training data. Any is an alarm.
	Outside []int

	beginsUnit  bool // it is the first row of a file or a sequence, and does not merely follow a gap
	isUndecided bool // it lacks a statistic that was an alarm before the gap
}

// IsAlarm reports whether the row is an alarm of any kind.
func (r *Row) IsAlarm() bool { return r.Outside != nil || r.Alarms != [len(Statistics)]bool{} }

// RunOptions configures a run. The zero value knows of no fault and runs on the CPU.
type RunOptions struct {
	// Onset is the number of the row at which a known fault begins.
	Onset int
	// Top is how many inputs are named for an episode. The default is DefaultTop.
	Top     int
	Backend backend.Backend
}

// Run scores every row of src, in memory that does not grow with their number. Unless visit is nil, it gets the rows in
// order, each block of src before the next is asked for. They are valid only during the call.
//
// After an error, such as the end of the context, the summary covers the rows that were judged until then.
func (m *Model) Run(ctx context.Context, src dataset.Source, opt RunOptions, visit func([]Row) error) (*Summary, error) {
	if err := m.Check(); err != nil {
		return nil, fmt.Errorf("the model is not valid: %w", err)
	}
	src = model.Align(src, m.Data)
	if src.Columns() != m.Inputs() {
		return nil, fmt.Errorf("the data has %s, and the model takes %d", plural.Count(src.Columns(), "column"), m.Inputs())
	}
	summary := newSummary(m, opt)
	err := onBackend(opt.Backend, func(s *backend.Scope) error {
		j := newScorer(s, m, src)
		return dataset.Delay(m.Options.means(j), m.Delays).Scan(ctx, func(b dataset.Block) error {
			for from := 0; from < b.Rows; from += j.x.Rows {
				if err := ctx.Err(); err != nil {
					return err
				}
				rows, err := j.score(b, from, min(b.Rows, from+j.x.Rows))
				if err == nil && visit != nil {
					err = visit(rows)
				}
				if err != nil {
					return err
				}
				summary.add(rows)
			}
			return nil
		})
	})
	summary.finish()
	return summary, err
}

const (
	// leastDelta stands in for the delta of a feature that never changed within a sequence.
	leastDelta = 1e-12
	// leastRows is the height to which a product is padded. A backend may sum a flatter one in another order, and the
	// last digits would then depend on how a live stream's lines happen to arrive.
	leastRows = 64
)

func padded(a backend.Matrix, rows int) backend.Matrix { return a.RowRange(0, max(rows, leastRows)) }

// scorer computes the statistics and the alarms of stacked rows. It also wraps the source before the delays are stacked,
// to tell a row that is missing from one that only has too few rows before it.
type scorer struct {
	dataset.Source
	m             *Model
	b             backend.Backend
	mean, weights backend.Matrix // the relations lie beside the features' weights
	x, y          backend.Matrix
	span          *span
	level, change *splitter

	missing             bool   // whether the source's current block is missing
	beginsUnit          bool   // whether the next row is the first of a file or a sequence
	file, sequence      string // of the current block
	follows             bool   // whether the row before has features
	number              int    // of the row before
	scale, last, steps  []float64
	levelScales, levels []float64 // nil unless a feature drifts
	outputs             []float64
	rows                []Row
}

func newScorer(s *backend.Scope, m *Model, src dataset.Source) *scorer {
	rows := max(leastRows, min(s.Info().Block/m.Dim, 1<<12))
	j := &scorer{
		Source: src, m: m, b: s, span: newSpan(m), mean: s.PutRow(m.Mean...), weights: s.New(m.Dim, m.Dim),
		x: s.New(rows, m.Dim), y: s.New(rows, m.Dim), outputs: make([]float64, rows*m.Dim), rows: make([]Row, rows),
		level: newSplitter(s, m, T2, m.levelAxes, rows), change: newSplitter(s, m, S2, m.changeAxes, rows),
		last: make([]float64, m.Rank), steps: make([]float64, m.Rank),
		levelScales: m.levelScales(), levels: m.levelScales(),
	}
	backend.Copy(s, j.weights.ColRange(0, m.Rank), s.PutDense(m.Weights))
	if m.relations != nil {
		backend.Copy(s, j.weights.ColRange(m.Rank, m.Dim), s.PutDense(m.relations))
	}
	for _, delta := range m.Delta {
		j.scale = append(j.scale, 1/math.Sqrt(max(delta, leastDelta)))
	}
	return j
}

func (j *scorer) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	return j.Source.Scan(ctx, func(b dataset.Block) error {
		isJumpInTime := b.Times != nil && b.Name == j.file && b.Sequence == j.sequence
		j.missing, j.file, j.sequence, j.beginsUnit = b.Missing, b.Name, b.Sequence, b.Start && !b.Resumes && !isJumpInTime
		return visit(b)
	})
}

// score returns the statistics and the alarms of some rows of b.
func (j *scorer) score(b dataset.Block, from, to int) ([]Row, error) {
	rows, nan := j.rows[:to-from], math.NaN()
	for i := range rows {
		j.number = max(j.number, b.Offset+from+i) + 1
		rows[i] = Row{Number: j.number, Missing: j.missing, Values: Values{nan, nan, nan, nan}}
		if b.Times != nil {
			rows[i].Time = b.Times[from+i]
		}
		if b.Faults != nil {
			rows[i].Fault = b.Faults[from+i]
		}
	}
	if j.beginsUnit {
		rows[0].beginsUnit, j.beginsUnit = true, false
		j.level.timers, j.change.timers = [2]timer{}, [2]timer{}
	}
	if b.Missing || b.Start && from == 0 {
		j.follows = false
	}
	if b.Missing {
		return rows, nil
	}
	n, dim, rank := len(rows), j.m.Dim, j.m.Rank
	data, x := b.Data[from*dim:to*dim], j.x.RowRange(0, n)
	j.b.Upload(x, data)
	j.b.Combine(x, 1, x, -1, j.mean.Repeat(n, dim))
	j.b.Gemm(1, padded(j.x, n), j.weights, 0, padded(j.y, n))
	if err := j.b.Download(j.outputs[:n*dim], j.y.RowRange(0, n)); err != nil {
		return nil, err
	}
	last := j.last
	for i := range rows {
		features, relations := j.outputs[i*dim:][:rank], j.outputs[i*dim+rank:(i+1)*dim]
		levels := features
		if j.levelScales != nil {
			levels = floats.MulTo(j.levels, features, j.levelScales)
		}
		j.level.score(&rows[i], levels)
		rows[i].isUndecided = !j.follows && (j.change.timers[0].isOn || j.change.timers[1].isOn)
		if j.follows {
			for k, v := range features {
				j.steps[k] = (v - last[k]) * j.scale[k]
			}
			j.change.score(&rows[i], j.steps)
		}
		if len(relations) > 0 {
			rows[i].Outside = j.span.outside(data[i*dim:][:dim], relations)
		}
		last, j.follows = features, true
	}
	copy(j.last, last)
	if err := j.level.split(); err != nil {
		return nil, err
	}
	return rows, j.change.split()
}
