package sqfa

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/calibration"
)

// scorecard collects how one decoder does on the held-out cases, fold after fold. A case is a row, or a whole sequence.
type scorecard struct {
	rule decode.Rule
	// right and brier hold each case's accuracy, 0 or 1, and its Brier score.
	right, brier []float64
	// posteriors and classes hold those of each case.
	posteriors [][]float64
	classes    []int
	// pending holds the sequences that wait for a temperature, which needs those of all folds.
	pending []calibration.Evidence
}

// record adds a case. class is the true one, or -1 if the decoder lacks it.
func (c *scorecard) record(posterior []float64, class int) {
	right, brier := 0.0, 1+floats.Dot(posterior, posterior)
	if class >= 0 {
		brier -= 2 * posterior[class]
	}
	if floats.MaxIdx(posterior) == class {
		right = 1
	}
	c.right, c.brier = append(c.right, right), append(c.brier, brier)
	c.posteriors, c.classes = append(c.posteriors, slices.Clone(posterior)), append(c.classes, class)
}

// add scores the decoder on the held-out features of one fold.
func (c *scorecard) add(ctx context.Context, b backend.Backend, d *decode.Decoder, features dataset.Source, bySequence bool) (err error) {
	rule := c.rule
	rule.Temperature = 0 // finish applies it
	if d, err = d.With(rule); err != nil {
		return err
	}
	predict := d.Predict
	if bySequence && d.Method != decode.KNN {
		c.pending, err = calibration.Append(ctx, c.pending, b, d, features)
		return err
	} else if bySequence {
		predict = d.PredictSequences
	}
	q := d.Groups.Len()
	return predict(ctx, b, features, func(e decode.Estimates) error {
		for i, label := range e.Labels {
			c.record(e.Posteriors[i*q:][:q], d.Groups.Index(label))
		}
		return nil
	})
}

// addVotes scores rows by several numbers of neighbours, which rise from card to card, in one search.
func addVotes(ctx context.Context, cards []*scorecard, b backend.Backend, d *decode.Decoder, features dataset.Source) error {
	most := cards[len(cards)-1].rule
	d, err := d.With(most)
	if err != nil {
		return err
	}
	shares := make([]float64, d.Groups.Len())
	return d.Nearest(ctx, b, features, func(label string, groups []int) {
		for _, c := range cards {
			clear(shares)
			for _, group := range groups[:c.rule.Neighbours] {
				shares[group]++
			}
			floats.Scale(1/float64(c.rule.Neighbours), shares)
			c.record(shares, d.Groups.Index(label))
		}
	})
}

// finish returns the trial of a setting with the card's scores.
func (v *validator) finish(c *scorecard, setting Setting) Trial {
	t := Trial{Setting: setting}
	if c.pending != nil {
		t.Temperature = c.rule.Temperature
		if t.Temperature == 0 {
			t.Temperature = twoDigits(calibration.Temperature(c.pending, v.rowsPerCase()))
		}
		for _, e := range c.pending {
			c.record(e.Posterior(max(t.Temperature, 1/v.rowsPerCase())), e.Class)
		}
		c.pending = nil
	}
	t.Accuracy, t.Brier, t.StandardError = stat.Mean(c.right, nil), stat.Mean(c.brier, nil), v.standardError(c.right)
	if _, isKnown := v.informative[setting]; !isKnown { // a later card is that of the fit to all rows
		v.informative[setting] = v.tellsUnequalClasses(c)
	}
	return t
}

// tellsUnequalClasses reports whether the classes are of unequal sizes, and the card's posteriors clearly vary with them.
// There, a useful decoder may be no more accurate than always guessing the commonest class.
func (v *validator) tellsUnequalClasses(c *scorecard) bool {
	const clearly = 3.5 // in standard errors
	q, n := len(c.posteriors[0]), float64(len(c.classes))
	shares, mean := make([]float64, q), make([]float64, q)
	for i, posterior := range c.posteriors {
		if len(posterior) != q || c.classes[i] < 0 {
			return false
		}
		shares[c.classes[i]] += 1 / n
		floats.AddScaled(mean, 1/n, posterior)
	}
	products, deviation := make([]float64, len(c.classes)), make([]float64, q) // their mean is a covariance
	for i, posterior := range c.posteriors {
		floats.SubTo(deviation, posterior, mean)
		products[i] = deviation[c.classes[i]] - floats.Dot(deviation, shares)
	}
	return slices.Max(shares) >= unequalSizes*slices.Min(shares) && stat.Mean(products, nil) > clearly*v.standardError(products)
}

// standardError returns that of the mean of a value of each held-out case. Cases of one group vary together, so it is at
// least what the sums over whole groups say.
func (v *validator) standardError(values []float64) float64 {
	mean, n := stat.Mean(values, nil), float64(len(values))
	sums, squares := make([]float64, v.unitCount), 0.0
	for i, value := range values {
		sums[v.units[i]] += value - mean
		squares += (value - mean) * (value - mean)
	}
	unbiased := func(sum, count float64) float64 { return sum * count / max(1, count-1) }
	return math.Sqrt(max(unbiased(squares, n), unbiased(floats.Dot(sums, sums), float64(len(sums))))) / n
}

// findCases sets the unit of each held-out case, and the accuracy of always guessing the commonest class.
func (v *validator) findCases(ctx context.Context) error {
	numbers, classes := map[int]int{}, map[string]int{}
	for _, split := range v.splits {
		units := split.Units()
		err := split.Test.Scan(ctx, func(b dataset.Block) error {
			for i, label := range b.Labels {
				if v.bySequence && (i > 0 || !b.Start) {
					break
				}
				if _, known := numbers[units[i]]; !known {
					numbers[units[i]] = len(numbers)
				}
				v.units = append(v.units, numbers[units[i]])
				classes[label]++
				v.chance = max(v.chance, float64(classes[label]))
			}
			units = units[b.Rows:]
			return nil
		})
		if err != nil {
			return err
		}
	}
	v.unitCount, v.chance = len(numbers), v.chance/float64(len(v.units))
	return nil
}

func (v *validator) rowsPerCase() float64 { return float64(v.heldOut) / float64(len(v.units)) }

// test adds the scores of a fold's model to the cards. Those of nearest neighbours come last.
func (v *validator) test(ctx context.Context, f *fold, m *Model, cards []*scorecard) error {
	b := f.data.s
	decoder, err := m.decoder(decode.Rule{})
	if err != nil {
		return err
	}
	features := decode.Features(m.Map(), b, f.held)
	firstKNN := slices.IndexFunc(cards, func(c *scorecard) bool { return c.rule.Method == decode.KNN })
	if firstKNN >= 0 {
		if decoder, err = f.withExamples(ctx, m, decoder.Groups); err != nil {
			return err
		}
	}
	for i, c := range cards {
		if i == firstKNN && !v.bySequence {
			return addVotes(ctx, cards[i:], b, decoder, features)
		}
		if err := c.add(ctx, b, decoder, features, v.bySequence); err != nil {
			return err
		}
	}
	return nil
}

// withExamples returns the decoder of a fold's model that keeps the features of the fold's training rows.
func (f *fold) withExamples(ctx context.Context, m *Model, groups *decode.Groups) (*decode.Decoder, error) {
	rows, err := f.trainingRows(ctx)
	if err != nil {
		return nil, err
	}
	return fitNeighbours(ctx, f.data.s, m, rows, groups)
}

func fitNeighbours(ctx context.Context, b backend.Backend, m *Model, rows dataset.Source, groups *decode.Groups) (*decode.Decoder, error) {
	rule := decode.Rule{Method: decode.KNN, Neighbours: cmp.Or(m.Options.Neighbours, 1)}
	return decode.Fit(ctx, b, decode.Features(m.Map(), b, rows), groups, decode.Options{Rule: rule, Noise: m.Noise})
}
