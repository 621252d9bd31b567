package lento

import (
	"context"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/stats"
)

// HSFA is the method of hierarchical Slow Feature Analysis. It fits an [*HSFAModel].
type HSFA struct {
	// Options has by default the Shape that the data states, and the preset auto as its Network.
	hierarchy.Options
	// NetworkName names a preset or a file, and takes the place of Options.Network.
	NetworkName string
	// Channels says which axis of a frame holds its channels, and has the Shape taken from the data.
	Channels hierarchy.Channels

	// The other fields, where they are set, change the network.

	// Expansion serves every layer that has outputs.
	Expansion *expansion.Expansion
	// Features is the number of outputs of the top node.
	Features int
	// Clip, Noise and Shared are as in [hierarchy.Layer], for every layer.
	Clip, Noise *float64
	Shared      *bool
}

// Validate implements [Method].
func (o HSFA) Validate() error {
	switch {
	case o.Channels != "" && o.Channels != hierarchy.ChannelsFirst && o.Channels != hierarchy.ChannelsLast:
		return option.Invalidf("{channels} takes %s or %s, not %q", hierarchy.ChannelsFirst, hierarchy.ChannelsLast, o.Channels)
	case o.Features < 0:
		return option.Invalidf("{features} must be at least 1, not %d", o.Features)
	}
	return invalid(o.Options.Validate())
}

func (o HSFA) needsLabels() bool { return o.Labels != nil }
func (o HSFA) pairsRows() bool   { return !o.Labels.HasGraph() }

// trainingOptions completes the options for a fit to this input, which then reports its own progress.
func (o HSFA) trainingOptions(j *job, in *input) (hierarchy.Options, error) {
	opt, err := o.optionsFor(j, in.layout())
	if err != nil {
		return opt, err
	}
	opt.Labels = in.trainingLabels(opt.Labels)
	opt.Progress = func(layer int, done float64) { j.progress(fmt.Sprintf("layer %d", layer), done) }
	in.hideProgress = true
	return opt, nil
}

func (o HSFA) fit(j *job, in *input) (Model, error) {
	opt, err := o.trainingOptions(j, in)
	if err != nil {
		return nil, err
	}
	estimate := Estimate{
		Operations: opt.Network.Work(opt.Shape, in.size()), Entries: in.entries(), Spreads: j.canSpread(opt.Labels),
	}
	m := new(HSFAModel)
	err = j.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) (err error) {
		opt.Backend, opt.Extra = b, extra
		m.Model, err = hierarchy.Fit(j.ctx, in.rows, opt)
		return in.explain(err)
	})
	return m, err
}

func (HSFA) recorded(f *stats.File) (Method, error) {
	opt, err := hierarchy.OptionsOf(f)
	return HSFA{Options: opt}, err
}

func (o HSFA) validateForRounds() error { return refuseGraph(o.Labels) }

func (o HSFA) readShare(opt *dataset.Options) { opt.After = max(o.Lag, 1) }

func (o HSFA) planRounds(j *job, in *input) (roundPlan, error) {
	opt, err := o.optionsFor(j, in.layout())
	if err != nil {
		return roundPlan{}, err
	}
	if _, err := opt.Network.Sizes(opt.Shape); err != nil {
		return roundPlan{}, err
	}
	gather := func(src dataset.Source, under *stats.File, b backend.Backend, extra []backend.Backend) (*stats.File, error) {
		opt.Backend, opt.Extra = b, extra
		return hierarchy.GatherRound(j.ctx, src, under, opt)
	}
	operations := opt.Network.Work(opt.Shape, in.size())
	return roundPlan{rounds: opt.Rounds(), operations: operations, gather: gather, fromFiles: opt.Network}, nil
}

func (HSFA) solveRound(ctx context.Context, b backend.Backend, f *stats.File) (*stats.File, error) {
	return hierarchy.SolveRound(ctx, b, f)
}

func (o HSFA) fitStatistics(j *job, f *stats.File, from Statistics) (Model, error) {
	opt, err := o.optionsFor(j, layoutOr(f.Data, f.Columns))
	if err != nil {
		return nil, err
	}
	decoding, err := j.openDecoderRows(f, from.Rows, opt.Labels)
	if err != nil {
		return nil, err
	}
	opt.Labels = decoding.labels
	features := opt.Network.Work(opt.Shape, decoding.in.size()) / 10 // applying a network costs about a tenth of training it
	m := new(HSFAModel)
	estimate := Estimate{Operations: solvingOperations(f) + features, Entries: decoding.in.entries()}
	err = j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
		opt.Backend, opt.Extra = b, nil
		m.Model, err = hierarchy.FitStatistics(j.ctx, f, decoding.rows, opt)
		return err
	})
	if err != nil {
		return nil, err
	}
	m.Data = decoding.layout
	return m, nil
}

// HSFAModel is the [Model] that [HSFA] fits.
type HSFAModel struct {
	*hierarchy.Model
	modelFile
}

func loadHSFA(path string) (Model, error) {
	m, err := hierarchy.Load(path)
	return &HSFAModel{Model: m}, err
}

// Kind implements [Model].
func (*HSFAModel) Kind() string { return hierarchy.Kind }

// Layout implements [Model].
func (m *HSFAModel) Layout() *dataset.Layout { return m.Data }

// HSFASummary describes a fit of a network. [hierarchy.Results] explains the fields.
type HSFASummary struct {
	Samples int                     `json:"samples"`
	Pairs   int                     `json:"pairs"`
	Input   hierarchy.Shape         `json:"input"`
	Delta   []float64               `json:"delta"`
	Layers  []hierarchy.LayerResult `json:"layers"`
	LabelSummary
}

// Summary returns an [HSFASummary].
func (m *HSFAModel) Summary() any {
	return HSFASummary{m.Samples, m.Pairs, m.Options.Shape, m.Delta, m.Layers, summarizeLabels(m.Options.Labels, m.Decoder)}
}

func (m *HSFAModel) warnings() *[]string               { return &m.Warnings }
func (m *HSFAModel) decoder() (*decode.Decoder, error) { return m.Decoder, nil }

func (m *HSFAModel) rowOperations() (operations float64) {
	for _, layer := range m.Layers {
		operations += 2 * float64(layer.Nodes()) * float64(layer.Inputs*layer.Reduced+layer.Dim*layer.Outputs)
	}
	return operations
}

// NetworkSlowness says how each layer of a network does on new data.
type NetworkSlowness struct {
	Layers []LayerSlowness `json:"layers"`
	// ExplodedLayer is the first layer, from 1, whose values explode, or nil if none does.
	ExplodedLayer *int `json:"exploded_layer"`
}

// LayerSlowness describes one layer. [hierarchy.LayerEvaluation] explains the fields.
type LayerSlowness struct {
	Amplified  float64   `json:"amplified"`
	Delta      []Number  `json:"delta"`
	DeltaTrain []float64 `json:"delta_train"`
	Largest    Number    `json:"largest"`
}

func (m *HSFAModel) evaluateSlowness(ctx context.Context, b backend.Backend, src dataset.Source, d *decode.Decoder) (
	*Slowness, sfa.Evaluation, error,
) {
	withDecoder := *m.Model
	withDecoder.Decoder = d
	e, err := withDecoder.Evaluate(ctx, b, src)
	s := newSlowness(e.Evaluation, m.Delta)
	s.NetworkSlowness = new(NetworkSlowness)
	for i, l := range e.Layers {
		s.Layers = append(s.Layers, LayerSlowness{l.Amplified, numbers(l.Delta), m.Layers[i].Delta, Number(l.Largest)})
	}
	if e.Exploded > 0 {
		s.ExplodedLayer = &e.Exploded
	}
	return s, e.Evaluation, err
}

func (m *HSFAModel) page(ctx context.Context, opt inspect.Options, picture report.Picture) (*report.Page, error) {
	found, err := inspect.Network(ctx, m.Model, opt)
	if err != nil {
		return nil, err
	}
	return report.DrawNetwork(m.Model, found, picture)
}
