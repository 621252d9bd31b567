package dataset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/option"
)

// census is what a scan learns about the data, for the summary and the warnings.
type census struct {
	seen, complete, missing int // rows
	unlabelled, unweighted  int
	sequences               int
	recurring               string // a value of Sequence that came back after another
	columns                 []columnCensus
	largestAngle            float64
	timing                  timing
	spellings               spellings
	audit                   *audit.Audit // nil after the first scan, whose findings are kept
}

type columnCensus struct {
	lacks int // rows without a value here
	alone int // rows without a value here, and only here
}

func newCensus(width int) *census { return &census{columns: make([]columnCensus, width)} }

func (c *census) add(b Block) {
	if b.Context {
		return
	}
	if b.Missing {
		c.missing += b.Rows
		return
	}
	c.complete += b.Rows
	if b.Start || c.sequences == 0 {
		c.sequences++
	}
}

// title names selected column k for a message.
func (s *Set) title(k int) string { return s.parts[0].Title(s.parts[0].request.Numbers[k]) }

// name names the whole set for a message.
func (s *Set) name() string {
	first := s.parts[0]
	switch {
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
		return option.Errorf("%s: its only row is not selected; see {rows} and {where}", s.name())
	case c.missing == 0:
		return option.Errorf("%s: none of its %d rows is selected; see {rows} and {where}", s.name(), c.seen)
	case c.unweighted >= c.missing:
		return option.Errorf("%s: every row lacks its "+s.opt.weightRole().marked(), s.name())
	case c.columns[k].lacks == 0:
		return option.Errorf("%s: every row lacks its {labels}, {sequence} or {time}", s.name())
	default:
		return option.Errorf("%s: every row lacks a value, and %s lacks %d of %d; leave it out with {columns}",
			s.name(), s.title(k), c.columns[k].lacks, c.missing)
	}
}

// Summary says in one line what was read and what was left out. The counts of rows come with the first full scan.
func (s *Set) Summary() string {
	first, c := s.parts[0], s.census.Load()
	size := plural.Count(s.layout.Selected(), "column")
	if n := len(s.layout.Angles); n > 0 {
		size += " (" + plural.Count(n, "angle") + ", as sine and cosine)"
	}
	if s.layout.Shape != nil {
		size += " (" + ndarray.FormatShape(s.layout.Shape) + ")"
	}
	notes := slices.Concat(first.Notes, s.notes, s.colourNotes())
	switch {
	case c != nil:
		size = plural.Count(c.complete, "row") + " of " + size
		if c.sequences > 1 {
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
	warnings := slices.Concat(s.warnings, s.laterWarnings())
	if len(warnings) > most {
		warnings = append(warnings[:most], fmt.Sprintf("%s like these", plural.Count(len(warnings)-most, "more warning")))
	}
	add := func(format string, args ...any) {
		warnings = append(warnings, s.name()+": "+fmt.Sprintf(format, args...))
	}
	c, rows := s.census.Load(), s.Rows()
	shape := s.layout.Shape
	if rows > 0 && s.opt.Like == nil && s.opt.shards == 1 &&
		!s.opt.Transpose && s.opt.axes == nil && s.opt.rows == nil && s.opt.where == nil {
		if shape == nil && rows < s.layout.Selected() {
			add("there are more columns (%d) than rows (%d); if each column is a sample, give --transpose", s.layout.Selected(), rows)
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
			s.columnsWithout(k))
	}
	if c.unlabelled > 0 {
		add("%s left out for lack of a label (empty, NA, NaN or the value of --missing)", plural.Count(c.unlabelled, "row"))
	}
	if c.unweighted > 0 {
		add("%s left out for lack of a weight (empty, NA, NaN or the value of --missing)", plural.Count(c.unweighted, "row"))
	}
	if c.recurring != "" && (s.opt.Like == nil || s.opt.Paired) {
		add("the value %s of --sequence comes back after others; only adjacent rows are one sequence; "+
			"sort the rows by it, select one value with --where, or give --group-by if it only names people or runs", table.Quote(c.recurring))
	}
	for _, warning := range slices.Concat(s.auditWarnings(c.audit), s.timeWarnings(&c.timing, rows), c.spellings.warnings()) {
		add("%s", warning)
	}
	return warnings
}
