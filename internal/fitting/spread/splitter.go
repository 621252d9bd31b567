package spread

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/lento/lento/source"
)

// A batch is the consecutive rows that a backend gets in one turn. Batches start small, so that even little data reaches
// every backend. They grow until the rows that two neighbouring batches both need are a negligible share.
const (
	firstBatch, fullBatch = 32, 256 // rows, for each step of the lag
	fullEntries           = 1 << 18
	queued                = 32 // blocks that wait for a backend
)

// splitter sends consecutive batches of a source to each backend in turn.
type splitter struct {
	src    source.Source
	lag    int
	queues []*queue

	asked chan struct{} // closed once a queue is scanned
	ask   sync.Once

	turn, batch       int
	left, contextLeft int // the rows still to send: of the current batch, and as context to the batch before
}

// queue is the source of one backend's rows.
type queue struct {
	*splitter
	blocks chan source.Block
	done   chan struct{} // closed once the backend takes no more
}

func newSplitter(src source.Source, lag, queues int) *splitter {
	d := &splitter{src: src, lag: lag, asked: make(chan struct{}), batch: firstBatch * max(1, min(lag, 1<<40))}
	for d.left = d.batch; len(d.queues) < queues; {
		d.queues = append(d.queues, &queue{d, make(chan source.Block, queued), make(chan struct{})})
	}
	return d
}

func (h *queue) Columns() int { return h.src.Columns() }

func (h *queue) Scan(ctx context.Context, visit func(source.Block) error) error {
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

func (h *queue) send(ctx context.Context, b source.Block) {
	select {
	case h.blocks <- b:
	case <-h.done:
	case <-ctx.Done():
	}
}

// run reads the source and fills the queues. It reads nothing if every backend finishes without asking for rows.
func (d *splitter) run(ctx context.Context) error {
	for _, h := range d.queues {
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
		d.split(ctx, b)
		return ctx.Err()
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err // the error cancels the context that the queues wait on
	}
	for _, h := range d.queues {
		close(h.blocks)
	}
	return nil
}

func (d *splitter) split(ctx context.Context, b source.Block) {
	width := d.src.Columns()
	for from, rows := 0, 0; from < b.Rows; from += rows {
		part := source.Block{Start: b.Start && from == 0, Missing: b.Missing, Context: b.Context, Name: b.Name}
		own, opens := !b.Missing && !b.Context, false
		rows = b.Rows - from
		if own {
			opens = d.left == 0
			if opens {
				d.nextBatch(width)
			}
			rows = min(rows, d.left)
			d.left -= rows
		}
		part.Rows = rows
		if !b.Missing {
			part.Data = slices.Clone(b.Data[from*width : (from+rows)*width])
		}
		if b.Labels != nil {
			part.Labels = slices.Clone(b.Labels[from : from+rows])
		}
		if b.LogWeights != nil {
			part.LogWeights = slices.Clone(b.LogWeights[from : from+rows])
		}
		if d.contextLeft > 0 {
			asContext := part
			asContext.Context = true
			d.contextLeft -= rows
			d.queues[(d.turn-1)%len(d.queues)].send(ctx, asContext)
		}
		part.Start = part.Start || opens
		d.queues[d.turn%len(d.queues)].send(ctx, part)
	}
}

func (d *splitter) nextBatch(width int) {
	d.turn++
	if d.turn%len(d.queues) == 0 && (d.batch < fullEntries/width || d.batch/fullBatch < max(1, d.lag)) {
		d.batch += d.batch / 4
	}
	d.left, d.contextLeft = d.batch, d.lag
}
