package sqfa

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/linalg"
)

const (
	// The compressed space holds at least this many principal directions, and directions of class differences.
	minPrincipal, minDifferences = 48, 16
	// together bounds the starts that climb in one batch.
	together = 16
	// Up to finalists different maxima, within the share closeRace of the best, are finished.
	finalists, closeRace = 3, 0.005
)

// search returns the best maximum that the starts lead to.
func search(ctx context.Context, b backend.Backend, data *Statistics, noise float64, opt Options) (peak, error) {
	s := backend.NewScope(b)
	defer s.Release()
	full := landscape{b, data.Second, data.Pooled, noise}
	starts, basis, err := data.starts(ctx, s, noise, opt.Filters)
	if err != nil {
		return peak{}, err
	}
	if basis != nil {
		columns := s.PutDense(basis.T())
		small := landscape{b, data.within(s, columns), s.Product(columns.T(), s.Product(data.Pooled, columns)), noise}
		best, faithful, err := full.viaCompressed(ctx, small, basis, starts, opt)
		if err != nil || faithful {
			return best, err
		}
		starts = append(starts, best.filters)
	}
	leaders, err := full.explore(ctx, starts, opt)
	if err != nil {
		return peak{}, err
	}
	return leaders[0], nil
}

// viaCompressed explores the small landscape, within the rows of basis, and takes its leaders on to the top of l. If
// they had far to go, the compression has lost too much to say which maximum is the highest, and is not faithful.
func (l landscape) viaCompressed(ctx context.Context, small landscape, basis *mat.Dense, starts []*mat.Dense, opt Options) (
	best peak, faithful bool, err error,
) {
	var inside []*mat.Dense
	for _, start := range starts {
		inside = append(inside, product(start, basis.T()))
	}
	leaders, err := small.explore(ctx, inside, opt)
	if err != nil {
		return peak{}, false, err
	}
	before := leaders[0].value
	for i := range leaders {
		leaders[i].filters = product(leaders[i].filters, basis)
	}
	if leaders, err = l.finish(ctx, leaders); err != nil {
		return peak{}, false, err
	}
	return leaders[0], leaders[0].value <= before*(1+closeRace), nil
}

// finish takes the leaders to the very top, and returns at least one.
func (l landscape) finish(ctx context.Context, leaders []peak) ([]peak, error) {
	if len(leaders) == 0 {
		return nil, errUndefined
	}
	peaks, err := l.climb(ctx, leaders, finishing)
	if peaks = leading(peaks); len(peaks) == 0 {
		return nil, cmp.Or(err, errUndefined)
	}
	return peaks, err
}

var errUndefined = errors.New("the features of a class are singular at every start; raise --noise")

func product(a, b mat.Matrix) *mat.Dense {
	var p mat.Dense
	p.Mul(a, b)
	return &p
}

// starts returns the two starts that come from the data. If compressing pays, it also returns orthonormal rows that
// span both of them and more of their kind.
func (d *Statistics) starts(ctx context.Context, s *backend.Scope, noise float64, m int) (
	starts []*mat.Dense, basis *mat.Dense, err error,
) {
	n, principal, different := d.Columns(), max(minPrincipal, 3*m), max(minDifferences, m)
	compress := !d.cheap() && 3*(principal+different) < 2*n
	if !compress {
		principal, different = m, m
	}
	components, err := d.principal(ctx, s, principal)
	if err != nil {
		return nil, nil, err
	}
	_, differences, err := d.differences(ctx, s, slices.Repeat([]float64{noise}, n), different)
	if err != nil {
		return nil, nil, err
	}
	var both mat.Dense
	both.Stack(differences, components) // the components fill in if there are too few differences
	for _, rows := range []*mat.Dense{components, &both} {
		starts = append(starts, mat.DenseCopyOf(rows.Slice(0, m, 0, n)))
	}
	if !compress {
		return starts, nil, nil
	}
	rows := slices.Collect(slices.Chunk(components.RawMatrix().Data, n))
	for row := range slices.Chunk(differences.RawMatrix().Data, n) {
		if orthonormalise(row, rows) > 1e-6 {
			rows = append(rows, row)
		}
	}
	return starts, mat.NewDense(len(rows), n, slices.Concat(rows...)), nil
}

// explore climbs from the given starts and from random ones, and returns the leading maxima.
func (l landscape) explore(ctx context.Context, starts []*mat.Dense, opt Options) (leaders []peak, err error) {
	rng, restarts := rand.New(rand.NewPCG(opt.Seed, 3)), DefaultRestarts
	if opt.Restarts != nil {
		restarts = *opt.Restarts
	}
	for left := restarts; left > 0 || len(starts) > 0; starts = nil {
		for ; left > 0 && len(starts) < together; left-- {
			rows := linalg.Normal(rng, opt.Filters*l.stack.Cols)
			normalise(rows, l.stack.Cols)
			starts = append(starts, mat.NewDense(opt.Filters, l.stack.Cols, rows))
		}
		peaks := make([]peak, len(starts))
		for i, start := range starts {
			peaks[i].filters = start
		}
		peaks, err := l.climb(ctx, peaks, exploring)
		if err != nil {
			return nil, err
		}
		if leaders = leading(append(leaders, peaks...)); opt.Progress != nil {
			opt.Progress(1 - float64(left)/float64(restarts+1))
		}
	}
	return l.finish(ctx, leaders)
}

// leading returns the best of the peaks and its close rivals. Peaks of nearly one height count as the same.
func leading(peaks []peak) (leaders []peak) {
	slices.SortStableFunc(peaks, func(a, b peak) int { return cmp.Compare(b.value, a.value) })
	for _, p := range peaks {
		if math.IsInf(p.value, -1) || len(leaders) == finalists || p.value < peaks[0].value*(1-closeRace) {
			break
		}
		if len(leaders) == 0 || p.value < leaders[len(leaders)-1].value*(1-20*exploring.Tolerance) {
			leaders = append(leaders, p)
		}
	}
	return leaders
}
