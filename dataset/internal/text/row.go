package text

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/option"
)

// parseRow fills row i of c. Its errors continue a message that ends in the line's number.
func (r *reader) parseRow(line []byte, c *table.Chunk, i int) error {
	row, delimiter, at := c.Data[i*len(r.req.Numbers):], r.delimiter, 0
	for j := 0; j < len(r.uses); j++ {
		if u := &r.uses[j]; u.run > 0 && at >= 0 {
			var n int
			n, at = r.scanRun(row[u.number:u.number+u.run], line, at)
			j += n
			if n == u.run {
				j--
				continue
			}
		}
		u, text := &r.uses[j], cell{}
		if at >= 0 && u.number < 0 && !u.watched && (!u.key || u.sampled && !table.IsSampled(r.row)) {
			at = skipCell(line, at, delimiter)
			continue
		}
		if at < 0 && j < r.least {
			return r.ragged(line)
		}
		if at >= 0 {
			text, at = cutCell(line, at, delimiter)
		}
		if u.number >= 0 {
			var ok bool
			if row[u.number], ok = r.parse(text.text); !ok {
				return r.notNumber(line, u.column, text.text)
			}
		}
		if u.key {
			r.setKeys(c, i, u.column, text)
		}
		if u.watched && r.isNumber(text.text) {
			return option.Errorf(", %s: a number, though the first rows have none there; "+
				"say with {columns} whether to use the column", r.Title(u.column))
		}
	}
	for at >= 0 {
		var extra cell
		if extra, at = cutCell(line, at, delimiter); !r.isMissing(extra.text) {
			return r.surplus(line)
		}
	}
	return nil
}

// surplus objects to a row with too many cells, or only warns of it if the request allows them.
func (r *reader) surplus(line []byte) error {
	if !r.req.Surplus {
		return r.ragged(line)
	}
	if r.surplusWarning.Load() == nil && r.isWanted(r.row) {
		warning := fmt.Sprintf("line %d is the first with more than %s; the others were ignored, since --columns does not ask for them",
			r.heldLine, plural.Count(len(r.uses), "cell"))
		r.surplusWarning.Store(&warning)
	}
	return nil
}

// scanRun fills dst from cells that are plain numbers, which nearly all are, parsing each in the pass that finds its
// end. It returns how many there were, and the start of the next cell or -1.
func scanRun(dst []float64, line []byte, at int, delimiter, decimal byte) (n, next int) {
	for n := range dst {
		start := skipBlanks(line, at, delimiter)
		if end := start + 1; end+1 < len(line) && line[end] == delimiter && line[start]-'0' <= 9 && delimiter != blank {
			dst[n], at = float64(line[start]-'0'), end+1 // a single digit, as in pictures and counts
			continue
		}
		v, size := scanNumber(line[start:], decimal)
		next, ok := endCell(line, start+size, delimiter)
		if !ok || size == 0 {
			return n, at
		}
		dst[n], at = v, next
		if at < 0 {
			return n + 1, at
		}
	}
	return len(dst), at
}

// plainDecimal returns the decimal mark of a number without quotes, which cannot be the delimiter.
func (r *reader) plainDecimal() byte {
	if r.decimal == r.delimiter {
		return '0' // never found after a run of digits
	}
	return r.decimal
}

func (r *reader) setKeys(c *table.Chunk, i, j int, key cell) {
	text := key.text
	switch kind := r.Columns[j].Kind; {
	case kind == table.Text:
		// Among words only these are missing values, and R tells them from text by leaving off the quotes.
		if s := string(text); r.isMissingWord(text) || !key.quoted && (s == "NA" || s == "NaN" || s == "nan") {
			text = nil
		}
	case r.isMissing(text):
		text = nil
	case (kind == table.Number || kind == table.Counter) && text[len(text)-1]-'0' <= 9:
		// A number must mean the same to those who do not know the file's spelling.
		if _, n := scanNumber(text, '.'); n < len(text) || r.decimal == ',' && leadingDigits(text) < n {
			if v, ok := r.parse(text); ok {
				r.scratch = strconv.AppendFloat(r.scratch[:0], v, 'f', -1, 64)
				text = r.scratch
			}
		}
	}
	if r.opt.Charset != nil || !utf8.Valid(text) {
		r.checkEncoding(text)
		text = toUTF8(text)
	}
	for k, column := range r.req.Keys {
		if column == j {
			c.Keys[k][i] = r.interners[k].String(text)
		}
	}
}

func (r *reader) ragged(line []byte) error {
	return option.Errorf(": the row has %s, but the table has %s; mend it, or leave it out with {rows} "+
		"(it is row %d)",
		plural.Count(len(split(line, r.delimiter, table.MaxColumns)), "cell"), plural.Count(len(r.uses), "column"), r.row+1)
}

func (r *reader) notNumber(line []byte, j int, text []byte) error {
	remedy := "if it stands for a missing value give it to {missing}, or leave the column out with {columns}"
	switch {
	case len(split(line, r.delimiter, r.least)) < r.least:
		return r.ragged(line)
	case r.totals == 1 && r.totalRow == r.row && r.row > 0:
		remedy = "if the row is a total, leave it out with {rows} 1-" + strconv.Itoa(r.row)
	case isAnyNumber(text):
		remedy = "its decimal or thousands mark is not that of the other rows; see {decimal}"
	case r.row == 0 && !r.Named:
		remedy = "if the line is a header give {header} yes; " + remedy
	}
	return option.Errorf(", %s: %s is not a number; "+remedy, r.Title(j), table.Quote(string(toUTF8(text))))
}
