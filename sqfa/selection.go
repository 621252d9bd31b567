package sqfa

import (
	"cmp"
	"slices"

	"github.com/lento/lento/decode"
)

// choice returns the trial to fit to all rows.
//
// The best of many trials is above chance even on random labels. If it is no higher than that explains, choice returns
// the first trial, whose score has no selection bias, and sets isGuess. Accuracy says little of a rare class, so there the
// trial with the best posteriors is taken, if those clearly tell the classes apart.
//
// Band-filtered recordings have few sequences, and the first setting suits most of them. There, tuning takes another only
// for a clear gain.
func (c *chooser) choice() (t Trial, isGuess bool) {
	const aboveChance, clearGain = 2.5, 1.5 // in standard errors
	t = c.best(c.eligible)
	if t.Failure != "" {
		return t, false
	}
	first := c.trials[slices.IndexFunc(c.trials, func(t Trial) bool { return t.Failure == "" && c.eligible(t) })]
	if (c.opt.Tune || c.unitCount < c.heldOut) && t.Accuracy < c.chance+aboveChance*t.StandardError {
		if sharpest := c.leastBrier(); c.informative[sharpest.Setting] {
			return sharpest, false
		}
		return first, true
	}
	switch {
	case !c.opt.Tune:
		return t, false
	case c.equalMeans && c.loss(first) <= c.loss(t)+clearGain*t.StandardError:
		return first, false
	}
	return c.simplestNear(t), false
}

// leastBrier returns the eligible trial with the least Brier score. There must be one.
func (c *chooser) leastBrier() Trial {
	scored := slices.DeleteFunc(slices.Clone(c.trials), func(t Trial) bool { return t.Failure != "" || !c.eligible(t) })
	return slices.MinFunc(scored, func(a, b Trial) int { return cmp.Compare(a.Brier, b.Brier) })
}

func anyTrial(Trial) bool { return true }

// eligible reports whether a trial may be chosen in the end.
func (c *chooser) eligible(t Trial) bool {
	return t.RefineSteps > 0 || !c.opt.Refine || t.Failure != ""
}

// best returns the wanted trial with the least loss. A later one must win by more than rounding could give it.
func (c *chooser) best(wanted func(Trial) bool) (best Trial) {
	for _, t := range c.trials {
		if wanted(t) && (best.Scaling == "" || t.Failure == "" && (best.Failure != "" || c.loss(t) < c.loss(best)-1e-6)) {
			best = t
		}
	}
	return best
}

// loss is what the choice minimises. Tuning is for accuracy, and the Brier score steadies it where cases are few. The Brier
// score alone would seldom choose the nearest neighbour, whose posteriors are all 0 or 1.
func (c *chooser) loss(t Trial) float64 {
	if !c.opt.Tune {
		return t.Brier
	}
	return 0.9*(1-t.Accuracy) + 0.1*t.Brier/2
}

// simplestNear returns the simplest trial whose loss is within a standard error of the best one's.
func (c *chooser) simplestNear(best Trial) Trial {
	margin := max(best.StandardError, 0.5/float64(len(c.units))) // a perfect score has no standard error
	near := slices.DeleteFunc(slices.Clone(c.trials), func(t Trial) bool {
		return t.Failure != "" || !c.eligible(t) || c.loss(t) > c.loss(best)+0.9*margin
	})
	return slices.MinFunc(near, func(a, b Trial) int {
		return cmp.Or(slices.Compare(c.complexity(a), c.complexity(b)), cmp.Compare(c.loss(a), c.loss(b)))
	})
}

// complexity orders settings by whether they are refined, then by their filters, and then by their decoders. On a table,
// all the columns rank just after few filters, since they need no fit.
func (c *chooser) complexity(t Trial) []int {
	filters := t.Filters
	if t.Orthogonal && !c.bySequence {
		filters = min(filters, fewFilters+1)
	}
	decoder := slices.Index([]decode.Method{decode.Pooled, decode.Gaussian, decode.KNN}, t.Decoder)
	return []int{min(t.RefineSteps, 1), filters, decoder}
}
