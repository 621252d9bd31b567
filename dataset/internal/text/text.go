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
	"slices"
	"sync/atomic"
	"unicode/utf8"

	charsets "golang.org/x/text/encoding"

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
	Header    string            // "yes" or "no"
	Missing   []string          // words
	Charset   charsets.Encoding // nil unless the user named one
	// ModelNames are the names of the columns of the data that this is read like. A line that holds them all is the header.
	ModelNames []string
	// AskedNames are names that options give. A line that holds one, where the rows below do not, is the header.
	AskedNames []string
	Keys       bool   // the file lists labels or the like, which may hold blanks
	KeyName    string // of the column of keys that is asked for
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
	// headerLines holds the lines of the header, which recur where files were joined.
	headerLines [][]byte

	// These are the warnings that only reading the rows brings up.
	encodingWarning, surplusWarning atomic.Pointer[string]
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
	records := firstRun(parseRecords(sample, t.delimiter, sampleCells))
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
	if d := declared(records, t.Width); d != nil && opt.Header != "no" {
		return t, t.useDeclaration(d, records)
	}
	return t, t.findHeader(records, rows)
}

var errOnlyHeader = errors.New("there is a header, but no row of data below it")

// useDeclaration describes the table as the file itself does.
func (t *Table) useDeclaration(d *declaration, records []record) error {
	if d.first == len(records) {
		return errOnlyHeader
	}
	t.firstLine = records[d.first].line
	t.noteOtherHeaders(records[:d.first])
	for _, r := range records[:d.first] {
		if !r.comment && r.filled() > 0 {
			t.headerLines = append(t.headerLines, bytes.Clone(r.text))
		}
	}
	if d.names != nil {
		t.Width = len(d.names)
	}
	for _, r := range records[:d.first] {
		if r.text[0] != '#' { // a mere comment may be in any encoding
			t.checkHeaderEncoding(r)
		}
	}
	t.Columns = make([]table.Column, t.Width)
	if d.names != nil {
		t.setNames(d.names, nil)
	}
	t.survey(records[d.first:])
	if d.finish != nil {
		d.finish(t.Columns)
	}
	if t.Columns[t.Width-1].Kind == table.Text {
		t.least = min(t.least, len(records[len(records)-1].cells)) // a last column of comments is often left off
	}
	t.describe(d.program+" text", nil)
	return nil
}

// findHeader describes a table that does not do so itself. rows are its typical records.
func (t *Table) findHeader(records, rows []record) error {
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
	if first == len(records) || len(records) == 1 && finder.total == 0 && !t.opt.Keys {
		return errOnlyHeader
	}
	t.firstLine = records[first].line
	t.Columns = make([]table.Column, t.Width)
	var names []string
	if header >= 0 {
		names = finder.names(records[:header+1])
		t.setNames(names, rows)
		t.checkHeaderEncoding(records[header])
		t.noteOtherHeaders(records[:first])
	}
	for i := header; i >= 0 && i < first; i++ {
		// A line of numbers, or a lone word in a list of labels, may well recur as data.
		if r := records[i]; !r.comment && finder.total > 0 && finder.isNames(r) {
			t.headerLines = append(t.headerLines, bytes.Clone(r.text))
		}
	}
	t.survey(records[first:])
	if header >= 0 && len(names) < t.Width && t.Columns[0] == (table.Column{}) {
		t.warn("the header is one name short, and its names were given to the last columns; check them, or give --columns")
	}
	t.describe("text", slices.Delete(records[:first], max(header, 0), header+1))
	return nil
}

// noteOtherHeaders records the last few of the lines above the data, where they have a cell for each column.
func (t *Table) noteOtherHeaders(above []record) {
	const few = 4
	for _, r := range above[max(len(above)-few, 0):] {
		if len(r.cells) == t.Width && (len(above) > 1 || r.comment) {
			t.OtherHeaders = append(t.OtherHeaders, cellNames(r.cells))
		}
	}
}

// LaterWarnings returns the warnings that reading has brought up so far.
func (t *Table) LaterWarnings() (warnings []string) {
	for _, warning := range []*string{t.encodingWarning.Load(), t.surplusWarning.Load()} {
		if warning != nil {
			warnings = append(warnings, t.Name+": "+*warning)
		}
	}
	return warnings
}

func (t *Table) checkHeaderEncoding(header record) {
	for _, c := range header.cells {
		t.checkEncoding(c.text)
	}
}

// checkEncoding warns, once, of a name or a label that is not in the encoding that the file is taken to have.
func (t *Table) checkEncoding(text []byte) {
	var warning string
	switch {
	case t.opt.Charset == nil && !utf8.Valid(text):
		warning = "it is not UTF-8, so %s was read as Windows-1252; to say so, or to name another encoding, give --encoding"
	case t.opt.Charset != nil && bytes.ContainsRune(text, utf8.RuneError):
		warning = "%s has bytes that --encoding does not allow"
	default:
		return
	}
	if t.encodingWarning.Load() == nil {
		message := fmt.Sprintf(warning, table.Quote(string(toUTF8(text))))
		t.encodingWarning.Store(&message)
	}
}

func (t *Table) warn(message string) { t.Warnings = append(t.Warnings, t.Name+": "+message) }

// readSample returns whole lines from the start of the file.
func (t *Table) readSample(ctx context.Context) ([]byte, error) {
	head, err := t.file.Head(ctx, sniffBytes)
	if err != nil {
		return nil, err
	}
	var isText bool
	if t.encoding, isText = detectEncoding(head, t.opt.Charset); !isText {
		return nil, errors.New("it is neither text nor a .npy, .npz, MATLAB, HDF5, .xlsx, Parquet, IDX, PNG or JPEG file")
	}
	if t.encoding.guessed {
		t.warn("it is not UTF-8, and was read as UTF-16; to say so, or to name another encoding, give --encoding")
	}
	s, err := t.file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	l := newLines(t.encoding.decode(s), min(t.file.Most, sampleBytes))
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

func (t *Table) setNames(names []string, rows []record) {
	columns := t.Columns
	// A header that is one name short belongs to R's row names, unless the rows just end in a delimiter.
	if len(names) == t.Width-1 && slices.ContainsFunc(rows, func(r record) bool { return r.filled() == t.Width }) {
		columns = columns[1:]
	}
	for j, name := range names[:min(len(names), len(columns))] {
		columns[j].Name = name
	}
	t.Named = true
}

func columnName(c cell) string { return string(bytes.Join(bytes.Fields(toUTF8(c.text)), []byte(" "))) }

// describe notes how the file is read. skipped holds the other lines above the data.
func (t *Table) describe(format string, skipped []record) {
	if t.Width > 1 {
		names := map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", blank: "blanks"}
		if t.Format = names[t.delimiter]; t.Format == "" {
			t.Format = table.Quote(string(t.delimiter))
		}
		t.Format = " with " + t.Format
	}
	t.Format = format + t.Format
	if t.decimal == ',' {
		t.Format += ", decimal commas"
	}
	if !t.Named {
		t.Format += ", no header"
	}
	for _, r := range skipped {
		if !r.comment && r.filled() > 0 {
			t.Notes = []string{fmt.Sprintf("the data begins at line %d", t.firstLine)}
		}
	}
}
