package moments

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/source"
)

// Temporal holds the moments of some sequences, and of their changes over a lag.
type Temporal struct {
	*Moments
	// Pairs is the number of pairs of rows that lie a lag apart in one sequence.
	Pairs int
	// Change holds, in its upper triangle, the sum of (z[t+lag] - z[t])(z[t+lag] - z[t])' over the pairs.
	Change backend.Matrix
	Files
}

// NewTemporal returns a batch of the moments of no rows of the given width, for [Windows] or [Grouped] to fill. All else
// takes one member at a time.
func NewTemporal(s *backend.Scope, members, width int) *Temporal {
	return &Temporal{Moments: newBatch(s, members, width), Change: s.New(members*width, width).Stacked(members)}
}

// Member returns a member of the batch, which shares its memory.
func (t *Temporal) Member(i int) *Temporal {
	m := *t.Moments
	m.Scatter, m.origin, m.offset = m.Scatter.Member(i), m.origin.Member(i), m.offset.Member(i)
	return &Temporal{Moments: &m, Pairs: t.Pairs, Change: t.Change.Member(i)}
}

// Merge takes in the sequences behind other, which lives on the same backend.
func (t *Temporal) Merge(other *Temporal) {
	own, others := t.mergePaired(other.Moments, t.Pairs, other.Pairs)
	t.b.Combine(t.Change, own, t.Change, others, other.Change)
	t.Pairs += other.Pairs
	t.merge(other.Files)
}

// maxChained bounds the entries that wait on the host for the later rows of their windows.
const maxChained = 4 << 20

// GatherTemporal reads src once and returns the moments of the features of its rows, or of the rows themselves if
// features is nil. No pair crosses the start of a sequence or a missing row. The features are never held whole.
// Rows of context count only as the later row of a pair. If the rows have weights, a pair has that of its earlier row.
func GatherTemporal(ctx context.Context, s *backend.Scope, src source.Source, lag int, features Features) (*Temporal, error) {
	return (&chains{lag: lag}).gather(ctx, s, src, features)
}

func (c *chains) gather(ctx context.Context, s *backend.Scope, src source.Source, features Features) (*Temporal, error) {
	temp := backend.NewScope(s)
	defer temp.Release()
	width := src.Columns()
	t := NewTemporal(s, 1, dimOf(features, width))
	c.width, c.short = width, newFeed(ctx, temp, t, 1, width, features)
	c.long = c.short
	if c.lag <= maxChained/((LongSpan+1)*width) {
		c.long = newFeed(ctx, temp, t, LongSpan, width, features)
	}

	var names []string
	paired := map[string]bool{}
	weighted := newWeightedRows(temp, Paired(src, c.lag), features, func(w *weightedRows) { w.pairAt(c.lag, t, c.firsts != nil) })
	err := weighted.Scan(ctx, func(b source.Block) error {
		if _, seen := paired[b.Name]; !seen {
			names, paired[b.Name] = append(names, b.Name), false
		}
		if b.Start || b.Missing {
			c.end()
		}
		if !b.Missing {
			c.add(b.Data[:b.Rows*width])
			paired[b.Name] = paired[b.Name] || c.rows > c.lag
		}
		if b.Context {
			c.borrowed += b.Rows
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	if weighted.isWeighted() {
		c.total = weighted.rows
		return t, weighted.finish()
	}
	c.end()
	c.long.flush()
	c.short.flush()
	t.Pairs = c.pairs
	for _, name := range names {
		t.add(name, paired[name])
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return t, s.Sync()
}

// chains cuts sequences into windows. The rows t, t + lag, t + 2 lag, ... of a sequence form a chain, in which the
// pairs are the neighbours. The last row of one window is the first of the next.
type chains struct {
	lag, width  int
	long, short *feed
	open        [][]float64 // the unfinished window of each chain
	rows, pairs int         // rows of the current sequence, and pairs of the finished ones
	total       int         // rows of the finished ones
	borrowed    int         // rows of context at the end of the current sequence
	// firsts and lasts, if set, get the end rows of each chain that has a pair. The windows then lack its last row.
	firsts, lasts *rowAccumulator
}

func (c *chains) add(data []float64) {
	for ; len(data) > 0; data = data[c.width:] {
		data = c.passWindows(data)
		chain := c.rows % c.lag
		c.rows++
		if chain == len(c.open) {
			c.open = append(c.open, nil)
		}
		row, window := data[:c.width], c.open[chain]
		if c.firsts != nil && len(window) > 0 && c.rows-c.lag <= c.lag {
			c.firsts.add(window)
		}
		if len(window) == c.long.span*c.width {
			c.long.add(window, row)
			window = window[:0]
		}
		c.open[chain] = append(window, row...)
	}
}

// passWindows saves a copy of most rows at lag 1. If the open window is full, it passes that on, and then each window that
// lies whole in data. It returns the rest of data, which has at least a row.
func (c *chains) passWindows(data []float64) []float64 {
	own := c.long.span * c.width
	if c.lag > 1 || c.rows < 2 || len(c.open[0]) < own {
		return data
	}
	c.long.add(c.open[0], data[:c.width])
	c.open[0] = c.open[0][:0]
	rest := c.long.addAll(data)
	c.rows += (len(data) - len(rest)) / c.width
	return rest
}

// end finishes a sequence. What is left of each chain goes row by row, and its last row is paired with itself, which
// adds nothing to the changes, unless it is context.
func (c *chains) end() {
	for chain, window := range c.open[:min(c.rows, c.lag)] {
		own := (c.rows-1-chain)%c.lag >= c.borrowed // whether its last row is
		for at := 0; at < len(window); at += c.width {
			next := min(at+c.width, len(window)-c.width)
			row := window[at : at+c.width]
			if next > at || c.lasts == nil && own {
				c.short.add(row, window[next:next+c.width])
			} else if c.lasts != nil && chain < c.rows-c.lag {
				c.lasts.add(row)
			}
		}
		c.open[chain] = window[:0]
	}
	c.pairs += max(0, c.rows-c.lag)
	c.total, c.rows, c.borrowed = c.total+c.rows-c.borrowed, 0, 0
}
