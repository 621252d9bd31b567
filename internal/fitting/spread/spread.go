// Package spread runs work on several backends at once, with a goroutine for each.
package spread

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/source"
)

// Each calls f for each of n numbers at once. The first error ends the context of the others, and is returned.
func Each(ctx context.Context, n int, f func(ctx context.Context, i int) error) error {
	if n == 1 {
		return f(ctx, 0)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var all sync.WaitGroup
	for i := range n {
		all.Go(func() {
			if err := f(ctx, i); err != nil {
				stop(err)
			}
		})
	}
	all.Wait()
	return context.Cause(ctx)
}

// Gatherer reduces the rows that fall to the backend with the given number, in a scope on it. It need not read them.
type Gatherer func(ctx context.Context, device int, s *backend.Scope, src source.Source) (moments.Round, error)

// Gather shares the rows of src among the backend of s and the extra ones, reading them at most once, and returns the
// merged moments in s. Each backend also gets the context that its pairs at this lag need. What falls to it depends only
// on the data, the lag and the number of backends.
func Gather(ctx context.Context, s *backend.Scope, extra []backend.Backend, src source.Source, lag int, f Gatherer) (
	moments.Round, error,
) {
	if len(extra) == 0 {
		return f(ctx, 0, s, src)
	}
	backends := slices.Concat([]backend.Backend{s}, extra)
	d, shares := newSplitter(src, lag, len(backends)), make([]moments.Sums, len(backends))
	err := Each(ctx, len(backends)+1, func(ctx context.Context, i int) error {
		if i == len(backends) {
			return d.run(ctx)
		}
		defer close(d.queues[i].done)
		own := backend.NewScope(backends[i])
		defer own.Release()
		round, err := f(ctx, i, own, d.queues[i])
		if errors.Is(err, moments.ErrNoRows) {
			return nil
		} else if err == nil {
			shares[i], err = round.Sums()
		}
		return err
	})
	if err != nil {
		return moments.Round{}, err
	}
	var all moments.Sums
	for _, share := range shares {
		all.Merge(share)
	}
	if all.Rows == 0 {
		return moments.Round{}, moments.ErrNoRows
	}
	return all.Put(s), nil
}

// Plain is [Gather] for the moments of the rows as they are, without pairs.
func Plain(ctx context.Context, s *backend.Scope, extra []backend.Backend, src source.Source) (moments.Round, error) {
	return Gather(ctx, s, extra, src, 0, func(ctx context.Context, _ int, s *backend.Scope, src source.Source) (
		moments.Round, error,
	) {
		sums, err := moments.Gather(ctx, s, src)
		if err != nil {
			return moments.Round{}, err
		}
		return moments.RoundOf(&moments.Temporal{Moments: sums}, sums.Count), nil
	})
}
