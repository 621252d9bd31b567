package natural

import (
	"regexp"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
)

// lastNumber splits a name into what precedes its last number, that number, and the digits of the number's fraction.
var lastNumber = regexp.MustCompile(`^(.*?)(-?\d+(?:[.,](\d+))?(?:e[-+]\d+)?)\D*$`)

// seriesValues returns the last number of each name, if they all begin alike up to it. Otherwise it returns nil.
func seriesValues(names []string) (values []float64) {
	prefix, hasPlain, endsInZero, lengths := "", false, false, map[int]bool{}
	for i, name := range names {
		match := lastNumber.FindStringSubmatch(name)
		if match == nil || i > 0 && match[1] != prefix {
			return nil
		}
		number, fraction := match[2], match[3]
		value, err := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
		if err != nil {
			return nil
		}
		prefix, values = match[1], append(values, value)
		hasPlain = hasPlain || number[0] != '-'
		endsInZero = endsInZero || len(fraction) > 1 && strings.HasSuffix(fraction, "0")
		lengths[len(fraction)] = true
	}
	if endsInZero && len(lengths) > 1 {
		return nil // they count from 1.9 to 1.10
	}
	if !hasPlain { // a dash in every name is a separator, as in frame-1
		floats.Scale(-1, values)
	}
	return values
}
