package text

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lento/lento/dataset/internal/stamp"
	"github.com/lento/lento/internal/base/plural"
)

// headerFinder tells the rows of data from the lines above them.
type headerFinder struct {
	*Table
	rows    []record // typical ones
	numeric []bool   // for each column, whether those rows mostly have numbers in it
	total   int      // of such columns
}

func newHeaderFinder(t *Table, rows []record) *headerFinder {
	f := &headerFinder{Table: t, rows: rows, numeric: make([]bool, t.Width)}
	for j := range f.numeric {
		numbers, words := 0, 0
		for _, r := range rows[max(len(rows)-64, 0):] {
			if text := r.cells[j].text; t.isNumber(text) || isBracketed(text) {
				numbers++
			} else if !t.isMissing(text) {
				words++
			}
		}
		if f.numeric[j] = numbers > 0 && numbers >= words; f.numeric[j] {
			f.total++
		}
	}
	return f
}

// tally counts the numbers of a record, and its words where rows have numbers.
func (f *headerFinder) tally(r record) (numbers, words int) {
	for j, c := range r.cells {
		if f.isNumber(c.text) && !f.isTruthAboveNumbers(j, c.text) || isBracketed(c.text) {
			numbers++
		} else if !f.isMissing(c.text) && j < f.Width && f.numeric[j] {
			words++
		}
	}
	return numbers, words
}

// isBracketed reports whether a cell is a negative amount as accountants write it: (1.5). Reading it is an error, but
// it is no name.
func isBracketed(text []byte) bool {
	n := len(text)
	return n > 2 && text[0] == '(' && text[n-1] == ')' && bytes.ContainsAny(text, ".,") && isAnyNumber(text[1:n-1])
}

// isTruthAboveNumbers reports whether a cell is true or false in a column of plain numbers, where it is a name.
func (f *headerFinder) isTruthAboveNumbers(j int, text []byte) bool {
	if !isTruth(text) || j >= f.Width {
		return false
	}
	below := f.rows[len(f.rows)-1].cells[j].text
	return f.isNumber(below) && !isTruth(below)
}

func isTruth(text []byte) bool {
	return bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false"))
}

// isClean reports whether r is a row of data beyond doubt.
func (f *headerFinder) isClean(r record) bool {
	numbers, words := f.tally(r)
	if r.comment || numbers == 0 || words > 0 {
		return false
	}
	// A logger's "Rate,100" is no row where rows begin with a time.
	return beginsWithTime(r) || !beginsWithTime(f.rows[0])
}

func beginsWithTime(r record) bool {
	_, isTime := stamp.Parse(string(r.cells[0].text))
	return isTime
}

// isTimedRow reports whether r begins with a time, as the rows do. It is then a row, whatever its other cells hold.
func (f *headerFinder) isTimedRow(r record) bool {
	return len(r.cells) > 1 && len(r.cells) >= f.rows[0].filled() && beginsWithTime(r) && beginsWithTime(f.rows[0])
}

// isRow reports whether r is more like a row of data, if a faulty or empty one, than like a title or a header.
func (f *headerFinder) isRow(r record) bool {
	numbers, words := f.tally(r)
	return r.comment || f.isTimedRow(r) || words == 0 && len(r.cells) == f.Width || numbers >= max(words, 1) && 2*numbers >= f.total
}

// isFaultyRow reports whether r, though it has no numbers, is a row below the header above it. It must be reported,
// and not skipped as units or taken for the header below a title.
func (f *headerFinder) isFaultyRow(above, r record) bool {
	if above.comment || len(r.cells) != f.Width || !f.isNames(above) || f.isSetting(above) || unitCells(r) > 0 {
		return false
	}
	return !bytes.ContainsFunc(r.text, unicode.IsLetter) ||
		f.total == 1 && above.filled() == f.Width && !bytes.ContainsAny(bytes.TrimSpace(above.text), " :")
}

// isSetting reports whether r is a word and a number, such as a logger's "Rate,100".
func (f *headerFinder) isSetting(r record) bool {
	return r.filled() == 2 && bytes.ContainsFunc(r.cells[0].text, unicode.IsLetter) && f.isNumber(r.cells[1].text)
}

// isNames reports whether r could name the columns. R leaves out the name of the first.
func (f *headerFinder) isNames(r record) bool {
	named := 0
	for j, c := range r.cells {
		if len(c.text) > 0 || j == 0 && r.filled() > 0 { // pandas gives its index no name
			named++
		}
	}
	short := len(r.cells) == f.Width-1 && (named > 1 || r.cells[0].quoted)
	fits := r.filled() <= f.Width && (short || len(r.cells) >= min(f.Width, f.rows[0].filled()))
	numbers, _ := f.tally(r)
	if len(r.cells[0].text) == 0 {
		numbers++
	}
	return fits && 2*named > f.total && named > numbers && !bytes.HasPrefix(r.text, []byte("sep="))
}

// find returns the index of the first row of data, and that of the header or -1.
func (f *headerFinder) find(records []record) (first, header int) {
	if f.opt.Header == "no" {
		return max(slices.IndexFunc(records, func(r record) bool { return !r.comment && len(r.cells) == f.Width }), 0), -1
	}
	if isHeader, sure := f.keyHeader(records); f.opt.Keys && sure && !records[0].comment {
		if isHeader {
			return 1, 0
		}
		return 0, -1
	}
	first = max(slices.IndexFunc(records, f.isClean), 0)
	for first > 0 && (f.isRow(records[first-1]) || first > 1 && f.isFaultyRow(records[first-2], records[first-1])) {
		first--
	}
	top := first
	for top < len(records)-1 && (records[top].comment || records[top].filled() == 0) {
		top++
	}
	if header = f.chooseNames(records[:first]); header >= 0 {
		return first, header
	}
	if f.opt.Header == "yes" || f.hasKnownNames(records[top], records[top+1:]) || f.total == 0 && f.isTextHeader(records[top:]) || f.isNumericHeader(records[top:]) {
		return top + 1, top
	}
	// NumPy and gnuplot put the names in the last comment.
	if last := records[max(top-1, 0)]; last.comment && len(last.cells) == f.Width && f.isNames(last) &&
		f.values(last) == nil && top > 0 {
		return top, top - 1
	}
	if last := records[max(first-1, 0)]; first > 0 && last.filled() > 1 {
		f.warn(fmt.Sprintf("line %d was skipped: it has %s, so it cannot name the %s; see --delimiter",
			last.line, plural.Count(last.filled(), "cell"), plural.Count(f.Width, "column")))
	}
	return top, -1
}

// hasKnownNames reports whether r holds the names of a model's columns, or a name that an option gives and that none
// of the records below has in the same column.
func (f *headerFinder) hasKnownNames(r record, below []record) bool {
	if r.comment || f.opt.ModelNames == nil && f.opt.AskedNames == nil {
		return false
	}
	columns := map[string]int{}
	for j, c := range r.cells {
		columns[columnName(c)] = j
	}
	isAbsent := func(name string) bool {
		_, found := columns[name]
		return !found
	}
	isHeading := func(name string) bool {
		j, found := columns[name]
		return found && !slices.ContainsFunc(below, func(r record) bool { return j < len(r.cells) && string(r.cells[j].text) == name })
	}
	if names := f.opt.ModelNames; names != nil && !slices.ContainsFunc(names, isAbsent) {
		// Small whole numbers, such as pandas' names, may well be a row. Several in the right order seldom are.
		const leastSure = 3
		isInOrder := slices.IsSortedFunc(names, func(a, b string) int { return columns[a] - columns[b] })
		return len(names) >= leastSure && isInOrder || slices.ContainsFunc(names, func(name string) bool { return !isSmallCount(name) })
	}
	return slices.ContainsFunc(f.opt.AskedNames, isHeading)
}

func isSmallCount(text string) bool { return len(text) < 3 && leadingDigits([]byte(text)) == len(text) }

// headerBlock returns the adjacent lines that could each be the header, of which the last is nearest to the data.
func (f *headerFinder) headerBlock(above []record) (from, to int) {
	isNames := func(r record) bool { return !r.comment && f.isNames(r) }
	for to = len(above); to > 0 && !isNames(above[to-1]); {
		to--
	}
	for from = max(to-1, 0); from > 0 && isNames(above[from-1]); from-- {
		upper, lower := above[from-1], above[from]
		isTitle := upper.line+1 < lower.line || f.isSetting(upper) // a blank line sets a title apart
		if isTitle && (unitCells(lower) < len(lower.cells) || len(upper.cells) < len(lower.cells)) {
			break
		}
	}
	return from, to
}

// chooseNames picks the header among the lines above the data, or returns -1. Of several that could be one, it takes
// the one with known names, or else the last with the most different cells that holds no units.
func (f *headerFinder) chooseNames(above []record) int {
	from, to := f.headerBlock(above)
	if from == to {
		return -1
	}
	header, skipped := from, -1
	for i := from; i < to; i++ {
		switch r := above[i]; {
		case f.hasKnownNames(r, nil) && distinctCells(r) > len(r.cells)/2:
			return i
		case i == from, len(above[i-1].cells) >= len(r.cells) && 2*unitCells(r) >= len(r.cells):
		case distinctCells(r) >= distinctCells(above[header]):
			header, skipped = i, header
		default:
			skipped = i
		}
	}
	if f.joinedNames(above[:to]) != nil {
		return to - 1
	}
	if skipped >= 0 {
		f.warn(fmt.Sprintf("line %d was taken for the header, and line %d was skipped; --header no reads both as data",
			above[header].line, above[skipped].line))
	}
	return header
}

// names returns the names of the columns, given the records up to and with the header.
func (f *headerFinder) names(records []record) []string {
	if joined := f.joinedNames(records); joined != nil {
		return joined
	}
	return cellNames(records[len(records)-1].cells)
}

// joinedNames returns the names of a header of several levels, as pandas and DeepLabCut write it: nose_x, nose_y. It
// returns nil unless the records end in lines that each repeat names, and that together tell all columns apart.
func (f *headerFinder) joinedNames(records []record) []string {
	from, to := f.headerBlock(records)
	names := make([]string, f.Width)
	for i := to - 1; i >= from && to == len(records); i-- {
		level := records[i]
		if len(level.cells) != f.Width || distinctCells(level) == f.Width || 2*unitCells(level) >= f.Width {
			return nil
		}
		for j, c := range level.cells {
			names[j] = strings.Trim(columnName(c)+"_"+names[j], "_")
		}
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) == f.Width {
			return names
		}
	}
	return nil
}

func distinctCells(r record) int {
	seen := map[string]bool{}
	for _, c := range r.cells {
		seen[string(c.text)] = true
	}
	return len(seen)
}

// unitCells counts the cells of r that look like units or underlining: empty, in brackets, with symbols, or well known.
func unitCells(r record) (n int) {
	const known = " 1 s ms us ns min h hz khz m mm cm km nm g kg mg v mv uv a ma w kw k c f degc deg rad pa kpa hpa " +
		"bar psi n j l ml ppm ppb lux lx db rpm au a.u. unit units text count counts date sec "
	for _, c := range r.cells {
		text := strings.ToLower(string(toUTF8(c.text)))
		if strings.Trim(text, "-=_:") == "" || strings.ContainsAny(text[:1], "[(") ||
			text[0] != '#' && strings.ContainsAny(text, "/%°µ^") && len(text) < 12 ||
			strings.Contains(known, " "+text+" ") {
			n++
		}
	}
	return n
}

// isTextHeader decides for a table without numbers, such as a list of labels: a name is a word that never recurs.
func (f *headerFinder) isTextHeader(records []record) bool {
	seen := map[string]bool{}
	for _, r := range records[1:] {
		seen[string(r.cells[0].text)] = true
	}
	name := string(records[0].cells[0].text)
	if _, isTime := stamp.Parse(name); isTime || seen[name] || len(records) == 1 {
		return false
	}
	_, overTimes := stamp.Parse(string(records[1].cells[0].text))
	const usual = " label labels class classes y target category group name "
	return overTimes || 2*len(seen) < len(records) || strings.Contains(usual, " "+strings.ToLower(name)+" ")
}

// keyHeader settles the plain cases for a list of labels, in which words and numbers alike may be data or names.
func (f *headerFinder) keyHeader(records []record) (isHeader, sure bool) {
	if len(records) < 2 || len(records[0].cells) != f.Width {
		return false, false
	}
	cells := records[0].cells
	position, _ := strconv.Atoi(f.opt.KeyName)
	named := f.opt.KeyName != "" && position == 0 &&
		slices.ContainsFunc(cells, func(c cell) bool { return string(c.text) == f.opt.KeyName })
	indexed := f.Width == 2 && len(cells[0].text) == 0 && len(cells[1].text) > 0 && !recurs(records)
	return named || indexed, named || indexed || f.Width == 1 && recurs(records)
}

// recurs reports whether the first cell of the first record is found again below it.
func recurs(records []record) bool {
	return slices.ContainsFunc(records[1:], func(r record) bool {
		return bytes.Equal(r.cells[0].text, records[0].cells[0].text)
	})
}
