package audit

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Outlier is a value far outside the range of the others in its column.
type Outlier struct {
	Column int
	Value  float64
	// IsCode is set if it is a number that people choose to stand for a missing value. Otherwise it holds nearly all the
	// variance of its column, alone or with a few others, and At says where it was first seen.
	IsCode bool
	At     Place
}

// Outliers returns the different values that look like codes or fill values.
func (a *Audit) Outliers() (found []Outlier) {
	seen := map[float64]bool{}
	add := func(o Outlier) {
		if !seen[o.Value] {
			seen[o.Value], found = true, append(found, o)
		}
	}
	for j := range a.ranges {
		c := &a.ranges[j]
		for _, e := range []end{{&c.low, &c.high, 1}, {&c.high, &c.low, -1}} {
			codes := e.codes()
			if e.counts[0] == 1 || codes == nil { // for a single cell, its row is the more useful thing to know
				if e.isSpike(a.rows, a.sampled) || e.hasSpikes(a.rows) {
					add(Outlier{Column: j, Value: e.value(0), At: e.at})
				}
			}
			for _, v := range codes {
				add(Outlier{Column: j, Value: v, IsCode: true})
			}
		}
	}
	return found
}

// end is the low or the high end of a column. sign turns its values into those of the column.
type end struct {
	*extreme
	other *extreme
	sign  float64
}

// value returns the value that has k others outside it.
func (e end) value(k int) float64 { return e.sign * e.values[k] }

// gap returns the distance from value k to the next one inside it.
func (e end) gap(k int) float64 { return e.values[k+1] - e.values[k] }

// spread returns the range of all values but the outermost of this end.
func (e end) spread() float64 { return -e.other.values[0] - e.values[1] }

// core returns the range without any of the values that may be fill values. It is not positive if there are few different ones.
func (e end) core() float64 { return -e.other.values[depth-1] - e.values[depth-1] }

// codes returns the outermost values, if they lie apart from the others and are all numbers that serve as codes.
func (e end) codes() (codes []float64) {
	for k := 0; k < depth-1 && isCodeNumber(e.value(k)); k++ {
		if e.core() > 0 && e.gap(k) > 10*e.core() {
			for i := len(codes); i <= k; i++ {
				codes = append(codes, e.value(i))
			}
		}
	}
	if codes == nil && e.isRecurringCode() {
		return []float64{e.value(0)}
	}
	return codes
}

// isRecurringCode reports whether the outermost value is a usual code, and recurs. It then need not lie as far out.
func (e end) isRecurringCode() bool {
	if e.counts[0] < 2 || !(e.spread() > 0 && e.gap(0) > e.spread()/2) {
		return false
	}
	v := e.value(0)
	isRound := v <= -100 && math.Mod(v, 100) == 0 && e.values[1] > v/2
	return isRound || isNines(v) || isIntegerLimit(v) || isCodeNumber(v) && e.gap(0) > 10*e.spread()
}

// isCodeNumber reports whether v is a number such as -999.9, 8888, 65535 or 1e20.
func isCodeNumber(v float64) bool {
	if math.Abs(v) < 300 {
		return false // 99 is too often a measurement
	}
	digits := Format(math.Abs(v))
	isRepeated := math.Abs(v) >= 1111 && strings.Trim(digits, digits[:1]) == ""
	isPowerOfTen := math.Abs(v) >= 1e6 && (digits[0] == '1' && strings.Trim(digits[1:], "0") == "" || strings.HasPrefix(digits, "1e"))
	return isNines(v) || isIntegerLimit(v) || isRepeated || isPowerOfTen
}

func isNines(v float64) bool {
	return math.Abs(v) >= 99 && strings.Trim(Format(math.Abs(v)), "9.") == ""
}

// isIntegerLimit reports whether v has the digits of an end of the 16-bit or 32-bit integers, as 65535 and -3276.8 have.
func isIntegerLimit(v float64) bool {
	digits := strings.Replace(Format(math.Abs(v)), ".", "", 1)
	return math.Abs(v) > 300 && slices.Contains([]string{"32767", "32768", "65535"}, digits) ||
		slices.Contains([]float64{math.MaxInt32, -math.MinInt32, math.MaxUint32}, math.Abs(v))
}

// isSpike reports whether the outermost value holds nearly all the variance of so many rows, of which some were sampled.
func (e end) isSpike(rows, sampled int) bool {
	const huge = 1e30 // the fill values of netCDF, and the limits of float32, lie beyond it
	outermost, next := e.values[0], e.values[1]
	switch {
	case math.IsInf(next, 0):
		return false // the column is constant
	case math.Abs(outermost) >= huge && math.Abs(next) < 1e-6*math.Abs(outermost):
		return true
	case rows < leastRows || 4*int(max(e.counts[0], e.other.counts[0])) > sampled:
		return false // a column of a few states, or one that is mostly 0
	case e.counts[0] > 1 && (outermost == 0 || e.gap(0) < 1000*e.spread()):
		return false // a machine that is off now and then
	}
	// The others vary by at most half their range, so they then hold less than 1% of the variance.
	return e.gap(0) > 5*math.Sqrt(float64(rows))*e.spread()
}

// hasSpikes reports whether a few different values together hold nearly all the variance. Each then hides the others from
// [end.isSpike].
func (e end) hasSpikes(rows int) bool {
	if rows < leastRows || e.core() <= 0 {
		return false
	}
	least := max(1000, 5*math.Sqrt(float64(rows))) * e.core()
	for k := 0; k < depth-1 && e.values[k] != 0; k++ { // 0 is a machine that is off
		if e.gap(k) > least {
			return true
		}
	}
	return false
}

// Format writes a value with the fewest digits that stand for it, as a float32 if it is one.
func Format(v float64) string {
	bits, style := 64, byte('f')
	if float64(float32(v)) == v {
		bits = 32
	}
	if math.Abs(v) >= 1e9 {
		style = 'g'
	}
	return strconv.FormatFloat(v, style, -1, bits)
}
