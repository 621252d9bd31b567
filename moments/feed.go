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

// stagedEntries bounds the rows that wait on the host. So few stay in its cache, and a GPU gets them while more are read.
const stagedEntries = 1 << 16

// uploader collects rows from the host in a backend's memory, and gives their features, or the rows themselves if it has
// none.
type uploader struct {
	s               *backend.Scope
	features        Features
	width, capacity int
	input, expanded backend.Matrix
	sent            int       // rows in input
	staged          []float64 // rows that are to follow them
}

// rows returns how many rows it holds.
func (u *uploader) rows() int { return u.sent + len(u.staged)/u.width }

// add takes whole rows, which must not bring it beyond its capacity.
func (u *uploader) add(data []float64) {
	if len(u.staged)+len(data) > stagedEntries {
		u.sendStaged()
	}
	if len(data) > stagedEntries {
		u.send(data)
	} else {
		u.staged = append(u.staged, data...)
	}
}

func (u *uploader) sendStaged() {
	u.send(u.staged)
	u.staged = u.staged[:0]
}

func (u *uploader) send(data []float64) {
	if u.input.Count == 0 {
		u.expanded = u.s.New(u.capacity, dimOf(u.features, u.width))
		u.input = u.expanded
		if u.features != nil {
			u.input = u.s.New(u.capacity, u.width)
		}
	}
	rows := len(data) / u.width
	u.s.Upload(u.input.RowRange(u.sent, u.sent+rows), data)
	u.sent += rows
}

// take returns the features of all rows that it holds, and is then empty. The result is valid until the next call of add.
func (u *uploader) take() backend.Matrix {
	u.sendStaged()
	x, z := u.input.RowRange(0, u.sent), u.expanded.RowRange(0, u.sent)
	if u.features != nil {
		u.features.Apply(z, x)
	}
	u.sent = 0
	return z
}

// feed collects windows, until there are enough to expand at once.
type feed struct {
	*Windows
	uploader uploader
	ctx      context.Context
}

func newFeed(ctx context.Context, s *backend.Scope, sums *Temporal, span, width int, features Features) *feed {
	const mostWindows = 4096
	piece := min(max(1, s.Info().Block/((span+1)*max(width, sums.width()))), mostWindows)
	enough := minRows
	if s.Info().Kind == backend.GPU {
		// A card multiplies so fast that a shallow product is mostly its pass over the sums. The coefficients of this many
		// windows take the memory of three sums at most, which the solution needs later anyway.
		enough = max(enough, min(sums.width()/4, mostWindows/2))
	}
	return &feed{
		Windows:  NewWindows(s, sums, span, max(1, enough/piece)*piece),
		uploader: uploader{s: s, features: features, width: width, capacity: piece * (span + 1)},
		ctx:      ctx,
	}
}

// add takes a window as its own rows and the row after them.
func (f *feed) add(own, next []float64) {
	f.uploader.add(own)
	f.uploader.add(next)
	if f.uploader.rows() == f.uploader.capacity {
		f.Add(f.ctx, f.uploader.take())
	}
}

func (f *feed) flush() {
	if f.uploader.rows() > 0 {
		f.Add(f.ctx, f.uploader.take())
	}
	f.Flush(f.ctx)
}
