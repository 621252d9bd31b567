package text

import (
	"bytes"
	"math"
	"regexp"
	"slices"

	"github.com/lento/lento/dataset/internal/stamp"
	"github.com/lento/lento/dataset/internal/table"
)

// stampKind returns the kind of a column of such words: Date, Clock or Text.
func stampKind(word []byte) table.Kind {
	if s, ok := stamp.Parse(string(word)); ok && s.HasDate {
		return table.Date
	} else if ok {
		return table.Clock
	}
	return table.Text
}

func isTime(cell []byte) bool { return stampKind(cell) != table.Text && !isAnyNumber(cell) }

// survey finds what each column holds, and drops the unnamed empty ones at the end.
func (t *Table) survey(records []record) {
	records = slices.DeleteFunc(slices.Clone(records), func(r record) bool { return t.isBreak(r.text) })
	t.multiline = slices.ContainsFunc(records, func(r record) bool { return !r.comment && endsInQuote(r.text, t.delimiter) })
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
	if n := len(cells); n > 1 && isTime(cells[0]) && isTime(cells[n-1]) && !bytes.Equal(cells[0], cells[n-1]) {
		t.Columns[j].Kind = stampKind(cells[0]) // spares the tests below, which are slow for cells that are no numbers
		return
	}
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
	default:
		t.Classify(j, values)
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
