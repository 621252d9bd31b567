package dataset

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/option"
)

// batch is a chunk of rows, cut into blocks.
type batch struct {
	table.Chunk
	keys       [roles][]string // nil for a role that is not in use
	buffers    [roles][]string // for keys that are not in the chunk
	inputs     []float64       // the rows, if angles make them differ from the chunk's
	logWeights []float64
	blocks     []Block
	progress   float64
}

// Scan implements Source. It calls visit from the caller's goroutine, and meanwhile reads the next rows in another.
func (s *Set) Scan(ctx context.Context, visit func(Block) error) error {
	r := s.early.Swap(nil)
	if r == nil {
		r = s.startReading(ctx, batchesInTurn)
	}
	defer r.stop()
	defer context.AfterFunc(ctx, r.cancel)()

	s.progress.Store(0)
	for b := range r.full {
		s.progress.Store(math.Float64bits(b.progress))
		for _, block := range b.blocks {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(block); err != nil {
				return err
			}
		}
		r.recycle(b)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	// A change comes first, since it may be the cause of a fault in the reading.
	if err := cmp.Or(s.checkUnchanged(), r.err); err != nil {
		return err
	}
	s.progress.Store(math.Float64bits(1))
	s.census.CompareAndSwap(nil, r.census)
	return s.checkNotEmpty(r.census)
}

// scanner is the reading side of one scan.
type scanner struct {
	*Set
	census           *census
	free             <-chan *batch
	full             chan<- *batch
	cursors          [roles]*cursor
	states           []rowState
	usable, everyRow []int // see usableRows
	// Of the current chunk, own holds the share's rows, and the census of the others is of no use.
	own    span
	others *census

	done, total float64 // parts, for the progress
	mute        bool    // no rows are passed on

	// The state of the current part.
	part       *part
	partIndex  int
	row        int // the first of the current chunk
	cutter     cutter
	sampling   sampling
	sequence   string
	earlier    map[string]bool // values of Sequence
	early      []string        // the first times of a live stream
	isWatching bool            // its unused times
	watch      timeWatch
	regrouping *regrouping // nil unless it is read once for each unit
}

func (sc *scanner) run(ctx context.Context) error {
	defer func() {
		for _, c := range sc.cursors {
			if c != nil {
				c.reader.Close()
			}
		}
	}()
	for _, p := range sc.parts {
		sc.total += p.portion.size()
	}
	for i, p := range sc.parts {
		if p.portion.isEmpty() {
			continue
		}
		sc.partIndex = i
		if err := sc.moveCursors(ctx, p); err != nil {
			return err
		}
		var err error
		if p.isRegrouped {
			err = sc.readUnits(ctx, p)
		} else {
			err = sc.readPart(ctx, p, p.request)
		}
		if err != nil {
			return sc.locate(ctx, p, err)
		}
		if sc.isWatching {
			sc.judgeTimes()
			sc.sampling = sc.watch.sampling
		}
		sc.census.timing.noteSampling(p.Name, sc.sampling)
		sc.done += p.portion.size()
	}
	return sc.moveCursors(ctx, &part{})
}

// moveCursors opens p's vectors, unless they go on from the part before. Those that end must have been used up.
func (sc *scanner) moveCursors(ctx context.Context, p *part) (err error) {
	for r, c := range sc.cursors {
		next := p.keys[r].vector
		if c != nil && c.vector != next {
			c.reader.Close()
			sc.cursors[r] = nil
			if c.taken < c.length && sc.opt.shards == 1 {
				return option.Errorf(role(r).marked()+": %s has %s, but %s has %s%s", c.name, plural.Count(c.length, "value"),
					sc.dataName(c.vector, role(r)), plural.Count(c.taken, "row"), c.headerHint(c.taken))
			}
		}
		if next != nil && sc.cursors[r] == nil {
			if sc.cursors[r], err = next.open(ctx, p.firstKey[r]); err != nil {
				return err
			}
		}
		if next != nil {
			if err := sc.cursors[r].skipTo(p.firstKey[r]); err != nil && !errors.Is(err, io.EOF) { // fill reports that
				return err
			}
		}
	}
	return nil
}

func (sc *scanner) readPart(ctx context.Context, p *part, req table.Request) error {
	sc.part, sc.row, sc.cutter, sc.sampling, sc.sequence = p, req.From, cutter{gap: true}, p.sampling, ""
	sc.earlier, sc.watch = nil, timeWatch{}
	sc.isWatching = p.unusedTime != nil && sc.census.audit != nil
	if sc.isWatching {
		req.Keys, req.Sampled = slices.Concat(req.Keys, p.unusedTime), len(p.unusedTime)
	}
	r, err := p.table.Open(ctx, req)
	if err != nil {
		return err
	}
	defer r.Close()
	// A vector must be read in step to its end, or its length could not be checked.
	end := sc.window(p).to
	if sc.cursors == [roles]*cursor{} || sc.opt.shards > 1 {
		end = min(end, sc.opt.rows.end())
	}
	for more := true; more && sc.row < end; {
		var b *batch
		select {
		case b = <-sc.free:
		case <-ctx.Done():
			return ctx.Err()
		}
		b.blocks, b.Faults = b.blocks[:0], nil
		err := r.Read(&b.Chunk)
		if more = err == nil; more {
			b.Truncate(min(b.Rows, sc.window(p).to-sc.row))
			err = sc.prepare(b)
			sc.row += b.Rows
		} else if errors.Is(err, io.EOF) {
			b.Done, err = 1, nil
		}
		if err != nil || sc.mute {
			b.blocks = b.blocks[:0]
		}
		b.progress = (sc.done + p.portion.covered(b.Done)) / max(sc.total, math.SmallestNonzeroFloat64)
		sc.full <- b
		if err != nil {
			return err
		}
	}
	return nil
}

// prepare decides what becomes of each row of b, and cuts it into blocks.
func (sc *scanner) prepare(b *batch) error {
	sc.states = table.Resize(sc.states, b.Rows)
	clear(sc.states)
	sc.own = span{max(sc.part.own.from-sc.row, b.Before), min(sc.part.own.to-sc.row, b.Rows-b.After)}
	for _, step := range []func(*batch) error{
		sc.gatherKeys, sc.markSelection, sc.markOtherUnits, sc.markUnlabelled, sc.markSequences, sc.markTimes, sc.markValues, sc.watchTimes,
		sc.markWeights, sc.checkGroups,
	} {
		if err := step(b); err != nil {
			return err
		}
	}
	sc.markContext()
	sc.auditRows(b)
	all := Block{Rows: b.Rows, Data: sc.inputsOf(b), Labels: b.keys[labelRole], Times: b.keys[timeRole], Name: sc.part.Name}
	all.Offset, all.Faults = sc.row, b.Faults
	all.GroupBy, all.LogWeights = b.keys[groupRole], b.logWeights
	sc.census.seen += b.Rows
	return sc.cutter.blocks(all, sc.states, func(block Block) error {
		if keys := b.keys[sequenceRole]; keys != nil {
			block.Sequence = keys[block.Offset-sc.row]
		}
		sc.census.add(block)
		b.blocks = append(b.blocks, block)
		return nil
	})
}

func (sc *scanner) gatherKeys(b *batch) error {
	columns := b.Keys
	for r, k := range sc.part.keys {
		switch {
		case !k.exists():
			b.keys[r] = nil
		case k.Column > 0:
			b.keys[r], columns = columns[0], columns[1:]
		default:
			b.buffers[r] = table.Resize(b.buffers[r], b.Rows)
			b.keys[r] = b.buffers[r]
			for i := range b.keys[r] {
				b.keys[r][i] = k.constant
			}
			if k.vector == nil {
				continue
			}
			if err := sc.cursors[r].fill(b.keys[r], sc.part, sc.row); err != nil {
				return option.Errorf(role(r).marked()+": %w", err)
			}
		}
	}
	if b.keys[timeRole] != nil {
		joinTimes(b.keys[timeRole], b.keys[clockRole])
	}
	return nil
}
