package text

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/option"
)

// Expected is what is known of a live table beforehand. It makes up for the many lines that a file is judged by.
type Expected struct {
	Width, Selected int      // a row has either number of cells, unless it has names or cells of text
	Names           []string // of the selected columns
}

// liveBytes is the most that is taken from a pipe at once.
const liveBytes = 64 << 10

// IsLive reports whether a stream that begins with head is text that can be read line by line.
func IsLive(head []byte) bool {
	e, isText := detectEncoding(head, nil)
	return isText && e.charset == nil
}

// Follow reads feed up to its header or its first row, which settle how it is read. Its errors do not name the feed.
func Follow(ctx context.Context, name string, feed *store.Feed, opt Options, expected Expected) (*Live, error) {
	const mostLines = 1000
	defer feed.Watch(ctx)()
	t := &Live{Table: &Table{Info: table.Info{Name: name}, opt: opt}, expected: expected, feed: feed}
	t.numbers = numbers{decimal: cmp.Or(opt.Decimal, '.'), grouped: opt.Decimal != 0, missing: opt.Missing}
	t.lines = newLines(encoding{charset: opt.Charset, returns: true}.decode(feed), liveBytes)
	var header record // the last line that may be one
	for t.lines.number < mostLines {
		line, err := t.lines.next()
		if errors.Is(err, io.EOF) {
			return nil, errors.New("there are no rows of data")
		} else if err != nil {
			return nil, err
		}
		r := t.divide(bytes.Clone(line))
		switch names := t.isHeader(r, header); {
		case len(r.cells) == 1 && r.filled() == 0 && expected.Width > 1, r.comment && (!names || r.text[0] == '@'):
		case !names:
			t.first = r.text
			return t.settle(header, r), nil
		case t.hasNames(r), !r.comment && expected.Names == nil && t.width(r) > 0 && t.delimiter != blank: // no title
			return t.settle(r, record{}), nil
		default:
			t.skip(header)
			header = r
		}
	}
	return nil, option.Errorf("its first %d lines hold no row of numbers; see {delimiter}", mostLines)
}

// divide splits a line at the delimiter that makes it most like what is expected, and keeps that delimiter.
func (t *Live) divide(line []byte) (best record) {
	const asExpected = 1 << 40
	r := record{line: t.lines.number, text: line}
	if text, ok := commentText(line); ok {
		line, r.comment = text, true
	}
	bestScore := int64(math.MinInt64)
	for _, delimiter := range []byte{';', '\t', ',', '|', blank} {
		delimiter = cmp.Or(t.opt.Delimiter, delimiter)
		r.cells = split(line, delimiter, table.MaxColumns)
		score := 2 * int64(scoreRows([]record{r}, delimiter))
		if len(r.cells) > 1 && delimiter != blank {
			score++
		}
		if t.hasNames(r) {
			score += 2 * asExpected
		} else if t.width(r) > 1 || t.expected.Width == 1 && len(r.cells) == 1 {
			score += asExpected
		}
		if score > bestScore {
			best, bestScore, t.delimiter = r, score, delimiter
		}
	}
	return best
}

// width returns the expected width that r has, but for empty cells at its end, or 0.
func (t *Live) width(r record) int {
	for _, width := range []int{t.expected.Width, t.expected.Selected} {
		if r.filled() <= width && width <= len(r.cells) {
			return width
		}
	}
	return 0
}

// hasNames reports whether r holds all the expected names.
func (t *Live) hasNames(r record) bool {
	found := map[string]bool{}
	for _, c := range r.cells {
		found[strings.ToLower(columnName(c))] = true
	}
	return t.expected.Names != nil &&
		!slices.ContainsFunc(t.expected.Names, func(name string) bool { return !found[strings.ToLower(name)] })
}

// isHeader reports whether r is no row of data, given the last such line above it.
func (t *Live) isHeader(r, above record) bool {
	if t.opt.Header == "no" || t.opt.Header == "yes" && (above.line == 0 || above.comment) && !r.comment {
		return t.opt.Header == "yes"
	}
	numbers, words, counts := 0, 0, 0
	for j, c := range r.cells {
		switch {
		case isAnyNumber(c.text):
			numbers++
		case !t.isMissing(c.text) && stampKind(c.text) == table.Text:
			words++
		}
		if string(c.text) == strconv.Itoa(j) {
			counts++
		}
	}
	const leastCounts = 4 // of pandas' names 0, 1, 2, 3, to be no chance
	return t.hasNames(r) || numbers == 0 && words > 0 || counts == len(r.cells) && counts >= leastCounts
}

// settle describes the table by its header, its first row or both.
func (t *Live) settle(header, row record) *Live {
	sample := row
	if row.line == 0 {
		sample = header
	}
	if t.Width = t.width(sample); t.Width == 0 || row.line == 0 {
		t.Width = max(1, sample.filled())
	}
	t.Columns, t.least = make([]table.Column, t.Width), t.Width
	if fits := header.filled() == t.Width; fits && (row.line == 0 || !header.comment || t.expected.Names == nil) {
		t.setNames(cellNames(header.cells), nil)
		t.checkHeaderEncoding(header)
		if bytes.ContainsFunc(header.text, unicode.IsLetter) { // a header of numbers may recur as data
			t.headerLines = [][]byte{header.text}
		}
	} else {
		t.skip(header)
	}
	for j, c := range row.cells[:min(len(row.cells), t.Width)] {
		// In a row of the expected width, a word is sooner a fault than a column of text.
		if kind := stampKind(c.text); !isAnyNumber(c.text) && !t.isMissing(c.text) && (kind != table.Text || t.width(row) == 0) {
			t.Columns[j].Kind = kind
		}
	}
	t.describe("text", nil)
	t.Format = "live " + t.Format
	return t
}

// skip warns that a line, if there is one, is left out.
func (t *Live) skip(r record) {
	if r.line > 0 && !r.comment {
		t.warn(fmt.Sprintf("line %d was skipped: it is neither a row nor the header", r.line))
	}
}
