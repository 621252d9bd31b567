package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/option"
)

// findColumns settles which columns of p make a row. The first part sets the layout, and the others follow it.
func (s *Set) findColumns(p *part) error {
	first := s.parts[0]
	like, whose := s.opt.Like, "the model's data"
	if p != first {
		like, whose = &s.layout, first.Name
	}
	var (
		columns []int
		err     error
	)
	switch {
	case s.opt.Columns != "" && (p == first || !p.Named || !first.Named) && (p.Named || !first.Named):
		columns, err = s.askedColumns(p, like, whose)
	case like != nil:
		columns, err = s.matchColumns(p, like, whose)
	default:
		columns, err = s.usualColumns(p)
	}
	if err != nil {
		return err
	}
	p.request.Numbers, p.request.Surplus = columns, s.opt.Columns != "" && s.opt.Labels != "last"
	if s.opt.rows != nil {
		p.request.Wanted = s.opt.rows.has
	}
	if like != nil && like.Shape != nil && p.Shape != nil && len(columns) == p.Width &&
		!slices.Equal(squeeze(like.Shape), squeeze(p.Shape)) && s.opt.shape == nil {
		return errOtherShape(p, like, whose)
	}
	if s.opt.Columns == "" && s.opt.Like == nil {
		s.guardUnused(p)
	}
	if p == first {
		return s.setLayout(p)
	}
	if slices.Equal(columns, first.request.Numbers) {
		p.request.Numbers = first.request.Numbers // thousands of wide files would otherwise each keep a copy
	}
	return nil
}

func squeeze(shape []int) []int {
	return slices.DeleteFunc(slices.Clone(shape), func(extent int) bool { return extent == 1 })
}

// isTaken reports whether column j has a use that keeps it out of the rows, unless --columns asks for it.
func (s *Set) isTaken(p *part, j int) bool {
	return p.isKey(j, labelRole, sequenceRole, timeRole, clockRole, groupRole, weightRole, logWeightRole) ||
		p.isKey(j, whereRole) && s.opt.where.operator == "="
}

// freeColumns returns the columns of the given kinds that have no other use.
func (s *Set) freeColumns(p *part, kinds ...table.Kind) []int {
	return slices.DeleteFunc(table.Iota(p.Width), func(j int) bool {
		return !slices.Contains(kinds, p.Column(j).Kind) || s.isTaken(p, j)
	})
}

func (s *Set) usualColumns(p *part) ([]int, error) {
	columns := s.freeColumns(p, table.Number)
	if len(columns) == 0 {
		columns = s.freeColumns(p, table.Counter)
	}
	if len(columns) == 0 {
		return nil, option.Errorf("%s: there is no column of numbers to read (%s; %s); see {delimiter} and {decimal}",
			p.Name, p.Format, listColumns(p.Info))
	}
	return columns, nil
}

func (s *Set) askedColumns(p *part, like *Layout, whose string) ([]int, error) {
	columns, err := selectColumns(p.Info, s.opt.Columns)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(columns, p.keys[labelRole].Column-1); i >= 0 && len(columns) > 1 {
		if p == s.parts[0] {
			s.warn("%s: %s holds the labels, so it is left out of --columns", p.Name, p.Title(columns[i]))
		}
		columns = slices.Delete(columns, i, i+1)
	}
	if like != nil && len(columns) != like.Selected() {
		return nil, option.Errorf("%s: {columns} selects %s, but %s had %d", p.Name, plural.Count(len(columns), "column"), whose,
			like.Selected())
	}
	return columns, nil
}

func errOtherShape(p *part, like *Layout, whose string) error {
	remedy := "{axes}"
	if p.pictures() != nil && len(p.Shape) != len(like.Shape) {
		remedy = "{colour}"
	}
	return option.Errorf("%s: its rows are %s, but those of %s are %s; see "+remedy, p.Name,
		ndarray.FormatShape(p.Shape), whose, ndarray.FormatShape(like.Shape))
}

// matchColumns finds the columns of p that stand for those of like.
func (s *Set) matchColumns(p *part, like *Layout, whose string) ([]int, error) {
	widths := fmt.Sprintf("it has %s, but %s has %d", plural.Count(p.Width, "column"), whose, like.Width)
	if like.Selected() != like.Width {
		widths += fmt.Sprintf(", of which it uses %d", like.Selected())
	}
	if p.Named && len(like.Names) > 0 && !hasOtherHeader(p, like) {
		columns, taken := like.indices(), make([]bool, p.Width)
		names := sync.OnceValue(func() nameIndex { return newNameIndex(p.Info) }) // most files need none
		for i, name := range like.Names {
			if j := columns[i]; j < p.Width && p.Column(j).Name == name {
				taken[j] = true
				continue
			}
			columns[i] = names().column(name)
			if columns[i] < 0 || taken[columns[i]] {
				if p.Width == like.Width {
					widths = fmt.Sprintf("%s has one", whose)
				}
				return nil, option.Errorf("%s: it has no single column named %s (%s); %s; see {columns}", p.Name,
					table.Quote(name), widths, listColumns(p.Info))
			}
			taken[columns[i]] = true
		}
		return columns, nil
	}
	// An index must not stand in for an input just because the widths then agree.
	isIndex := func(j int) bool {
		c := p.Column(0)
		return j == 0 && p.Named && c.Kind == table.Counter && (c.Name == "" || like.Columns != nil && table.IsIndexName(c.Name))
	}
	indexed := slices.ContainsFunc(like.indices(), isIndex)
	if columns := like.indices(); p.Width == like.Width && !indexed && !slices.Contains(columns, p.keys[labelRole].Column-1) {
		isCounter := func(j int) bool { return p.Column(j).Kind == table.Counter }
		if i := slices.IndexFunc(columns, isCounter); i >= 0 && like.Names == nil && like.Columns != nil && p == s.parts[0] {
			s.warn("%s: %s looks like a row counter or a timestamp, but stands where the model has an input; see --columns",
				p.Name, p.Title(columns[i]))
		}
		return columns, nil
	}
	for _, kinds := range [][]table.Kind{{table.Number, table.Counter}, {table.Number}} {
		if columns := slices.DeleteFunc(s.freeColumns(p, kinds...), isIndex); len(columns) == like.Selected() {
			return columns, nil
		}
	}
	if indexed {
		return nil, option.Errorf("%s: %s, and its first is a row index; see {columns}", p.Name, widths)
	}
	if p.Width == like.Width {
		return nil, option.Errorf("%s: {labels} names a column that is an input in %s", p.Name, whose)
	}
	if len(p.Shape) > 1 && len(like.Shape) > 1 {
		return nil, errOtherShape(p, like, whose)
	}
	if len(p.Shape) > 1 {
		return nil, option.Errorf("%s: %s; the array has more than two axes, so see {axes}", p.Name, widths)
	}
	return nil, option.Errorf("%s: %s; see {columns} and {transpose}", p.Name, widths)
}

// hasOtherHeader reports whether like has its names from another of the lines above p's data than p has. Earlier
// releases took a line of units, or a last comment, for the header of some files. The columns are then in their places.
func hasOtherHeader(p *part, like *Layout) bool {
	columns := like.indices()
	return p.Width == like.Width && slices.ContainsFunc(p.OtherHeaders, func(names []string) bool {
		return slices.EqualFunc(columns, like.Names, func(j int, name string) bool { return names[j] == name })
	})
}

// unused returns the columns of a table that are neither read nor keys.
func (s *Set) unused(p *part) []int {
	if p.Columns == nil {
		return nil
	}
	used := make([]bool, p.Width)
	for _, j := range p.request.Numbers {
		used[j] = true
	}
	return slices.DeleteFunc(table.Iota(p.Width), func(j int) bool { return used[j] || s.isTaken(p, j) })
}

// guardUnused warns of columns that may hold numbers and are left out by default. It has the scan watch the blank ones.
func (s *Set) guardUnused(p *part) {
	first := s.parts[0]
	for _, j := range s.unused(p) {
		switch c := p.Column(j); {
		case c.Blank:
			p.request.Watch = append(p.request.Watch, j)
			if c.Kind == table.Empty && c.Name != "" && p == first {
				s.warn("%s: %s has no values, so it is left out", p.Name, p.Title(j))
			}
		case c.Kind == table.Counter && p == first:
			s.warn("%s: %s looks like a row counter or a timestamp, so it is left out; --columns brings it back",
				p.Name, p.Title(j))
		case c.Kind == table.Number:
			twin := first.columnLike(Key{Column: j + 1, Name: c.Name}, p.Width)
			if !twin.exists() || first.Column(twin.Column-1).Kind != table.Counter {
				s.warn("%s: %s is left out, since %s has no numbers for it; see --columns", p.Name, p.Title(j), first.Name)
			}
		}
	}
}

func (s *Set) setLayout(p *part) error {
	columns := p.request.Numbers
	l := Layout{Width: p.Width, Table: p.Columns != nil, Target: s.opt.Target, Colour: s.opt.Colour}
	l.Precision, l.Axes = p.PrecisionOf(columns), s.opt.axes
	if values := s.opt.missing; values != nil {
		l.Missing, l.MoreMissing = values[0], append(l.MoreMissing, values[1:]...)
	}
	if p.keys[timeRole].exists() {
		l.MaxGap = s.opt.MaxGap
	}
	if len(columns) == p.Width && slices.IsSorted(columns) {
		l.Shape = p.Shape
	} else {
		for _, j := range columns {
			l.Columns = append(l.Columns, j+1)
		}
	}
	for i := 0; i < len(columns) && p.Named; i++ {
		l.Names = append(l.Names, p.Column(columns[i]).Name)
	}
	for r, k := range p.keys {
		*l.key(role(r)) = k.Key
	}
	if like := s.opt.Like; like != nil {
		l.Shape, l.ClassValues, l.Target = like.Shape, like.ClassValues, cmp.Or(l.Target, like.Target)
	}
	if s.opt.shape != nil {
		if l.Shape = s.opt.shape; shapeSize(l.Shape) != len(columns) {
			return option.Errorf("%s: {shape} %s takes %s, but its rows have %d", p.Name, s.opt.Shape,
				plural.Count(shapeSize(l.Shape), "column"), len(columns))
		}
	}
	s.layout = l
	s.noteUnused(p)
	return nil
}

// noteUnused records for the summary which columns are left out.
func (s *Set) noteUnused(p *part) {
	reasons := map[table.Kind]string{
		table.Counter: "counter", table.Date: "dates", table.Clock: "times", table.Text: "text", table.Empty: "empty",
	}
	var items []string
	for _, j := range s.unused(p) {
		if c := p.Column(j); c.Kind != table.Number && s.opt.Columns == "" {
			name, _ := strings.CutPrefix(p.Title(j), "column ")
			if c.Name != "" {
				name = table.Quote(c.Name)
			}
			items = append(items, fmt.Sprintf("%s (%s)", name, reasons[c.Kind]))
		}
	}
	if items != nil {
		s.notes = append(s.notes, "columns left out: "+list(items))
	}
}

func (s *Set) warn(format string, args ...any) {
	s.warnings = append(s.warnings, fmt.Sprintf(format, args...))
}
