// Package text reads tables of delimited text as people, loggers and spreadsheets save them.
//
// The first lines of a file decide its encoding, delimiter, decimal mark and header, and what each column holds. Every
// later line is held to that, and one that breaks it is an error with its place.
package text

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"

	"github.com/lento/lento/dataset/internal/stamp"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

const (
	sniffBytes  = 4 << 10
	sampleBytes = 256 << 10
	sampleLines = 40 // at least, if they fit in MaxLine
	sampleCells = 50_000
)

// Options overrides what would be guessed. The zero value guesses everything.
type Options struct {
	Delimiter byte // a space stands for any run of blanks
	Decimal   byte
	Header    string // "yes" or "no"
	Missing   string
	Keys      bool   // the file lists labels or the like, which may hold blanks
	KeyName   string // of the column of keys that is asked for
}

// Table is a text file whose dialect is known.
type Table struct {
	table.Info
	numbers
	opt       Options
	file      store.Blob
	encoding  encoding
	delimiter byte
	oneColumn bool // its commas are all decimal commas
	firstLine int  // of the data
	least     int  // cells that a row must have; the columns after them are empty
	// multiline is set if a cell of the first rows holds a line break.
	multiline bool
}

// Sniff looks at the first lines of a file. Its errors do not name the file.
func Sniff(ctx context.Context, name string, file store.Blob, opt Options) (*Table, error) {
	t := &Table{Info: table.Info{Name: name}, opt: opt, file: file, delimiter: opt.Delimiter}
	sample, err := t.readSample(ctx)
	if err != nil {
		return nil, err
	}
	if t.delimiter == 0 {
		t.delimiter = t.chooseDelimiter(sample)
	}
	records := parseRecords(sample, t.delimiter, sampleCells)
	var rows []record
	if rows, t.Width = typical(records); len(rows) == 0 {
		return nil, errors.New("there are no rows of data")
	}
	if t.Width > table.MaxColumns {
		return nil, fmt.Errorf("it has more than the limit of %d columns", table.MaxColumns)
	}
	if err := t.chooseNumbers(records); err != nil {
		return nil, err
	}
	if t.opt.Keys && len(rows) == 1 && len(records) > 2 && rows[0].line == records[0].line {
		// The only number heads a list of words, as pandas' 0 does.
		if below, width := typical(records[1:]); width == t.Width {
			rows = below
		}
	}
	finder := newHeaderFinder(t, rows)
	for i, r := range records {
		if r.comment && !finder.numeric[0] && t.isMarkedRow(r.text) {
			records[i].comment, records[i].cells = false, split(r.text, t.delimiter, t.Width)
		}
	}
	first, header := finder.find(records)
	if first == len(records) || len(records) == 1 && finder.total == 0 && !opt.Keys {
		return nil, errors.New("there is a header, but no row of data below it")
	}
	t.firstLine = records[first].line
	t.multiline = slices.ContainsFunc(records[first:], func(r record) bool {
		return !r.comment && endsInQuote(r.text, t.delimiter)
	})
	t.Columns = make([]table.Column, t.Width)
	if header >= 0 {
		t.setNames(records[header], rows)
	}
	t.survey(records[first:])
	if header >= 0 && len(records[header].cells) < t.Width && t.Columns[0] == (table.Column{}) {
		t.warn("the header is one name short, and its names were given to the last columns; check them, or give --columns")
	}
	t.describe(records[:first], header)
	return t, nil
}

func (t *Table) warn(message string) { t.Warnings = append(t.Warnings, t.Name+": "+message) }

// readSample returns whole lines from the start of the file.
func (t *Table) readSample(ctx context.Context) ([]byte, error) {
	head, err := t.file.Head(ctx, sniffBytes)
	if err != nil {
		return nil, err
	}
	var isText bool
	if t.encoding, isText = detectEncoding(head); !isText {
		return nil, errors.New("it is neither text nor a .npy, .npz, MATLAB, Parquet, IDX, PNG or JPEG file")
	}
	s, err := t.file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	l := newLines(t.encoding.decode(s), t.file.Most)
	sample := make([]byte, 0, min(t.file.Most+1, 2*sampleBytes))
	for rows := 0; len(sample) < sampleBytes || rows < sampleLines && len(sample) < MaxLine/16 || rows < 2; {
		line, err := l.next()
		if errors.Is(err, io.EOF) || len(sample) > MaxLine {
			break
		}
		if err != nil {
			return nil, err
		}
		if _, comment := commentText(line); !comment && len(line) > 0 {
			rows++
		}
		sample = append(append(sample, line...), '\n')
	}
	return sample, nil
}

// isMarkedRow reports whether a line that begins like a comment is a row whose first cell is, say, "#12".
func (t *Table) isMarkedRow(line []byte) bool {
	cells := split(line, t.delimiter, t.Width+1)
	return len(cells) == t.Width && slices.ContainsFunc(cells[1:], func(c cell) bool { return t.isNumber(c.text) })
}

func (t *Table) setNames(header record, rows []record) {
	columns := t.Columns
	// A header that is one name short belongs to R's row names, unless the rows just end in a delimiter.
	if len(header.cells) == t.Width-1 && slices.ContainsFunc(rows, func(r record) bool { return r.filled() == t.Width }) {
		columns = columns[1:]
	}
	for j, c := range header.cells[:min(len(header.cells), len(columns))] {
		columns[j].Name = columnName(c)
	}
	t.Named = true
}

func columnName(c cell) string { return string(bytes.Join(bytes.Fields(toUTF8(c.text)), []byte(" "))) }

// stampKind returns the kind of a column of such words: Date, Clock or Text.
func stampKind(word []byte) table.Kind {
	if s, ok := stamp.Parse(string(word)); ok && s.HasDate {
		return table.Date
	} else if ok {
		return table.Clock
	}
	return table.Text
}

// survey finds what each column holds, and drops the unnamed empty ones at the end.
func (t *Table) survey(records []record) {
	var cells [][]byte
	for j := range t.Columns {
		cells = cells[:0]
		for _, r := range records {
			if !r.comment && j < len(r.cells) && !t.isMissing(r.cells[j].text) {
				cells = append(cells, r.cells[j].text)
			}
		}
		t.classify(j, cells)
		if t.Columns[j].Kind != table.Empty {
			t.least = j + 1
		}
	}
	for t.Width > max(t.least, 1) && t.Columns[t.Width-1].Name == "" {
		t.Width--
	}
	t.Columns = t.Columns[:t.Width]
}

// classify sets the kind of column j from its cells. A column of numbers with some words in it stays one of numbers,
// so that the words are reported and not dropped with it.
func (t *Table) classify(j int, cells [][]byte) {
	const fewWords = 3
	var (
		c      = &t.Columns[j]
		values = make([]float64, 0, len(cells))
		words  [][]byte // a few that differ
		shaped int      // cells that would be numbers in another spelling, or without a unit
	)
	for _, text := range cells {
		if v, ok := t.parse(text); ok {
			values = append(values, v)
			continue
		}
		if isAnyNumber(text) || isAmount(text) {
			shaped++
		}
		if len(words) <= fewWords && !slices.ContainsFunc(words, func(w []byte) bool { return bytes.Equal(w, text) }) {
			words = append(words, text)
		}
	}
	if 2*shaped <= len(cells)-len(values) {
		shaped = 0 // some notes begin with a number
	}
	switch numbers := len(values) + shaped; {
	case len(cells) == 0:
		c.Kind, c.Blank = table.Empty, true
	case numbers == 0 || 10*numbers < len(cells) && len(words) > fewWords:
		c.Kind, c.Blank = stampKind(words[0]), len(words) == 1
	case words != nil || slices.ContainsFunc(values, func(v float64) bool { return math.IsInf(v, 0) }):
	case table.IsCounter(c.Name, j == 0, values), j == 0 && t.Named && table.IsIndex(c.Name, values):
		c.Kind = table.Counter
	}
}

// dressed matches 1.5V, 1.5+2i and np.float64(1.5). Without a fraction, 1a is sooner a name than a number with a unit.
var dressed = regexp.MustCompile(`^(?:[-+]?\d+[.,]\d+[\pL°/]{1,5}|\(?[-+]?[\d.]+(?:[eE][-+]\d+)? ?[-+] ?[\d.]+(?:[eE][-+]\d+)?[ij]\)?|` +
	`(?:np\.(?:float|int)\d+|tensor)\([-+\d.e]+\))$`)

// isAmount reports whether a cell is a number with a percent or currency sign, in brackets, with a unit after it,
// with an imaginary part, or as Python prints one of NumPy's.
func isAmount(text []byte) bool {
	if dressed.Match(text) {
		return true
	}
	if number, unit, ok := bytes.Cut(text, []byte(" ")); ok && len(unit) <= 5 && !bytes.ContainsAny(unit, "0123456789") {
		text = number
	}
	return isAnyNumber(bytes.Trim(toUTF8(text), "%$€£¥()<>=~*\"' \u00a0-"))
}

// describe notes how the file is read.
func (t *Table) describe(above []record, header int) {
	if t.Width > 1 {
		names := map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", blank: "blanks"}
		if t.Format = names[t.delimiter]; t.Format == "" {
			t.Format = table.Quote(string(t.delimiter))
		}
		t.Format = " with " + t.Format
	}
	if t.Format = "text" + t.Format; t.decimal == ',' {
		t.Format += ", decimal commas"
	}
	if header < 0 {
		t.Format += ", no header"
	}
	for i, r := range above {
		if i != header && !r.comment && r.filled() > 0 {
			t.Notes = []string{fmt.Sprintf("the data begins at line %d", t.firstLine)}
		}
	}
}
