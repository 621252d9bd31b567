package lento

import (
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/sfa"
)

// This file has what the two kinds of slow features, SFA and HSFA, have in common.

// slowModel is a model whose features can be measured without labels.
type slowModel interface {
	// evaluateSlowness measures the deltas on src and, if src has labels and d is not nil, the decoder d.
	evaluateSlowness(ctx context.Context, b backend.Backend, src dataset.Source, d *decode.Decoder) (*Slowness, sfa.Evaluation, error)
}

// Slowness sets the deltas on new data beside those of training. [sfa.Evaluation] explains the fields.
type Slowness struct {
	Delta      []Number  `json:"delta"`
	DeltaTrain []float64 `json:"delta_train"`
	Variance   []Number  `json:"variance"`
	Pairs      int       `json:"pairs"`
	Score      Number    `json:"score"`
	// NetworkSlowness is nil unless the model is a network.
	*NetworkSlowness
}

func newSlowness(e sfa.Evaluation, training []float64) *Slowness {
	return &Slowness{Delta: numbers(e.Delta), DeltaTrain: training, Variance: numbers(e.Variance), Pairs: e.Pairs, Score: Number(e.Score)}
}

// isSlowInTime reports whether a model has features that were made slow in time, and not on a graph of labels.
func isSlowInTime(m Model) bool {
	switch m := m.(type) {
	case *SFAModel:
		return !m.Options.Labels.HasGraph()
	case *HSFAModel:
		return !m.Options.Labels.HasGraph()
	}
	return false
}

// hasDelays reports whether a model's result for a row depends on the rows before it.
func hasDelays(m Model) bool {
	switch m := m.(type) {
	case *SFAModel:
		return m.Delays > 0
	case *MonitorModel:
		return m.Delays > 0 || m.Options.Smooth > 1
	}
	return false
}

// finishTuning is [job.finishFit] for a tuned model of so many rows. It adds a note if the trials had only some of those.
func (j *job) finishTuning(method Method, m Model, held sfa.HeldOut, rows int) error {
	if held.Rows < rows {
		j.note(fmt.Sprintf("to bound their memory, the trials used %d of the %d rows, in evenly spaced stretches", held.Rows, rows))
	}
	_, err := j.finishFit(method, m)
	return err
}
