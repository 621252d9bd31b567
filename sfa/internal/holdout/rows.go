// Package holdout keeps rows in memory for the trials of a search, and splits them into folds that keep pairs of rows
// together.
package holdout

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/moments"
	"github.com/lento/lento/source"
)

// Rows is a source in memory. It has no missing rows: the block after a gap is a start.
type Rows struct {
	// Seen counts the complete rows of the source, which are more than those held if they did not fit.
	Seen int

	width  int
	blocks []block
}

type block struct {
	source.Block
	stretch  int // of those that are kept or dropped whole
	sequence int // counts those of the source
}

// Load reads src once. If its rows take more than about limit bytes, it keeps evenly spaced stretches of them, each far
// longer than the lag.
func Load(ctx context.Context, src source.Source, lag int, limit int64) (*Rows, error) {
	const stretches = 256
	r := &Rows{width: src.Columns()}
	length := max(int(limit/r.rowBytes())/stretches, lagsInStretch*min(lag, math.MaxInt32/lagsInStretch))
	every, sequence, gap, size := 1, 0, true, int64(0)
	err := src.Scan(ctx, func(b source.Block) error {
		if b.Start && !b.Resumes {
			sequence++
		}
		gap = gap || b.Start || b.Missing
		for from := 0; from < b.Rows && !b.Missing; {
			stretch, rows := r.Seen/length, min(b.Rows-from, length-r.Seen%length)
			isKept := stretch%every == 0
			if isKept {
				kept := block{clone(b.Slice(from, from+rows)), stretch, sequence}
				kept.Start = gap
				r.blocks, size = append(r.blocks, kept), size+r.bytes(kept)
			}
			r.Seen, from, gap = r.Seen+rows, from+rows, !isKept
			if size > limit && stretch >= Folds*every {
				every *= 2
				size = r.keepEvery(every)
			}
		}
		return nil
	})
	if err == nil && r.Seen == 0 {
		err = moments.ErrNoRows
	}
	return r, err
}

func (r *Rows) rowBytes() int64 { return 8 * int64(r.width) }

// bytes estimates the memory of a block.
func (r *Rows) bytes(b block) int64 {
	const perBlock, perText = 256, 24
	return perBlock + r.rowBytes()*int64(b.Rows) + 8*int64(len(b.LogWeights)) + perText*int64(len(b.Labels)+len(b.GroupBy))
}

// keepEvery drops the stretches whose number is no multiple of n, and returns the bytes that remain.
func (r *Rows) keepEvery(n int) (size int64) {
	r.blocks = slices.DeleteFunc(r.blocks, func(b block) bool { return b.stretch%n != 0 })
	for i := range r.blocks {
		b := &r.blocks[i]
		b.Start = b.Start || i > 0 && r.blocks[i-1].stretch != b.stretch
		size += r.bytes(*b)
	}
	return size
}

// clone returns a block in memory of its own, without what no trial needs.
func clone(b source.Block) source.Block {
	b.Data, b.Labels, b.GroupBy = slices.Clone(b.Data), cloneTexts(b.Labels), cloneTexts(b.GroupBy)
	b.LogWeights = slices.Clone(b.LogWeights)
	b.Times, b.Faults = nil, nil
	return b
}

func cloneTexts(texts []string) []string {
	own := slices.Clone(texts)
	for i, text := range own {
		if i > 0 && text == own[i-1] {
			own[i] = own[i-1]
		} else {
			own[i] = strings.Clone(text)
		}
	}
	return own
}

// Columns returns the width of a row.
func (r *Rows) Columns() int { return r.width }

// Rows returns the number of rows that are held.
func (r *Rows) Rows() (rows int) {
	for _, b := range r.blocks {
		rows += b.Rows
	}
	return rows
}

// IsWeighted reports whether the rows have weights.
func (r *Rows) IsWeighted() bool { return r.blocks[0].LogWeights != nil }

// Scan implements source.Source.
func (r *Rows) Scan(ctx context.Context, visit func(source.Block) error) error {
	for i, b := range r.blocks {
		b.Resumes = b.Start && i > 0 && r.blocks[i-1].sequence == b.sequence
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := visit(b.Block); err != nil {
			return err
		}
	}
	return nil
}

// Map returns the rows of the given width that f makes of these. f sets each row of dst from that row of x.
func (r *Rows) Map(ctx context.Context, width int, f func(dst, x []float64) error) (*Rows, error) {
	mapped := &Rows{Seen: r.Seen, width: width, blocks: slices.Clone(r.blocks)}
	for i, b := range r.blocks {
		mapped.blocks[i].Data = make([]float64, b.Rows*width)
		if err := cmp.Or(ctx.Err(), f(mapped.blocks[i].Data, b.Data)); err != nil {
			return nil, err
		}
	}
	return mapped, nil
}
