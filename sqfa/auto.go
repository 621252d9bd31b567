package sqfa

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/option"
)

// usualTrials is about how many there are, which is all that a report of progress can go by.
const usualTrials = 45

// noiseShares are tried as shares of the total variance.
var noiseShares = []float64{0.3, 0.03, DefaultNoiseShare, 3e-4, 3e-5, 3e-7, 0}

// chooser tries settings on the folds. It varies one thing at a time, since all combinations would be hundreds.
type chooser struct {
	*validator
	trials []Trial
	// models holds the model of each fold, for each setting without refinement that could be fitted.
	models map[Setting][]*Model
}

// auto chooses the setting on held-out rows, and fits it to all.
func auto(ctx context.Context, src dataset.Source, opt Options) (*Model, error) {
	s := backend.NewScope(opt.Backend)
	defer s.Release()
	v, err := newValidator(ctx, s, src, opt)
	if err != nil {
		return nil, err
	}
	c := &chooser{validator: v, models: map[Setting][]*Model{}}
	err = c.choose(ctx)
	v.release()
	if err != nil {
		return nil, err
	}
	for {
		chosen := c.best(c.eligible)
		if chosen.Failure != "" {
			return nil, option.Errorf("{auto} found nothing that can be fitted: %s", chosen.Failure)
		}
		m, err := v.fitChosen(ctx, &Choice{Chosen: chosen, Trials: c.trials, Folds: len(v.splits), HeldOut: v.heldOut})
		if err == nil || chosen.Noise > 0 || ctx.Err() != nil || s.Sync() != nil {
			return m, err
		}
		// The space of all rows is not that of a fold, and without noise a class may be singular in it.
		for i, t := range c.trials {
			if t.Noise == 0 && t.Failure == "" {
				c.trials[i] = Trial{Setting: t.Setting, Failure: "on all rows, " + err.Error()}
			}
		}
	}
}

func (c *chooser) choose(ctx context.Context) error {
	for _, scaling := range c.scalings() {
		if err := c.tryDistances(ctx, scaling, c.noise(scaling, DefaultNoiseShare)); err != nil {
			return err
		}
	}
	// The noise may hide what a distance would see, so the runner-up gets its chance too.
	leaders := []Trial{c.best(anyTrial)}
	if second := c.best(func(t Trial) bool { return t.Distance != leaders[0].Distance }); second.Scaling != "" {
		leaders = append(leaders, second)
	}
	for _, leader := range leaders {
		for _, noise := range c.noises(leader.Scaling) {
			if err := c.try(ctx, Setting{leader.Scaling, leader.Distance, noise, 0}); err != nil {
				return err
			}
		}
	}
	best := c.best(anyTrial)
	if err := c.tryDistances(ctx, best.Scaling, best.Noise); err != nil || c.opt.NoRefine || c.opt.Pairwise {
		return err
	}
	return c.tryRefinements(ctx, c.best(anyTrial))
}

func (c *chooser) tryDistances(ctx context.Context, scaling string, noise float64) error {
	distances := []string{AffineInvariant, FisherRao, Bhattacharyya, Hellinger, Mahalanobis}
	switch {
	case c.opt.Distance != "" || c.opt.Custom != nil:
		distances = []string{newMetric(c.opt, 0, nil).name}
	case scaling == Centered && !c.opt.Center && c.opt.Contrast == 0:
		distances = distances[:1] // centring does not change the others
	}
	for _, distance := range distances {
		if err := c.try(ctx, Setting{scaling, distance, noise, 0}); err != nil {
			return err
		}
	}
	return nil
}

// try scores a setting without refinement, unless that has been done.
func (c *chooser) try(ctx context.Context, setting Setting) error {
	if _, done := c.models[setting]; done {
		return nil
	}
	opt := setting.apply(c.opt)
	opt.Restarts, opt.Progress, opt.rough = new(0), nil, true
	var models []*Model
	t, err := c.score(ctx, setting, func(_ int, f *fold) (*Model, error) {
		m, err := f.data.learn(ctx, opt)
		models = append(models, m)
		return m, err
	})
	c.models[setting] = models
	if t.Failure != "" {
		c.models[setting] = nil
	}
	return err
}

// score records the trial of the models that fit gives for the folds. A fit that fails is no error, unless the context or
// the backend is at fault.
func (c *chooser) score(ctx context.Context, setting Setting, fit func(int, *fold) (*Model, error)) (Trial, error) {
	t := Trial{Setting: setting}
	for i, f := range c.folds[setting.Scaling] {
		m, err := fit(i, f)
		if err == nil {
			err = f.test(ctx, m, &t)
		}
		if err := cmp.Or(ctx.Err(), c.s.Sync()); err != nil {
			return t, err
		}
		if err != nil {
			t = Trial{Setting: setting, Failure: err.Error()}
			break
		}
	}
	t.Accuracy, t.Brier = t.Accuracy/float64(c.heldOut), t.Brier/float64(c.heldOut)
	c.trials = append(c.trials, t)
	c.opt.report(0.8 * min(1, float64(len(c.trials))/usualTrials))
	return t, nil
}

func anyTrial(Trial) bool { return true }

// eligible reports whether a trial may be chosen in the end.
func (c *chooser) eligible(t Trial) bool {
	return t.RefineSteps > 0 || !c.opt.Refine || t.Failure != ""
}

// best returns the wanted trial with the least score. A later one must win by more than rounding could give it.
func (c *chooser) best(wanted func(Trial) bool) (best Trial) {
	for _, t := range c.trials {
		if wanted(t) && (best.Scaling == "" || t.Failure == "" && (best.Failure != "" || t.Brier < best.Brier-1e-6)) {
			best = t
		}
	}
	return best
}

// noise returns a share of the total variance to two digits, so that it can be typed again, or the noise of the options.
func (c *chooser) noise(scaling string, share float64) float64 {
	if c.opt.Noise != nil {
		return *c.opt.Noise
	}
	text := strconv.FormatFloat(share*floats.Sum(c.folds[scaling][0].data.variance), 'g', 2, 64)
	noise, _ := strconv.ParseFloat(text, 64) // it is a number
	return noise
}

func (c *chooser) noises(scaling string) (noises []float64) {
	for _, share := range noiseShares {
		noises = append(noises, c.noise(scaling, share))
	}
	return slices.Compact(noises)
}
