package sfa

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
	"github.com/lento/lento/sfa/internal/holdout"
	"github.com/lento/lento/sfa/internal/slowness"
)

const (
	// MaxShortlistDim is the most dimensions at which [Tune] tries a non-linear expansion that it was not given.
	MaxShortlistDim = 1500
	// DefaultTuningBytes is the default of [Search.Bytes].
	DefaultTuningBytes = 256 << 20
)

// Search says what [Tune] tries: each expansion at each size of PCA. The zero value is the default shortlist.
type Search struct {
	// Expansions are by default the nine of the paper, and pexp4.
	Expansions []expansion.Expansion
	// PCAs holds numbers of principal components, with 0 for the rows as they are. The default is 0, and 5, 10, 20 and so on
	// up to two thirds of the columns, or 320.
	PCAs []int
	// Bytes bounds the memory of the rows that the trials use. Of more rows, they use evenly spaced stretches.
	Bytes int64
	// Seed decides which groups, sequences or rows share a fold.
	Seed uint64
	// Progress, if set, is told the share of the trials that is done.
	Progress func(done float64)
}

// Trial is one expansion of so many principal components, or of the rows themselves if PCA is 0.
type Trial struct {
	Expansion expansion.Expansion `json:"expansion"`
	PCA       int                 `json:"pca"`
	Dim       int                 `json:"dim"`
	// Score is [Evaluation.Score] on held-out rows, as the mean over the folds by the weight of their pairs.
	Score float64 `json:"score"`
}

// Skipped is a trial that has no score.
type Skipped struct {
	Expansion expansion.Expansion `json:"expansion"`
	PCA       int                 `json:"pca"`
	Reason    string              `json:"reason"`
}

// HeldOut says on which rows trials were scored.
type HeldOut struct {
	// Units names what was held out whole: groups, sequences, stretches or, for a graph, rows.
	Units string `json:"units"`
	Folds int    `json:"folds"`
	// Rows counts those of all trials, on both sides. They are fewer than the model's if those did not fit in memory.
	Rows int `json:"rows"`
}

// Tuning describes a search.
type Tuning struct {
	// Chosen is the trial of the fewest dimensions among those within 1% of the best score.
	Chosen  Trial     `json:"chosen"`
	Trials  []Trial   `json:"trials"`
	Skipped []Skipped `json:"skipped"`
	HeldOut HeldOut   `json:"held_out"`
}

// Validate returns an error if the search is wrong for any data.
func (s Search) Validate() error {
	if s.Bytes < 0 || slices.ContainsFunc(s.PCAs, func(n int) bool { return n < 0 }) {
		return errors.New("a number of components, or of bytes, cannot be negative")
	}
	return nil
}

// list returns the options of each trial, for rows of this width. An expansion or a size of PCA in opt is the only one tried,
// unless the search lists its own.
func (s Search) list(opt Options, columns int) (all []Options) {
	expansions, sizes, width := s.Expansions, s.PCAs, opt.stacked(columns)
	switch {
	case len(expansions) > 0:
	case opt.Expansion.IsIdentity():
		quartic, _ := expansion.Parse("pexp4") // a valid name
		expansions = append(expansion.Paper(), quartic)
	default:
		expansions = []expansion.Expansion{opt.Expansion}
	}
	if len(sizes) == 0 {
		sizes = []int{opt.PCA}
		for n := 5; opt.PCA == 0 && n <= min(320, 2*width/3); n *= 2 {
			sizes = append(sizes, n)
		}
	}
	for _, opt.Expansion = range expansions {
		for _, opt.PCA = range sizes {
			isSame := func(o Options) bool { return o.PCA == opt.PCA && o.Expansion.String() == opt.Expansion.String() }
			if !slices.ContainsFunc(all, isSame) {
				all = append(all, opt)
			}
		}
	}
	return all
}

// isTooCostly reports whether a trial of a search with these options is too large to try unasked.
func (s Search) isTooCostly(opt, trial Options, columns int) bool {
	isNamed := len(s.Expansions) > 0 || !opt.Expansion.IsIdentity()
	return !isNamed && !trial.Expansion.IsIdentity() && trial.Dim(columns) > MaxShortlistDim
}

// Work estimates the floating-point operations of a search on so many rows and columns.
func (s Search) Work(opt Options, rows float64, columns int) (work float64) {
	for _, trial := range s.list(opt, columns) {
		if dim := float64(trial.Dim(columns)); !s.isTooCostly(opt, trial, columns) && 2*dim < rows {
			work += dim * dim * (rows + holdout.Folds*dim)
		}
	}
	return work
}

// Tune chooses the expansion and the size of PCA by cross-validation, and then is [Fit] with those.
//
// The trials share one reading of src, and the scaling and the principal components of all its rows. The moments of each fold
// are gathered once, and a trial whose functions are among those of a larger one takes them from there. In time order a trial
// is solved as TICA, which differs from SFA only in the rows at the ends of sequences.
func Tune(ctx context.Context, src dataset.Source, opt Options, search Search) (*Model, *Tuning, error) {
	if err := cmp.Or(opt.Validate(), search.Validate()); err != nil {
		return nil, nil, err
	}
	var warnings []string
	tuning, err := backends.Run(backends.Setup{Backend: opt.Backend}, func(s *backend.Scope) (*Tuning, error) {
		t, err := newTuner(ctx, src, opt, search)
		if err != nil {
			return nil, err
		}
		tuning, err := t.run(ctx, s)
		if err == nil {
			warnings = slices.Concat(t.split.Warnings, t.noiseWarnings(tuning.Chosen))
		}
		return tuning, err
	})
	if err != nil {
		return nil, nil, err
	}
	opt.Expansion, opt.PCA = tuning.Chosen.Expansion, tuning.Chosen.PCA
	m, err := Fit(ctx, src, opt)
	if err != nil {
		return nil, nil, err
	}
	m.Warnings = append(m.Warnings, warnings...)
	return m, tuning, nil
}

// tuner is the state of a search. Its rows have their delayed rows beside them, so its options have no delays.
type tuner struct {
	opt    Options
	search Search
	layout *dataset.Layout
	rows   *holdout.Rows
	split  holdout.Split
	// Of all the work, so much is done.
	work, done float64
}

// candidate is a trial in progress. It has no score if reason is set.
type candidate struct {
	opt    Options
	dim    int
	score  float64
	reason string
}

func newTuner(ctx context.Context, src dataset.Source, opt Options, search Search) (_ *tuner, err error) {
	opt.Lag, opt.Input = cmp.Or(opt.Lag, 1), cmp.Or(opt.Input, Standardized)
	t := &tuner{opt: opt, search: search, layout: dataset.LayoutOf(src)}
	t.opt.Delays = 0
	limit := min(cmp.Or(search.Bytes, DefaultTuningBytes), hostmem.Available()/4)
	if t.rows, err = holdout.Load(ctx, dataset.Delay(src, opt.Delays), opt.Lag, limit); err != nil {
		return nil, err
	}
	pairing := holdout.Pairing{Lag: opt.Lag, Features: min(cmp.Or(opt.Features, DefaultFeatures), t.rows.Rows())}
	if opt.Labels.HasGraph() {
		pairing.Survey = opt.Labels.Survey
	}
	t.split, err = t.rows.Split(ctx, pairing, search.Seed)
	return t, err
}

func (t *tuner) run(ctx context.Context, s *backend.Scope) (*Tuning, error) {
	all, err := t.candidates(ctx, s)
	if err != nil {
		return nil, err
	}
	families, err := t.families(ctx, s, all)
	if err != nil {
		return nil, err
	}
	for _, f := range families {
		t.work += f.work()
	}
	for _, f := range families {
		if err := t.score(ctx, s, f); err != nil {
			return nil, err
		}
	}
	return t.choose(all)
}

// candidates lists the trials, each with the reason to skip it if there is one.
func (t *tuner) candidates(ctx context.Context, b backend.Backend) (all []*candidate, err error) {
	const matrices = 2*holdout.Folds + 10 // the moments of the folds, and of a trial with those that solve it
	columns, pairs := t.rows.Columns(), t.rows.Rows()
	for _, fold := range t.split.Folds {
		pairs = min(pairs, fold.Train.EffectivePairs())
	}
	tooFew := fmt.Sprintf("too many dimensions for %d pairs of training rows", pairs)
	if t.rows.IsWeighted() {
		tooFew = fmt.Sprintf("too many dimensions for weights that are worth %d pairs of training rows", pairs)
	}
	few, err := Options{PCA: 1}.fewRows(ctx, t.rows)
	if err != nil {
		return nil, err
	}
	for _, opt := range t.search.list(t.opt, columns) {
		c, setup := &candidate{opt: opt, dim: opt.Dim(columns)}, opt.setup(columns)
		if few != nil && opt.PCA > 0 {
			setup = opt.setupInSpan(few)
		}
		switch dim := float64(c.dim); {
		case 2*dim >= float64(pairs):
			c.reason = tooFew
		case t.search.isTooCostly(t.opt, opt, columns):
			c.reason = fmt.Sprintf("over %d dimensions, and not asked for by name", MaxShortlistDim)
		case setup.CheckMemory(b) != nil || 8*matrices*dim*dim > float64(b.Info().Memory):
			c.reason = "too large for " + hostmem.Format(float64(b.Info().Memory)) + " of memory"
		}
		all = append(all, c)
	}
	return all, nil
}

func (t *tuner) choose(all []*candidate) (*Tuning, error) {
	tuning := &Tuning{Skipped: []Skipped{}, HeldOut: HeldOut{t.split.Units, len(t.split.Folds), t.rows.Rows()}}
	for _, c := range all {
		if c.reason == "" {
			tuning.Trials = append(tuning.Trials, Trial{c.opt.Expansion, c.opt.PCA, c.dim, c.score})
		} else {
			tuning.Skipped = append(tuning.Skipped, Skipped{c.opt.Expansion, c.opt.PCA, c.reason})
		}
	}
	if tuning.Trials == nil {
		smallest := slices.MinFunc(all, func(a, b *candidate) int { return cmp.Compare(a.dim, b.dim) })
		return nil, option.Errorf("no trial can be fitted, not even the smallest, %s: %s; give more rows, fewer components with "+
			"{pca}, or a smaller {expansion}", smallest.opt.Expansion.Label(), smallest.reason)
	}
	tuning.Chosen = tuning.Trials[slowness.Choose(tuning.Trials, func(t Trial) (float64, int) { return t.Score, t.Dim })]
	return tuning, nil
}

// noiseWarnings says if the chosen trial scores little more than white noise, of which k features score about
// k (k + 1) / 4n on n pairs.
func (t *tuner) noiseWarnings(chosen Trial) []string {
	const margin = 3
	k, noise := float64(min(cmp.Or(t.opt.Features, DefaultFeatures), chosen.Dim)), 0.0
	for fold, share := range t.split.Shares() {
		noise += share * k * (k + 1) / (4 * t.split.Folds[fold].Test.Weight.Effective())
	}
	if t.split.Folds[0].Test.Graph != nil || chosen.Score > margin*noise {
		return nil
	}
	return []string{fmt.Sprintf("the chosen trial scores %.2g, and noise alone would score about %.2g on so few held-out rows, so the "+
		"choice says little; give more rows, fewer --features or a shorter --lag", chosen.Score, noise)}
}
