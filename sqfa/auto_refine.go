package sqfa

import (
	"context"
	"math"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sqfa/internal/ama"
)

// checkpoints are the numbers of steps after which a refinement is scored.
var checkpoints = []int{2, 5, 10, 20, 35, 60, 100}

const (
	// worthwhile is the share of the score that more steps, or another noise, must gain for the search to go on that way.
	worthwhile = 0.002
	// A refinement that has not overtaken its rival after probation steps is given up.
	probation = 20
	// nearlyAsGood is the share of the score that a start may lose for the sake of more noise, which curbs overfitting.
	nearlyAsGood = 0.05
)

// bestScores holds the least score of a refinement up to each of its checkpoints.
type bestScores []float64

func (r bestScores) at(checkpoint int) float64 {
	if len(r) == 0 {
		return math.Inf(1)
	}
	return r[min(checkpoint, len(r)-1)]
}

func (r bestScores) beats(rival bestScores, checkpoint int) bool {
	return r.at(checkpoint) < (1-worthwhile)*rival.at(checkpoint)
}

// refinementStart returns the best trial's setting, at the largest noise that is nearly as good.
func (c *chooser) refinementStart(best Trial) Setting {
	from := best.ofFilters()
	for _, t := range c.trials {
		other := t.Setting
		other.Noise = best.Noise
		if other == best.Setting && t.Failure == "" && c.loss(t) <= (1+nearlyAsGood)*c.loss(best) {
			from.Noise = max(from.Noise, t.Noise)
		}
	}
	return from
}

// tryRefinements refines near the best trial, and then with more noise or with less for as long as that pays.
func (c *chooser) tryRefinements(ctx context.Context, best Trial) error {
	from := c.refinementStart(best)
	noises := c.noises(from.Scaling)
	at := slices.Index(noises, from.Noise)
	leader, err := c.tryRefining(ctx, from, nil)
	for _, direction := range []int{-1, 1} {
		i := at + direction
		for ; err == nil && i >= 0 && i < len(noises); i += direction {
			var next bestScores
			from.Noise = noises[i]
			if next, err = c.tryRefining(ctx, from, leader); !next.beats(leader, len(checkpoints)) {
				break
			}
			leader = next
		}
		if i != at+direction {
			break
		}
	}
	return err
}

// tryRefining scores a refinement at its checkpoints, until two in a row gain little or it falls behind the rival.
func (c *chooser) tryRefining(ctx context.Context, setting Setting, rival bestScores) (scores bestScores, err error) {
	if err := c.try(ctx, setting); err != nil || c.models[setting] == nil {
		return nil, err
	}
	s := backend.NewScope(c.s)
	defer s.Release()
	stops, starts := checkpoints, c.models[setting]
	if c.opt.RefineSteps > 0 {
		stops = []int{c.opt.RefineSteps}
	}
	descents := make([]*ama.Descent, len(c.splits))
	for i, steps := range stops {
		setting.RefineSteps = steps
		moving := false
		t, err := c.score(ctx, setting, func(k int, f *fold) (m *Model, err error) {
			if descents[k] == nil {
				if descents[k], err = f.descent(ctx, s, starts[k]); err != nil {
					return nil, err
				}
			}
			r, err := descents[k].Run(ctx, steps, nil)
			if err == nil && starts[k].Options.Unmix {
				r.Filters, err = f.data.unmixed(r.Filters, starts[k].Noise)
			}
			if err != nil {
				return nil, err
			}
			m, moving = new(*starts[k]), moving || !r.Stopped
			return m, m.describe(f.data, r.Filters)
		})
		if err != nil || t.Failure != "" {
			return scores, err
		}
		scores = append(scores, min(c.loss(t), scores.at(i)))
		idle := i >= 2 && scores[i] >= (1-worthwhile)*scores[i-2]
		if idle || !moving || steps >= probation && !scores.beats(rival, i) {
			break
		}
	}
	return scores, nil
}
