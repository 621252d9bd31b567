package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/files/ndarray"
)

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

// titles names some selected columns for a message.
func (s *Set) titles(columns []int) string {
	const most = 5
	var titles []string
	for _, k := range columns {
		titles = append(titles, s.title(k))
	}
	return plural.List(titles, most)
}

// rowTitle names a row for a message that begins with the name of the set.
func (s *Set) rowTitle(at audit.Place) string {
	title := "row " + strconv.Itoa(at.Row+1)
	if p := s.parts[at.File]; p.request.Bytes != nil && p.request.Bytes.From > 0 {
		return title + " of this share of " + p.Name
	} else if len(s.parts) > 1 {
		return title + " of " + p.Name
	}
	return title
}

// columnsWithout returns the value of --columns that leaves out some selected columns.
func (s *Set) columnsWithout(selected ...int) string {
	var kept []int
	for k, j := range s.parts[0].request.Numbers {
		if _, found := slices.BinarySearch(selected, k); !found {
			kept = append(kept, j)
		}
	}
	return formatColumns(kept)
}

// columnFlag returns how to name column j of the first file on a command line.
func (s *Set) columnFlag(j int) string {
	p := s.parts[0]
	if name := p.Column(j).Name; findColumn(p.Info, name) == j && !strings.ContainsAny(name, " ()[]#%&*,;<>|'\"") {
		return name
	}
	return strconv.Itoa(j + 1)
}

// columnsFlag returns how to name some columns of the first file on a command line.
func (s *Set) columnsFlag(columns []int) string {
	const mostNames = 4
	if len(columns) > mostNames {
		return formatColumns(columns)
	}
	names := make([]string, len(columns))
	for i, j := range columns {
		names[i] = s.columnFlag(j)
	}
	return strings.Join(names, ",")
}
