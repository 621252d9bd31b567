package text

import (
	"bytes"
	"io"
	"slices"

	"github.com/lento/lento/dataset/internal/stamp"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/option"
)

// record is a line of the sample that is not blank.
type record struct {
	line    int
	text    []byte
	cells   []cell // of a comment, those after its mark
	comment bool
}

// parseRecords returns the first records of sample. A fault ends them early; reading the file will report it.
func parseRecords(sample []byte, delimiter byte, mostCells int) (records []record) {
	const least, most = 40, 2000
	l := &lines{rest: sample, err: io.EOF}
	for rows := 0; rows < most && (rows < least || mostCells > 0); {
		line, err := l.next()
		if err != nil {
			break
		}
		if empty, cells := isEmpty(line, delimiter); empty && !cells {
			continue
		}
		r := record{line: l.number, text: line}
		if text, ok := commentText(line); ok {
			line, r.comment = text, true
		} else if whole, err := l.complete(line, delimiter); err == nil {
			line, rows = whole, rows+1
		}
		r.cells = split(line, delimiter, table.MaxColumns+1)
		records, mostCells = append(records, r), mostCells-len(r.cells)
		if len(r.cells) > table.MaxColumns || mostCells < -table.MaxColumns {
			break
		}
	}
	return records
}

// filled returns the number of cells up to the last that is not empty.
func (r record) filled() int {
	n := len(r.cells)
	for n > 0 && len(r.cells[n-1].text) == 0 {
		n--
	}
	return n
}

// typical returns the records that best show what a row looks like, and their width: those of the commonest width in
// the later half, which is past any titles.
func typical(records []record) (rows []record, width int) {
	rows = slices.DeleteFunc(slices.Clone(records), func(r record) bool { return r.comment || r.filled() == 0 })
	hasNumber := func(r record) bool {
		return slices.ContainsFunc(r.cells, func(c cell) bool { return isAnyNumber(c.text) })
	}
	if first := slices.IndexFunc(rows, hasNumber); first >= 0 {
		rows = rows[first:]
		for !hasNumber(rows[len(rows)-1]) {
			rows = rows[:len(rows)-1]
		}
	}
	const few = 4 // rows, of which one ragged one must not outvote the rest
	if len(rows) > few {
		rows = rows[len(rows)/2:]
	}
	counts := map[int]int{}
	for _, r := range rows {
		counts[len(r.cells)]++
		if counts[len(r.cells)] > counts[width] {
			width = len(r.cells)
		}
	}
	return slices.DeleteFunc(rows, func(r record) bool { return len(r.cells) != width }), width
}

// chooseDelimiter picks the delimiter that makes numbers of the most text.
func (t *Table) chooseDelimiter(sample []byte) byte {
	const enoughCells = 400
	if line, _, _ := bytes.Cut(sample, []byte("\n")); len(line) < 16 {
		// Excel's hint, which is then skipped like a title.
		if mark, ok := bytes.CutPrefix(bytes.Trim(line, "\ufeff\"\r"), []byte("sep=")); ok && len(mark) == 1 {
			return mark[0]
		}
	}
	best, bestScore := byte(0), -1
	for _, delimiter := range []byte{'\t', ';', ',', '|', blank} {
		if bytes.IndexByte(sample, delimiter) < 0 && (delimiter != blank || bytes.IndexByte(sample, '\t') < 0) {
			continue
		}
		records := parseRecords(sample, delimiter, enoughCells)
		rows, width := typical(records)
		score := scoreRows(rows, delimiter)
		if delimiter == blank {
			// Blanks also occur inside cells, so they must do much better than a proper delimiter.
			if score == 0 || t.opt.Keys && len(records) > 1 && !isAnyNumber(rows[0].cells[0].text) {
				continue
			}
			score /= 2
		}
		if width > 1 && score > bestScore && (delimiter != ',' || !t.isOneColumn(records)) {
			best, bestScore = delimiter, score
		}
	}
	if best == 0 && !t.oneColumn && !t.opt.Keys {
		return ',' // a line with several cells is then reported as ragged
	}
	if best == 0 {
		return ';'
	}
	return best
}

// scoreRows counts the bytes that are numbers or times, less those of cells that another delimiter would split into
// numbers.
func scoreRows(rows []record, delimiter byte) (score int) {
	const penalty = 3
	isWord := func(piece []byte) bool { return !isAnyNumber(piece) }
	isDelimiter := func(r rune) bool { return r == ' ' || r == '\t' || r == ';' || r == '|' }
	for _, r := range rows {
		for _, c := range r.cells {
			// Between tabs, 200 300 is two numbers sooner than one with its thousands set apart.
			apart := delimiter == '\t' && bytes.ContainsRune(c.text, ' ') && !bytes.ContainsAny(c.text, ".,")
			if _, isTime := stamp.Parse(string(c.text)); isTime || isAnyNumber(c.text) && !apart {
				score += len(c.text)
				continue
			}
			pieces := bytes.FieldsFunc(c.text, isDelimiter)
			if len(pieces) > 1 && !c.quoted && !slices.ContainsFunc(pieces, isWord) {
				score -= penalty * len(c.text)
			}
		}
	}
	return score
}

// isOneColumn reports whether lines such as 1,5 are one number with a decimal comma, and not two integers.
func (t *Table) isOneColumn(records []record) bool {
	evidence := t.opt.Decimal == ','
	for _, r := range records {
		switch {
		case r.comment:
		case len(r.cells) == 1:
			evidence = true
		case !(numbers{decimal: ','}).isNumber(bytes.TrimSpace(r.text)):
			return false
		case len(r.cells[1].text) > 1 && r.cells[1].text[0] == '0', string(r.cells[0].text) == "-0":
			evidence = true
		}
	}
	switch {
	case t.opt.Decimal == '.':
		return false
	case t.opt.Decimal == ',':
	case evidence:
		t.warn("it was read as one column with decimal commas; if it has two columns, give --delimiter comma")
	default:
		t.warn("it was read as two columns; if its commas are decimal commas, give --decimal comma")
	}
	t.oneColumn = evidence
	return evidence
}

// chooseNumbers finds the decimal mark. Only a cell that reads one way and not the other is evidence: 1,234 is none.
func (t *Table) chooseNumbers(records []record) error {
	t.numbers = numbers{decimal: t.opt.Decimal, grouped: true, missing: t.opt.Missing}
	if t.opt.Decimal != 0 {
		return nil
	}
	var (
		votes, groups [256]int
		doubt         error
	)
	for _, r := range records {
		for j, c := range r.cells {
			if r.comment || !bytes.ContainsAny(c.text, ".,") {
				continue
			}
			point := numbers{decimal: '.', grouped: true}.isNumber(c.text)
			mark := byte('.')
			switch comma := (numbers{decimal: ',', grouped: true}).isNumber(c.text); {
			case point && comma && doubt == nil && bytes.IndexByte(c.text, ',') >= 0:
				doubt = option.Errorf("line %d, column %d: the comma in %s may mark decimals or thousands; "+
					"give {decimal} comma or {decimal} point", r.line, j+1, table.Quote(string(c.text)))
				continue
			case point == comma:
				continue
			case comma:
				mark = ','
			}
			votes[mark]++
			if !(numbers{decimal: mark}).isNumber(c.text) {
				groups[mark]++
			}
		}
	}
	t.decimal = '.'
	if votes[','] > votes['.'] {
		t.decimal = ','
	}
	t.grouped = groups[t.decimal] > 0 || t.decimal == '.' && t.delimiter == ',' && votes['.'] > 0
	if votes[t.decimal] == 0 {
		return doubt
	}
	return nil
}
