package audit

import (
	"math"
	"strconv"
	"strings"
)

// valueRange follows both ends of a column's values. high holds the smallest of the negated values.
type valueRange struct{ low, high extreme }

// extreme is the smallest value of a sample, how often and where it first occurs, and the next smallest.
type extreme struct {
	value, next float64
	count       int
	at          Place
}

var emptyRange = valueRange{
	low:  extreme{value: math.Inf(1), next: math.Inf(1)},
	high: extreme{value: math.Inf(1), next: math.Inf(1)},
}

// add takes a value that is below e.next.
func (e *extreme) add(v float64, at Place) {
	switch {
	case v > e.value:
		e.next = v
	case v == e.value:
		e.count++
	default:
		*e = extreme{value: v, next: e.value, count: 1, at: at}
	}
}

// addToRanges looks at every row at first. Later it takes so few that it costs next to nothing, and those that the
// screen found to be far out.
func (a *Audit) addToRanges(r Rows) {
	const thorough, sparse = 1 << 17, 251
	if a.sampled*a.width < thorough {
		for _, i := range r.Usable {
			a.addRow(r, i)
		}
		a.screen.stale = a.sampled*a.width >= thorough
		return
	}
	if !a.screen.foundFar {
		for k := (sparse - a.rows%sparse) % sparse; k < len(r.Usable); k += sparse {
			a.addRow(r, r.Usable[k])
		}
		return
	}
	for k, i := range r.Usable {
		isFar := a.screen.far[i/a.screen.rows] && !a.screen.isNear(r.Data[i*a.width:(i+1)*a.width])
		if isFar || (a.rows+k)%sparse == 0 {
			a.addRow(r, i)
		}
		a.screen.stale = a.screen.stale || isFar
	}
}

func (a *Audit) addRow(r Rows, i int) {
	at := Place{r.First.File, r.First.Row + i}
	row := r.Data[i*a.width : (i+1)*a.width]
	ranges := a.ranges[:len(row)]
	for j, v := range row {
		c := &ranges[j]
		if v < c.low.next {
			c.low.add(v, at)
		}
		if -v < c.high.next {
			c.high.add(-v, at)
		}
	}
	a.sampled++
}

// Outlier is a value far outside the range of the others in its column.
type Outlier struct {
	Column int
	Value  float64
	At     Place // where it was first seen
	// IsCode is set if it recurs, and is a number that people choose to stand for a missing value. Otherwise it holds
	// nearly all the variance of its column.
	IsCode bool
}

// Outliers returns the different values that look like codes or fill values, at most one for each end of a column.
func (a *Audit) Outliers() (found []Outlier) {
	seen := map[float64]bool{}
	for j, c := range a.ranges {
		for _, end := range []struct {
			e, other extreme
			sign     float64
		}{{c.low, c.high, 1}, {c.high, c.low, -1}} {
			v := end.sign * end.e.value
			isCode := isCode(end.e, end.other, v)
			if !seen[v] && (isCode || a.isSpike(end.e, end.other)) {
				seen[v], found = true, append(found, Outlier{j, v, end.e.at, isCode})
			}
		}
	}
	return found
}

// isCode reports whether the end e of a column, which has the value v, is a round number or one such as 999.9 or 8888,
// and recurs far outside the range of the others.
func isCode(e, other extreme, v float64) bool {
	gap, spread := e.next-e.value, -other.value-e.next
	if e.count < 2 || !(spread > 0 && gap > spread/2) {
		return false
	}
	digits := Format(math.Abs(v))
	nines := math.Abs(v) >= 99 && strings.Trim(digits, "9.") == ""
	repeated := math.Abs(v) >= 1111 && strings.Trim(digits, digits[:1]) == "" && gap > 10*spread
	round := v <= -100 && math.Mod(v, 100) == 0 && e.next > v/2
	return nines || repeated || round
}

// isSpike reports whether the end e of a column holds nearly all its variance.
func (a *Audit) isSpike(e, other extreme) bool {
	const huge = 1e30 // the fill values of netCDF, and the limits of float32, lie beyond it
	gap, spread := e.next-e.value, -other.value-e.next
	switch {
	case math.IsInf(e.next, 0):
		return false // the column is constant
	case math.Abs(e.value) >= huge:
		return math.Abs(e.next) < 1e-6*math.Abs(e.value)
	case a.rows < leastRows || 4*max(e.count, other.count) > a.sampled:
		return false // a column of a few states, or one that is mostly 0
	case e.count > 1 && (e.value == 0 || gap < 1000*spread):
		return false // a machine that is off now and then
	}
	// The others vary by at most half their range, so they then hold less than 1% of the variance.
	return gap > 5*math.Sqrt(float64(a.rows))*spread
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
