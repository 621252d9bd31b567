// Package natural puts names in the order in which people number things: frame2 comes before frame10.
package natural

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// fraction matches two numbers with a point between them.
var fraction = regexp.MustCompile(`\d\.\d+`)

// Sort sorts items by their names, whatever the letter case.
//
// Digits after a point are a decimal fraction, so t0.15 comes before t0.2. But if the names hold such a pair as 1.9 and
// 1.10, no one has written a fraction, and those digits count like any others.
func Sort[T any](items []T, name func(T) string) {
	longest, counts := 0, false
	for _, item := range items {
		for _, number := range fraction.FindAllString(name(item), -1) {
			longest = max(longest, len(number))
			counts = counts || len(number) > len("1.0") && strings.HasSuffix(number, "0")
		}
	}
	pad := func(number string) string { return number + strings.Repeat("0", longest-len(number)) }
	type keyed struct {
		key  string
		item T
	}
	list := make([]keyed, len(items))
	for i, item := range items {
		list[i] = keyed{strings.ToLower(name(item)), item}
		if longest > 0 && !counts {
			list[i].key = fraction.ReplaceAllStringFunc(list[i].key, pad)
		}
	}
	slices.SortStableFunc(list, func(a, b keyed) int { return compare(a.key, b.key) })
	for i := range list {
		items[i] = list[i].item
	}
}

// compare takes each run of digits as a whole number.
func compare(a, b string) int {
	for a != "" && b != "" {
		restA, restB := strings.TrimLeft(a, "0123456789"), strings.TrimLeft(b, "0123456789")
		order := cmp.Compare(a[0], b[0])
		if restA == a || restB == b {
			restA, restB = a[1:], b[1:]
		} else {
			x, y := strings.TrimLeft(a[:len(a)-len(restA)], "0"), strings.TrimLeft(b[:len(b)-len(restB)], "0")
			order = cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
	return cmp.Compare(len(a), len(b))
}
