package audit

import "math"

// valueRange follows both ends of a column's values. high holds the smallest of the negated values.
type valueRange struct{ low, high extreme }

// depth is the number of different values that are kept of each end. All but the last may be fill values.
const depth = 4

// extreme holds the smallest different values of a sample in rising order, how often they occur, and where the very
// smallest first did.
type extreme struct {
	values [depth]float64
	counts [depth - 1]int32
	at     Place
}

var (
	emptyEnd   = extreme{values: [depth]float64{math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)}}
	emptyRange = valueRange{low: emptyEnd, high: emptyEnd}
)

// within returns the ends of the range that remains without the k outermost values of each end.
func (r *valueRange) within(k int) (low, high float64) { return r.low.values[k], -r.high.values[k] }

// add takes a value that is below the last of e.values.
func (e *extreme) add(v float64, at Place) {
	k := 0
	for v > e.values[k] {
		k++
	}
	if v == e.values[k] {
		e.counts[k] = min(e.counts[k], math.MaxInt32-1) + 1
		return
	}
	copy(e.values[k+1:], e.values[k:])
	e.values[k] = v
	if k < len(e.counts) {
		copy(e.counts[k+1:], e.counts[k:])
		e.counts[k] = 1
	}
	if k == 0 {
		e.at = at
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
		if v < c.low.values[depth-1] {
			c.low.add(v, at)
		}
		if -v < c.high.values[depth-1] {
			c.high.add(-v, at)
		}
	}
	a.sampled++
}
