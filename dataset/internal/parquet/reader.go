package parquet

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/parallel"
	"github.com/lento/lento/option"
)

type reader struct {
	*Table
	*openFile
	next    int // row
	req     table.Request
	widest  int // the most values that a row takes to read
	columns []*column
	fills   []fill

	// Each flat column of numbers is decoded into a run of its own in decoded, so that no two threads write to the same
	// rows. places holds where each belongs among the requested numbers.
	decoded []float64
	places  []int
}

// fill reads the values of one stored column for a chunk. Several run at once.
type fill struct {
	title string
	into  func(c *table.Chunk) error
}

// Open implements table.Table.
func (t *Table) Open(ctx context.Context, req table.Request) (table.Reader, error) {
	file, err := open(ctx, t.blob)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	for _, j := range slices.Concat(req.Numbers, req.Keys) {
		if from := t.origins[j]; from.leaf >= 0 && from.levels == nil && file.leaves[from.leaf].MaxRepetitionLevel() > 0 {
			file.stream.Close()
			return nil, fmt.Errorf("%s: %s %s", t.Name, t.Title(j), unreadableLists)
		}
	}
	r := &reader{Table: t, openFile: file, req: req, next: req.From, widest: len(req.Numbers)}
	lists := map[int]*listUse{}
	for k, j := range req.Numbers {
		if from := t.origins[j]; from.levels != nil {
			use := r.listUse(lists, from)
			use.numbers = append(use.numbers, move{from.element, k})
		} else {
			r.fills = append(r.fills, fill{t.Title(j), r.fillNumbers(from, k)})
		}
	}
	for k, j := range req.Keys {
		if from := t.origins[j]; from.levels != nil {
			use := r.listUse(lists, from)
			use.keys = append(use.keys, move{from.element, k})
		} else {
			r.fills = append(r.fills, fill{t.Title(j), r.fillKeys(from, k)})
		}
	}
	return r, nil
}

// column begins to read a stored column.
func (r *reader) column(from origin) *column {
	c := newColumn(r.leaves[from.leaf], from.decoder, r.next)
	r.columns = append(r.columns, c)
	return c
}

// listUse returns the use of a column of lists, which is read once for all its elements.
func (r *reader) listUse(known map[int]*listUse, from origin) *listUse {
	use := known[from.leaf]
	if use == nil {
		use = &listUse{column: r.column(from), levels: from.levels}
		known[from.leaf], r.widest = use, max(r.widest, len(from.levels))
		title := "column " + table.Quote(listName(use.leaf))
		r.fills = append(r.fills, fill{title, func(c *table.Chunk) error { return use.read(c, len(r.req.Numbers)) }})
	}
	return use
}

func (r *reader) fillNumbers(from origin, k int) func(*table.Chunk) error {
	if from.leaf >= 0 {
		column := r.column(from)
		run := len(r.places)
		r.places = append(r.places, k)
		return func(c *table.Chunk) error { return column.numbers(r.decoded[run*c.Rows:][:c.Rows]) }
	}
	value, err := strconv.ParseFloat(from.constant, 64)
	if from.constant == "" {
		value = math.NaN()
	} else if err != nil {
		return func(*table.Chunk) error {
			return option.Errorf("%s is not a number; leave the column out with {columns}", table.Quote(from.constant))
		}
	}
	return func(c *table.Chunk) error {
		for i := range c.Rows {
			c.Data[i*len(r.req.Numbers)+k] = value
		}
		return nil
	}
}

func (r *reader) fillKeys(from origin, k int) func(*table.Chunk) error {
	if from.leaf >= 0 {
		column := r.column(from)
		isNeeded := func(i int) bool { return k < len(r.req.Keys)-r.req.Sampled || table.IsSampled(r.next+i) }
		return func(c *table.Chunk) error { return column.texts(c.Keys[k], isNeeded) }
	}
	return func(c *table.Chunk) error {
		for i := range c.Keys[k] {
			c.Keys[k][i] = from.constant
		}
		return nil
	}
}

func (r *reader) Close() {
	for _, c := range r.columns {
		c.close()
	}
	r.stream.Close()
}

func (r *reader) Read(c *table.Chunk) error {
	if r.next >= r.Rows {
		return io.EOF
	}
	c.Reset(min(table.ChunkRows(r.widest), r.Rows-r.next), &r.req)
	r.decoded = table.Resize(r.decoded, len(r.places)*c.Rows)
	errs := make([]error, len(r.fills))
	parallel.Ranges(len(r.fills), max(valuesPerTask/c.Rows, 1), func(from, to int) {
		for i := from; i < to; i++ {
			errs[i] = r.fills[i].into(c)
		}
	})
	for i, err := range errs {
		if err != nil {
			return fmt.Errorf("%s, %s: %w", r.Name, r.fills[i].title, err)
		}
	}
	if len(r.places) > 0 {
		parallel.Ranges(c.Rows, max(valuesPerTask/len(r.places), 8), func(from, to int) { r.transpose(c, from, to) })
	}
	r.next += c.Rows
	c.Done = float64(r.next) / float64(r.Rows)
	return nil
}

// valuesPerTask is enough work to be worth handing to a thread, and fits in a processor's first cache.
const valuesPerTask = 2048

// transpose moves some rows from the decoded columns into c. It takes four columns at a time, which saves most of the
// work of stepping through the rows.
func (r *reader) transpose(c *table.Chunk, from, to int) {
	width := len(r.req.Numbers)
	rows := c.Data[from*width : to*width]
	column := func(run int) []float64 { return r.decoded[run*c.Rows:][from:to] }
	for run := 0; run < len(r.places); {
		at := r.places[run]
		if run+3 >= len(r.places) || r.places[run+3] != at+3 {
			for i, v := range column(run) {
				rows[i*width+at] = v
			}
			run++
			continue
		}
		first, second, third, fourth := column(run), column(run+1), column(run+2), column(run+3)
		for i := range first {
			cells := rows[at : at+4 : at+4]
			cells[0], cells[1], cells[2], cells[3] = first[i], second[i], third[i], fourth[i]
			at += width
		}
		run += 4
	}
}
