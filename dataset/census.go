package dataset

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/files/ndarray"
)

// census is what a scan learns about the data, for the summary and the warnings.
type census struct {
	seen, complete, missing int // rows
	unlabelled              int
	sequences, jumps        int
	columns                 []columnCensus
	sampled                 int // values
}

type columnCensus struct {
	lacks int // rows without a value here
	alone int // rows without a value here, and only here
	// low follows the smallest values, and high the smallest of the negated values.
	low, high extreme
}

// extreme is the smallest value of a sample, how often it occurs, and the next smallest.
type extreme struct {
	value, next float64
	count       int
}

func (e *extreme) add(v float64) {
	switch {
	case v >= e.next:
	case v > e.value:
		e.next = v
	case v == e.value:
		e.count++
	default:
		*e = extreme{value: v, next: e.value, count: 1}
	}
}

func newCensus(width int) *census {
	c := &census{columns: make([]columnCensus, width)}
	none := extreme{value: math.Inf(1), next: math.Inf(1)}
	for j := range c.columns {
		c.columns[j].low, c.columns[j].high = none, none
	}
	return c
}

func (c *census) add(b Block) {
	if b.Context {
		return
	}
	if b.Missing {
		c.missing += b.Rows
		return
	}
	if c.complete += b.Rows; b.Start || c.sequences == 0 {
		c.sequences++
	}
}

// sample notes the extremes of some complete rows: all at first, then so few that it costs next to nothing.
func (c *census) sample(data []float64, states []rowState) {
	const thorough, sparse = 1 << 17, 251
	width, step := len(c.columns), 1
	if c.sampled >= thorough {
		step = sparse
	}
	for i := (step - c.seen%step) % step; i < len(states); i += step {
		if states[i]&^begins != 0 {
			continue
		}
		for j, v := range data[i*width : (i+1)*width] {
			c.columns[j].low.add(v)
			c.columns[j].high.add(-v)
		}
		c.sampled += width
	}
}

// code returns a value of the column that looks like a code for "missing": a round or all-nines number that recurs
// far outside the range of the others.
func (c *columnCensus) code() (float64, bool) {
	looks := func(e, other extreme, v float64) bool {
		gap, spread := e.next-e.value, -other.value-e.next
		digits := strconv.FormatFloat(math.Abs(v), 'f', -1, 64)
		nines := math.Abs(v) >= 99 && strings.Trim(digits, "9.") == ""
		round := v <= -100 && math.Mod(v, 100) == 0
		return e.count >= 2 && spread > 0 && (nines && gap > spread/2 || round && gap > spread/2 && e.next > v/2)
	}
	if looks(c.low, c.high, c.low.value) {
		return c.low.value, true
	}
	return -c.high.value, looks(c.high, c.low, -c.high.value)
}

// title names selected column k for a message.
func (s *Set) title(k int) string { return s.parts[0].Title(s.parts[0].request.Numbers[k]) }

// name names the whole set for a message.
func (s *Set) name() string {
	switch first := s.parts[0]; {
	case len(s.inputs) == 1 && len(s.parts) == 1:
		return first.Name
	case len(s.inputs) == 1:
		return first.file.name
	case s.opt.shards > 1:
		return fmt.Sprintf("%s and %d more", first.Name, len(s.inputs)-1)
	default:
		return fmt.Sprintf("%s and %d more", first.Name, len(s.parts)-1)
	}
}

// worst returns the column that lacks the most values.
func (c *census) worst() (k int) {
	for j, column := range c.columns {
		if column.lacks > c.columns[k].lacks {
			k = j
		}
	}
	return k
}

func (s *Set) checkNotEmpty(c *census) error {
	switch k := c.worst(); {
	case c.complete > 0 || s.opt.shards > 1:
		return nil
	case c.seen == 0:
		return fmt.Errorf("%s: there are no rows of data", s.name())
	case c.missing == 0 && c.seen == 1:
		return fmt.Errorf("%s: its only row is not selected; see --rows and --where", s.name())
	case c.missing == 0:
		return fmt.Errorf("%s: none of its %d rows is selected; see --rows and --where", s.name(), c.seen)
	case c.columns[k].lacks == 0:
		return fmt.Errorf("%s: every row lacks its --labels, --sequence or --time", s.name())
	default:
		return fmt.Errorf("%s: every row lacks a value, and %s lacks %d of %d; leave it out with --columns",
			s.name(), s.title(k), c.columns[k].lacks, c.missing)
	}
}

// Summary says in one line what was read and what was left out. The counts of rows come with the first full scan.
func (s *Set) Summary() string {
	first, c := s.parts[0], s.census.Load()
	size := plural.Count(s.Columns(), "column")
	if s.layout.Shape != nil {
		size += " (" + ndarray.FormatShape(s.layout.Shape) + ")"
	}
	notes := slices.Concat(first.Notes, s.notes, s.colourNotes())
	switch {
	case c != nil:
		if size = plural.Count(c.complete, "row") + " of " + size; c.sequences > 1 {
			size += " in " + plural.Count(c.sequences, "sequence")
		}
		if c.missing > 0 {
			notes = append(notes, plural.Count(c.missing, "row")+" left out for missing values")
		}
		if s.opt.where != nil || s.opt.rows != nil {
			notes = append(notes, "other rows not selected")
		}
	case s.Rows() > 0:
		size = plural.Count(s.Rows(), "row") + " of " + size
	}
	if s.opt.shards > 1 {
		size = fmt.Sprintf("share %d of %d, %s", s.opt.shard, s.opt.shards, size)
	}
	return strings.Join(append([]string{fmt.Sprintf("%s (%s): %s", s.name(), first.Format, size)}, notes...), "; ")
}

// Warnings lists what a user should check, each with its remedy. The list is complete after the first full scan.
func (s *Set) Warnings() []string {
	const most = 10 // a fault may repeat in each of thousands of files
	warnings := slices.Clone(s.warnings)
	if len(warnings) > most {
		warnings = append(warnings[:most], fmt.Sprintf("%s like these", plural.Count(len(warnings)-most, "more warning")))
	}
	add := func(format string, args ...any) {
		warnings = append(warnings, s.name()+": "+fmt.Sprintf(format, args...))
	}
	c, rows := s.census.Load(), s.Rows()
	if shape := s.layout.Shape; rows > 0 && s.opt.Like == nil && s.opt.shards == 1 &&
		!s.opt.Transpose && s.opt.axes == nil && s.opt.rows == nil && s.opt.where == nil {
		if shape == nil && rows < s.Columns() {
			add("there are more columns (%d) than rows (%d); if each column is a sample, give --transpose", s.Columns(), rows)
		} else if last := len(shape) - 1; last > 0 && s.opt.shape == nil && shape[last] > 2*max(rows, slices.Max(shape[:last])) {
			add("the first axis is taken for the samples (%d), but the last is far longer (%d); if that is time, give --axes, "+
				"as in h,w,time or trial,channel,time", rows, shape[last])
		}
	}
	if c == nil {
		return warnings
	}
	if k := c.worst(); 5*c.columns[k].alone > rows && len(c.columns) > 1 {
		add("missing values cost %.0f%% of the rows, above all in %s, which lacks %d of %d; leave it out with --columns %s",
			100*float64(c.missing)/float64(rows), s.title(k), c.columns[k].lacks, rows,
			formatColumns(slices.Delete(slices.Clone(s.parts[0].request.Numbers), k, k+1)))
	}
	for k := range c.columns {
		if code, ok := c.columns[k].code(); ok {
			add("%v in %s looks like a code for missing values; if it is, give --missing %[1]v", code, s.title(k))
			break
		}
	}
	if c.unlabelled > 0 {
		add("%s left out for lack of a label (empty, NA, NaN or the value of --missing)", plural.Count(c.unlabelled, "row"))
	}
	if 5*c.jumps > rows {
		add("--time jumps at %d of %d rows, and each jump ends a sequence; the methods assume even steps", c.jumps, rows)
	}
	return warnings
}
