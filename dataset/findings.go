package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/labels"
	"github.com/lento/lento/internal/base/plural"
)

// newAudit returns the audit for the first scan. Which columns to use is not in question where a model has settled it,
// or where they are pixels.
func (s *Set) newAudit() *audit.Audit {
	const widest = 1 << 14
	a, p := audit.New(s.layout.Selected()), s.parts[0]
	if s.opt.Like != nil || s.layout.Shape != nil || s.layout.Selected() > widest {
		return a
	}
	columns := make([]audit.Column, s.layout.Selected())
	for k, j := range p.request.Numbers {
		c := p.Column(j)
		columns[k] = audit.Column{Periodic: c.Periodic, NamesRuns: c.Name != "" && sequenceNames.MatchString(c.Name)}
	}
	a.FollowOrder(columns)
	return a
}

// auditRows passes the usable rows of b to the audit, and its labels and sequences to the census.
func (sc *scanner) auditRows(b *batch) {
	if sc.census.audit == nil {
		return
	}
	usable := sc.usableRows()
	sc.census.audit.Add(audit.Rows{First: audit.Place{File: sc.partIndex, Row: sc.row}, Data: b.Data, Usable: usable})
	if keys := b.keys[labelRole]; keys != nil {
		sc.census.spellings.add(keys, usable)
	}
}

// usableRows lists the rows of the current chunk that are complete, selected and the share's own.
func (sc *scanner) usableRows() []int {
	if n := len(sc.states); countState(sc.states, 0)+countState(sc.states, begins) == n {
		if len(sc.everyRow) < n {
			sc.everyRow = table.Iota(n)
		}
		return sc.everyRow[:n]
	}
	sc.usable = sc.usable[:0]
	for i, state := range sc.states {
		if state&^begins == 0 {
			sc.usable = append(sc.usable, i)
		}
	}
	return sc.usable
}

// auditWarnings words what the audit found, without the name of the data.
func (s *Set) auditWarnings(a *audit.Audit) (warnings []string) {
	const mostOutliers = 3
	add := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	outliers := a.Outliers()
	for _, o := range outliers[:min(len(outliers), mostOutliers)] {
		value := audit.Format(o.Value)
		if o.IsCode {
			add("%s in %s looks like a code for missing values; if it is, give --missing %[1]s", value, s.title(o.Column))
		} else {
			add("%s in %s, %s, holds nearly all the variance of that column; if it is no measurement, give --missing %[1]s",
				value, s.rowTitle(o.At), s.title(o.Column))
		}
	}
	warnings = append(warnings, s.angleWarnings(a)...)
	if s.opt.Columns != "" {
		return warnings // the user has chosen
	}
	lines := a.Lines()
	if len(lines) == s.layout.Selected() && len(lines) > 1 {
		add("all the columns are nearly straight lines in the row number, so a drift that they share hides their signals; " +
			"subtract it from them")
	} else if lines != nil && s.layout.Selected() > 1 {
		add("%s: nearly a straight line in the row number; if that is a clock or an index, leave it out with --columns %s",
			s.titles(lines), s.columnsWithout(lines...))
	}
	if runs := a.RunNumbers(); runs != nil && s.opt.Paired && s.opt.Sequence == "" && s.layout.Selected() > 1 {
		add("%s seems to number the runs; without --sequence %s it is an input, and pairs of rows cross the runs' ends",
			s.title(runs[0]), s.columnFlag(s.parts[0].request.Numbers[runs[0]]))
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

// spellings collects the different texts of the labels, unless they are too many to be classes.
type spellings struct {
	seen   map[string]bool
	list   []string
	recent table.Recent
}

func (s *spellings) add(keys []string, rows []int) {
	const most = 1 << 12
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	for k := 0; k < len(rows) && len(s.list) < most; k++ {
		label := keys[rows[k]]
		slot := table.Slot(&s.recent, label)
		if *slot != label && !s.seen[label] {
			s.seen[label], s.list = true, append(s.list, label)
		}
		*slot = label
	}
}

// warnings names the first two labels that count as one though their text differs, and the first two that count as
// two though they hardly differ.
func (s *spellings) warnings() (warnings []string) {
	var merged, twins bool
	byID, byLetters := map[labels.ID]string{}, map[labels.ID]string{}
	for _, label := range s.list {
		id, letters := labels.Identify(label), labels.Identify(strings.ToLower(strings.TrimSpace(label)))
		if other, found := byID[id]; found && !merged {
			merged = true
			warnings = append(warnings, fmt.Sprintf("the labels %s and %s are spelled differently, but count as the same; "+
				"if they are not, rename one", strconv.QuoteToASCII(other), strconv.QuoteToASCII(label)))
		} else if other, isTwin := byLetters[letters]; isTwin && !found && !twins && len(label) > 1 { // a and A are two letters
			twins = true
			warnings = append(warnings, fmt.Sprintf("the labels %s and %s differ only in letter case or blanks, and count as two",
				table.Quote(other), table.Quote(label)))
		}
		byID[id], byLetters[letters] = label, label
	}
	return warnings
}
