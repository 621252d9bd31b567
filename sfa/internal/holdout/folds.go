package holdout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/source"
)

// Pairing says how rows pair up, and how many features are scored on them.
type Pairing struct {
	Lag, Features int
	// Survey finds the graph of some rows. It is nil for rows that pair up in time.
	Survey func(context.Context, source.Source) (*decode.Groups, *moments.Graph, error)
}

// Side is the rows of one side of a fold.
type Side struct {
	source.Source
	// Graph is nil in time order.
	Graph *moments.Graph
	// Pairs counts the pairs in time, or the rows of a graph.
	Pairs int
	// Weight sums the weights of those pairs, which are 1 unless the rows have weights.
	Weight moments.WeightSum
}

// EffectivePairs returns the number of equally weighted pairs that would be worth as much as the side's.
func (s Side) EffectivePairs() int { return int(math.Round(s.Weight.Effective())) }

// Fold is rows to train on, and others to test on.
type Fold struct{ Train, Test Side }

// Split is at least two folds, whose test sides have pairs and do not overlap.
type Split struct {
	Folds []Fold
	// Units says what is held out whole: "groups", "sequences", "stretches" or "rows".
	Units    string
	Warnings []string
}

// Split returns the folds of the rows. The seed decides among groups, sequences or rows of equal size.
func (r *Rows) Split(ctx context.Context, p Pairing, seed uint64) (s Split, err error) {
	var c cut
	if p.Survey == nil {
		c, err = r.inTime(ctx, p, seed)
	} else {
		c, err = r.byLabel(ctx, p, seed)
	}
	if err != nil {
		return s, err
	}
	s.Units, s.Warnings = c.units, c.warnings
	for _, sides := range c.sides {
		train, errTrain := p.side(ctx, sides.Train)
		test, errTest := p.side(ctx, sides.Test)
		if err := cmp.Or(errTrain, errTest); err != nil {
			return s, fmt.Errorf("in a fold of held-out %s: %w", s.Units, err)
		}
		s.Folds = append(s.Folds, Fold{train, test})
	}
	hasWeight := func(f Fold) bool { return f.Test.Weight.Sum > 0 }
	hasPairs := func(f Fold) bool { return f.Test.Pairs > 0 }
	if slices.ContainsFunc(s.Folds, hasPairs) && !slices.ContainsFunc(s.Folds, hasWeight) {
		return s, errors.New("the weights of all held-out pairs are 0, so no row counts")
	}
	s.Folds = slices.DeleteFunc(s.Folds, func(f Fold) bool { return f.Test.EffectivePairs() < 2 })
	if len(s.Folds) < 2 && r.IsWeighted() {
		return s, option.Errorf("too few held-out %s have pairs of rows that carry weight at {lag} %d; tuning needs more rows, "+
			"or more even weights", s.Units, p.Lag)
	}
	if len(s.Folds) < 2 {
		return s, option.Errorf("too few held-out %s have pairs of rows at {lag} %d; tuning needs more rows, or longer sequences",
			s.Units, p.Lag)
	}
	return s, nil
}

// Shares returns the share of each fold in the weight of all held-out pairs.
func (s Split) Shares() (shares []float64) {
	for _, f := range s.Folds {
		shares = append(shares, f.Test.Weight.LogUnit+math.Log(f.Test.Weight.Sum))
	}
	total := floats.LogSumExp(shares)
	for i, logWeight := range shares {
		shares[i] = math.Exp(logWeight - total)
	}
	return shares
}

// Single returns the fold for a search that can afford only one. It is the one that holds out nearest to a fifth of the pairs.
func (s Split) Single() Fold {
	excess := func(f Fold) float64 { return math.Abs(float64((Folds-1)*f.Test.Pairs - f.Train.Pairs)) }
	return slices.MinFunc(s.Folds, func(a, b Fold) int { return cmp.Compare(excess(a), excess(b)) })
}

func (p Pairing) side(ctx context.Context, src source.Source) (s Side, err error) {
	s.Source = src
	lag := p.Lag
	if p.Survey != nil {
		lag = 0 // which counts the rows
		if _, s.Graph, err = p.Survey(ctx, src); err != nil {
			return s, err
		}
	}
	var unpaired []float64 // the log weights of the rows whose later row has not come yet
	err = src.Scan(ctx, func(b source.Block) error {
		if b.Start {
			unpaired = nil
		}
		if b.LogWeights == nil {
			b.LogWeights = make([]float64, b.Rows)
		}
		for unpaired = append(unpaired, b.LogWeights...); len(unpaired) > lag; unpaired = unpaired[1:] {
			s.Pairs++
			s.Weight.Add(unpaired[0])
		}
		return nil
	})
	return s, err
}
