package main

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/stats"
)

// method is a fit that runs in rounds.
type method struct {
	kind, example string
	fit           func() *cli.Command
	flags         []string // of the fit, which statistics record
	// gathering reads the flags, and takes those that are not given from the map, if there is one.
	gathering  func(r *run, under *stats.File) (gathering, error)
	solveRound func(context.Context, backend.Backend, *stats.File) (*stats.File, error)
}

// gathering is how a method reduces data to statistics.
type gathering struct {
	data dataset.Options
	// settle completes the options from the data, and returns the number of rounds and the operations of one.
	settle func(d *data) (rounds int, work float64, err error)
	gather func(src dataset.Source, under *stats.File, b backend.Backend, extra []backend.Backend) (*stats.File, error)
}

func methods() []method {
	return []method{
		{sfa.Kind, "cosines.npz --pca 10 --expansion qexp", sfaFitCommand, []string{
			"features", "expansion", "input", "pca", "pca-on", "lag", "delays", "tica", "dt", "kinetic-map", "graph",
		}, (*run).sfaGathering, sfa.SolveRound},
		{sqfa.Kind, "speed.npz", sqfaFitCommand, []string{
			"filters", "center", "standardize", "contrast", "noise", "distance", "squared", "unsquared", "shrinkage", "restarts",
			"pairwise", "orthogonal", "lda", "optimizer", "steps", "rate",
		}, (*run).sqfaGathering, sqfa.SolveRound},
		{hierarchy.Kind, "position.npz", func() *cli.Command { return hsfaCommand().Subcommands[0] }, []string{
			"network", "expansion", "features", "clip", "noise", "weights", "channels", "lag", "graph",
		}, (*run).networkGathering, hierarchy.SolveRound},
	}
}

// inherit gives each flag that the user left out its value from a file, unless that is zero or nil.
func (r *run) inherit(f *stats.File, values map[string]any) error {
	for flag, value := range values {
		if v := reflect.ValueOf(value); !r.IsSet(flag) && !v.IsZero() {
			if err := r.Set(flag, fmt.Sprint(reflect.Indirect(v))); err != nil {
				return f.Damaged(err)
			}
		}
	}
	return nil
}

func (r *run) refuseGraph() error {
	if r.IsSet("graph") {
		return asUsage(sfa.ErrGraph)
	}
	return nil
}

// inheritSFA takes the flags from f, which may be nil.
func (r *run) inheritSFA(f *stats.File) error {
	if f == nil {
		return r.refuseGraph()
	}
	o, err := sfa.OptionsOf(f)
	values := map[string]any{
		"features": o.Features, "expansion": o.Expansion.String(), "input": o.Input, "pca": o.PCA, "lag": o.Lag, "delays": o.Delays,
	}
	if o.PCA > 0 {
		values["pca-on"] = map[bool]string{true: "standardized", false: "given"}[o.PCAStandardized]
	}
	if o.TICA != nil && (r.Bool("tica") || !r.IsSet("tica")) {
		values["tica"], values["dt"], values["kinetic-map"] = true, o.TICA.Step, o.TICA.KineticMap
	}
	return cmp.Or(r.refuseGraph(), err, r.inherit(f, values))
}

func (r *run) sfaGathering(under *stats.File) (gathering, error) {
	if err := r.inheritSFA(under); err != nil {
		return gathering{}, err
	}
	opt, err := r.sfaOptions()
	return gathering{
		data: dataset.Options{Before: opt.Delays, After: opt.Lag},
		settle: func(d *data) (int, float64, error) {
			opt.PCAStandardized = r.pcaStandardized(d.Layout())
			dim := float64(opt.Dim(d.Columns()))
			return opt.Rounds(), dim * dim * d.size(), nil
		},
		gather: func(src dataset.Source, under *stats.File, b backend.Backend, extra []backend.Backend) (*stats.File, error) {
			opt.Backend, opt.Extra = b, extra
			return sfa.GatherRound(r.Context.Context, src, under, opt)
		},
	}, err
}

// sqfaOptionsOver returns the options of the flags, and for those that are not given of f, which may be nil.
func (r *run) sqfaOptionsOver(f *stats.File) (o sqfa.Options, err error) {
	if f != nil {
		o, err = sqfa.OptionsOf(f)
		values := map[string]any{
			"filters": o.Filters, "center": o.Center, "standardize": o.Standardize, "contrast": o.Contrast, "noise": o.Noise,
			"distance": o.Distance, "shrinkage": o.Shrinkage, "restarts": o.Restarts, "pairwise": o.Pairwise,
			"orthogonal": o.Orthogonal, "lda": o.LDA, "optimizer": o.Optimizer, "seed": o.Seed,
		}
		if o.OAS {
			values["shrinkage"] = "oas"
		}
		if !r.IsSet("unsquared") {
			values["squared"] = o.Squared
		}
		if cmp.Or(r.String("optimizer"), o.Optimizer) == sqfa.NAdam {
			values["steps"], values["rate"] = o.Steps, o.Rate
		}
		if err := cmp.Or(err, r.inherit(f, values)); err != nil {
			return o, err
		}
	}
	o, err = r.sqfaOptions()
	return o, cmp.Or(err, asUsage(o.ValidateForRounds()))
}

func (r *run) sqfaGathering(under *stats.File) (gathering, error) {
	opt, err := r.sqfaOptionsOver(under)
	return gathering{
		data: dataset.Options{NeedLabels: true},
		settle: func(d *data) (int, float64, error) {
			r.mentionAxes(d)
			return opt.Rounds(), float64(d.Columns()) * float64(d.Columns()) * d.size(), nil
		},
		gather: func(src dataset.Source, under *stats.File, b backend.Backend, extra []backend.Backend) (*stats.File, error) {
			opt.Backend, opt.Extra = b, extra
			return sqfa.GatherRound(r.Context.Context, src, under, opt)
		},
	}, err
}

// inheritLag returns the network's options in f, which may be nil, and takes the lag from them.
func (r *run) inheritLag(f *stats.File) (made hierarchy.Options, err error) {
	if f != nil {
		made, err = hierarchy.OptionsOf(f)
		err = cmp.Or(err, r.inherit(f, map[string]any{"lag": made.Lag}))
	}
	return made, cmp.Or(r.refuseGraph(), err, atLeast(r.Context, 1, "lag"))
}

// networkOver returns what the flags make of a file's shape and network, or if it has none of those for these axes.
func (r *run) networkOver(made hierarchy.Options, frames dataset.Layout) (shape hierarchy.Shape, n hierarchy.Network, err error) {
	if err := safefile.Distinct(r.String("output"), []string{r.String("network")}); err != nil {
		return shape, nil, asUsage(err)
	}
	if shape, n = made.Shape, made.Network; n == nil || r.IsSet("channels") {
		if shape, err = r.frameShape(frames); err != nil {
			return shape, nil, err
		}
	}
	if n == nil || r.IsSet("network") {
		if n, err = readNetwork(r.String("network"), shape); err != nil {
			return shape, nil, err
		}
	}
	n, err = r.adjustNetwork(n)
	return shape, n, err
}

func (r *run) networkGathering(under *stats.File) (gathering, error) {
	made, err := r.inheritLag(under)
	opt := hierarchy.Options{Lag: r.Int("lag")}
	return gathering{
		data: dataset.Options{After: opt.Lag},
		settle: func(d *data) (_ int, _ float64, err error) {
			if opt.Shape, opt.Network, err = r.networkOver(made, d.Layout()); err != nil {
				return 0, 0, err
			}
			_, err = opt.Network.Sizes(opt.Shape)
			return opt.Rounds(), opt.Network.Work(opt.Shape, d.size()), err
		},
		gather: func(src dataset.Source, under *stats.File, b backend.Backend, extra []backend.Backend) (*stats.File, error) {
			opt.Backend, opt.Extra = b, extra
			return hierarchy.GatherRound(r.Context.Context, src, under, opt)
		},
	}, cmp.Or(err, asUsage(opt.Validate()))
}
