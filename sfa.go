package lento

import (
	"cmp"
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/stats"
)

// SFA is the method of Slow Feature Analysis, and of TICA. It fits an [*SFAModel].
type SFA struct {
	// Options must have Labels for the model to get a decoder. Naming the labels of the data implies the default ones.
	sfa.Options
	// PCAOn says of which columns PCA takes the components. By default the columns of a table, which tend to have
	// different units, are standardised, and those of an array are not.
	PCAOn PCAOn
}

// PCAOn is a choice of the columns whose principal components are taken.
type PCAOn string

// The choices.
const (
	PCAOnStandardized PCAOn = "standardized"
	PCAOnGiven        PCAOn = "given"
)

// Validate implements [Method].
func (o SFA) Validate() error {
	if o.PCAOn != "" && o.PCAOn != PCAOnStandardized && o.PCAOn != PCAOnGiven {
		return option.Invalidf("{pca-on} takes %s or %s, not %q", PCAOnStandardized, PCAOnGiven, o.PCAOn)
	}
	return invalid(o.Options.Validate())
}

func (o SFA) needsLabels() bool { return o.Labels != nil }

func (o SFA) pairsRows() bool { return !o.Labels.HasGraph() }

// idleOptions returns a warning for each option that is given, and that the others leave without effect.
func (o SFA) idleOptions() (warnings []string) {
	if o.Input != "" && o.Input != sfa.Standardized && o.Expansion.IsPolynomial() {
		warnings = append(warnings, "--input changes nothing here: a polynomial expansion gives the same features however its input is scaled")
	}
	if o.PCAOn != "" && o.PCA == 0 {
		warnings = append(warnings, "--pca-on changes nothing without --pca")
	}
	return warnings
}

// optionsFor completes the options for data of this layout.
func (o SFA) optionsFor(layout dataset.Layout) sfa.Options {
	opt := o.Options
	opt.PCAStandardized = o.PCAOn == PCAOnStandardized || o.PCAOn == "" && (layout.Table || opt.PCAStandardized)
	return opt
}

func (o SFA) fit(j *job, in *input) (Model, error) {
	j.warn(o.idleOptions()...)
	opt := o.optionsFor(in.layout())
	opt.Labels = in.trainingLabels(opt.Labels)
	dim := float64(opt.Dim(in.columns()))
	estimate := Estimate{
		Operations: dim * dim * (in.size() + dim), Entries: float64(opt.Rounds()) * in.entries(),
		Order: opt.Dim(in.columns()), Spreads: j.canSpread(opt.Labels),
	}
	m := new(SFAModel)
	err := j.withBackend(estimate, func(b backend.Backend, extra []backend.Backend) (err error) {
		opt.Backend, opt.Extra = b, extra
		m.Model, err = sfa.Fit(j.ctx, in.rows, opt)
		return in.explain(err)
	})
	return m, err
}

func (SFA) recorded(f *stats.File) (Method, error) {
	opt, err := sfa.OptionsOf(f)
	recorded := SFA{Options: opt}
	switch {
	case opt.PCA == 0:
	case opt.PCAStandardized:
		recorded.PCAOn = PCAOnStandardized
	default:
		recorded.PCAOn = PCAOnGiven
	}
	return recorded, err
}

func (o SFA) validateForRounds() error { return refuseGraph(o.Labels) }

func (o SFA) readShare(opt *dataset.Options) { opt.Before, opt.After = o.Delays, max(o.Lag, 1) }

func (o SFA) planRounds(j *job, in *input) (roundPlan, error) { //nolint:unparam // a network's plan can fail
	opt := o.optionsFor(in.layout())
	dim := float64(opt.Dim(in.columns()))
	gather := func(src dataset.Source, under *stats.File, b backend.Backend, extra []backend.Backend) (*stats.File, error) {
		opt.Backend, opt.Extra = b, extra
		return sfa.GatherRound(j.ctx, src, under, opt)
	}
	return roundPlan{rounds: opt.Rounds(), operations: dim * dim * in.size(), gather: gather, fromFiles: opt.Expansion}, nil
}

func (SFA) solveRound(ctx context.Context, b backend.Backend, f *stats.File) (*stats.File, error) {
	return sfa.SolveRound(ctx, b, f)
}

func (o SFA) fitStatistics(j *job, f *stats.File, from Statistics) (Model, error) {
	opt := o.optionsFor(layoutOr(f.Data, f.Columns))
	decoding, err := j.openDecoderRows(f, from.Rows, opt.Labels)
	if err != nil {
		return nil, err
	}
	opt.Labels = decoding.labels
	features := 2 * sfa.DefaultFeatures * float64(opt.Dim(f.Columns)) * decoding.in.size()
	m := new(SFAModel)
	estimate := Estimate{Operations: solvingOperations(f) + features, Entries: decoding.in.entries()}
	err = j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
		opt.Backend, opt.Extra = b, nil
		m.Model, err = sfa.FitStatistics(j.ctx, f, decoding.rows, opt)
		return err
	})
	if err != nil {
		return nil, err
	}
	m.Data = decoding.layout
	return m, nil
}

// SFAModel is the [Model] that [SFA] fits.
type SFAModel struct {
	*sfa.Model
	modelFile
}

func loadSFA(path string) (Model, error) {
	m, err := sfa.Load(path)
	return &SFAModel{Model: m}, err
}

// Kind implements [Model].
func (*SFAModel) Kind() string { return sfa.Kind }

// Layout implements [Model].
func (m *SFAModel) Layout() *dataset.Layout { return m.Data }

// SFASummary describes a fit of SFA. [sfa.Results] explains the fields.
type SFASummary struct {
	Samples int       `json:"samples"`
	Pairs   int       `json:"pairs"`
	Dim     int       `json:"dim"`
	Rank    int       `json:"rank"`
	Delta   []float64 `json:"delta"`
	// EffectiveRows is set if the rows had weights.
	EffectiveRows float64 `json:"effective_rows,omitempty"`
	// Eigenvalues and Timescales are set for TICA.
	Eigenvalues []float64 `json:"eigenvalues,omitempty"`
	Timescales  []Number  `json:"timescales,omitempty"`
	// TimescaleUnit is set for TICA: see [Timescales.Unit]. Step is the time between rows in that unit.
	TimescaleUnit string  `json:"timescale_unit,omitempty"`
	Step          float64 `json:"dt,omitempty"`
	LabelSummary
}

// Summary returns an [SFASummary].
func (m *SFAModel) Summary() any {
	s := SFASummary{
		Samples: m.Samples, Pairs: m.Pairs, Dim: m.Dim, Rank: m.Rank, Delta: m.Delta, EffectiveRows: m.EffectiveRows,
		LabelSummary: summarizeLabels(m.Options.Labels, m.Decoder),
	}
	if m.Options.TICA != nil {
		s.Eigenvalues, s.Timescales = m.Eigenvalues(), numbers(m.Timescales())
		s.TimescaleUnit, s.Step = timescaleUnit(m.Options.TICA), cmp.Or(m.Options.TICA.Step, 1)
	}
	return s
}

func (m *SFAModel) warnings() *[]string               { return &m.Warnings }
func (m *SFAModel) decoder() (*decode.Decoder, error) { return m.Decoder, nil }
func (m *SFAModel) rowOperations() float64            { return mapOperations(&m.Map) }

func (m *SFAModel) evaluateSlowness(ctx context.Context, b backend.Backend, src dataset.Source, d *decode.Decoder) (
	*Slowness, sfa.Evaluation, error,
) {
	withDecoder := *m.Model
	withDecoder.Decoder = d
	e, err := withDecoder.Evaluate(ctx, b, src)
	return newSlowness(e, m.Delta), e, err
}

func (m *SFAModel) page(ctx context.Context, opt inspect.Options, picture report.Picture) (*report.Page, error) {
	found, err := inspect.SFA(ctx, m.Model, opt)
	if err != nil {
		return nil, err
	}
	return report.DrawSFA(m.Model, found, picture)
}
