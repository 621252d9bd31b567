// Package plural counts things in messages.
package plural

import (
	"strconv"
	"strings"
)

// Count returns "1 row" or "2 rows".
func Count[N int | int64](n N, noun string) string {
	return strconv.FormatInt(int64(n), 10) + " " + Noun(n, noun)
}

// Noun returns the form of a regular noun that goes with n.
func Noun[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
		return noun
	case strings.HasSuffix(noun, "s"):
		return noun + "es"
	}
	return noun + "s"
}

// List returns "a", "a and b" or "a, b and c". Of more than most names, the last ones are counted as others.
func List(names []string, most int) string {
	if len(names) > most {
		names = append(names[:most-1:most-1], Count(len(names)-most+1, "other"))
	}
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}
