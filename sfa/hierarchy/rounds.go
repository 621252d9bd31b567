package hierarchy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/rounds"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/internal/slowness"
	"github.com/lento/lento/stats"
)

// Rounds returns how many readings gather moments: one for each step of each layer. The options need their Shape, and
// have no rounds if the network does not fit it.
func (o Options) Rounds() int {
	m, err := newModel(o.Shape.Len(), o)
	if err != nil {
		return 0
	}
	return len(m.trainingSteps())
}

// GatherRound reduces a share of the frames to the statistics of one round: the first if under is nil, and otherwise the
// one that this map is for. A share of a longer sequence needs Lag frames of context after it.
func GatherRound(ctx context.Context, src dataset.Source, under *stats.File, opt Options) (*stats.File, error) {
	opt, err := opt.shapedFor(src)
	if err != nil {
		return nil, err
	}
	columns := src.Columns()
	if under != nil {
		columns = under.Columns // which Gather holds the source to
	}
	m, method, err := opt.inRounds(columns)
	if err != nil {
		return nil, err
	}
	if under == nil {
		under = stats.Start(Kind, len(m.trainingSteps()), columns)
	}
	return rounds.Resume(under, stats.Gathering, method, func(s *backend.Scope) (*stats.File, error) {
		m.Options.Labels, opt.Cache = nil, -1 // no later round would use the cache
		return under.Gather(src, m.Options, func(src dataset.Source) (moments.Round, error) {
			t := newTrainer(m, s, src, nil, opt)
			defer t.release()
			return t.gather(ctx, s, src, m.trainingSteps()[under.Round-1])
		})
	})
}

// SolveRound turns the statistics of a round before the last into the map for the next. It works on b, or on the CPU if
// that is nil.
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
		given := len(m.Warnings) - len(f.Warnings) // which every model of this network starts with
		if err := m.advanceBy(ctx, s, f); err != nil {
			return nil, err
		}
		arrays := map[string]*mat.Dense{}
		for name, a := range m.contents().Matrices {
			arrays[name] = *a
		}
		for i, l := range m.Layers {
			arrays[deltaName(i)] = stats.Row(l.Delta)
		}
		return f.Next(arrays, m.Warnings[given:]), nil
	})
}

// FitStatistics is [Fit] for the statistics of the last round. The options may differ from [OptionsOf] the file in the
// top layer's outputs, noise and clipping. With Labels it reads rows for the decoder, and otherwise they may be nil.
func FitStatistics(ctx context.Context, f *stats.File, rows dataset.Source, opt Options) (*Model, error) {
	if opt.Shape == (Shape{}) {
		made, err := OptionsOf(f)
		if err != nil {
			return nil, err
		}
		opt.Shape = made.Shape
	}
	m, method, err := opt.inRounds(f.Columns)
	if err != nil {
		return nil, err
	}
	return rounds.Resume(f, stats.Finishing, method, func(s *backend.Scope) (*Model, error) {
		err := m.advanceBy(ctx, s, f)
		if err != nil || opt.Labels == nil {
			return m, err
		}
		s.Release()
		watch := &slowness.LabelWatch{Source: rows}
		if rows != nil {
			watch.Source, rows = model.Align(rows, m.Data), watch // which hides the names of the columns
		}
		m.Decoder, err = opt.Labels.DecoderFor(ctx, s, m, rows, 0)
		m.warnOfLabels(watch)
		return m, err
	})
}

// OptionsOf returns the options that statistics or a map were made with.
func OptionsOf(f *stats.File) (opt Options, err error) {
	if err := f.Decode(Kind, &opt); err != nil {
		return opt, err
	}
	m, err := newModel(f.Columns, opt)
	if err != nil {
		return opt, f.Damaged(err)
	}
	return m.Options, nil
}

func deltaName(layer int) string { return fmt.Sprintf("layer%d_delta", layer+1) }

// advanceBy solves the step whose moments f holds.
func (m *Model) advanceBy(ctx context.Context, s *backend.Scope, f *stats.File) error {
	m.Data = f.Data
	step := m.trainingSteps()[f.Round-1]
	width := m.Layers[step.layer].Inputs
	if step.expanded {
		width = m.Layers[step.layer].Dim
	}
	round, err := f.Put(s, m.members(step.layer), width, true)
	if err != nil {
		return err
	}
	return m.advance(ctx, s, step, round)
}

// binding returns the options that the moments depend on.
func (o Options) binding() map[string]any {
	b := map[string]any{"shape": o.Shape.String(), "lag": o.Lag, "network": fmt.Sprintf("one of %s",
		plural.Count(len(o.Network), "layer"))}
	sizes, _ := o.Network.Sizes(o.Shape) // a model has been made of them
	for i, l := range o.Network {
		if i < len(sizes) {
			l.Field, l.Stride, l.Shared = sizes[i].Field[:], sizes[i].Stride[:], l.Shared && sizes[i].Nodes() > 1 // however written
		}
		if i == len(o.Network)-1 {
			l.Noise, l.Clip = 0, 0
		}
		b[fmt.Sprintf("network's layer %d", i+1)] = strings.TrimSpace(Network{l}.String())
	}
	return b
}

// inRounds returns a new model for rows of this width, and the method that restores it from a file's map.
func (o Options) inRounds(columns int) (*Model, rounds.Method, error) {
	if o.Labels.HasGraph() {
		return nil, rounds.Method{}, sfa.ErrGraph
	}
	m, err := newModel(columns, o)
	if err != nil {
		return nil, rounds.Method{}, err
	}
	return m, rounds.Method{Setup: m.setup(o), Compare: m.compareOptions, Restore: m.restoreSteps}, nil
}

func (m *Model) compareOptions(f *stats.File) (rounds.Comparison, error) {
	made, err := OptionsOf(f)
	if err != nil {
		return rounds.Comparison{}, err
	}
	asked := m.Options
	asked.Network = asked.Network.WithFeatures(*made.Network[len(made.Network)-1].last()) // the moments do not depend on these
	return rounds.Comparison{Asked: asked.binding(), Made: made.binding(), Deciding: "network", Rounds: made.Rounds()}, nil
}

// restoreSteps takes the steps of the earlier rounds from the map of f, and reports whether they fit the network.
func (m *Model) restoreSteps(f *stats.File) bool {
	for _, step := range m.trainingSteps()[:f.Round-1] {
		if !m.restoreStep(f, step) {
			return false
		}
	}
	m.Warnings = slices.Concat(m.Warnings, f.Warnings)
	return true
}

// restoreStep takes a step from the map of f, and reports whether it fits.
func (m *Model) restoreStep(f *stats.File, step trainingStep) bool {
	i, array := step.layer, func(name string) *mat.Dense { return f.Map[fmt.Sprintf("layer%d_%s", step.layer+1, name)] }
	w, l, n := &m.Weights[i], &m.Layers[i], m.members(i)
	l.Delta = f.Values(deltaName(i))
	if step.expanded {
		w.Center, w.Weights = array("center"), array("weights")
		return l.Delta != nil && fits(w.Center, true, n, l.Dim) && fits(w.Weights, true, n*l.Dim, l.Outputs)
	}
	w.Mean, w.Projection = array("mean"), array("projection")
	return l.Delta != nil && fits(w.Mean, true, n, l.Inputs) && fits(w.Projection, true, n*l.Inputs, l.Reduced)
}
