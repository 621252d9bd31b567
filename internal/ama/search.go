package ama

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/decode"
)

const (
	// raceRows is about the number of rows on which the starts race, as long as a class keeps rowsPerFilter for each filter.
	raceRows, rowsPerFilter = 2000, 12
	// Each start takes up to raceSteps, and the winner up to furtherSteps in each later stage.
	raceSteps, furtherSteps = 35, 500
	// tolerance ends each descent. What it leaves is far below the sampling error of the loss.
	tolerance = 1e-4
)

// Search looks for the least minimum from several starts. An evaluation costs in proportion to the rows and nearly so to
// the columns, so most are made on less: the starts race on a sample of the rows, within a few dozen directions. The winner
// goes on with all rows, and only then with all columns.
type Search struct {
	Options
	Filters  int
	Seed     uint64
	Progress func(done float64)
}

// Run takes the rows and their covariance, both of whose triangles are set.
func (o Search) Run(ctx context.Context, b backend.Backend, rows Rows, covariance backend.Matrix) (Result, error) {
	s := backend.NewScope(b)
	defer s.Release()
	opt := o.Options
	starts, basis, err := o.starts(ctx, s, rows, covariance)
	if err != nil {
		return Result{}, err
	}
	narrow := Rows{s.Product(rows.X, s.PutDense(basis.T())), rows.Groups}
	space, err := narrow.Whitening(s, opt.Noise)
	if err != nil {
		return Result{}, err
	}
	opt.Tolerance = cmp.Or(opt.Tolerance, tolerance)
	finishers, err := narrow.race(ctx, s, basis, starts, opt)
	if err != nil {
		return Result{}, err
	}
	var best Result
	for _, f := range finishers {
		res, err := Fit(ctx, s, narrow, space, f.T(), 0, opt)
		if err != nil && !errors.Is(err, ErrSingular) {
			return Result{}, err
		}
		if err == nil && (best.Filters == nil || res.Loss < best.Loss) {
			best = res
		}
	}
	o.Progress(1.0 / 3)
	if best.Filters == nil {
		return Result{}, ErrSingular
	}
	if best, err = Fit(ctx, s, narrow, space, best.Filters.T(), furtherSteps, opt); err != nil {
		return Result{}, err
	}
	o.Progress(2.0 / 3)
	var wide mat.Dense
	wide.Mul(best.Filters, basis)
	if space, err = whitening(s, covariance, opt.Noise); err != nil {
		return Result{}, err
	}
	return Fit(ctx, s, rows, space, wide.T(), furtherSteps, opt)
}

// race returns where each start comes to on a sample of the rows, which are in the coordinates of basis. The sample is too
// small to keep a GPU or several threads busy, so each start gets a thread of the host.
func (r Rows) race(ctx context.Context, s *backend.Scope, basis *mat.Dense, starts []*mat.Dense, opt Options) ([]*mat.Dense, error) {
	x, groups, err := r.sample(s, rowsPerFilter*starts[0].RawMatrix().Rows)
	if err != nil {
		return nil, err
	}
	ends, errs := make([]*mat.Dense, len(starts)), make([]error, len(starts))
	var racing sync.WaitGroup
	for i, start := range starts {
		racing.Go(func() {
			host := backend.NewScope(cpu.New(cpu.Options{Threads: 1}))
			defer func() { errs[i] = cmp.Or(errs[i], host.Close()) }()
			ends[i] = new(mat.Dense)
			ends[i].Mul(start, basis.T())
			few := Rows{host.PutDense(x), groups}
			space, err := few.Whitening(host, opt.Noise)
			if err != nil {
				return // only the sample may be singular, so the start stays in as it is
			}
			if res, err := Fit(ctx, host, few, space, ends[i].T(), raceSteps, opt); err == nil {
				ends[i] = res.Filters
			} else if !errors.Is(err, ErrSingular) {
				errs[i] = err
			}
		})
	}
	racing.Wait()
	return ends, cmp.Or(errs...)
}

// sample returns the same share of each class's rows, evenly spaced, but at least this many where there are so many.
func (r Rows) sample(s *backend.Scope, least int) (*mat.Dense, *decode.Groups, error) {
	var list []int
	counts, first := slices.Clone(r.Groups.Counts), 0
	for class, count := range r.Groups.Counts {
		counts[class] = min(count, max(least, count*raceRows/r.X.Rows))
		for i := range counts[class] {
			list = append(list, first+i*count/counts[class])
		}
		first += count
	}
	x := s.New(len(list), r.X.Cols)
	s.Select(x, r.X, list, nil)
	sample, errFetch := backend.Fetch(s, x)
	groups, err := decode.Classes(r.Groups.Labels, counts, nil)
	return sample, groups, cmp.Or(errFetch, err)
}
