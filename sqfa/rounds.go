package sqfa

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/internal/fitting/rounds"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/stats"
)

// GatherRound reduces a share of the labelled rows to the statistics of one round: the first if under is nil, and
// otherwise the one that this map is for. A share may have any classes, with any number of rows.
func GatherRound(ctx context.Context, src dataset.Source, under *stats.File, opt Options) (*stats.File, error) {
	if under == nil {
		under = stats.Start(Kind, opt.Rounds(), src.Columns())
	}
	steps, method, err := opt.inRounds()
	if err != nil {
		return nil, err
	}
	return rounds.Resume(under, stats.Gathering, method, func(s *backend.Scope) (*stats.File, error) {
		return under.Gather(src, opt, func(src dataset.Source) (moments.Round, error) {
			if under.Round < under.Rounds {
				return spread.Plain(ctx, s, opt.Extra, src)
			}
			return gatherClasses(ctx, s, opt.Extra, src, steps)
		})
	})
}

// SolveRound turns the statistics of the first of two rounds into the map for the second. It works on b, or on the CPU
// if that is nil.
func SolveRound(ctx context.Context, b backend.Backend, f *stats.File) (*stats.File, error) {
	opt, err := OptionsOf(f)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	opt.Backend = b
	_, method, err := opt.inRounds()
	if err != nil {
		return nil, err
	}
	return rounds.Resume(f, stats.Advancing, method, func(s *backend.Scope) (*stats.File, error) {
		round, err := f.Put(s, 1, f.Columns, false)
		if err != nil {
			return nil, err
		}
		steps, err := scaling(round, opt)
		return f.Next(map[string]*mat.Dense{"mean": stats.Row(steps.Mean), "scale": stats.Row(steps.Scale)}, f.Warnings), err
	})
}

// FitStatistics is [Fit] for the statistics of the last round. The options may differ from [OptionsOf] the file in all
// but the contrast normalisation, and the centring and scaling before it.
func FitStatistics(ctx context.Context, f *stats.File, opt Options) (*Model, error) {
	steps, method, err := opt.inRounds()
	if err != nil {
		return nil, err
	}
	return rounds.Resume(f, stats.Finishing, method, func(s *backend.Scope) (*Model, error) {
		n, q := float64(f.Columns), len(f.Sums.Labels)
		if need, memory := 16*n*n*float64(q), float64(s.Info().Memory); need > memory {
			return nil, fmt.Errorf("%w: %d classes of %d columns need %s to solve where %s is available",
				backend.ErrMemory, q, f.Columns, hostmem.Format(need), hostmem.Format(memory))
		}
		round, err := f.Put(s, 0, f.Columns, false)
		if err != nil {
			return nil, err
		}
		d, err := fromRound(s, round, steps, opt)
		if err != nil {
			return nil, err
		}
		defer d.Release()
		d.layout = f.Data
		m, err := d.Fit(ctx, opt)
		if err == nil {
			m.Warnings = slices.Concat(f.Warnings, m.Warnings)
		}
		return m, err
	})
}

// OptionsOf returns the options that statistics or a map were made with.
func OptionsOf(f *stats.File) (opt Options, err error) {
	err = f.Decode(Kind, &opt)
	return opt, err
}

// ValidateFor returns an error if the filters, or those to start from, do not suit rows of so many columns.
//
// Deprecated: plumbing between lento's own packages. Every fit checks its own options.
func (o Options) ValidateFor(columns int) error {
	_, err := o.filters(columns)
	return err
}

// ValidateForRounds is Validate for a fit from statistics files, which unlike other statistics can have had contrast
// normalisation.
//
// Deprecated: plumbing between lento's own packages. Every fit checks its own options.
func (o Options) ValidateForRounds() error {
	plain := o
	plain.Contrast = 0
	return cmp.Or(plain.ValidateWithoutRows(), o.Validate())
}

// binding returns the options that the moments depend on.
func (o Options) binding() map[string]any {
	if o.Contrast == 0 {
		return map[string]any{}
	}
	return map[string]any{"contrast": o.Contrast, "center": o.centred(), "standardize": o.Standardize}
}

// inRounds returns the preprocessing that rows take, and the method that restores it from a file's map.
func (o Options) inRounds() (*model.Map, rounds.Method, error) {
	steps := &model.Map{Contrast: o.Contrast}
	compare := func(f *stats.File) (rounds.Comparison, error) {
		made, err := OptionsOf(f)
		return rounds.Comparison{Asked: o.binding(), Made: made.binding(), Deciding: "contrast", Rounds: made.Rounds()}, err
	}
	restore := func(f *stats.File) bool {
		if f.Round == 1 {
			return true
		}
		steps.Mean, steps.Scale = f.Values("mean"), f.Values("scale")
		if o.Standardize {
			return len(steps.Mean) == f.Columns && len(steps.Scale) == f.Columns
		}
		return len(steps.Mean) == f.Columns && steps.Scale == nil
	}
	return steps, rounds.Method{Setup: backends.Setup{Backend: o.Backend}, Compare: compare, Restore: restore}, o.ValidateForRounds()
}
