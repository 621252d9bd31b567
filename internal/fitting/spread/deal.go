package spread

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/lento/lento/source"
)

// A slab is the rows that a backend gets in one turn. Slabs start small, so that little data still reaches every
// backend, and grow until the rows that they share with the next are no cost worth counting.
const (
	firstSlab, fullSlab = 32, 256 // rows, for each step of the lag
	fullEntries         = 1 << 18
	queued              = 32 // blocks that wait for a backend
)

// dealer cuts a source into slabs, and passes them to its hands in turn.
type dealer struct {
	src   source.Source
	lag   int
	hands []*hand

	asked chan struct{} // closed once a hand is scanned
	ask   sync.Once

	turn, slab int
	left, owed int // rows to come: of the current slab, and of context for the one before
}

// hand is the source of one backend's rows.
type hand struct {
	*dealer
	blocks chan source.Block
	done   chan struct{} // closed once the backend takes no more
}

func newDealer(src source.Source, lag, hands int) *dealer {
	d := &dealer{src: src, lag: lag, asked: make(chan struct{}), slab: firstSlab * max(1, min(lag, 1<<40))}
	for d.left = d.slab; len(d.hands) < hands; {
		d.hands = append(d.hands, &hand{d, make(chan source.Block, queued), make(chan struct{})})
	}
	return d
}

func (h *hand) Columns() int { return h.src.Columns() }

func (h *hand) Scan(ctx context.Context, visit func(source.Block) error) error {
	h.ask.Do(func() { close(h.asked) })
	for {
		select {
		case b, more := <-h.blocks:
			if !more {
				return nil
			}
			if err := visit(b); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (h *hand) take(ctx context.Context, b source.Block) {
	select {
	case h.blocks <- b:
	case <-h.done:
	case <-ctx.Done():
	}
}

// run reads the source, unless every hand is done without it.
func (d *dealer) run(ctx context.Context) error {
	for _, h := range d.hands {
		select {
		case <-d.asked:
		case <-h.done:
		}
	}
	select {
	case <-d.asked:
	default:
		return nil
	}
	err := d.src.Scan(ctx, func(b source.Block) error {
		d.deal(ctx, b)
		return ctx.Err()
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err // which ends the hands' context
	}
	for _, h := range d.hands {
		close(h.blocks)
	}
	return nil
}

func (d *dealer) deal(ctx context.Context, b source.Block) {
	width := d.src.Columns()
	for from, rows := 0, 0; from < b.Rows; from += rows {
		part := source.Block{Start: b.Start && from == 0, Missing: b.Missing, Context: b.Context, Name: b.Name}
		own, opens := !b.Missing && !b.Context, false
		if rows = b.Rows - from; own {
			if opens = d.left == 0; opens {
				d.nextSlab(width)
			}
			rows = min(rows, d.left)
			d.left -= rows
		}
		if part.Rows = rows; !b.Missing {
			part.Data = slices.Clone(b.Data[from*width : (from+rows)*width])
		}
		if b.Labels != nil {
			part.Labels = slices.Clone(b.Labels[from : from+rows])
		}
		if lent := part; d.owed > 0 {
			lent.Context, d.owed = true, d.owed-rows
			d.hands[(d.turn-1)%len(d.hands)].take(ctx, lent)
		}
		part.Start = part.Start || opens
		d.hands[d.turn%len(d.hands)].take(ctx, part)
	}
}

func (d *dealer) nextSlab(width int) {
	if d.turn++; d.turn%len(d.hands) == 0 && (d.slab < fullEntries/width || d.slab/fullSlab < max(1, d.lag)) {
		d.slab += d.slab / 4
	}
	d.left, d.owed = d.slab, d.lag
}
