package experiment

import (
	"context"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/calibration"
	"github.com/lento/lento/internal/fitting/folds"
	"github.com/lento/lento/sqfa/baseline"
)

// calibrationFolds is the number of folds, within a method's training rows, that find its temperature.
const calibrationFolds = 3

// temperature returns the one that calibrates a fit's posteriors of whole trials. It sees only the fit's training rows, of
// which it holds trials out in turn. It is 0, the default, if the rows are not trials or too few.
func (c *comparer) temperature(ctx context.Context, fit *baseline.Features, train *folds.Rows, groups *decode.Groups) (float64, error) {
	if fit.Choice != nil {
		return fit.Choice.Chosen.Temperature, nil
	}
	if !train.HasTrials() {
		return 0, nil
	}
	held, err := c.heldOutEvidence(ctx, fit, train.Stratified(groups.Index))
	if err != nil && ctx.Err() == nil && c.opt.Backend.Sync() == nil {
		c.warn(string(fit.Method)+": ", "the posteriors of sequences are not calibrated, since the fit failed with some held out")
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return calibration.Temperature(held, float64(train.Rows())/float64(train.Sequences())), nil
}

// heldOutEvidence repeats a fit without each fold of the trials, and returns what its decoder makes of that fold.
func (c *comparer) heldOutEvidence(ctx context.Context, fit *baseline.Features, rows *folds.Rows) (all []calibration.Evidence, _ error) {
	splits, _, err := rows.Folds(calibrationFolds, c.opt.Seed)
	if err != nil {
		return nil, err
	}
	b, opt := c.opt.Backend, c.opt.Options
	opt.Progress = nil
	for _, split := range splits {
		train, err := folds.Load(ctx, split.Train)
		if err != nil {
			return nil, err
		}
		groups, err := decode.Survey(ctx, train, c.opt.Grouping)
		if err != nil {
			return nil, err
		}
		if fit.Method.Linear() { // kernel PCA is slow, and sees no labels that it could overfit
			if fit, err = baseline.Fit(ctx, fit.Method, c.training(fit.Method, train, groups), opt); err != nil {
				return nil, err
			}
		}
		decoder, err := decode.Fit(ctx, b, decode.Features(fit, b, unbroken(train)), groups, decode.Options{Noise: fit.Noise})
		if err != nil {
			return nil, err
		}
		if all, err = calibration.Append(ctx, all, b, decoder, decode.Features(fit, b, split.Test)); err != nil {
			return nil, err
		}
	}
	return all, nil
}
