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
	"github.com/lento/lento/option"
)

// use is what a reader does with a column.
type use struct {
	column  int  // of the table, or -1 for one that only a later run of PLUMED has
	number  int  // its place in a row of Chunk.Data, or -1
	key     bool // it is one of Request.Keys
	sampled bool // as a key, it is needed only in some rows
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

	stretch *stretch   // nil unless Request.Bytes is set
	ahead   *lookahead // nil if one thread does all

	starts bool // a break in the file lies before the next row
	least  int  // cells that a row must have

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
	r.stream, r.lines = stream, newLines(fullReader{t.encoding.decode(stream)}, t.file.Most)
	r.ahead = newLookahead(r.uses)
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
	r := &reader{Table: t, req: req, least: t.least, interners: make([]table.Interner, len(req.Keys))}
	r.setOrder(table.Iota(t.Width))
	return r
}

// setOrder plans what to do with each cell of a line, given the column of the table that the cell belongs to, or -1.
func (r *reader) setOrder(columns []int) {
	uses := make([]use, r.Width)
	for j := range uses {
		uses[j] = use{column: j, number: -1}
	}
	for k, j := range r.req.Numbers {
		uses[j].number = k
	}
	for k, j := range r.req.Keys {
		uses[j].key, uses[j].sampled = true, k >= len(r.req.Keys)-r.req.Sampled
	}
	for _, j := range r.req.Watch {
		uses[j].watched = true
	}
	r.uses = make([]use, len(columns))
	after := use{}
	for at, j := range slices.Backward(columns) {
		u := use{column: -1, number: -1}
		if j >= 0 {
			u = uses[j]
		}
		if u.number >= 0 && !u.key {
			u.run = 1
			if after.number == u.number+1 {
				u.run += after.run
			}
		}
		r.uses[at], after = u, u
	}
}

// restart ends a sequence at a line for which isBreak holds. PLUMED may go on with its columns in another order.
func (r *reader) restart(line []byte) error {
	r.starts = true
	fields := plumedFields(line)
	if fields == nil || !r.Named {
		return nil
	}
	columns := make([]int, len(fields))
	for at, name := range fields {
		columns[at] = at
		if at >= r.Width || r.Columns[at].Name != name {
			columns[at] = slices.IndexFunc(r.Columns, func(c table.Column) bool { return c.Name == name })
		}
	}
	for _, j := range slices.Concat(r.req.Numbers, r.req.Keys) {
		if !slices.Contains(columns, j) {
			return option.Errorf("line %d: the run that restarts here lacks %s; leave that out with {columns}", r.lines.number, r.Title(j))
		}
	}
	if r.stretch != nil && !slices.Equal(columns, table.Iota(r.Width)) {
		return option.Errorf("line %d: the run that restarts here has other columns, which a later share cannot see; "+
			"give {rows} 1-, with which every share reads from the start", r.lines.number)
	}
	r.setOrder(columns)
	r.least = len(columns)
	return nil
}

// noteStart marks row i of c if a break lies before it.
func (r *reader) noteStart(c *table.Chunk, i int) {
	if r.starts {
		c.Starts, r.starts = append(c.Starts, i), false
	}
}

func (r *reader) Close() { r.stream.Close() }

func (r *reader) Read(c *table.Chunk) error {
	c.Reset(int(min(int64(table.ChunkRows(r.Width)), r.file.Most+1)), &r.req)
	n := 0
	for ; n < c.Rows && !r.stretch.isDone(); n, r.row = n+1, r.row+1 {
		line, err := r.nextRow()
		isEnd := err != nil && errors.Is(err, io.EOF)
		if isEnd && r.totals == 1 && r.totalRow == r.row-1 && r.isWanted(r.totalRow) {
			return option.Errorf("%s, line %d: the last row looks like a total; leave it out with {rows} 1-%d",
				r.Name, r.heldLine, r.totalRow)
		}
		if isEnd {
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
		r.noteStart(c, n)
		if line != nil && r.ahead != nil {
			r.lookAhead(line)
		}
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
	c.Done = r.stream.Done() * float64(r.lines.offset()) / float64(r.lines.read) // some of what was read is still buffered
	if r.stretch != nil {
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
		if !beginsWithNumber(line) {
			if empty, cells := isEmpty(line, r.delimiter); empty {
				if cells || r.Width == 1 {
					r.emptyRows++
				}
				continue
			}
			if r.isBreak(line) {
				if err := r.restart(line); err != nil {
					return nil, err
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
			return nil, option.Errorf("line %d: a line break inside quotes lies where {shard} cuts the file; "+
				"give {rows} 1-, with which every share counts the rows instead", r.heldLine)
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

// beginsWithNumber spares most lines the tests for comments, breaks and empty rows.
func beginsWithNumber(line []byte) bool {
	return len(line) > 0 && line[0]-'0' <= 9 || len(line) > 1 && line[0] == '-' && line[1]-'0' <= 9
}

func (r *reader) clear(c *table.Chunk, i int) {
	for k := range r.req.Numbers {
		c.Data[i*len(r.req.Numbers)+k] = math.NaN()
	}
	for k := range c.Keys {
		c.Keys[k][i] = ""
	}
}
