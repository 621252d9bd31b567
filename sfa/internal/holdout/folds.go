package holdout

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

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
}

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
	s.Folds = slices.DeleteFunc(s.Folds, func(f Fold) bool { return f.Test.Pairs < 2 })
	if len(s.Folds) < 2 {
		return s, option.Errorf("too few held-out %s have pairs of rows at {lag} %d; tuning needs more rows, or longer sequences",
			s.Units, p.Lag)
	}
	return s, nil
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
	run := 0
	err = src.Scan(ctx, func(b source.Block) error {
		if b.Start {
			run = 0
		}
		run += b.Rows
		s.Pairs += min(b.Rows, max(0, run-lag))
		return nil
	})
	return s, err
}
