package sfa

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa/internal/slowness"
)

// Evaluation says how a model does on some data. A number that is undefined is NaN.
type Evaluation struct {
	// Delta is each feature's mean squared change over the Pairs. The features are not rescaled, so outliers show.
	Delta []float64
	// Variance is each feature's over the rows, and was 1 in training. A feature that only shrinks has a small Delta too.
	Variance []float64
	Pairs    int
	// Score is the sum of the squares of the positive eigenvalues of TICA among the features, on this data and at the
	// model's lag. Higher is better. Features that shrink, explode or repeat each other gain nothing by it.
	Score float64
	// Metrics is set if the model has a decoder and the data has labels.
	Metrics  *decode.Metrics
	Warnings []string
}

// Evaluate reads src and measures the model on it. A model that was trained on a graph is measured on the same kind of
// graph, if src has labels. The scaling of a kinetic map is undone, so that the deltas compare with the model's.
func (m *Model) Evaluate(ctx context.Context, b backend.Backend, src dataset.Source) (Evaluation, error) {
	test := slowness.Test{Lag: m.Options.Lag, Features: m.Outputs(), Decoder: m.Decoder}
	if l := m.Options.Labels; l.HasGraph() {
		test.Survey = l.Survey
	}
	e, err := test.Run(ctx, b, dataset.Delay(src, m.Delays), func(_ *moments.Graph, visit func(dataset.Block) error) error {
		return m.Transform(ctx, b, src, visit)
	})
	if t := m.Options.TICA; err == nil && t != nil && t.KineticMap {
		for i, value := range m.Eigenvalues() {
			e.Delta[i] /= value * value
			e.Variance[i] /= value * value
		}
	}
	return Evaluation(e), err
}
