package sqfa

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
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
}

// fold is one split of the rows under one scaling, in the space of the search.
type fold struct {
	data   *Statistics
	train  dataset.Source
	loaded ama.Rows // train, once a refinement has needed it
	held   *folds.Rows
}

func newValidator(ctx context.Context, s *backend.Scope, src dataset.Source, opt Options) (v *validator, err error) {
	v = &validator{s: s, opt: opt, folds: map[string][]*fold{}}
	if v.rows, err = folds.Load(ctx, src); err != nil {
		return nil, err
	}
	if err := checkRows(v.rows.Labels); err != nil {
		return nil, err
	}
	if v.splits, v.warnings, err = v.rows.Folds(autoFolds, opt.Seed); err != nil {
		return nil, option.Errorf("{auto}: %w", err)
	}
	units := v.rows.Rows()
	if v.rows.Sequences() > 1 {
		units = v.rows.Sequences()
	}
	v.splits = v.splits[:min(len(v.splits), (enoughHeldOut*autoFolds+units-1)/units)]
	for i, split := range v.splits {
		if err := v.addFolds(ctx, split, i == len(v.splits)-1); err != nil {
			v.release()
			return nil, err
		}
		v.heldOut += split.Test.Rows()
	}
	return v, nil
}

// checkRows refuses a class that is too small to hold out a row and keep two.
func checkRows(labels []string) error {
	counts := map[string]int{}
	for _, label := range labels {
		counts[label]++
	}
	if i := slices.IndexFunc(labels, func(label string) bool { return counts[label] < 3 }); i >= 0 {
		return option.Errorf("{auto} needs three rows of each class, and the class %q, one of %d, has %d; check {labels}, "+
			"or leave it out with {where}", labels[i], len(counts), counts[labels[i]])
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
			return option.Errorf("with rows held out for {auto}, %w", err)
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
			return option.Errorf("{auto} holds out every row of the class %q; it needs more rows or sequences", part.Label)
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
	if basis, err = d.promising(ctx, v.rows.Rows(), v.opt); err != nil {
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

// fitChosen fits the chosen setting to all rows, in the same kind of space as its trial.
func (v *validator) fitChosen(ctx context.Context, choice *Choice) (*Model, error) {
	opt := choice.Chosen.apply(v.opt).during(0.8, 1)
	data, err := v.statistics(ctx, v.rows, v.classes, choice.Chosen.Scaling)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	small, basis, project, err := v.compress(ctx, data)
	if err != nil {
		return nil, err
	}
	defer small.Release()
	if opt.Refine {
		opt.Restarts = cmp.Or(opt.Restarts, new(0)) // as in the trial: the steps that follow go elsewhere anyway
	}
	inside, err := small.learn(ctx, opt)
	if err == nil && opt.Refine {
		err = small.refine(ctx, inside, project(v.rows), opt)
	}
	if err != nil {
		return nil, err
	}
	m, c, err := data.newModel(opt)
	if err != nil {
		return nil, err
	}
	choice.Directions = small.Columns()
	m.Converged, m.Iterations, m.Refinement, m.Choice = inside.Converged, inside.Iterations, inside.Refinement, choice
	m.History, m.HistorySteps, m.Warnings = inside.History, inside.HistorySteps, v.warnings
	m.warnOfNoConvergence()
	if err := m.setFilters(ctx, data, c, product(inside.Filters.T(), basis)); err != nil {
		return nil, err
	}
	return m, m.remember(ctx, v.s, v.rows)
}

func (f *fold) descent(ctx context.Context, s *backend.Scope, start *Model) (_ *ama.Descent, err error) {
	if f.loaded.Groups == nil {
		if f.loaded, err = f.data.load(ctx, f.data.s, f.train); err != nil {
			return nil, err
		}
	}
	return f.data.descent(s, f.loaded, start)
}

// test adds the model's hits and squared errors on the held-out rows to the trial's.
func (f *fold) test(ctx context.Context, m *Model, t *Trial) error {
	decoder, err := m.decoder(decode.Rule{Priors: m.Options.Priors})
	if err != nil {
		return err
	}
	var classes []int
	return decoder.Predict(ctx, f.data.s, decode.Features(m.Map(), f.data.s, f.held), func(e decode.Estimates) (err error) {
		classes, err = decoder.Groups.Indices(classes[:0], e.Block)
		for i, class := range classes {
			posterior := e.Posteriors[i*m.Classes:][:m.Classes]
			t.Brier += 1 - 2*posterior[class] + floats.Dot(posterior, posterior)
			if e.Groups[i] == class {
				t.Accuracy++
			}
		}
		return err
	})
}
