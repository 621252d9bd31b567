package sqfa

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/folds"
)

// noiseShares are tried as shares of the total variance.
var noiseShares = []float64{0.3, 0.03, DefaultNoiseShare, 3e-4, 3e-5, 3e-7, 0}

// chooser tries settings on the folds. It varies one thing at a time, since all combinations would be hundreds.
type chooser struct {
	*validator
	trials []Trial
	// models holds the model of each fold, for each setting without refinement that could be fitted.
	models map[Setting][]*Model
	scored map[Setting]bool // the trials that did not fail
	fits   int              // counts the settings that have been scored, for the progress
	// decoders holds the values of Decoder and Neighbours that each fit is scored with, nearest neighbours last.
	decoders []Setting
	// equalMeans is set if the classes' means differ too little to tell even whole sequences apart.
	equalMeans bool
}

func newChooser(ctx context.Context, s *backend.Scope, src dataset.Source, opt Options) (*chooser, error) {
	v, err := newValidator(ctx, s, src, opt)
	if err != nil {
		return nil, err
	}
	c := &chooser{validator: v, models: map[Setting][]*Model{}, scored: map[Setting]bool{}, decoders: []Setting{{}}}
	if c.bySequence && opt.Tune && opt.MayUnmix() {
		c.opt.Unmix = true
	}
	if c.bySequence && opt.chooses() {
		if c.equalMeans, err = c.meansAreEqual(); err != nil {
			v.release()
			return nil, err
		}
	}
	return c, nil
}

// meansAreEqual reports whether the means of the classes lie within two standard deviations of each other, along the best
// direction, even for the mean of a sequence of independent rows. So it is for signals that were filtered to a band.
func (c *chooser) meansAreEqual() (bool, error) {
	d := c.folds[c.scalings()[len(c.scalings())-1]][0].data
	best, err := d.discriminants(1, 1e-3*d.Noise(Options{}))
	if err != nil || best == nil {
		return true, err
	}
	s := backend.NewScope(d.s)
	defer s.Release()
	power, err := d.powers(s, stack(best))
	if err != nil {
		return false, err
	}
	means := product(d.Means, stack(best).T()).RawMatrix().Data
	variance := power[0] - floats.Dot(means, means)/float64(len(means))
	spread := slices.Max(means) - slices.Min(means)
	return spread*spread*c.rowsPerCase() < 4*variance, nil
}

// untriedDecoders returns the setting with each of the decoders that it has not been scored with.
func (c *chooser) untriedDecoders(setting Setting) (variants []Setting) {
	for _, d := range c.decoders {
		setting.Decoder, setting.Neighbours = d.Decoder, d.Neighbours
		if !c.scored[setting] {
			variants = append(variants, setting)
		}
	}
	return variants
}

// auto chooses the setting on held-out rows, and fits it to all.
func auto(ctx context.Context, src dataset.Source, opt Options) (*Model, error) {
	s := backend.NewScope(opt.Backend)
	defer s.Release()
	c, err := newChooser(ctx, s, src, opt)
	if err != nil {
		return nil, err
	}
	err = c.choose(ctx)
	c.release()
	if err != nil {
		return nil, err
	}
	return c.fitBest(ctx)
}

// tryAsGiven scores the setting of a plain fit on held-out sequences. The trial is zero if the rows are not trials.
func tryAsGiven(ctx context.Context, s *backend.Scope, src dataset.Source, opt Options, fitted *Model) (Trial, error) {
	rows, err := folds.Load(ctx, src)
	if err != nil || !rows.HasTrials() {
		return Trial{}, err
	}
	opt.NoScaling, opt.Start, opt.Progress = !opt.centred(), nil, nil // a start may have seen the held-out rows
	c, err := newChooser(ctx, s, rows, opt)
	if err != nil {
		return Trial{}, err
	}
	defer c.release()
	setting := Setting{Scaling: c.scalings()[0], Distance: fitted.Distance, Noise: fitted.Noise}
	if fitted.Refinement == nil || fitted.Refinement.Steps == 0 {
		err = c.try(ctx, setting)
	} else {
		c.opt.RefineSteps = fitted.Refinement.Steps
		_, err = c.tryRefining(ctx, setting, nil)
	}
	if err != nil {
		return Trial{}, err
	}
	t := c.trials[len(c.trials)-1]
	if t.Failure != "" {
		return Trial{}, errors.New(t.Failure)
	}
	return t, nil
}

func (c *chooser) choose(ctx context.Context) error {
	if c.opt.Tune {
		return c.tune(ctx)
	}
	if err := c.tryObjectives(ctx, Setting{}); err != nil || !c.mayRefine() {
		return err
	}
	return c.tryRefinements(ctx, c.best(anyTrial))
}

func (c *chooser) mayRefine() bool { return !c.opt.NoRefine && !c.opt.Pairwise }

// tryObjectives varies the scaling, the distance and the noise of a setting.
func (c *chooser) tryObjectives(ctx context.Context, setting Setting) error {
	for _, scaling := range c.scalings() {
		setting.Scaling, setting.Noise = scaling, c.noise(scaling, c.firstNoiseShare())
		if err := c.tryDistances(ctx, setting); err != nil {
			return err
		}
	}
	// The noise may hide what a distance would see, so the runner-up gets its chance too.
	leaders := []Trial{c.best(anyTrial)}
	if second := c.best(func(t Trial) bool { return t.Distance != leaders[0].Distance }); second.Scaling != "" {
		leaders = append(leaders, second)
	}
	for _, leader := range leaders {
		if err := c.tryNoises(ctx, leader.Setting, c.noises(leader.Scaling)); err != nil {
			return err
		}
	}
	return c.tryDistances(ctx, c.best(anyTrial).Setting)
}

func (c *chooser) tryNoises(ctx context.Context, setting Setting, noises []float64) error {
	for _, setting.Noise = range noises {
		if err := c.try(ctx, setting); err != nil {
			return err
		}
	}
	return nil
}

func (c *chooser) tryDistances(ctx context.Context, setting Setting) error {
	distances := []string{AffineInvariant, FisherRao, Bhattacharyya, Hellinger, Mahalanobis}
	switch {
	case c.opt.Distance != "" || c.opt.Custom != nil:
		distances = []string{newMetric(c.opt, 0, nil).name}
	case setting.Scaling == Centered && !c.opt.Center && c.opt.Contrast == 0:
		distances = distances[:1] // centring does not change the others
	case c.equalMeans:
		distances = distances[:4]
	}
	for _, setting.Distance = range distances {
		if err := c.try(ctx, setting); err != nil {
			return err
		}
	}
	return nil
}

// try scores a setting without refinement, unless that has been done.
func (c *chooser) try(ctx context.Context, setting Setting) error {
	setting = setting.ofFilters()
	models, isFitted := c.models[setting]
	if isFitted && (models == nil || len(c.untriedDecoders(setting)) == 0) {
		return nil
	}
	opt := setting.apply(c.opt)
	opt.Restarts, opt.Progress, opt.Rough = new(0), nil, true
	t, err := c.score(ctx, setting, func(i int, f *fold) (*Model, error) {
		if isFitted {
			return models[i], nil
		}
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

// score records the trials of the models that fit gives for the folds, one for each decoder that has none yet, and returns
// the best. A fit that fails is no error, unless the context or the backend is at fault.
func (c *chooser) score(ctx context.Context, setting Setting, fit func(int, *fold) (*Model, error)) (Trial, error) {
	variants := c.untriedDecoders(setting)
	var cards []*scorecard
	for _, variant := range variants {
		cards = append(cards, &scorecard{rule: c.scoredRule(variant)})
	}
	for i, f := range c.folds[setting.Scaling] {
		m, err := fit(i, f)
		if err == nil {
			err = c.test(ctx, f, m, cards)
		}
		if err := cmp.Or(ctx.Err(), c.s.Sync()); err != nil {
			return Trial{}, err
		}
		if err != nil {
			c.trials = append(c.trials, Trial{Setting: setting, Failure: err.Error()})
			return c.trials[len(c.trials)-1], nil
		}
	}
	for i, card := range cards {
		c.trials = append(c.trials, c.finish(card, variants[i]))
		c.scored[variants[i]] = true
	}
	c.fits++
	c.opt.report(0.8 * min(1, float64(c.fits)/c.usualFits()))
	return c.best(func(t Trial) bool { return t.ofFilters() == setting }), nil
}

// usualFits is about how many settings are fitted, which is all that a report of progress can go by.
func (c *chooser) usualFits() float64 {
	if c.opt.Tune {
		return 65
	}
	return 45
}

// scoredRule returns the rule of the decoder that scores a setting.
func (v *validator) scoredRule(setting Setting) decode.Rule {
	rule := setting.apply(v.opt).rule()
	if rule.Method == decode.KNN && !v.opt.Tune {
		rule.Method = decode.Gaussian
	}
	return rule
}

// noise returns a share of the total variance to two digits, so that it can be typed again, or the noise of the options.
func (c *chooser) noise(scaling string, share float64) float64 {
	if c.opt.Noise != nil {
		return *c.opt.Noise
	}
	return twoDigits(share * floats.Sum(c.folds[scaling][0].data.variance))
}

func twoDigits(v float64) float64 {
	v, _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 2, 64), 64) // it is a number
	return v
}

func (c *chooser) noises(scaling string) (noises []float64) {
	for _, share := range noiseShares {
		noises = append(noises, c.noise(scaling, share))
	}
	return slices.Compact(noises)
}
