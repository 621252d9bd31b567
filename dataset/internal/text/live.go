package text

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

// Live is a table whose lines are still being written. It is read once, and never waits for more than the next line.
type Live struct {
	*Table
	expected Expected
	feed     *store.Feed
	lines    *lines
	first    []byte // the first row, if it had to be seen to know the table
	opened   bool
}

// Open implements table.Table.
func (t *Live) Open(ctx context.Context, req table.Request) (table.Reader, error) {
	if t.opened {
		return nil, fmt.Errorf("%s: a live stream can be read only once", t.Name)
	}
	t.opened = true
	r := &liveReader{reader: t.newReader(req), live: t, unwatch: t.feed.Watch(ctx), settled: t.opt.Decimal != 0}
	r.lines, r.held = t.lines, t.first
	return r, nil
}

// liveReader turns a line that cannot be read into a missing row with a fault, and goes on.
type liveReader struct {
	*reader
	live     *Live
	unwatch  func() bool
	settled  bool // the decimal mark is known
	rowNames bool // each row has a cell before those that the header names, as R writes it
}

func (r *liveReader) Close() { r.unwatch() }

// Read waits for one row, and adds those that have already arrived.
func (r *liveReader) Read(c *table.Chunk) error {
	c.Reset(min(table.ChunkRows(r.Width), liveBytes/(2*r.Width)+1), &r.req)
	c.Faults = nil
	for len(c.Faults) < c.Rows && (len(c.Faults) == 0 || bytes.IndexByte(r.lines.rest, '\n') >= 0) {
		line, err := r.nextLine()
		if errors.Is(err, io.EOF) {
			return err
		} else if err != nil {
			return fmt.Errorf("%s, %w", r.Name, err)
		}
		i := len(c.Faults)
		if r.isBreak(line) {
			if err := r.restart(line); err != nil {
				return fmt.Errorf("%s, %w", r.Name, err)
			}
			continue
		}
		empty, cells := isEmpty(line, r.delimiter)
		if _, comment := commentText(line); comment && !r.isLiveRow(line) || empty && !cells && r.Width > 1 {
			continue
		}
		if !empty {
			err = r.parseLine(line, c, i)
		}
		if empty || err != nil {
			r.clear(c, i)
		}
		if err != nil {
			err = fmt.Errorf("%s, line %d%w", r.Name, r.lines.number, err)
		}
		r.noteStart(c, i)
		c.Lines, c.Faults, r.row = append(c.Lines, r.lines.number), append(c.Faults, err), r.row+1
	}
	c.Truncate(len(c.Faults))
	return nil
}

func (r *liveReader) nextLine() ([]byte, error) {
	if line := r.held; line != nil {
		r.held = nil
		return line, nil
	}
	return r.lines.next()
}

// isLiveRow is isMarkedRow for a table whose first column may be of any kind that is not read as numbers.
func (r *liveReader) isLiveRow(line []byte) bool {
	first, _ := cutCell(line, 0, r.delimiter)
	mark, _ := commentText(first.text)
	return r.uses[0].number < 0 && len(mark) > 0 && mark[0] != ' ' && r.isMarkedRow(line)
}

// parseLine is parseRow, but learns from the first rows that show it what the header could not tell.
func (r *liveReader) parseLine(line []byte, c *table.Chunk, i int) error {
	if r.row == 0 && r.Named && r.Width+1 == r.live.expected.Width {
		r.rowNames = record{cells: split(line, r.delimiter, r.Width+2)}.filled() == r.Width+1
	}
	if r.rowNames {
		if _, next := cutCell(line, 0, r.delimiter); next >= 0 {
			line = line[next:]
		}
	}
	if r.settled || !bytes.ContainsAny(line, ".,") {
		return r.parseRow(line, c, i)
	}
	r.decimal = ','
	withComma := r.parseRow(line, c, i)
	r.decimal = '.'
	withPoint := r.parseRow(line, c, i)
	if r.settled = (withComma == nil) != (withPoint == nil); r.settled && withComma == nil {
		r.decimal = ','
		return r.parseRow(line, c, i)
	}
	return withPoint
}
