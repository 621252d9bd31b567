package experiment

import (
	"context"
	"math"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
)

// HeldOut returns twelve expansions that played no part in choosing the score, which was fitted to [Scored]. They are
// other members of the same families, to either side of the paper's.
func HeldOut() (all []expansion.Expansion) {
	const names = `0.4exp 1.2exp 1.6exp qexp*0.2 qexp*0.6 qexp*0.8 qexp/q1 qexp/q3 qexp/(0.25+r^2) qexp/(4+r^2)
		qexp*0.7/q1 identity+qexp/q2`
	for name := range strings.FieldsSeq(names) {
		e, _ := expansion.Parse(name) // they are valid
		all = append(all, e)
	}
	return all
}

// Validation sets the heuristics' score beside the errors on the position task.
type Validation struct {
	// Heuristics and Position have a result for each expansion.
	Heuristics []heuristics.Result
	Position   []PositionResult
	// RMSE and MedianError are Spearman's rank correlations of the score with those errors, over the Scored expansions
	// that have a score. They are NaN for fewer than three.
	RMSE, MedianError float64
	Scored            int
}

// ValidateScore measures how well the score predicts the position error. It takes the expansions, by default [HeldOut],
// the seed, the backend and the progress from opt, and only the size of the simulated data from simulation.
func ValidateScore(ctx context.Context, opt PositionOptions, simulation heuristics.Options) (v Validation, err error) {
	if len(opt.Expansions) == 0 {
		opt.Expansions = HeldOut()
	}
	simulation.Expansions, simulation.Seed, simulation.Backend = opt.Expansions, opt.Seed, opt.Backend
	if progress := opt.Progress; progress != nil {
		share := simulation.Work() / (simulation.Work() + opt.Work())
		simulation.Progress = func(done float64) { progress(share * done) }
		opt.Progress = func(done float64) { progress(share + (1-share)*done) }
	}
	if v.Heuristics, err = heuristics.Evaluate(ctx, simulation); err != nil {
		return Validation{}, err
	}
	if v.Position, err = Position(ctx, opt); err != nil {
		return Validation{}, err
	}
	var scores, rmse, median []float64
	for i, r := range v.Heuristics {
		p := v.Position[i]
		if !math.IsNaN(r.Score()) {
			scores, rmse, median = append(scores, r.Score()), append(rmse, p.RMSE), append(median, p.MedianError)
		}
	}
	v.RMSE, v.MedianError, v.Scored = spearman(scores, rmse), spearman(scores, median), len(scores)
	return v, nil
}

// spearman returns the correlation of the ranks. Equal values share the mean of theirs.
func spearman(x, y []float64) float64 {
	if len(x) < 3 {
		return math.NaN()
	}
	ranks := func(values []float64) []float64 {
		r := make([]float64, len(values))
		for i, v := range values {
			for _, other := range values {
				if other < v {
					r[i]++
				} else if other == v {
					r[i] += 0.5
				}
			}
		}
		return r
	}
	return stat.Correlation(ranks(x), ranks(y), nil)
}
