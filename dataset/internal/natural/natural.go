// Package natural puts names in the order in which people number things: frame2 comes before frame10.
package natural

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Sort sorts items by their names, whatever the letter case.
//
// Digits after a point are a decimal fraction, so t0.15 comes before t0.2. But where they run from 1.9 to 1.10, they
// count like any others. The zero at the end tells them apart: fractions either have none, or are all of one length.
//
// Names that differ only in their last number may also give it a sign, an exponent or a decimal comma.
func Sort[T any](items []T, name func(T) string) {
	type keyed struct {
		key   string
		value float64
		item  T
	}
	list, names, places := make([]keyed, len(items)), make([]string, len(items)), map[int]place{}
	for i, item := range items {
		list[i] = keyed{key: strings.ToLower(name(item)), item: item}
		names[i] = list[i].key
		notePlaces(places, list[i].key)
	}
	for i, value := range seriesValues(names) {
		list[i].value = value
	}
	for i := 0; i < len(list) && len(places) > 0; i++ {
		list[i].key = padFractions(list[i].key, places)
	}
	slices.SortStableFunc(list, func(a, b keyed) int { return cmp.Or(cmp.Compare(a.value, b.value), compare(a.key, b.key)) })
	for i := range list {
		items[i] = list[i].item
	}
}

var number = regexp.MustCompile(`\d+(\.\d+)?`)

// place describes the digits after the point in the first number of each name, or in the second, and so on.
type place struct {
	longest    int
	endsInZero bool
}

func notePlaces(places map[int]place, name string) {
	for k, found := range number.FindAllString(name, -1) {
		if _, digits, ok := strings.Cut(found, "."); ok {
			p := places[k]
			places[k] = place{max(p.longest, len(digits)), p.endsInZero || len(digits) > 1 && strings.HasSuffix(digits, "0")}
		}
	}
}

// padFractions gives all the fractions in one place the same length, so that they compare as whole numbers do.
func padFractions(name string, places map[int]place) string {
	k := -1
	return number.ReplaceAllStringFunc(name, func(found string) string {
		k++
		p, ok := places[k]
		if !ok || p.endsInZero {
			return found
		}
		whole, digits, _ := strings.Cut(found, ".")
		return whole + "." + digits + strings.Repeat("0", p.longest-len(digits))
	})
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
