package hierarchy

import (
	"cmp"
	"context"
	"math"
	"math/bits"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/moments"
)

// chunk is some frames on the backend, and how they pair up.
type chunk struct {
	frames backend.Matrix
	// In time order, windows lists the frames of the windows of each of the spans, and pairs counts their pairs.
	windows [len(spans)][]int
	pairs   int
	// On a graph, order sorts the frames by group, and groups holds theirs in that order.
	order, groups []int
}

// spans are those of the windows: long ones where a sequence allows, and single pairs for the rest.
var spans = [...]int{moments.LongSpan, 1}

// addSequence cuts the frames from from to to-1 into windows. The frames t, t + lag, t + 2 lag, ... form a chain, in which
// the last frame of one window is the first of the next. The very last is paired with itself, which adds nothing to the
// changes, if it comes before own. The frames from there on are context, or begin the next chunk.
func (c *chunk) addSequence(from, own, to, lag int) {
	for first := from; first < to && first-from < lag; first++ {
		at := first
		for kind, span := range spans {
			for ; (to-1-at)/lag >= span; at += span * lag {
				for i := range span + 1 {
					c.windows[kind] = append(c.windows[kind], at+i*lag)
				}
			}
		}
		short := &c.windows[len(spans)-1]
		if at < own {
			*short = append(*short, at, at)
		}
	}
	c.pairs += max(0, to-from-lag)
}

// reader cuts the complete rows of a source into chunks.
type reader struct {
	s         *backend.Scope
	src       dataset.Source
	lag       int
	graph     *moments.Graph // nil for time order
	capacity  int
	frames    int // in all, once known
	borrowed  int // the frames of context that end the current sequence
	open      *chunk
	rows, run int // the open chunk's rows, and the first of its last sequence
}

// chunkFrames returns how many frames to hold at once, so that a chunk's chains end with whole windows.
func chunkFrames(b backend.Backend, widest, lag int) int {
	const blocks, enough, mostFrames = 16, 1 << 20, 1 << 15 // a few blocks, unless one has enough entries
	block := b.Info().Block
	// About a 16th of the memory at most, in steps so coarse that its small changes leave the chunks as they are.
	room := 1 << min(bits.Len64(uint64(b.Info().Memory)>>8), 30)
	frames := min(min(max(block, min(blocks*block, enough)), room)/widest, mostFrames)
	if windows := max(2, frames/moments.LongSpan) / lag; windows > 0 {
		return lag * (windows*moments.LongSpan + 1)
	}
	return lag + max(lag, frames)
}

// read passes each chunk to visit, which must free its frames.
func (r *reader) read(ctx context.Context, visit func(*chunk) error) error {
	width, frames := r.src.Columns(), 0
	r.open, r.rows, r.run = &chunk{frames: r.s.New(r.capacity, width)}, 0, 0
	err := moments.Paired(r.src, r.lag).Scan(ctx, func(b dataset.Block) (err error) {
		if b.Start || b.Missing {
			r.endSequence()
		}
		if b.Missing {
			return nil
		}
		var groups []int
		if !b.Context {
			frames += b.Rows
		}
		if r.graph != nil {
			groups, err = r.graph.Groups(nil, b)
		}
		for from := 0; from < b.Rows && err == nil; {
			to := min(b.Rows, from+r.capacity-r.rows)
			r.s.Upload(r.open.frames.RowRange(r.rows, r.rows+to-from), b.Data[from*width:to*width])
			if b.Context {
				r.borrowed += to - from
			}
			if groups != nil {
				r.open.groups = append(r.open.groups, groups[from:to]...)
			}
			r.rows, from = r.rows+to-from, to
			if r.rows == r.capacity {
				err = visit(r.next())
			}
		}
		return err
	})
	r.endSequence()
	switch {
	case err != nil || frames == 0:
		return cmp.Or(err, moments.ErrNoRows)
	case r.frames != 0 && frames != r.frames:
		return moments.ErrChanged
	}
	r.frames = frames
	if r.rows == 0 {
		r.s.Free(r.open.frames)
		return nil
	}
	return visit(r.close())
}

func (r *reader) endSequence() {
	if r.graph == nil {
		r.open.addSequence(r.run, r.rows-r.borrowed, r.rows, r.lag)
	}
	r.run, r.borrowed = r.rows, 0
}

func (r *reader) close() *chunk {
	c := r.open
	c.frames = c.frames.RowRange(0, r.rows)
	if r.graph != nil {
		c.order, c.groups = moments.ByGroup(c.groups)
	}
	return c
}

// next closes the full chunk, and opens one that begins with the frames whose pairs are still to come.
func (r *reader) next() *chunk {
	carried := 0
	if r.graph == nil {
		r.open.addSequence(r.run, r.run, r.rows, r.lag)
		carried = min(r.lag, r.rows-r.run)
	}
	full := r.close()
	r.open = &chunk{frames: r.s.New(r.capacity, full.frames.Cols)}
	backend.Copy(r.s, r.open.frames.RowRange(0, carried), full.frames.RowRange(r.rows-carried, r.rows))
	r.rows, r.run = carried, 0
	return full
}

// frames gives the training frames as the layers that are trained put them out. It keeps those of one layer, if they
// fit in its cache, and otherwise computes them again from the highest layer that did fit, or from the source.
type frames struct {
	reader
	stages []*stage // trained
	limit  float64  // bytes of the cache
	expect int      // frames, if the source can tell before it is read

	progress func(share float64)

	cached []*chunk
	level  int // the stages behind the cached chunks
}

// bytes returns what this many frames of the given width take, with their lists.
func bytes(frames, width int) float64 { return 8 * float64(frames) * float64(width+2) }

// width returns that of a frame after all the stages.
func (f *frames) width() int {
	if n := len(f.stages); n > 0 {
		return f.stages[n-1].shape().Len()
	}
	return f.src.Columns()
}

// each passes every chunk to visit, in order.
func (f *frames) each(ctx context.Context, visit func(*chunk)) error {
	width := f.width()
	keep, seen := bytes(cmp.Or(f.frames, f.expect), width) <= f.limit, 0
	var kept []*chunk
	pass := func(c *chunk, owned bool) error {
		next := *c
		for _, st := range f.stages[f.level:] {
			out := f.s.New(c.frames.Rows, st.shape().Len())
			st.forward(ctx, out, next.frames)
			st.limit(out)
			if owned {
				f.s.Free(next.frames)
			}
			next.frames, owned = out, true
		}
		visit(&next)
		seen += c.frames.Rows
		if f.frames == 0 && bytes(seen, width) > f.limit {
			for _, c := range kept {
				f.s.Free(c.frames)
			}
			keep, kept = false, nil
		}
		f.progress(min(1, float64(seen)/float64(cmp.Or(f.frames, f.expect, math.MaxInt))))
		if keep {
			kept = append(kept, &next)
		} else if owned {
			f.s.Free(next.frames)
		}
		return ctx.Err()
	}
	var err error
	if f.cached == nil {
		err = f.read(ctx, func(c *chunk) error { return pass(c, true) })
	}
	for _, c := range f.cached {
		if err = pass(c, keep); err != nil {
			break
		}
	}
	if keep {
		f.cached, f.level = kept, len(f.stages)
	}
	return cmp.Or(err, f.s.Sync())
}
