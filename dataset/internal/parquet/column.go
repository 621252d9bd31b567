package parquet

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	pq "github.com/parquet-go/parquet-go"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/option"
)

// errNoMore is the error for a column that has no further values.
var errNoMore = fmt.Errorf("%w (a column ends early)", errDamaged)

// column reads one column, a page at a time.
type column struct {
	decoder
	leaf   *pq.Column
	pages  pq.Pages
	page   pq.Page
	values pq.ValueReader // of page
	row    int

	// bulk reads page in place of values, where numbers are wanted and the page allows it.
	bulk numberPage

	buffer   []pq.Value
	text     []byte
	interner table.Interner

	list   list       // the last one read
	unread []pq.Value // of buffer, where the column holds lists
}

// newColumn begins at the given row.
func newColumn(leaf *pq.Column, d decoder, row int) *column {
	return &column{decoder: d, leaf: leaf, row: row, buffer: make([]pq.Value, 256)}
}

func (c *column) close() {
	if c.page != nil {
		pq.Release(c.page)
	}
	if c.pages != nil {
		_ = c.pages.Close() // it was only read
	}
}

// turnPage goes on to the next page.
func (c *column) turnPage() error {
	if c.pages == nil {
		c.pages = c.leaf.Pages()
		if c.row > 0 {
			if err := c.pages.SeekToRow(int64(c.row)); err != nil {
				return fmt.Errorf("%w (%s)", errDamaged, err.Error())
			}
		}
	}
	if c.page != nil {
		pq.Release(c.page)
		c.page, c.values = nil, nil
	}
	page, err := c.pages.ReadPage()
	if errors.Is(err, io.EOF) {
		return errNoMore
	}
	if err != nil {
		return fmt.Errorf("%w (%w)", errDamaged, err)
	}
	c.page, c.values = page, page.Values()
	return nil
}

// nextOnPage returns at most n values, which are valid until the next call. It returns none at the end of a page.
func (c *column) nextOnPage(n int) ([]pq.Value, error) {
	if c.values == nil {
		return nil, nil
	}
	got, err := c.values.ReadValues(c.buffer[:min(n, len(c.buffer))])
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w (%w)", errDamaged, err)
	}
	return c.buffer[:got], nil
}

// next returns at least one and at most n values, which are valid until the next call.
func (c *column) next(n int) ([]pq.Value, error) {
	for {
		values, err := c.nextOnPage(n)
		if err != nil || len(values) > 0 {
			return values, err
		}
		if err := c.turnPage(); err != nil {
			return nil, err
		}
	}
}

// numbers fills dst with the next values.
func (c *column) numbers(dst []float64) (err error) {
	defer guard(&err)
	for len(dst) > 0 {
		n, err := c.numbersOnPage(dst)
		if err != nil {
			return err
		}
		dst, c.row = dst[n:], c.row+n
		if n > 0 {
			continue
		}
		if err := c.turnPage(); err != nil {
			return err
		}
		if bulk, ok := newNumberPage(c.page, c.leaf, &c.decoder); ok {
			c.bulk, c.values = bulk, nil
		}
	}
	return nil
}

// numbersOnPage puts some of the next values into dst, and returns how many. That is 0 at the end of a page.
func (c *column) numbersOnPage(dst []float64) (int, error) {
	if c.bulk.left > 0 {
		return c.bulk.read(dst), nil
	}
	values, err := c.nextOnPage(len(dst))
	if err != nil {
		return 0, err
	}
	for i, v := range values {
		if c.kind == table.Number || v.IsNull() {
			dst[i] = c.number(v)
			continue
		}
		text := string(c.appendText(nil, v))
		if dst[i], err = strconv.ParseFloat(text, 64); err != nil {
			return 0, option.Errorf("%s in row %d is not a number; leave the column out with {columns}", table.Quote(text), c.row+i+1)
		}
	}
	return len(values), nil
}

// texts fills dst with the next values, where they are needed.
func (c *column) texts(dst []string, isNeeded func(i int) bool) (err error) {
	defer guard(&err)
	for done := 0; done < len(dst); {
		values, err := c.next(len(dst) - done)
		if err != nil {
			return err
		}
		for i, v := range values {
			if isNeeded(done + i) {
				c.text = c.appendText(c.text[:0], v)
				dst[done+i] = c.interner.String(c.text)
			}
		}
		done += len(values)
	}
	return nil
}
