package sfa

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/rounds"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/internal/slowness"
	"github.com/lento/lento/stats"
)

// ErrGraph is the error for statistics of a label graph.
var ErrGraph = option.Errorf("{graph} needs the labels of all rows at once, so statistics cannot serve it; fit from the data itself")

// GatherRound reduces a share of the data to the statistics of one round: the first if under is nil, and otherwise the
// one that this map is for. A share of a longer sequence needs Delays rows of context before it, and Lag rows after.
func GatherRound(ctx context.Context, src dataset.Source, under *stats.File, opt Options) (*stats.File, error) {
	if under == nil {
		under = stats.Start(Kind, opt.Rounds(), src.Columns())
	}
	m, method, err := opt.inRounds(under.Columns)
	if err != nil {
		return nil, err
	}
	return rounds.Resume(under, stats.Gathering, method, func(s *backend.Scope) (*stats.File, error) {
		m.Options.Labels, m.Options.PCAStandardized = nil, opt.PCAStandardized && opt.PCA > 0
		return under.Gather(src, m.Options, func(src dataset.Source) (moments.Round, error) {
			src = dataset.Delay(src, opt.Delays)
			if under.Round < under.Rounds {
				return spread.Plain(ctx, s, opt.Extra, src)
			}
			return m.gather(ctx, s, opt.Extra, src, nil)
		})
	})
}

// SolveRound turns the statistics of the first of two rounds into the map for the second. It works on b, or on the CPU
// if that is nil.
func SolveRound(ctx context.Context, b backend.Backend, f *stats.File) (*stats.File, error) {
	opt, err := OptionsOf(f)
	if err != nil {
		return nil, err
	}
	opt.Backend = b
	m, method, err := opt.inRounds(f.Columns)
	if err != nil {
		return nil, err
	}
	return rounds.Resume(f, stats.Advancing, method, func(s *backend.Scope) (*stats.File, error) {
		round, err := f.Put(s, 1, opt.stacked(f.Columns), false)
		if err == nil {
			err = m.solveInput(ctx, s, round, nil)
		}
		return f.Next(map[string]*mat.Dense{"mean": stats.Row(m.Mean), "scale": stats.Row(m.Scale), "projection": m.Projection},
			m.Warnings), err
	})
}

// FitStatistics is [Fit] for the statistics of the last round. The options may differ from [OptionsOf] the file in all
// that its moments do not depend on: the features, TICA's step and scaling, and without an expansion the PCA. With
// Labels it reads rows for the decoder, and otherwise they may be nil.
func FitStatistics(ctx context.Context, f *stats.File, rows dataset.Source, opt Options) (*Model, error) {
	m, method, err := opt.inRounds(f.Columns)
	if err != nil {
		return nil, err
	}
	return rounds.Resume(f, stats.Finishing, method, func(s *backend.Scope) (*Model, error) {
		width := opt.stacked(f.Columns)
		if m.Projection != nil {
			_, width = m.Projection.Dims()
		}
		round, err := f.Put(s, 1, opt.Expansion.Dim(width), true)
		if err == nil {
			err = m.finish(ctx, s, round, nil)
		}
		if err != nil || opt.Labels == nil {
			return m, err
		}
		s.Release()
		watch := &slowness.LabelWatch{Source: rows}
		if rows != nil {
			watch.Source, rows = model.Align(rows, m.Data), watch // which hides the names of the columns
		}
		m.Decoder, err = opt.Labels.DecoderFor(ctx, s, m, rows, opt.Delays)
		m.warnOfLabels(watch)
		return m, err
	})
}

// OptionsOf returns the options that statistics or a map were made with.
func OptionsOf(f *stats.File) (opt Options, err error) {
	err = f.Decode(Kind, &opt)
	return opt, err
}

// binding returns the options that the moments depend on.
func (o Options) binding() map[string]any {
	b := map[string]any{"expansion": o.Expansion, "lag": cmp.Or(o.Lag, 1), "delays": o.Delays, "tica": o.TICA != nil}
	if !o.Expansion.IsIdentity() {
		b["pca"] = o.PCA
		if o.PCA > 0 {
			b["pca-on"] = map[bool]string{true: "standardized", false: "given"}[o.PCAStandardized]
		}
		if !o.Expansion.IsPolynomial() {
			b["input"] = cmp.Or(o.Input, Standardized)
		}
	}
	return b
}

// inRounds returns a new model for rows of this width, and the method that restores it from a file's map.
func (o Options) inRounds(columns int) (*Model, rounds.Method, error) {
	if o.Labels.HasGraph() {
		return nil, rounds.Method{}, ErrGraph
	}
	m, err := newModel(columns, o)
	compare := func(f *stats.File) (rounds.Comparison, error) {
		made, err := OptionsOf(f)
		return rounds.Comparison{Asked: o.binding(), Made: made.binding(), Deciding: "expansion", Rounds: made.Rounds()}, err
	}
	return m, rounds.Method{Setup: o.setup(columns), Compare: compare, Restore: m.restoreInput}, err
}

// restoreInput takes the steps before the expansion from the map of f, and reports whether they fit the options.
func (m *Model) restoreInput(f *stats.File) bool {
	n := m.Options.stacked(f.Columns)
	m.Warnings, m.Data = slices.Clone(f.Warnings), f.Data
	if f.Round == 1 {
		m.Mean = make([]float64, n)
		return true
	}
	m.Mean, m.Scale, m.Projection = f.Values("mean"), f.Values("scale"), f.Map["projection"]
	if m.Projection != nil {
		if rows, components := m.Projection.Dims(); rows != n || components > min(n, cmp.Or(m.Options.PCA, n)) {
			return false
		}
	}
	return m.hasInput() && len(m.Mean) == n && (m.Scale == nil || len(m.Scale) == n)
}

// DecoderFor reads the labels and then the features of rows, which t gives after so many delays, and returns their decoder.
//
// Deprecated: plumbing between lento's own packages. Set [Options.Labels], and call [FitStatistics].
func (l *Labels) DecoderFor(ctx context.Context, b backend.Backend, t decode.Transformer, rows dataset.Source, delays int) (
	*decode.Decoder, error,
) {
	if rows == nil {
		return nil, errors.New("a decoder needs the rows and their labels, which statistics do not hold")
	}
	groups, _, err := l.Survey(ctx, dataset.Delay(rows, delays))
	if err != nil {
		return nil, err
	}
	return l.FitDecoder(ctx, b, t, rows, groups)
}
