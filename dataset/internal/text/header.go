package text

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/lento/lento/dataset/internal/stamp"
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
			if text := r.cells[j].text; t.isNumber(text) {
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
		if f.isNumber(c.text) {
			numbers++
		} else if !f.isMissing(c.text) && j < f.Width && f.numeric[j] {
			words++
		}
	}
	return numbers, words
}

// isClean reports whether r is a row of data beyond doubt.
func (f *headerFinder) isClean(r record) bool {
	numbers, words := f.tally(r)
	return !r.comment && numbers > 0 && words == 0
}

// isRow reports whether r is more like a row of data, if a faulty or empty one, than like a title or a header.
func (f *headerFinder) isRow(r record) bool {
	numbers, words := f.tally(r)
	return r.comment || words == 0 && len(r.cells) == f.Width || numbers >= max(words, 1) && 2*numbers >= f.total
}

// isFaultyRow reports whether r, though it has no numbers, is a row below the header above it. It must be reported,
// and not skipped as units or taken for the header below a title.
func (f *headerFinder) isFaultyRow(above, r record) bool {
	if above.comment || len(r.cells) != f.Width || !f.isNames(above) || unitCells(r) > 0 {
		return false
	}
	return !bytes.ContainsFunc(r.text, unicode.IsLetter) ||
		f.total == 1 && above.filled() == f.Width && !bytes.ContainsAny(bytes.TrimSpace(above.text), " :")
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
	if f.opt.Header == "yes" || f.total == 0 && f.isTextHeader(records[top:]) || f.isNumericHeader(records[top:]) {
		return top + 1, top
	}
	// NumPy and gnuplot put the names in the last comment.
	if last := records[max(top-1, 0)]; last.comment && len(last.cells) == f.Width && f.isNames(last) &&
		f.values(last) == nil && top > 0 {
		return top, top - 1
	}
	if last := records[max(first-1, 0)]; first > 0 && last.filled() > 1 {
		f.warn(fmt.Sprintf("line %d was skipped: it has %d cells, so it cannot name the %d columns; see --delimiter",
			last.line, last.filled(), f.Width))
	}
	return top, -1
}

// chooseNames picks the header among the lines above the data: the last that could be one, unless that holds units.
func (f *headerFinder) chooseNames(above []record) int {
	header := -1
	for i, r := range slices.Backward(above) {
		if r.comment || !f.isNames(r) || header > i+1 {
			continue
		}
		if header < 0 {
			header = i
			continue
		}
		below := above[header]
		if 2*unitCells(below) >= len(below.cells) && len(r.cells) >= len(below.cells) {
			return i
		}
		if r.line+1 < below.line {
			break // a blank line sets a title apart
		}
		skipped := r
		if distinctCells(r) > distinctCells(below) {
			header, skipped = i, below
		}
		f.warn(fmt.Sprintf("line %d was taken for the header, and line %d was skipped; --header no reads both as data",
			above[header].line, skipped.line))
		break
	}
	return header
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

// isNumericHeader recognises columns that are named by numbers: pandas' 0, 1, 2 or a spectrum's wavelengths.
func (f *headerFinder) isNumericHeader(records []record) bool {
	if len(records) < 3 || len(records[0].cells) != f.Width {
		return false
	}
	corner := records[0].cells[0].text
	cornered := !f.isNumber(corner) &&
		!slices.ContainsFunc(records[1:], func(r record) bool { return bytes.Equal(r.cells[0].text, corner) })
	if _, isTime := stamp.Parse(string(corner)); isTime {
		return false
	}
	names := f.values(records[0])
	if !rises(names) || rises(f.values(records[1])) && rises(f.values(records[2])) && len(names) > 3 {
		return false
	}
	n := len(names)
	counts := !hasFraction(names) && names[n-1]-names[0] == float64(n-1)
	unlike := !hasFraction(names) && hasFraction(f.values(records[1])) && hasFraction(f.values(records[2]))
	switch {
	case counts && names[0] == 0 && (len(corner) == 0 || n >= 3 && unlike || n >= 6):
		return true
	case n >= 3 && (counts && unlike || cornered && (counts || unlike)), n >= 6 && (cornered || unlike):
		f.warn(fmt.Sprintf("the numbers of line %d were taken for the names of the columns; if they are data, "+
			"give --header no", records[0].line))
		return true
	case counts && unlike && names[0] == 0:
		f.warn(fmt.Sprintf("line %d was read as data; if its 0 and 1 name the columns, give --header yes", records[0].line))
	}
	return false
}

func (f *headerFinder) values(r record) (values []float64) {
	for _, c := range r.cells {
		if v, ok := f.parse(c.text); ok && !math.IsNaN(v) {
			values = append(values, v)
		}
	}
	return values
}

func rises(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if values[i] <= values[i-1] {
			return false
		}
	}
	return len(values) > 1
}

func hasFraction(values []float64) bool {
	return slices.ContainsFunc(values, func(v float64) bool { return v != math.Trunc(v) })
}
