package inspect

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
)

const (
	// MaxExplained is the most features whose dependence on the inputs is found.
	MaxExplained = 8
	// CloseUpRows is the most rows of [Slow.CloseUp].
	CloseUpRows = 500

	maxTraces, maxStretches = 5, 2048
	maxSampleValues         = 1 << 22 // bounds the sample of wide rows
)

// Slow is what [SFA] and [Network] both find. Without data only its Decoder is set.
type Slow struct {
	Decoding
	Evaluation *sfa.Evaluation
	// IsTraining is set if the data has the pairs and the deltas of training, and so is the training data.
	IsTraining bool
	// ByClass is like [Filters.Features]. It is nil unless the decoder has classes, and the data has rows of them.
	ByClass *Sample
	// Unordered is set with ByClass if the order of the rows means nothing: a graph paired them, or their class keeps changing.
	Unordered bool
	// Traces covers the slowest features over all rows, and CloseUp over the first ones.
	Traces, CloseUp *Envelope
	// Inputs holds complete rows, each with its delayed rows beside it.
	Inputs *Sample
	// Correlations holds that of each column with each of the slowest features, in the sample. It needs three rows.
	Correlations *mat.Dense

	variance runningVariance // of the rows that Inputs is drawn from
}

// slowModel is what an inspection needs of any model of slow features.
type slowModel struct {
	columns, delays int
	labels          *sfa.Labels // may be nil
	// features takes rows, and stacked takes rows with their delayed rows beside them.
	features, stacked decode.Transformer
}

// read sets all that comes from the features of the data's rows. The evaluation must be set.
func (s *Slow) read(ctx context.Context, b backend.Backend, m slowModel, data dataset.Source) error {
	k, rows := min(maxTraces, m.features.Outputs()), dataset.Delay(data, m.delays)
	s.Traces, s.CloseUp = newEnvelope(k, maxStretches), newEnvelope(k, CloseUpRows)
	s.Inputs = newSample(min(MaxSampleRows, max(16, maxSampleValues/rows.Columns())))
	sampled := observed{rows, func(block dataset.Block) {
		eachRow(block, func(_ int, row []float64) {
			if row != nil {
				s.Inputs.add(row)
				s.variance.add(row)
			}
		})
	}}
	var classes *classOrder
	if s.Metrics != nil && !s.Decoder.Groups.Quantity {
		classes = &classOrder{classSampler: newClassSampler(s.Decoder)}
	}
	err := m.stacked.Transform(ctx, b, sampled, func(block dataset.Block) error {
		if classes != nil {
			classes.observe(block)
		}
		eachRow(block, func(_ int, row []float64) {
			s.Traces.add(row)
			if s.CloseUp.Rows < CloseUpRows {
				s.CloseUp.add(row)
			}
		})
		return nil
	})
	if err != nil {
		return err
	} else if s.Inputs.Seen == 0 {
		return errNoRows
	}
	if classes != nil && classes.Seen > 0 {
		s.ByClass, s.Unordered = classes.Sample, m.labels.HasGraph() || classes.keepsChanging()
	}
	if err := s.correlate(ctx, b, m); err != nil {
		return err
	}
	return s.sampleEstimates(ctx, b, decode.Features(m.features, b, data))
}

// isTraining reports whether an evaluation repeats the pairs and the deltas of training. Noise in training leaves a variance
// under 1, which the deltas of training are divided by.
func isTraining(e sfa.Evaluation, pairs int, delta []float64) bool {
	rescaled := floats.DivTo(make([]float64, len(e.Delta)), e.Delta, e.Variance)
	return e.Pairs == pairs && (sameDeltas(e.Delta, delta) || sameDeltas(rescaled, delta))
}

func sameDeltas(a, b []float64) bool {
	return floats.EqualFunc(a, b, func(x, y float64) bool { return scalar.EqualWithinAbsOrRel(x, y, 1e-12, 1e-5) })
}

// correlate sets the correlations. That of a constant column or feature is 0.
func (s *Slow) correlate(ctx context.Context, b backend.Backend, m slowModel) error {
	if len(s.Inputs.Rows) < 3 {
		return nil
	}
	y, err := apply(ctx, b, m.stacked, dataset.FromMatrices(matrixOf(s.Inputs.Rows)))
	if err != nil {
		return err
	}
	features := make([][]float64, min(MaxExplained, m.stacked.Outputs()))
	for i := range features {
		features[i] = mat.Col(nil, i, y)
	}
	s.Correlations = mat.NewDense(m.columns, len(features), nil)
	for j := range m.columns {
		column := s.Inputs.Column(j)
		for i, feature := range features {
			if r := stat.Correlation(column, feature, nil); finite(r) && slices.Min(column) < slices.Max(column) {
				s.Correlations.Set(j, i, r)
			}
		}
	}
	return nil
}

// Layered is the result of [Network].
type Layered struct {
	// Slow has only its evaluation and its metrics if the features overflow.
	Slow
	// Layers is nil without data.
	Layers []hierarchy.LayerEvaluation
}

// Network inspects a network.
func Network(ctx context.Context, m *hierarchy.Model, opt Options) (*Layered, error) {
	opt = opt.forModel(m.Data, m.Decoder)
	l := &Layered{Slow: Slow{Decoding: Decoding{Decoder: opt.Decoder}}}
	if opt.Data == nil {
		return l, nil
	}
	return backends.Run(backends.Setup{Backend: opt.Backend}, func(s *backend.Scope) (*Layered, error) {
		withDecoder := *m
		withDecoder.Decoder = opt.Decoder
		e, err := withDecoder.Evaluate(ctx, s, opt.Data)
		if err != nil {
			return nil, err
		}
		l.Evaluation, l.Metrics, l.Layers = &e.Evaluation, e.Metrics, e.Layers
		l.IsTraining = isTraining(e.Evaluation, m.Pairs, m.Delta)
		for i, layer := range e.Layers { // whose deltas, like those of training, are taken before clipping
			l.IsTraining = l.IsTraining || e.Pairs == m.Pairs && sameDeltas(layer.Delta, m.Layers[i].Delta)
		}
		if e.Exploded > 0 && slices.ContainsFunc(e.Delta, func(v float64) bool { return !finite(v) }) {
			return l, nil
		}
		return l, l.read(ctx, s, slowModel{columns: m.Inputs(), labels: m.Options.Labels, features: m, stacked: m}, opt.Data)
	})
}

// Node is the result of [SFA].
type Node struct {
	Slow
	// Sensitivity is nil for an expansion of raw input without data.
	Sensitivity *Sensitivity
	// Stimuli is nil for linear features, whose optimal stimuli are their weights.
	Stimuli *Stimuli
	// Kinetics is set for TICA with data.
	Kinetics *Kinetics
}

// Kinetics is what TICA shows of some data.
type Kinetics struct {
	// Lags holds the timescales at lags from a tenth of the model's to ten times it. It is nil if there are so many
	// dimensions that they would take long, or if fitting them failed with LagsError.
	Lags      *sfa.Timescales
	LagsError error
	Histogram *Histogram
}

// SFA inspects a model of SFA or TICA.
func SFA(ctx context.Context, m *sfa.Model, opt Options) (*Node, error) {
	opt = opt.forModel(m.Data, m.Decoder)
	return backends.Run(backends.Setup{Backend: opt.Backend}, func(s *backend.Scope) (_ *Node, err error) {
		n := &Node{Slow: Slow{Decoding: Decoding{Decoder: opt.Decoder}}}
		if opt.Data != nil {
			if err := n.readData(ctx, s, m, opt.Data); err != nil {
				return nil, err
			}
		}
		if n.Sensitivity, err = n.sensitivity(ctx, s, m); err != nil {
			return nil, err
		}
		n.Stimuli, err = n.stimuli(ctx, m, opt)
		return n, err
	})
}

func (n *Node) readData(ctx context.Context, b backend.Backend, m *sfa.Model, data dataset.Source) error {
	withDecoder := *m
	withDecoder.Decoder = n.Decoder
	e, err := withDecoder.Evaluate(ctx, b, data)
	if err != nil {
		return err
	}
	n.Evaluation, n.Metrics, n.IsTraining = &e, e.Metrics, isTraining(e, m.Pairs, m.Delta)
	undelayed := m.Map
	undelayed.Delays = 0
	if err := n.read(ctx, b, slowModel{m.Inputs(), m.Delays, m.Options.Labels, m, &undelayed}, data); err != nil || m.Options.TICA == nil {
		return err
	}
	n.Kinetics = &Kinetics{Histogram: newHistogram(n.Traces, n.Inputs.Seen)}
	n.Kinetics.fitLags(ctx, b, m, data)
	return m.Transform(ctx, b, data, func(block dataset.Block) error {
		n.Kinetics.Histogram.addBlock(block)
		return nil
	})
}

func (k *Kinetics) fitLags(ctx context.Context, b backend.Backend, m *sfa.Model, data dataset.Source) {
	const maxDim = 500
	if max(m.Dim, len(m.Mean)) > maxDim {
		return
	}
	var lags []int
	for _, factor := range []float64{0.1, 0.2, 0.5, 1, 2, 5, 10} {
		lags = append(lags, int(math.Ceil(factor*float64(m.Options.Lag))))
	}
	opt := m.Options
	opt.Backend, opt.Features = b, m.Outputs()
	if lagged, err := sfa.FitTimescales(ctx, data, slices.Compact(lags), opt); err != nil {
		k.LagsError = err
	} else {
		k.Lags = lagged
	}
}
