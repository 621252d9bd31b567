package hierarchy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/internal/holdout"
	"github.com/lento/lento/sfa/internal/slowness"
)

// MaxAmplification is the largest [Trial.Amplification] that [Tune] accepts of a non-linear expansion.
const MaxAmplification = 1.25

// Search says what [Tune] tries. The zero value is the default shortlist.
type Search struct {
	// Expansions are tried in each layer that has outputs. The default is the layer's own, and the [Shortlist].
	Expansions []expansion.Expansion
	// Seed decides which groups, sequences or frames are held out.
	Seed uint64
	// Progress, if set, is told the layer on trial, from 1, and the share of its trials that is done.
	Progress func(layer int, done float64)
}

// Shortlist returns the expansions that [Tune] tries by default, where they have at most [sfa.MaxShortlistDim] dimensions.
func Shortlist() (all []expansion.Expansion) {
	for _, name := range []string{"identity", "0.8exp", "qexp", "qexp/q2", "qexp/q3", "qexp/(0.25+r^2)", "qexp*0.7/q1"} {
		e, _ := expansion.Parse(name) // a valid name
		all = append(all, e)
	}
	return all
}

// Trial says how an expansion did in one layer.
type Trial struct {
	// Layer counts from 1.
	Layer     int                 `json:"layer"`
	Expansion expansion.Expansion `json:"expansion"`
	Dim       int                 `json:"dim"`
	// Score is [sfa.Evaluation.Score] of a node's outputs on the held-out frames, as the mean over the nodes.
	Score float64 `json:"score"`
	// Amplification is the most by which a held-out frame's size grew in the layer: its size as it left, over [OutlierSize]
	// or over its size as it entered, whichever is larger. Rejected says that this was too much.
	Amplification float64 `json:"amplification"`
	Rejected      bool    `json:"rejected"`
	Chosen        bool    `json:"chosen"`
}

// Skipped is a trial that has no score.
type Skipped struct {
	Layer     int                 `json:"layer"`
	Expansion expansion.Expansion `json:"expansion"`
	Reason    string              `json:"reason"`
}

// Tuning describes a search.
type Tuning struct {
	Trials  []Trial     `json:"trials"`
	Skipped []Skipped   `json:"skipped"`
	HeldOut sfa.HeldOut `json:"held_out"`
}

// Tune chooses the expansion of each layer in turn, from the bottom up, and then is [Fit] with those.
//
// A fifth of the frames is held out from all layers. Of the expansions that do not amplify its outliers, a layer takes the
// smallest within 1% of the best score there. The trials hold as many frames as fit in the options' Cache, or in the default
// if that is turned off.
func Tune(ctx context.Context, src dataset.Source, opt Options, search Search) (*Model, *Tuning, error) {
	opt, err := opt.shapedFor(src)
	if err != nil {
		return nil, nil, err
	}
	m, err := newModel(src.Columns(), opt)
	if err != nil {
		return nil, nil, err
	}
	if !slices.ContainsFunc(m.Options.Network, func(l Layer) bool { return l.Outputs > 0 }) {
		return nil, nil, errors.New("this network has no expansion to choose, since its layers only reduce; give one of them outputs")
	}
	t := &tuner{m: m, search: search, Tuning: Tuning{Skipped: []Skipped{}}}
	_, err = backends.Run(backends.Setup{Backend: opt.Backend}, func(s *backend.Scope) (struct{}, error) {
		err := t.holdOut(ctx, src, cmp.Or(max(opt.Cache, 0), DefaultCache))
		for i := 0; i < len(m.Layers) && err == nil; i++ {
			err = t.tuneLayer(ctx, s, i)
		}
		return struct{}{}, err
	})
	if err != nil {
		return nil, nil, err
	}
	opt.Network = slices.Clone(m.Options.Network)
	for _, trial := range t.Trials {
		if trial.Chosen {
			opt.Network[trial.Layer-1].Expansion = trial.Expansion
		}
	}
	t.train, t.test = side{}, side{} // which frees the frames
	if m, err = Fit(ctx, src, opt); err != nil {
		return nil, nil, err
	}
	m.Warnings = append(m.Warnings, t.warnings...)
	return m, &t.Tuning, nil
}

// tuner is the state of a search.
type tuner struct {
	Tuning
	search   Search
	warnings []string
	// m has the layers that are chosen so far, trained on one side. The sides hold the outputs of the highest of them.
	m           *Model
	train, test side
}

// side is some frames, and how they pair up.
type side struct {
	holdout.Side
	frames *holdout.Rows
}

func (t *tuner) holdOut(ctx context.Context, src dataset.Source, bytes int64) error {
	pairing := holdout.Pairing{Lag: t.m.Options.Lag, Features: t.m.Outputs()}
	if l := t.m.Options.Labels; l.HasGraph() {
		pairing.Survey = l.Survey
	}
	all, err := holdout.Load(ctx, src, pairing.Lag, min(bytes, hostmem.Available()/4))
	if err != nil {
		return err
	}
	split, err := all.Split(ctx, pairing, t.search.Seed)
	if err != nil {
		return err
	}
	t.HeldOut, t.warnings = sfa.HeldOut{Units: split.Units, Folds: 1, Rows: all.Rows()}, split.Warnings
	fold := split.Single()
	t.train.Side, t.test.Side = fold.Train, fold.Test
	for _, s := range []*side{&t.train, &t.test} {
		if s.frames, err = holdout.Load(ctx, s.Source, pairing.Lag, hostmem.Available()); err != nil {
			return err
		}
		s.Source = nil
	}
	return nil
}

// expansionsFor returns those to try in a layer, each once.
func (s Search) expansionsFor(l Layer) (all []expansion.Expansion) {
	listed := s.Expansions
	if len(listed) == 0 {
		listed = append([]expansion.Expansion{l.Expansion}, Shortlist()...)
	}
	for _, e := range listed {
		if !slices.ContainsFunc(all, func(other expansion.Expansion) bool { return other.String() == e.String() }) {
			all = append(all, e)
		}
	}
	return all
}

// isTooCostly reports whether an expansion is too large to try unasked in a layer of this size.
func (s Search) isTooCostly(e expansion.Expansion, l Layer, size Size) bool {
	isNamed := len(s.Expansions) > 0 || e.String() == l.Expansion.String()
	return !isNamed && !e.IsIdentity() && e.Dim(size.Reduced) > sfa.MaxShortlistDim
}

// Work estimates the floating-point operations of a search on this many frames, with its last fit.
func (s Search) Work(n Network, input Shape, frames float64) float64 {
	work := n.Work(input, frames)
	sizes, _ := n.Sizes(input)
	for i, size := range sizes {
		for _, e := range s.expansionsFor(n[i]) {
			dim := float64(e.Dim(size.Reduced))
			if n[i].Outputs > 0 && !s.isTooCostly(e, n[i], size) {
				work += frames * float64(size.Nodes()) * dim * dim
			}
		}
	}
	return work
}

// tuneLayer chooses and trains layer i, and passes the frames through it.
func (t *tuner) tuneLayer(ctx context.Context, b backend.Backend, i int) (err error) {
	if t.m.Options.Network[i].Outputs > 0 {
		t.m, err = t.bestLayer(ctx, b, i)
	} else {
		err = t.m.trainLayer(ctx, b, i, t.train)
	}
	if err != nil || i == len(t.m.Layers)-1 {
		return err
	}
	for _, s := range []*side{&t.train, &t.test} {
		if s.frames, err = t.m.applyLayer(ctx, b, i, s.frames); err != nil {
			return err
		}
	}
	return nil
}

// bestLayer tries each expansion in layer i, and returns the model with the one that it chooses.
func (t *tuner) bestLayer(ctx context.Context, b backend.Backend, i int) (*Model, error) {
	var trials []*layerTrial
	expansions := t.search.expansionsFor(t.m.Options.Network[i])
	for done, e := range expansions {
		if t.search.Progress != nil {
			t.search.Progress(i+1, float64(done)/float64(len(expansions)))
		}
		trial, reason, err := t.try(ctx, b, i, e)
		switch {
		case err != nil:
			return nil, err
		case reason != "":
			t.Skipped = append(t.Skipped, Skipped{i + 1, e, reason})
		default:
			trials = append(trials, trial)
		}
	}
	if trials == nil {
		last := t.Skipped[len(t.Skipped)-1]
		return nil, option.Errorf("layer %d can take none of the expansions (%s: %s); name others with {expansion}, or change the {network}",
			i+1, last.Expansion.Label(), last.Reason)
	}
	chosen := t.choose(trials)
	chosen.Chosen = true
	for _, trial := range trials {
		t.Trials = append(t.Trials, trial.Trial)
	}
	return chosen.m, nil
}

// choose takes the trial that amplifies least, with a warning, if all are rejected.
func (t *tuner) choose(trials []*layerTrial) *layerTrial {
	accepted := slices.DeleteFunc(slices.Clone(trials), func(trial *layerTrial) bool { return trial.Rejected })
	if len(accepted) > 0 {
		return accepted[slowness.Choose(accepted, func(trial *layerTrial) (float64, int) { return trial.Score, trial.Dim })]
	}
	mildest := slices.MinFunc(trials, func(a, b *layerTrial) int { return cmp.Compare(a.Amplification, b.Amplification) })
	t.warnings = append(t.warnings, fmt.Sprintf("every expansion amplifies held-out outliers in layer %d, so it takes the mildest, %s "+
		"(%.2g times); try a normalised one such as qexp/q2, or --clip 4", mildest.Layer, mildest.Expansion.Label(), mildest.Amplification))
	return mildest
}
