package sqfa

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/folds"
	"github.com/lento/lento/internal/fitting/rowspan"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa/internal/ama"
)

const (
	// The rows are split into autoFolds folds, of which as many are used as hold out enoughHeldOut rows or sequences.
	autoFolds, enoughHeldOut = 5, 2000
	// fewestToHoldOut is the fewest rows of a class that still give a covariance when one is held out.
	fewestToHoldOut = 3
)

// validator holds the folds on which Auto tries its settings. Each fold's rows are reduced to moments once.
type validator struct {
	s        *backend.Scope
	opt      Options
	rows     *folds.Rows
	splits   []folds.Split
	heldOut  int
	folds    map[string][]*fold // for each scaling
	classes  []moments.Class    // of all rows, unless contrast normalisation makes them depend on the scaling
	warnings []string

	bySequence bool  // whether the cases that are scored are sequences, and not rows
	units      []int // for each held-out case, which of the unitCount independent parts of the data it is in
	unitCount  int
	chance     float64 // the share of the cases that the commonest class has
	// informative holds, for each setting that was scored, the verdict of tellsUnequalClasses.
	informative map[Setting]bool
}

// fold is one split of the rows under one scaling, in the space of the search.
type fold struct {
	data   *Statistics
	train  dataset.Source
	loaded ama.Rows // train, once a refinement has needed it
	held   *folds.Rows
}

func newValidator(ctx context.Context, s *backend.Scope, src dataset.Source, opt Options) (v *validator, err error) {
	v = &validator{s: s, opt: opt, folds: map[string][]*fold{}, informative: map[Setting]bool{}}
	if v.rows, err = folds.Load(ctx, src); err != nil {
		return nil, err
	}
	if err := v.checkRows(); err != nil {
		return nil, err
	}
	if v.splits, v.warnings, err = v.rows.WithoutTestingRare(fewestToHoldOut).Folds(autoFolds, opt.Seed); err != nil {
		return nil, option.Errorf(v.name()+": %w", err)
	}
	v.bySequence = v.rows.HasTrials()
	units := v.rows.Independent()
	v.splits = v.splits[:min(len(v.splits), (enoughHeldOut*autoFolds+units-1)/units)]
	for i, split := range v.splits {
		if err := v.addFolds(ctx, split, i == len(v.splits)-1); err != nil {
			v.release()
			return nil, err
		}
		v.heldOut += split.Test.Rows()
	}
	if err := v.findCases(ctx); err != nil {
		v.release()
		return nil, err
	}
	return v, nil
}

// name stands for the search in the format of an error.
func (v *validator) name() string {
	if v.opt.Tune {
		return "tuning"
	}
	return "{auto}"
}

// checkRows refuses a class that is too small to hold out a row and keep two. Tuning only trains on a class of two.
func (v *validator) checkRows() error {
	labels, counts := v.rows.Labels, map[string]int{}
	fewest, word := fewestToHoldOut, "three"
	if v.opt.Tune {
		fewest, word = 2, "two"
	}
	for _, label := range labels {
		counts[label]++
	}
	if i := slices.IndexFunc(labels, func(label string) bool { return counts[label] < fewest }); i >= 0 {
		return option.Errorf(v.name()+" needs %s rows of each class, and the class %q, one of %d, has %d; check {labels}, "+
			"or leave it out with {where}", word, labels[i], len(counts), counts[labels[i]])
	}
	return nil
}

// scalings returns those that the options leave open.
func (v *validator) scalings() []string {
	switch {
	case v.opt.Standardize:
		return []string{Standardized}
	case v.opt.Center:
		return []string{Centered}
	case v.opt.NoScaling:
		return []string{Unscaled}
	}
	return []string{Unscaled, Centered, Standardized}
}

// sharesMoments reports whether one set of the classes' moments serves every scaling. Contrast normalisation depends on the
// scaling, and so does the span of few rows.
func (v *validator) sharesMoments() bool {
	return v.opt.Contrast == 0 && !rowspan.Suits(v.rows.Rows(), v.rows.Columns())
}

// statistics returns those of src, from its classes' moments where they serve.
func (v *validator) statistics(ctx context.Context, src dataset.Source, classes []moments.Class, scaling string) (
	*Statistics, error,
) {
	opt := Setting{Scaling: scaling}.apply(v.opt)
	if !v.sharesMoments() {
		return gatherForFit(ctx, v.s, src, opt)
	}
	return fromClasses(v.s, classes, opt, func(backend.Matrix) {})
}

// addFolds prepares a split under each scaling. From the last split it keeps the moments, merged with the held-out ones.
func (v *validator) addFolds(ctx context.Context, split folds.Split, last bool) (err error) {
	temp := backend.NewScope(v.s)
	defer temp.Release()
	owner := temp
	if last {
		owner = v.s
	}
	var classes []moments.Class
	if v.sharesMoments() {
		if classes, err = moments.GatherClasses(ctx, owner, split.Train); err != nil {
			return err
		}
	}
	for _, scaling := range v.scalings() {
		data, err := v.statistics(ctx, split.Train, classes, scaling)
		if err != nil {
			return option.Errorf("with rows held out for "+v.name()+", %w", err)
		}
		f, err := v.newFold(ctx, data, split)
		data.Release()
		if err != nil {
			return err
		}
		v.folds[scaling] = append(v.folds[scaling], f)
	}
	if !last || classes == nil {
		return nil
	}
	held, err := moments.GatherClasses(ctx, temp, split.Test)
	for _, part := range held {
		i := slices.IndexFunc(classes, func(c moments.Class) bool { return c.Label == part.Label })
		if i < 0 {
			return option.Errorf(v.name()+" holds out every row of the class %q; it needs more rows or sequences", part.Label)
		}
		classes[i].Merge(part.Moments)
	}
	v.classes = classes
	return err
}

func (v *validator) newFold(ctx context.Context, data *Statistics, split folds.Split) (*fold, error) {
	small, _, project, err := v.compress(ctx, data)
	if err != nil {
		return nil, err
	}
	held, err := folds.Load(ctx, project(split.Test))
	if err != nil {
		small.Release()
		return nil, err
	}
	return &fold{data: small, train: project(split.Train), held: held}, nil
}

// compress returns the statistics in the space of the search, its basis as rows, and the way to take raw rows there.
func (v *validator) compress(ctx context.Context, d *Statistics) (
	small *Statistics, basis *mat.Dense, project func(dataset.Source) dataset.Source, err error,
) {
	if basis, err = d.searchSpace(ctx, v.rows.Rows(), v.opt); err != nil {
		return nil, nil, nil, err
	}
	directions, err := d.span.expand(basis)
	if err != nil {
		return nil, nil, nil, err
	}
	steps := d.Preprocessing()
	steps.Weights = mat.DenseCopyOf(directions.T())
	small, err = d.compressed(basis)
	return small, basis, func(src dataset.Source) dataset.Source { return decode.Features(steps, v.s, src) }, err
}

func (v *validator) release() {
	for _, all := range v.folds {
		for _, f := range all {
			f.data.Release()
		}
	}
}

// trainingRows holds the fold's training rows in memory from its first call on.
func (f *fold) trainingRows(ctx context.Context) (*folds.Rows, error) {
	rows, err := folds.Load(ctx, f.train)
	if err == nil {
		f.train = rows
	}
	return rows, err
}

func (f *fold) descent(ctx context.Context, s *backend.Scope, start *Model) (_ *ama.Descent, err error) {
	if f.loaded.Groups == nil {
		if f.loaded, err = f.data.load(ctx, f.data.s, f.train); err != nil {
			return nil, err
		}
	}
	return f.data.descent(s, f.loaded, start)
}
