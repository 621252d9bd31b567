package dataset

import "context"

const (
	batchesInTurn = 2  // one is read while the other is visited
	batchesAhead  = 32 // of about a megabyte each
)

// reading is a goroutine that reads the rows of one scan into batches.
type reading struct {
	free, full chan *batch
	surplus    int // the batches to drop, since only reading ahead needed them
	cancel     context.CancelFunc
	// These are complete once full is closed.
	census *census
	err    error
}

func (s *Set) startReading(ctx context.Context, batches int) *reading {
	r := &reading{
		free: make(chan *batch, batches), full: make(chan *batch, batches), surplus: batches - batchesInTurn,
		census: newCensus(s.layout.Selected()),
	}
	for range batches {
		r.free <- new(batch)
	}
	if s.census.Load() == nil {
		r.census.audit = s.newAudit()
	}
	ctx, r.cancel = context.WithCancel(ctx)
	sc := &scanner{Set: s, census: r.census, free: r.free, full: r.full}
	go func() {
		defer close(r.full)
		r.err = sc.run(ctx)
	}()
	return r
}

// recycle takes back a batch that has been visited.
func (r *reading) recycle(b *batch) {
	for r.surplus > 0 {
		r.surplus--
		select {
		case <-r.free: // one that is still empty goes first
		default:
			return
		}
	}
	r.free <- b
}

// stop returns once the goroutine has closed its files.
func (r *reading) stop() {
	r.cancel()
	for range r.full { //nolint:revive // it only waits for the end
	}
}

// ReadAhead starts the next scan at once, and keeps about 32 MB of its rows until Scan is called. That fills a wait, such
// as that for a GPU to start. The caller calls stop afterwards, whether there was a scan or not.
func (s *Set) ReadAhead(ctx context.Context) (stop func()) {
	r := s.startReading(ctx, batchesAhead)
	if earlier := s.early.Swap(r); earlier != nil {
		earlier.stop()
	}
	return func() {
		if s.early.CompareAndSwap(r, nil) {
			r.stop()
		}
	}
}
