package slowness

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/source"
)

// GatherPairs returns the moments from which a score is solved: those of the graph or, if that is nil, those of both ends of
// every pair at the lag. The features may be nil.
func GatherPairs(ctx context.Context, s *backend.Scope, src source.Source, lag int, graph *moments.Graph, features moments.Features) (
	*moments.Temporal, error,
) {
	if graph != nil {
		return moments.GatherGraph(ctx, s, src, *graph, features)
	}
	ends, err := moments.GatherEnds(ctx, s, src, lag, features)
	if err != nil {
		return nil, err
	}
	return ends.Temporal, nil
}

// Score reads some features once, and returns their score: the sum of the squares of the positive eigenvalues of TICA among
// them. That is VAMP-2 without the constant. It depends only on the functions that the features span. It is NaN if there is
// no pair, or if the features overflow. The features are few, so the host does the work.
func Score(ctx context.Context, features source.Source, lag int, graph *moments.Graph) (score float64, err error) {
	host := cpu.New(cpu.Options{Threads: 1})
	defer func() { err = errors.Join(err, host.Close()) }()
	s := backend.NewScope(host)
	defer s.Release()
	sums, err := GatherPairs(ctx, s, features, lag, graph, nil)
	if err != nil {
		return math.NaN(), err
	}
	return ScoreOf(ctx, s, sums)
}

// ScoreOf is [Score] for the result of [GatherPairs].
func ScoreOf(ctx context.Context, b backend.Backend, sums *moments.Temporal) (float64, error) {
	if sums.PairWeight() == 0 && sums.Pairs > 0 {
		return math.NaN(), moments.ErrNoWeight
	}
	if sums.Pairs == 0 {
		return math.NaN(), nil
	}
	p, err := ProblemOfEnds(b, &moments.Ends{Temporal: sums})
	if errors.Is(err, moments.ErrOverflow) || errors.Is(err, moments.ErrUnderflow) {
		return math.NaN(), nil
	} else if err != nil {
		return math.NaN(), err
	}
	return p.score(ctx, b)
}

// ScoreWithin is [Score] for the combinations in the columns of weights, given the problem of [GatherPairs].
// They had unit variance in training.
func (p Problem) ScoreWithin(ctx context.Context, b backend.Backend, weights *mat.Dense) (float64, error) {
	s := backend.NewScope(b)
	defer s.Release()
	small := p.Project(s, weights)
	sums, err := backend.Values(s, small.scatter.Diagonal())
	if err != nil {
		return math.NaN(), err
	}
	for j, sum := range sums {
		if !(math.Abs(sum) <= math.MaxFloat64) {
			return math.NaN(), nil
		}
		small.Columns.Variance[j] = 0
		if variance := p.weight * sum; variance > linalg.RankTolerance { // less is the rounding of a constant
			small.Columns.Variance[j] = variance
		}
	}
	return small.score(ctx, s)
}

func (p Problem) score(ctx context.Context, b backend.Backend) (score float64, err error) {
	all, err := p.Solve(ctx, b, p.scatter.Rows)
	if errors.Is(err, moments.ErrConstant) {
		return 0, nil
	}
	for _, delta := range all.Delta {
		eigenvalue := max(0, 1-delta/2)
		score += eigenvalue * eigenvalue
	}
	return score, err
}
