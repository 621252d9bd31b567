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
	s := &splitter{src: src, lag: lag, asked: make(chan struct{}), batch: firstBatch * max(1, min(lag, 1<<40))}
	for s.left = s.batch; len(s.queues) < queues; {
		s.queues = append(s.queues, &queue{s, make(chan source.Block, queued), make(chan struct{})})
	}
	return s
}

func (q *queue) Columns() int { return q.src.Columns() }

func (q *queue) Scan(ctx context.Context, visit func(source.Block) error) error {
	q.ask.Do(func() { close(q.asked) })
	for {
		select {
		case b, more := <-q.blocks:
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

func (q *queue) send(ctx context.Context, b source.Block) {
	select {
	case q.blocks <- b:
	case <-q.done:
	case <-ctx.Done():
	}
}

// run reads the source and fills the queues. It reads nothing if every backend finishes without asking for rows.
func (s *splitter) run(ctx context.Context) error {
	for _, q := range s.queues {
		select {
		case <-s.asked:
		case <-q.done:
		}
	}
	select {
	case <-s.asked:
	default:
		return nil
	}
	err := s.src.Scan(ctx, func(b source.Block) error {
		s.split(ctx, b)
		return ctx.Err()
	})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err // the error cancels the context that the queues wait on
	}
	for _, q := range s.queues {
		close(q.blocks)
	}
	return nil
}

func (s *splitter) split(ctx context.Context, b source.Block) {
	width := s.src.Columns()
	for from, rows := 0, 0; from < b.Rows; from += rows {
		part := source.Block{Start: b.Start && from == 0, Missing: b.Missing, Context: b.Context, Name: b.Name}
		own, opens := !b.Missing && !b.Context, false
		rows = b.Rows - from
		if own {
			opens = s.left == 0
			if opens {
				s.nextBatch(width)
			}
			rows = min(rows, s.left)
			s.left -= rows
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
		if s.contextLeft > 0 {
			asContext := part
			asContext.Context = true
			s.contextLeft -= rows
			s.queues[(s.turn-1)%len(s.queues)].send(ctx, asContext)
		}
		part.Start = part.Start || opens
		s.queues[s.turn%len(s.queues)].send(ctx, part)
	}
}

func (s *splitter) nextBatch(width int) {
	s.turn++
	if s.turn%len(s.queues) == 0 && (s.batch < fullEntries/width || s.batch/fullBatch < max(1, s.lag)) {
		s.batch += s.batch / 4
	}
	s.left, s.contextLeft = s.batch, s.lag
}
