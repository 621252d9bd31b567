package dataset

import (
	"os"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/text"
)

// textOptions says how to read f as a text table.
func (s *Set) textOptions(f *file) text.Options {
	if f.holdsKeys {
		return text.Options{Keys: true, KeyName: f.member, Charset: s.opt.charset}
	}
	opt := text.Options{
		Delimiter: s.opt.delimiter, Decimal: s.opt.decimal, Header: s.opt.Header, Charset: s.opt.charset,
		Missing: s.opt.missingWords, // a number is compared by its value, and for every format alike
	}
	if s.opt.Transpose {
		return opt // the names are then in a column
	}
	if s.opt.Like != nil {
		opt.ModelNames = s.opt.Like.Names
	} else if len(s.parts) > 0 && s.parts[0].Named {
		for _, c := range s.parts[0].Columns {
			opt.ModelNames = append(opt.ModelNames, c.Name)
		}
	}
	names := strings.Split(s.opt.Columns+","+s.opt.Time, ",")
	names = append(names, s.opt.Labels, s.opt.Sequence, s.opt.GroupBy, s.opt.RowWeights, s.opt.LogWeights)
	if s.opt.where != nil {
		names = append(names, s.opt.where.key)
	}
	for _, name := range names {
		name = strings.TrimSpace(name)
		_, isPosition := parseSpan(name)
		if _, err := os.Stat(name); name != "" && !isPosition && name != "last" && name != "file" && err != nil {
			opt.AskedNames = append(opt.AskedNames, name)
		}
	}
	return opt
}

// warnOfIdleOptions warns of each option that was given, and changes nothing for this data.
func (s *Set) warnOfIdleOptions(given Options) {
	first := s.parts[0]
	hasText := slices.ContainsFunc(s.parts, (*part).isText)
	hasTextKeys := slices.ContainsFunc(first.keys[:], func(k keySource) bool { return k.vector != nil && isText(k.vector.table) })
	hasPictures := slices.ContainsFunc(s.parts, func(p *part) bool { return p.pictures() != nil })
	hasLabels := first.keys[labelRole].exists()
	hasWords := s.opt.missingWords != nil && given.Missing != ""
	for _, o := range []struct {
		isIdle       bool
		flag, object string
	}{
		{given.Colour && given.Like == nil && !hasPictures, "--colour", "PNG and JPEG pictures"},
		{given.Delimiter != "" && !hasText, "--delimiter", "text tables"},
		{given.Decimal != "" && !hasText, "--decimal", "text tables"},
		{given.Header != "" && !hasText, "--header", "text tables"},
		{given.Encoding != "" && !hasText && !hasTextKeys, "--encoding", "text tables"},
		{hasWords && !hasText, "--missing with a word", "text tables"},
		{given.Target != "" && given.Like == nil && !hasLabels, "--target", "data with --labels"},
		{given.ClassValues != "" && given.Like == nil && !hasLabels, "--class-values", "data with --labels"},
		{given.MaxGap != 0 && !first.keys[timeRole].exists(), "--max-gap", "data with --time"},
	} {
		if o.isIdle && s.opt.shards == 1 {
			s.warn("%s: %s is for %s, and changes nothing here", s.name(), o.flag, o.object)
		}
	}
}

// laterWarnings returns the warnings that reading the text tables has brought up.
func (s *Set) laterWarnings() (warnings []string) {
	seen := map[*text.Table]bool{nil: true}
	add := func(t *text.Table) {
		if !seen[t] {
			seen[t], warnings = true, append(warnings, t.LaterWarnings()...)
		}
	}
	for _, p := range s.parts {
		add(textOf(p.file.table))
		for _, k := range p.keys {
			if k.vector != nil {
				add(textOf(k.vector.table))
			}
		}
	}
	return warnings
}

func (p *part) isText() bool { return isText(p.file.table) }

func isText(t any) bool { return textOf(t) != nil }

// textOf returns t if it is a text table, and otherwise nil.
func textOf(t any) *text.Table {
	if live, ok := t.(*text.Live); ok {
		return live.Table
	}
	table, _ := t.(*text.Table)
	return table
}
