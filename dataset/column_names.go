package dataset

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/option"
)

func validColumns(value string) bool {
	for field := range strings.SplitSeq(value, ",") {
		if r, numeric := parseSpan(field); numeric && !r.valid() || strings.TrimSpace(field) == "" {
			return false
		}
	}
	return true
}

// selectColumns returns the columns that the value of --columns names, in its order.
func selectColumns(info *table.Info, value string) ([]int, error) {
	return selectColumnsFor("{columns}", info, value)
}

// selectColumnsFor is selectColumns for any option, which is given as an error marks it.
func selectColumnsFor(marked string, info *table.Info, value string) ([]int, error) {
	var columns []int
	taken := make([]bool, info.Width)
	for fields := strings.Split(value, ","); len(fields) > 0; {
		r, used := firstSpan(info, fields)
		var named []int
		for j := r.from; j < r.to; j++ {
			named = append(named, j)
		}
		if used == 0 {
			named, used = matchingColumns(info, fields[0]), 1
		}
		if named == nil {
			return nil, option.Errorf("%s: "+marked+" names %s, but %s", info.Name, table.Quote(fields[0]), listColumns(info))
		}
		for _, j := range named {
			if taken[j] {
				return nil, option.Errorf("%s: "+marked+" names %s twice", info.Name, info.Title(j))
			}
			taken[j], columns = true, append(columns, j)
		}
		fields = fields[used:]
	}
	return columns, nil
}

// formatColumns is the inverse of selectColumns.
func formatColumns(columns []int) string {
	var fields []string
	for len(columns) > 0 {
		n, field := 1, strconv.Itoa(columns[0]+1)
		for n < len(columns) && columns[n] == columns[0]+n {
			n++
		}
		if n > 1 {
			field += "-" + strconv.Itoa(columns[0]+n)
		}
		fields, columns = append(fields, field), columns[n:]
	}
	return strings.Join(fields, ",")
}

// firstSpan resolves the first of fields, and returns how many it took: a name may itself hold commas.
func firstSpan(info *table.Info, fields []string) (r span, used int) {
	if r, ok := parseSpan(fields[0]); ok && r.from < info.Width && (r.to <= info.Width || r.to == openEnd) {
		return span{r.from, min(r.to, info.Width)}, 1
	}
	const mostCommas = 4
	for n := 1; n <= min(len(fields), mostCommas+1); n++ {
		if j := findColumn(info, strings.Join(fields[:n], ",")); j >= 0 {
			return span{j, j + 1}, n
		}
	}
	if r := listSpan(info, strings.TrimSpace(fields[0])); r.valid() {
		return r, 1
	}
	for at, c := range fields[0] {
		if c != '-' {
			continue
		}
		if from, to := findColumn(info, fields[0][:at]), findColumn(info, fields[0][at+1:]); 0 <= from && from <= to {
			return span{from, to + 1}, 1
		}
	}
	return span{}, 0
}

// matchingColumns returns the columns whose names fit a pattern with the wildcards * and ?.
func matchingColumns(info *table.Info, pattern string) (columns []int) {
	if !info.Named || !strings.ContainsAny(pattern, "*?") {
		return nil
	}
	expression := strings.NewReplacer(`\\`, `\\`, `\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(strings.TrimSpace(pattern)))
	matcher, err := regexp.Compile("^" + expression + "$")
	if err != nil {
		return nil // a pattern that is not UTF-8 fits no name
	}
	for j, c := range info.Columns {
		if matcher.MatchString(c.Name) {
			columns = append(columns, j)
		}
	}
	return columns
}

// listSpan returns the columns NAME[1], NAME[2] and so on, which a column of lists becomes.
func listSpan(info *table.Info, name string) span {
	first := namedColumn(info, name+"[1]")
	r := span{first, first}
	for first >= 0 && r.to < info.Width && info.Column(r.to).Name == fmt.Sprintf("%s[%d]", name, r.to-first+1) {
		r.to++
	}
	return r
}

// findColumn returns the column that a number from 1, a name or "last" stands for, or -1.
func findColumn(info *table.Info, name string) int {
	name = strings.TrimSpace(name)
	if n, err := strconv.Atoi(name); err == nil && n >= 1 && n <= info.Width {
		return n - 1
	}
	j := namedColumn(info, name)
	if j < 0 && name == "last" {
		return info.Width - 1
	}
	if j < 0 && name != "" { // "time" stands for "Time (ps)"
		return onlyColumn(info, func(c table.Column) bool {
			bare, _, hasUnit := strings.Cut(c.Name, " (")
			return hasUnit && strings.EqualFold(bare, name)
		})
	}
	return j
}

// namedColumn returns the only column of that name, in another letter case if need be, or -1.
func namedColumn(info *table.Info, name string) int {
	if name == "" {
		return -1
	}
	if j := onlyColumn(info, func(c table.Column) bool { return c.Name == name }); j >= 0 {
		return j
	}
	return onlyColumn(info, func(c table.Column) bool { return strings.EqualFold(c.Name, name) })
}

// nameIndex answers as namedColumn does, without a search of all columns for each name. A name that repeats maps to -1.
type nameIndex struct{ exact, folded map[string]int }

func newNameIndex(info *table.Info) nameIndex {
	index := nameIndex{map[string]int{}, map[string]int{}}
	add := func(columns map[string]int, name string, j int) {
		if _, repeats := columns[name]; repeats || name == "" {
			j = -1
		}
		columns[name] = j
	}
	for j, c := range info.Columns {
		add(index.exact, c.Name, j)
		add(index.folded, foldCase(c.Name), j)
	}
	return index
}

func (index nameIndex) column(name string) int {
	if j, found := index.exact[name]; found {
		return j
	}
	if j, found := index.folded[foldCase(name)]; found {
		return j
	}
	return -1
}

func foldCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// onlyColumn returns the column that matches, or -1 unless there is exactly one.
func onlyColumn(info *table.Info, matches func(table.Column) bool) int {
	if j := slices.IndexFunc(info.Columns, matches); j >= 0 && !slices.ContainsFunc(info.Columns[j+1:], matches) {
		return j
	}
	return -1
}

// listColumns says what columns there are to choose from.
func listColumns(info *table.Info) string {
	switch {
	case info.Width == 1 && info.Named:
		return "the only column is " + table.Quote(info.Columns[0].Name)
	case info.Width == 1:
		return "there is 1 column, without a name"
	case !info.Named:
		return fmt.Sprintf("there are %d columns, without names", info.Width)
	}
	names := make([]string, info.Width)
	for j, c := range info.Columns {
		names[j] = table.Quote(c.Name)
	}
	return fmt.Sprintf("the %d columns are %s", info.Width, list(names))
}

// list joins items for a message, leaving out the middle of a long list.
func list(items []string) string {
	const most = 16
	if len(items) > most {
		items = slices.Concat(items[:most-2], []string{"..."}, items[len(items)-1:])
	}
	return strings.Join(items, ", ")
}
