package dataset

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// span is the indices from one, counted from 0, up to another.
type span struct{ from, to int }

// spans is a selection of rows, in order. Nil selects all.
type spans []span

const openEnd = math.MaxInt

// parseSpan reads 5, 5-9, 5- or -9, which count from 1 and include both ends.
func parseSpan(text string) (span, bool) {
	first, last, isRange := strings.Cut(strings.ReplaceAll(text, " ", ""), "-")
	if !isRange {
		last = first
	}
	from, okFrom := parseBound(first, 1)
	to, okTo := parseBound(last, openEnd)
	return span{from - 1, to}, okFrom && okTo && first+last != ""
}

func parseBound(text string, absent int) (int, bool) {
	if text == "" {
		return absent, true
	}
	n, err := strconv.Atoi(text)
	return n, err == nil
}

func (s span) valid() bool { return s.from >= 0 && s.from < s.to }

func (s *settings) parseRows(value string) bool {
	for field := range strings.SplitSeq(value, ",") {
		r, ok := parseSpan(field)
		if !ok || !r.valid() || s.rows != nil && r.from < s.rows.end() {
			return false
		}
		s.rows = append(s.rows, r)
	}
	return true
}

func (s spans) has(row int) bool {
	return s == nil || slices.ContainsFunc(s, func(r span) bool { return r.from <= row && row < r.to })
}

// end returns the index after the last selected row.
func (s spans) end() int {
	if s == nil {
		return openEnd
	}
	return s[len(s)-1].to
}

// count returns how many of so many rows are selected.
func (s spans) count(rows int) (n int) {
	if s == nil {
		return rows
	}
	for _, r := range s {
		n += max(min(r.to, rows)-r.from, 0)
	}
	return n
}

// nth returns the selected row that has n selected rows before it.
func (s spans) nth(n int) int {
	for _, r := range s {
		if n < r.to-r.from {
			return r.from + n
		}
		n -= r.to - r.from
	}
	if s != nil {
		return s.end()
	}
	return n
}
