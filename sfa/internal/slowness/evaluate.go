package slowness

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/source"
)

// Evaluation has the fields of sfa.Evaluation, which describes them.
type Evaluation struct {
	Delta    []float64
	Variance []float64
	Pairs    int
	Score    float64
	Metrics  *decode.Metrics
	Warnings []string
}

// Probe is a model's part in an evaluation: it passes the features of the data to visit. The rows pair up by the graph,
// or in time if that is nil.
type Probe func(graph *moments.Graph, visit func(source.Block) error) error

// Test is what an evaluation needs to know of any model of slow features.
type Test struct {
	Lag, Features int
	Decoder       *decode.Decoder
	// Survey finds the graph of some data. It is nil for a model that was trained in time order.
	Survey func(context.Context, source.Source) (*decode.Groups, *moments.Graph, error)
}

// Run evaluates the features that the probe gives for the rows of src.
func (t Test) Run(ctx context.Context, b backend.Backend, src source.Source, probe Probe) (e Evaluation, err error) {
	labelled := false
	if t.Decoder != nil || t.Survey != nil {
		if labelled, err = source.Labelled(ctx, src); err != nil {
			return e, err
		}
	}
	var graph *moments.Graph
	if t.Survey != nil {
		why := "the data has no labels"
		if labelled {
			if _, graph, err = t.Survey(ctx, src); err != nil {
				why = err.Error() // if reading failed, it will again
				graph = nil
			}
		}
		if graph == nil {
			e.Warnings = append(e.Warnings, "the model was trained on a graph, but these deltas are in time order: "+why)
		}
	}
	meter, variance := NewMeter(t.Features, max(t.Lag, 1), graph), newRunningVariance(t.Features)
	// One reading serves the deltas, the score and the decoder.
	scored := funcSource{t.Features, func(score func(source.Block) error) (err error) {
		features := funcSource{t.Features, func(visit func(source.Block) error) error {
			return probe(graph, func(b source.Block) error {
				variance.add(b)
				return cmp.Or(meter.Add(b), score(b), visit(b))
			})
		}}
		if !labelled || t.Decoder == nil {
			return features.Scan(ctx, func(source.Block) error { return nil })
		}
		e.Metrics = new(decode.Metrics)
		*e.Metrics, err = t.Decoder.Evaluate(ctx, b, features)
		return err
	}}
	e.Score, err = Score(ctx, scored, max(t.Lag, 1), graph)
	e.Delta, e.Variance, e.Pairs = meter.Deltas(), variance.variances(), meter.Pairs()
	if err == nil && e.Pairs == 0 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("the data has no pair of rows at lag %d, so it has no deltas", t.Lag))
	}
	return e, err
}

// funcSource is a source whose scan is a function.
type funcSource struct {
	columns int
	scan    func(visit func(source.Block) error) error
}

func (p funcSource) Columns() int { return p.columns }

func (p funcSource) Scan(_ context.Context, visit func(source.Block) error) error {
	return p.scan(visit)
}
