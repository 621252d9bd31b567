// Package audit finds the columns that are no signal, and the values that are no measurement. It goes by the values
// alone, so it serves every format alike, and it looks at the rows in the pass that reads them.
//
// Each finding is a reason for a warning. A warning about ordinary data is a fault too, so each test asks for more
// evidence than noise, a random walk or a heavy tail gives by chance.
package audit

// leastRows is the number of rows below which a column's shape may be chance.
const leastRows = 30

// Column is what a file says of a column.
type Column struct {
	// Periodic is set if it is said to be an angle.
	Periodic bool
	// NamesRuns is set if its name is like "run" or "subject".
	NamesRuns bool
}

// Place is a row of a file, counted from 0.
type Place struct{ File, Row int }

// Rows is some consecutive rows.
type Rows struct {
	First Place
	Data  []float64
	// Usable lists the rows that are complete and selected, in order.
	Usable []int
}

// Audit follows the columns through one reading.
type Audit struct {
	width   int
	rows    int // usable ones so far
	sampled int // of those, the ones that the ranges have seen

	ranges []valueRange
	screen screen

	columns []Column // nil if the order of the rows is of no interest
	trends  []trend  // of the columns that may yet be a clock or a run number
	wraps   []wrap
	// turning lists the columns whose range was one turn when turningAt rows had been sampled.
	turning   []int
	turningAt int
}

// New returns an audit of the values of rows of the given width.
func New(width int) *Audit {
	a := &Audit{width: width, ranges: make([]valueRange, width)}
	for j := range a.ranges {
		a.ranges[j] = emptyRange
	}
	return a
}

// FollowOrder has the audit also look at how each of the columns changes from row to row.
func (a *Audit) FollowOrder(columns []Column) {
	a.columns, a.trends, a.wraps = columns, make([]trend, a.width), make([]wrap, a.width)
	for j := range a.trends {
		a.trends[j].column = j
	}
}

// Add takes in some rows. [Audit.Screen] must have seen them just before.
func (a *Audit) Add(r Rows) {
	if len(r.Usable) == 0 {
		return
	}
	a.addToRanges(r)
	if a.columns != nil {
		a.addToTrends(r)
		a.addToWraps(r)
	}
	a.rows += len(r.Usable)
}
