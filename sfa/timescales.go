package sfa

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// Timescales holds what TICA finds at each of several lags. Each list has an entry for each lag.
type Timescales struct {
	// Lags holds the lags in rows, as they were given, and Step the time from one row to the next.
	Lags []int
	Step float64
	// Unit says in words what the timescales are measured in: see [Model.TimescaleUnit].
	Unit string
	// Samples counts the rows, and Dim is their expanded size.
	Samples, Dim int
	Pairs, Ranks []int
	// EffectiveRows is that of [Results].
	EffectiveRows float64
	// Eigenvalues and Timescales hold what the methods of those names give for a fit at each lag. All lags have equally
	// many: NaN stands for a feature that a lag lacks, as one without pairs lacks all.
	Eigenvalues, Timescales [][]float64
	Warnings                []string
}

// FitTimescales solves TICA at each of the lags, and reads src only as often as one fit would. The options' Lag and Labels
// are not used, and their TICA may be nil.
func FitTimescales(ctx context.Context, src dataset.Source, lags []int, opt Options) (t *Timescales, err error) {
	opt.Lag, opt.Labels, opt.TICA, opt.Input = 0, nil, cmp.Or(opt.TICA, new(TICA)), cmp.Or(opt.Input, Standardized)
	rising := slices.Compact(slices.Sorted(slices.Values(lags)))
	if len(lags) == 0 || rising[0] < 1 {
		return nil, errors.New("there must be a lag, and every lag must be at least 1")
	}
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	b, done := backends.OrCPU(opt.Backend)
	defer done(&err)
	dim := opt.Dim(src.Columns())
	if err := cmp.Or(checkMemory(b, src.Columns(), opt), checkLags(b, src.Columns(), opt, len(rising))); err != nil {
		return nil, err
	}
	s := backend.NewScope(b)
	defer s.Release()
	shared := Model{Options: opt, Map: model.Map{Delays: opt.Delays, Expansion: opt.Expansion}, Results: Results{Dim: dim}}
	shared.Data = dataset.LayoutOf(src)
	stacked := dataset.Delay(src, opt.Delays)
	var features moments.Features
	if !opt.Expansion.IsIdentity() {
		if err := shared.fitInput(ctx, s, nil, stacked, nil); err != nil {
			return nil, err
		}
		features = shared.Expander(s)
	}
	all, err := moments.GatherLags(ctx, s, stacked, rising, features)
	if err != nil {
		return nil, err
	}
	fits := make([]Model, len(rising))
	for i, ends := range all {
		fits[i] = shared
		fits[i].Options.Lag, fits[i].Warnings = rising[i], slices.Clone(shared.Warnings)
		// Only the shortest lag must succeed. The pairs of a longer one may be none, or lie where nothing varies.
		err := fits[i].solveMoments(ctx, s, ends.Temporal, ends.Rows, nil)
		if err != nil && (i == 0 || ends.Pairs > 0 && !errors.Is(err, moments.ErrConstant) && !errors.Is(err, errNoPairWeight)) {
			return nil, err
		}
	}
	return tabulate(lags, rising, fits), nil
}

// checkLags is checkMemory for the moments of all lags.
func checkLags(b backend.Backend, columns int, opt Options, lags int) error {
	const solving, trayRows = 4, 256
	dim := float64(opt.Dim(columns))
	if opt.Expansion.IsIdentity() {
		dim = float64(opt.stacked(columns))
	}
	each := 2 * max(dim*(dim+trayRows), float64(b.Info().Block)/4)
	if need, memory := 8*(each*float64(lags)+solving*dim*dim), float64(b.Info().Memory); need > memory {
		return option.Errorf("%w: %d lags in %.0f dimensions take %s, where %s is available; use fewer {lags} at a time",
			backend.ErrMemory, lags, dim, hostmem.Format(need), hostmem.Format(memory))
	}
	return nil
}

// tabulate takes a fit for each of the rising lags. Its warnings are those of the longest that gave features, which has
// the fewest pairs.
func tabulate(lags, rising []int, fits []Model) *Timescales {
	width, longest := 0, &fits[0]
	t := &Timescales{Lags: slices.Clone(lags), Step: cmp.Or(longest.Options.TICA.Step, 1)}
	t.Samples, t.Dim, t.EffectiveRows = longest.Samples, longest.Dim, longest.EffectiveRows
	t.Unit = longest.TimescaleUnit()
	var unpaired, constant []int
	for i := range fits {
		switch m := &fits[i]; {
		case m.Pairs == 0:
			unpaired = append(unpaired, rising[i])
		case m.Rank == 0:
			constant = append(constant, rising[i])
		default:
			width, longest = max(width, len(m.Delta)), m
		}
	}
	longest.warnOfRank()
	if unpaired != nil {
		longest.warn("no sequence is long enough for a pair of rows at the lags %v, so they have no timescales", unpaired)
	}
	if constant != nil {
		longest.warn("no column varies over the pairs at the lags %v, so they have no timescales", constant)
	}
	pad := func(values []float64) []float64 {
		return append(values, slices.Repeat([]float64{math.NaN()}, width-len(values))...)
	}
	for _, lag := range lags {
		i, _ := slices.BinarySearch(rising, lag)
		m := &fits[i]
		t.Pairs, t.Ranks = append(t.Pairs, m.Pairs), append(t.Ranks, m.Rank)
		t.Eigenvalues, t.Timescales = append(t.Eigenvalues, pad(m.Eigenvalues())), append(t.Timescales, pad(m.Timescales()))
	}
	t.Warnings = longest.Warnings
	return t
}
