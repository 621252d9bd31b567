package sfa

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/slowness"
	"github.com/lento/lento/moments"
)

// Evaluation says how a model does on some data. A number that is undefined is NaN.
type Evaluation struct {
	// Delta is each feature's mean squared change over the Pairs. The features are not rescaled, so outliers show.
	Delta []float64
	Pairs int
	// Metrics is set if the model has a decoder and the data has labels.
	Metrics  *decode.Metrics
	Warnings []string
}

// Probe is a model's part in an evaluation: it passes the features of the data to visit. The rows pair up by the graph,
// or in time if that is nil.
type Probe func(graph *moments.Graph, visit func(dataset.Block) error) error

// Evaluate reads src and measures the model on it. A model that was trained on a graph is measured on the same kind of
// graph, if src has labels.
func (m *Model) Evaluate(ctx context.Context, b backend.Backend, src dataset.Source) (Evaluation, error) {
	test := Test{Lag: m.Options.Lag, Labels: m.Options.Labels, Decoder: m.Decoder, Features: m.Outputs()}
	return test.Run(ctx, b, dataset.Delay(src, m.Delays), func(_ *moments.Graph, visit func(dataset.Block) error) error {
		return m.Transform(ctx, b, src, visit)
	})
}

// Test is what an evaluation needs to know of any model of slow features.
type Test struct {
	Lag, Features int
	Labels        *Labels
	Decoder       *decode.Decoder
}

// Run evaluates the features that the probe gives for the rows of src.
func (t Test) Run(ctx context.Context, b backend.Backend, src dataset.Source, probe Probe) (e Evaluation, err error) {
	labelled := false
	if t.Labels != nil {
		if labelled, err = slowness.Labelled(ctx, src); err != nil {
			return e, err
		}
	}
	var graph *moments.Graph
	if t.Labels != nil && t.Labels.Graph != "" {
		why := "the data has no labels"
		if labelled {
			if _, graph, err = t.Labels.Survey(ctx, src); err != nil {
				why = err.Error() // if reading failed, it will again
				graph = nil
			}
		}
		if graph == nil {
			e.Warnings = append(e.Warnings, "the model was trained on a graph, but these deltas are in time order: "+why)
		}
	}
	meter := slowness.NewMeter(t.Features, max(t.Lag, 1), graph)
	features := probed{t.Features, func(visit func(dataset.Block) error) error {
		return probe(graph, func(b dataset.Block) error { return cmp.Or(meter.Add(b), visit(b)) })
	}}
	if labelled && t.Decoder != nil {
		e.Metrics = new(decode.Metrics)
		*e.Metrics, err = t.Decoder.Evaluate(ctx, b, features)
	} else {
		err = features.Scan(ctx, func(dataset.Block) error { return nil })
	}
	if e.Delta, e.Pairs = meter.Deltas(), meter.Pairs(); e.Pairs == 0 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("the data has no pair of rows at lag %d, so it has no deltas", t.Lag))
	}
	return e, err
}

type probed struct {
	columns int
	scan    func(visit func(dataset.Block) error) error
}

func (p probed) Columns() int { return p.columns }

func (p probed) Scan(_ context.Context, visit func(dataset.Block) error) error { return p.scan(visit) }
