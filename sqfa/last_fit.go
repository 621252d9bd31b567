package sqfa

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/folds"
	"github.com/lento/lento/option"
)

// mostLastFits bounds the fits to all rows that fall short of their trials before the best of them is kept.
const mostLastFits = 6

// fitBest fits the chosen setting to all rows, and checks that the result is as good as its trial. A fit to all rows may end
// at another maximum than the folds did. If it falls short, the climb is cut short as the trial's was, and after that the
// next best setting takes its place. If all fall short, the best of them is kept, with the score that it reached.
func (c *chooser) fitBest(ctx context.Context) (*Model, error) {
	var kept *Model
	keptAccuracy, rough := -1.0, c.opt.Tune || c.opt.Rough
	for fits := 0; fits < mostLastFits; {
		chosen, isGuess := c.choice()
		if chosen.Failure != "" && kept != nil {
			break
		} else if chosen.Failure != "" {
			return nil, option.Errorf(c.name()+" found nothing that can be fitted: %s", chosen.Failure)
		}
		m, err := c.fitChosen(ctx, c.record(chosen), rough)
		if err != nil && (chosen.Noise > 0 || ctx.Err() != nil || c.s.Sync() != nil) {
			return nil, err
		} else if err != nil {
			// The space of all rows is not that of a fold, and without noise a class may be singular in it.
			c.withdraw(func(t Trial) bool { return t.Noise == 0 }, "on all rows, "+err.Error())
			continue
		}
		if isGuess {
			m.warn("no setting is clearly better than chance on held-out rows, so the first one is kept; the labels may be " +
				"unrelated to the data, or the groups or trials too few")
		}
		accuracy, err := c.recheck(ctx, m, chosen)
		if err != nil || accuracy >= chosen.Accuracy-chosen.StandardError-1e-9 {
			return m, err
		}
		fits++
		if accuracy > keptAccuracy {
			kept, keptAccuracy = m, accuracy
		}
		if rough {
			c.withdraw(func(t Trial) bool { return t == chosen }, fmt.Sprintf("fitted to all rows, its accuracy fell to %.4f", accuracy))
		}
		rough = true
	}
	choice := kept.Choice
	kept.warn("the fit to all rows gets %.1f%% of the same rows on which its trial got %.1f%%, so the lower score is given",
		100*keptAccuracy, 100*choice.Chosen.Accuracy)
	choice.Trials[slices.Index(choice.Trials, choice.Chosen)].Accuracy = keptAccuracy
	choice.Chosen.Accuracy = keptAccuracy
	return kept, nil
}

// record returns the account of the search, with this outcome.
func (c *chooser) record(chosen Trial) *Choice {
	choice := &Choice{Chosen: chosen, Trials: slices.Clone(c.trials), Folds: len(c.splits), HeldOut: c.heldOut}
	if c.bySequence {
		choice.HeldOutSequences = len(c.units)
	}
	return choice
}

// withdraw turns some of the trials into failures.
func (c *chooser) withdraw(wanted func(Trial) bool, cause string) {
	for i, t := range c.trials {
		if t.Failure == "" && wanted(t) {
			c.trials[i] = Trial{Setting: t.Setting, Failure: cause}
		}
	}
}

// recheck returns the accuracy of a fit to all rows on the cases that scored its trial, by the same kind of decoder.
// Neighbours come from the other folds, since a row would be its own.
func (v *validator) recheck(ctx context.Context, m *Model, chosen Trial) (float64, error) {
	card := &scorecard{rule: v.scoredRule(chosen.Setting)}
	card.rule.Temperature = chosen.Temperature
	decoder, err := m.decoder(decode.Rule{})
	for _, split := range v.splits {
		if err == nil && card.rule.Method == decode.KNN {
			decoder, err = fitNeighbours(ctx, v.s, m, split.Train, decoder.Groups)
		}
		var features *folds.Rows // in long blocks, which a search for neighbours needs to be fast
		if err == nil {
			features, err = folds.Load(ctx, decode.Features(m.Map(), v.s, split.Test))
		}
		if err == nil {
			err = card.add(ctx, v.s, decoder, features, v.bySequence)
		}
	}
	if err != nil {
		return 0, err
	}
	return v.finish(card, chosen.Setting).Accuracy, nil
}

// fitChosen fits the chosen setting to all rows, in the same kind of space as its trial.
func (v *validator) fitChosen(ctx context.Context, choice *Choice, rough bool) (*Model, error) {
	opt := choice.Chosen.apply(v.opt).during(0.8, 1)
	opt.Rough, opt.Temperature = rough, cmp.Or(opt.Temperature, choice.Chosen.Temperature)
	if opt.Decoder == decode.KNN {
		opt.Temperature = 0
	}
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
	if opt.Refine && !rough {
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
	m.History, m.HistorySteps, m.Warnings = inside.History, inside.HistorySteps, slices.Clone(v.warnings)
	m.warnOfNoConvergence()
	if err := m.setFilters(ctx, data, c, product(inside.Filters.T(), basis)); err != nil {
		return nil, err
	}
	return m, m.remember(ctx, v.s, v.rows)
}
