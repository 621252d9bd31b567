package moments

import (
	"context"

	"github.com/lento/lento/backend"
)

// Features maps blocks of rows on a backend to the rows whose moments are wanted.
type Features interface {
	// Dim returns the width of a result.
	Dim() int
	// Apply sets each row of dst from that row of x. It may overwrite x.
	Apply(dst, x backend.Matrix)
}

func dimOf(features Features, width int) int {
	if features == nil {
		return width
	}
	return features.Dim()
}

// uploader brings rows from the host to a backend, and gives their features, or the rows themselves if it has none.
type uploader struct {
	s               *backend.Scope
	features        Features
	width, capacity int
	input, expanded backend.Matrix
}

// upload takes up to the capacity of rows. Its result is valid until the next call.
func (u *uploader) upload(data []float64) backend.Matrix {
	if u.input.Count == 0 {
		u.expanded = u.s.New(u.capacity, dimOf(u.features, u.width))
		if u.input = u.expanded; u.features != nil {
			u.input = u.s.New(u.capacity, u.width)
		}
	}
	rows := len(data) / u.width
	x, z := u.input.RowRange(0, rows), u.expanded.RowRange(0, rows)
	u.s.Upload(x, data)
	if u.features != nil {
		u.features.Apply(z, x)
	}
	return z
}

// feed collects windows on the host, until there are enough to expand at once.
type feed struct {
	*Windows
	uploader uploader
	ctx      context.Context
	staged   []float64
}

func newFeed(ctx context.Context, s *backend.Scope, sums *Temporal, span, width int, features Features) *feed {
	const mostWindows = 4096
	piece := min(max(1, s.Info().Block/((span+1)*max(width, sums.width()))), mostWindows)
	return &feed{
		Windows:  NewWindows(s, sums, span, max(1, minRows/piece)*piece),
		uploader: uploader{s: s, features: features, width: width, capacity: piece * (span + 1)},
		ctx:      ctx,
	}
}

// add takes a window as its own rows and the row after them.
func (f *feed) add(own, next []float64) {
	if f.staged = append(append(f.staged, own...), next...); len(f.staged) == f.uploader.capacity*f.uploader.width {
		f.send()
	}
}

func (f *feed) send() {
	f.Add(f.ctx, f.uploader.upload(f.staged))
	f.staged = f.staged[:0]
}

func (f *feed) flush() {
	if len(f.staged) > 0 {
		f.send()
	}
	f.Flush(f.ctx)
}
