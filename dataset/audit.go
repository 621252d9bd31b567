package dataset

import (
	"fmt"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/dataset/internal/table"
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
