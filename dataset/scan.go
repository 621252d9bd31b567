package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/lento/lento/dataset/internal/table"
)

// batch is a chunk of rows, cut into blocks. Two take turns, so that one is read while the other is visited.
type batch struct {
	table.Chunk
	keys     [roles][]string // nil for a role that is not in use
	buffers  [roles][]string // for keys that are not in the chunk
	blocks   []Block
	progress float64
}

// Scan implements Source. It calls visit from the caller's goroutine, and meanwhile reads the next rows in another.
func (s *Set) Scan(ctx context.Context, visit func(Block) error) error {
	reading, stop := context.WithCancel(ctx)
	free, full := make(chan *batch, 2), make(chan *batch, 2)
	free <- new(batch)
	free <- new(batch)
	sc := &scanner{Set: s, census: newCensus(s.Columns()), free: free, full: full}
	var readErr error
	go func() {
		defer close(full)
		readErr = sc.run(reading)
	}()
	defer func() {
		stop()
		for range full { //nolint:revive // waits for the reader to close its files
		}
	}()

	s.progress.Store(0)
	for b := range full {
		s.progress.Store(math.Float64bits(b.progress))
		for _, block := range b.blocks {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(block); err != nil {
				return err
			}
		}
		free <- b
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if readErr != nil {
		return readErr
	}
	s.progress.Store(math.Float64bits(1))
	s.census.CompareAndSwap(nil, sc.census)
	return s.checkNotEmpty(sc.census)
}

// scanner is the reading side of one scan.
type scanner struct {
	*Set
	census  *census
	free    <-chan *batch
	full    chan<- *batch
	cursors [roles]*cursor
	states  []rowState

	// The state of the current part.
	part     *part
	row      int // the first of the current chunk
	cutter   cutter
	pace     pace
	sequence string
	early    []string // the first times of a live stream
}

func (sc *scanner) run(ctx context.Context) error {
	defer func() {
		for _, c := range sc.cursors {
			if c != nil {
				c.reader.Close()
			}
		}
	}()
	for i, p := range sc.parts {
		if err := sc.moveCursors(ctx, p); err != nil {
			return err
		}
		sc.part, sc.row, sc.cutter, sc.pace, sc.sequence = p, 0, cutter{gap: true}, p.pace, ""
		if err := sc.readPart(ctx, i); err != nil {
			return err
		}
	}
	return sc.moveCursors(ctx, &part{})
}

// moveCursors opens p's vectors, unless they go on from the part before. Those that end must have been used up.
func (sc *scanner) moveCursors(ctx context.Context, p *part) (err error) {
	for r, c := range sc.cursors {
		next := p.keys[r].vector
		if c != nil && c.vector != next {
			c.reader.Close()
			if sc.cursors[r] = nil; c.taken < c.length {
				return fmt.Errorf("%s: %s has %s, but %s has %s%s", role(r).flag(), c.name, count(c.length, "value"),
					sc.dataName(c.vector, role(r)), count(c.taken, "row"), c.headerHint(c.taken))
			}
		}
		if next != nil && sc.cursors[r] == nil {
			if sc.cursors[r], err = next.open(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

func (sc *scanner) readPart(ctx context.Context, index int) error {
	r, err := sc.part.table.Open(ctx, sc.part.request)
	if err != nil {
		return err
	}
	defer r.Close()
	// A vector must be read in step to its end, or its length could not be checked.
	for more := true; more && (sc.row < sc.opt.rows.end() || sc.cursors != [roles]*cursor{}); {
		var b *batch
		select {
		case b = <-sc.free:
		case <-ctx.Done():
			return ctx.Err()
		}
		b.blocks, b.Faults = b.blocks[:0], nil
		err := r.Read(&b.Chunk)
		if more = err == nil; more {
			err = sc.prepare(b)
			sc.row += b.Rows
		} else if errors.Is(err, io.EOF) {
			b.Done, err = 1, nil
		}
		if err != nil {
			return err
		}
		b.progress = (float64(index) + b.Done) / float64(len(sc.parts))
		sc.full <- b
	}
	return nil
}

// prepare decides what becomes of each row of b, and cuts it into blocks.
func (sc *scanner) prepare(b *batch) error {
	sc.states = table.Resize(sc.states, b.Rows)
	clear(sc.states)
	for _, step := range []func(*batch) error{sc.gatherKeys, sc.markSelection, sc.markSequences, sc.markValues} {
		if err := step(b); err != nil {
			return err
		}
	}
	sc.census.sample(b.Data, sc.states)
	all := Block{Rows: b.Rows, Data: b.Data, Labels: b.keys[labelRole], Times: b.keys[timeRole], Name: sc.part.Name}
	all.Offset, all.Faults = sc.row, b.Faults
	sc.census.seen += b.Rows
	return sc.cutter.blocks(all, sc.states, func(block Block) error {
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
				return fmt.Errorf("%s: %w", role(r).flag(), err)
			}
		}
	}
	if b.keys[timeRole] != nil {
		joinTimes(b.keys[timeRole], b.keys[clockRole])
	}
	return nil
}

// markSelection drops the rows that --rows and --where leave out, and marks those that have no label.
func (sc *scanner) markSelection(b *batch) error {
	for i := 0; i < b.Rows && sc.opt.rows != nil; i++ {
		if !sc.opt.rows.has(sc.row + i) {
			sc.states[i] = dropped
		}
	}
	for i, key := range b.keys[whereRole] {
		if !sc.opt.where.holds(key) {
			sc.states[i] = dropped
		}
	}
	// A 0 among labels is a class, even where a 0 among measurements is a gap.
	coded := sc.part.keys[labelRole].Column > 0 && sc.opt.code != 0 && !math.IsNaN(sc.opt.code)
	for i, label := range b.keys[labelRole] {
		if sc.states[i] == 0 && (label == "" || coded && keyNumber(label) == sc.opt.code) {
			sc.states[i] = lacking
			sc.census.unlabelled++
		}
	}
	return nil
}

// markSequences marks where trials, values of --sequence and unbroken runs of time begin.
func (sc *scanner) markSequences(b *batch) error {
	if steps := sc.part.Steps; steps > 0 {
		for i := (steps - sc.row%steps) % steps; i < b.Rows; i += steps {
			sc.states[i] |= begins
		}
	}
	for i, key := range b.keys[sequenceRole] {
		if key == "" {
			sc.states[i] |= lacking
		} else if key != sc.sequence {
			sc.states[i], sc.sequence = sc.states[i]|begins, key
		}
	}
	for i, text := range b.keys[timeRole] {
		if text == "" || sc.states[i]&dropped != 0 {
			sc.states[i], sc.pace.lastText = sc.states[i]|lacking, ""
			continue
		}
		if sc.part.isLive() {
			sc.learnPace(text)
		}
		elapsed, ok := sc.pace.advance(text)
		if !ok {
			if err := sc.refuse(b, i, ": --time is %s, which is neither a number nor a date or time such as 2024-02-01 13:00:00",
				table.Quote(text)); err != nil {
				return err
			}
			continue
		}
		if sc.states[i]&begins == 0 && sc.pace.isJump(elapsed) {
			sc.census.jumps++
			sc.states[i] |= begins
		}
	}
	return nil
}

// markValues marks the rows that lack a value, and refuses infinities.
func (sc *scanner) markValues(b *batch) error {
	code, width := sc.opt.code, sc.Columns()
	if math.IsNaN(code) && allFinite(b.Data) {
		return nil
	}
	rounded := code // as a float32 array holds it
	if sc.part.Columns == nil && math.Abs(code) < math.MaxFloat32 {
		rounded = float64(float32(code))
	}
	for i, state := range sc.states {
		row := b.Data[i*width : (i+1)*width]
		if state&dropped != 0 || math.IsNaN(code) && allFinite(row) {
			continue
		}
		gaps, last := 0, 0
		for j, v := range row {
			switch {
			case math.IsNaN(v) || v == code || v == rounded:
				gaps, last = gaps+1, j
				sc.census.columns[j].lacks++
			case math.IsInf(v, 0):
				if err := sc.refuse(b, i, ", %s: the value is infinite; if it stands for a missing one, give --missing %v",
					sc.part.Title(sc.part.request.Numbers[j]), v); err != nil {
					return err
				}
			}
		}
		if gaps == 1 {
			sc.census.columns[last].alone++
		}
		if gaps > 0 {
			sc.states[i] |= lacking
		}
		if gaps == width && state&lacking != 0 && b.keys[labelRole] != nil && b.keys[labelRole][i] == "" {
			sc.census.unlabelled-- // the row is empty, and the label the least of it
		}
	}
	return nil
}

// place names row i of b for a message.
func (sc *scanner) place(b *batch, i int) string {
	if len(b.Lines) > 0 {
		return fmt.Sprintf("%s, line %d", sc.part.Name, b.Lines[i])
	}
	return fmt.Sprintf("%s, row %d", sc.part.Name, sc.row+i+1)
}
