package text

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

// use is what a reader does with a column.
type use struct {
	number  int  // its place in a row of Chunk.Data, or -1
	key     bool // it is one of Request.Keys
	watched bool
	run     int // columns from here on that are only numbers, and lie together in a row of Chunk.Data
}

type reader struct {
	*Table
	req    table.Request
	uses   []use
	stream *store.Stream
	lines  *lines
	row    int // rows returned so far

	// Rows without any value count only if another row follows. Here they wait, and then that row waits for them.
	emptyRows int
	held      []byte
	heldLine  int
	heldAt    int64 // its first byte

	stretch *stretch // nil unless Request.Bytes is set

	totals, totalRow int // see noteTotal

	interners []table.Interner
	scratch   []byte
}

// Open implements table.Table.
func (t *Table) Open(ctx context.Context, req table.Request) (table.Reader, error) {
	stream, err := t.file.Open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	r := t.newReader(req)
	r.stream, r.lines = stream, newLines(t.encoding.decode(stream), t.file.Most)
	if req.Bytes != nil {
		err = r.seek(*req.Bytes)
	} else if err = r.skip(req.From); errors.Is(err, io.EOF) {
		err = nil
	}
	if err != nil {
		r.Close()
		return nil, fmt.Errorf("%s, %w", t.Name, err)
	}
	return r, nil
}

// newReader returns a reader that has no lines yet.
func (t *Table) newReader(req table.Request) *reader {
	r := &reader{Table: t, req: req, uses: make([]use, t.Width), interners: make([]table.Interner, len(req.Keys))}
	for j := range r.uses {
		r.uses[j].number = -1
	}
	for k, j := range req.Numbers {
		r.uses[j].number = k
	}
	for _, j := range req.Keys {
		r.uses[j].key = true
	}
	for _, j := range req.Watch {
		r.uses[j].watched = true
	}
	after := use{}
	for j, u := range slices.Backward(r.uses) {
		if u.number >= 0 && !u.key {
			if u.run = 1; after.number == u.number+1 {
				u.run += after.run
			}
		}
		r.uses[j], after = u, u
	}
	return r
}

func (r *reader) Close() { r.stream.Close() }

func (r *reader) Read(c *table.Chunk) error {
	c.Reset(int(min(int64(table.ChunkRows(r.Width)), r.file.Most+1)), &r.req)
	n := 0
	for ; n < c.Rows && !r.stretch.isDone(); n, r.row = n+1, r.row+1 {
		line, err := r.nextRow()
		if errors.Is(err, io.EOF) && r.totals == 1 && r.totalRow == r.row-1 && r.isWanted(r.totalRow) {
			return fmt.Errorf("%s, line %d: the last row looks like a total; leave it out with --rows 1-%d",
				r.Name, r.heldLine, r.totalRow)
		}
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("%s, %w", r.Name, err)
		}
		if r.stretch != nil && !r.stretch.take(c, r.heldAt) {
			break
		}
		c.Lines = append(c.Lines, r.heldLine)
		r.noteTotal(line)
		if line == nil {
			r.clear(c, n)
		} else if err := r.parseRow(line, c, n); err != nil {
			if r.isWanted(r.row) {
				return fmt.Errorf("%s, line %d%w", r.Name, r.heldLine, err)
			}
			r.clear(c, n)
		}
	}
	if n == 0 {
		return io.EOF
	}
	c.Truncate(n)
	if c.Done = r.stream.Done(); r.stretch != nil {
		c.Done = float64(r.heldAt) / float64(r.file.Size)
	}
	return nil
}

func (r *reader) isWanted(row int) bool { return r.req.Wanted == nil || r.req.Wanted(row) }

// noteTotal counts the rows that begin with a word such as "Total". A single one at the end is a spreadsheet's sum.
func (r *reader) noteTotal(line []byte) {
	if len(line) == 0 || line[0]-'0' <= 9 || line[0] == '-' || len(r.req.Numbers) == 0 {
		return
	}
	first, _ := cutCell(line, 0, r.delimiter)
	for _, word := range [...]string{"total", "totals", "total:", "grand total", "sum", "mean", "average"} {
		if len(word) == len(first.text) && strings.EqualFold(word, string(first.text)) {
			r.totals, r.totalRow = r.totals+1, r.row
		}
	}
}

// nextRow returns the text of the next row, or nil for a row without values.
func (r *reader) nextRow() ([]byte, error) {
	for r.held == nil {
		at := r.lines.offset()
		line, err := r.lines.next()
		if err != nil {
			return nil, err
		}
		if r.lines.number < r.firstLine {
			continue
		}
		if len(line) == 0 || line[0]-'0' > 9 {
			if empty, cells := isEmpty(line, r.delimiter); empty {
				if cells || r.Width == 1 {
					r.emptyRows++
				}
				continue
			}
			if _, comment := commentText(line); comment && (r.Columns[0].Kind != table.Text || !r.isMarkedRow(line)) {
				continue
			}
		}
		r.heldLine, r.heldAt = r.lines.number, at
		if r.held, err = r.lines.complete(line, r.delimiter); err != nil {
			return nil, err
		}
		if r.lines.number > r.heldLine && r.stretch.isNearEnd(at, r.lines.offset()) {
			return nil, fmt.Errorf("line %d: a line break inside quotes lies where --shard cuts the file; "+
				"give --rows 1-, with which every share counts the rows instead", r.heldLine)
		}
	}
	if r.emptyRows > 0 {
		r.emptyRows--
		return nil, nil
	}
	line := r.held
	r.held = nil
	return line, nil
}

func (r *reader) clear(c *table.Chunk, i int) {
	for k := range r.req.Numbers {
		c.Data[i*len(r.req.Numbers)+k] = math.NaN()
	}
	for k := range c.Keys {
		c.Keys[k][i] = ""
	}
}
