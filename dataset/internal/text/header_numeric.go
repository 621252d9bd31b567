package text

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/lento/lento/dataset/internal/stamp"
)

// isNumericHeader recognises columns that are named by numbers: pandas' 0, 1, 2 or a spectrum's wavelengths. Where
// the line could as well be data, it warns of its choice.
func (f *headerFinder) isNumericHeader(records []record) bool {
	if len(records) < 3 || len(records[0].cells) != f.Width {
		return false
	}
	corner := records[0].cells[0].text
	if _, isTime := stamp.Parse(string(corner)); isTime {
		return false
	}
	names, second, third := f.values(records[0]), f.values(records[1]), f.values(records[2])
	n := len(names)
	if n == 0 || n > 1 && !rises(names) {
		return false
	}
	var (
		_, words = f.tally(records[0])
		cornered = !f.isNumber(corner) && !recurs(records)
		counts   = !hasFraction(names) && names[n-1]-names[0] == float64(n-1)
		pandas   = counts && names[0] == 0
		unlike   = !hasFraction(names) && hasFraction(second) && hasFraction(third)
		alone    = n <= 3 || !rises(second) || !rises(third) // rising is no habit of the rows
	)
	switch {
	case f.quotesNumbers(records[0]) && !f.quotesNumbers(records[1]) && !f.quotesNumbers(records[2]),
		pandas && len(corner) == 0 && (cornered || n > 1 && alone),
		pandas && n >= 2 && words == 1 && f.Width == n+1 && !recurs(records), // a column of labels was added
		pandas && alone && (n >= 3 && unlike || n >= 6):
		return true
	case pandas && n >= 4 && (alone || unlike), counts && unlike && cornered && n >= 2,
		alone && n >= 3 && (counts && unlike || cornered && (counts || unlike)),
		alone && n >= 6 && (cornered || unlike || isEven(names)):
		f.warn(fmt.Sprintf("the numbers of line %d were taken for the names of the columns; if they are data, "+
			"give --header no", records[0].line))
		return true
	case !f.opt.Keys && (pandas && (unlike || n >= 3) || n >= 8 && alone):
		f.warn(fmt.Sprintf("line %d was read as data; if its numbers name the columns, give --header yes", records[0].line))
	}
	return false
}

// quotesNumbers reports whether r has numbers, and all in quotes that no comma in them calls for, as R writes names.
func (f *headerFinder) quotesNumbers(r record) bool {
	return f.values(r) != nil && !slices.ContainsFunc(r.cells, func(c cell) bool {
		return f.isNumber(c.text) && (!c.quoted || bytes.IndexByte(c.text, ',') >= 0)
	})
}

// isEven reports whether rising values have a nearly constant step.
func isEven(values []float64) bool {
	for i := 2; i < len(values); i++ {
		if ratio := (values[i] - values[i-1]) / (values[1] - values[0]); ratio < 0.9 || ratio > 1.1 {
			return false
		}
	}
	return true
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
