package ama

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/sqfa/internal/filters"
)

const (
	// screenRows is about the number of rows on which the starts are screened, as long as a class keeps rowsPerFilter for each
	// filter.
	screenRows, rowsPerFilter = 2000, 12
	// Each start takes up to screenSteps, and the winner up to furtherSteps in each later stage.
	screenSteps, furtherSteps = 30, 500
	// tolerance ends each descent. What it leaves is far below the sampling error of the loss.
	tolerance = 1e-4
)

// Search looks for the least minimum from several starts. An evaluation costs in proportion to the rows and nearly so to
// the columns, so most are made on less: the starts are screened on a sample of the rows, within a few dozen directions.
// The best goes on with all rows, and only then with all columns.
type Search struct {
	Options
	Filters  int
	Seed     uint64
	Progress func(done float64)
}

// Run takes the rows and the variances of their columns.
func (o Search) Run(ctx context.Context, b backend.Backend, rows Rows, variances []float64) (Result, error) {
	s := backend.NewScope(b)
	defer s.Release()
	opt, covariance := o.Options, rows.covariance(s)
	if err := restore(s, covariance, variances); err != nil {
		return Result{}, err
	}
	starts, basis, err := o.starts(ctx, s, rows, covariance)
	if err != nil {
		return Result{}, err
	}
	narrow := Rows{s.Product(rows.X, s.PutDense(basis.T())), rows.Groups}
	space, err := narrow.Whitening(s, opt.Noise)
	if err != nil {
		return Result{}, err
	}
	opt.Tolerance, opt.stretch = cmp.Or(opt.Tolerance, tolerance), opt.Noise > 0
	screened, err := narrow.screen(ctx, s, basis, starts, opt)
	if err != nil {
		return Result{}, err
	}
	winner, err := narrow.resumeBest(ctx, s, space, screened, opt)
	if err != nil {
		return Result{}, err
	}
	o.Progress(1.0 / 3)
	lead, err := winner.runToWarmStart(ctx, furtherSteps)
	if err != nil {
		return Result{}, err
	}
	o.Progress(2.0 / 3)
	if space, err = whitening(s, covariance, opt.Noise); err != nil {
		return Result{}, err
	}
	loss, err := NewLoss(s, rows, o.Filters, opt.Noise, opt.Priors)
	if err != nil {
		return Result{}, err
	}
	last, err := lead.widened(basis).resume(loss, space, opt)
	if err != nil {
		return Result{}, err
	}
	return last.Run(ctx, furtherSteps, nil)
}

// resumeBest returns the descent, on these rows, from the warm start that has the least loss.
func (r Rows) resumeBest(ctx context.Context, s *backend.Scope, space filters.Whitening, ends []warmStart, opt Options) (*Descent, error) {
	loss, err := NewLoss(s, r, ends[0].filters.RawMatrix().Rows, opt.Noise, opt.Priors)
	if err != nil {
		return nil, err
	}
	var winner *Descent
	for _, t := range ends {
		d, err := t.resume(loss, space, opt)
		if err == nil {
			_, err = d.Run(ctx, 0, nil)
		}
		if err != nil && !errors.Is(err, ErrSingular) {
			return nil, err
		}
		if err == nil && (winner == nil || d.optimizer.Value() > winner.optimizer.Value()) {
			winner = d
		}
	}
	if winner == nil {
		return nil, ErrSingular
	}
	return winner, nil
}

// screen returns where the descent from each start ends on a sample of the rows, which are in the coordinates of basis.
// The sample is too small to keep a GPU or several threads busy, so each start gets one of the host's threads, as many at
// once as s may use.
func (r Rows) screen(ctx context.Context, s *backend.Scope, basis *mat.Dense, starts []*mat.Dense, opt Options) ([]warmStart, error) {
	x, groups, err := r.sample(s, rowsPerFilter*starts[0].RawMatrix().Rows)
	if err != nil {
		return nil, err
	}
	ends, threads := make([]warmStart, len(starts)), make(chan struct{}, cmp.Or(s.Info().Threads, len(starts)))
	return ends, spread.Each(ctx, len(starts), func(ctx context.Context, i int) (err error) {
		threads <- struct{}{}
		defer func() { <-threads }()
		host := backend.NewScope(cpu.New(cpu.Options{Threads: 1}))
		defer func() { err = cmp.Or(err, host.Close()) }()
		ends[i].filters = new(mat.Dense)
		ends[i].filters.Mul(starts[i], basis.T())
		few := Rows{host.PutDense(x), groups}
		space, err := few.Whitening(host, opt.Noise)
		if err != nil {
			return host.Sync() // only the sample may be singular, so the start stays in as it is
		}
		d, err := NewDescent(host, few, space, ends[i].filters.T(), opt)
		if err != nil {
			return err
		}
		end, err := d.runToWarmStart(ctx, screenSteps)
		if err == nil {
			ends[i] = end
		} else if errors.Is(err, ErrSingular) {
			return nil
		}
		return err
	})
}

// sample returns the same share of each class's rows, evenly spaced, but at least this many where there are so many.
func (r Rows) sample(s *backend.Scope, least int) (*mat.Dense, *decode.Groups, error) {
	var list []int
	counts, first := slices.Clone(r.Groups.Counts), 0
	for class, count := range r.Groups.Counts {
		counts[class] = min(count, max(least, count*screenRows/r.X.Rows))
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
