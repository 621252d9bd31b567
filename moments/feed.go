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
	f.expandIfFull()
}

// addAll takes the whole windows in some consecutive rows. It returns the rows from the last one of the last window on.
func (f *feed) addAll(data []float64) (rest []float64) {
	const mostEntries = 4 * stagedEntries
	u := &f.uploader
	own := f.span * u.width
	for len(data) > own {
		count := min((len(data)-u.width)/own, (u.capacity-u.rows())/(f.span+1), max(1, mostEntries/own))
		u.addWindows(data[:count*own+u.width], f.span)
		f.expandIfFull()
		data = data[count*own:]
	}
	return data
}

func (f *feed) expandIfFull() {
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
