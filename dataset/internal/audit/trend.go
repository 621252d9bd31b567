package audit

import (
	"math"
	"slices"
)

// trend follows the changes of one column, for as long as it may be a clock or a run number. A signal is ruled out as
// both within a few rows, and then costs nothing more.
type trend struct {
	column  int
	value   float64
	file    int // of the last change
	since   int // the usable row at which the column took this value
	changes int
	line    line
	runs    runs
}

// line tests whether a column is nearly a straight line in the row number, but for restarts and pauses.
type line struct {
	ruledOut  bool
	direction float64 // of the first step
	distance  float64 // the sum of the steps in that direction
	squares   float64 // and of their squares
	restarts  int
	firstRow  int
	// These are sums over the changes, of the row x and the distance y.
	x, y, xx, xy, yy float64
}

// runs tests whether a column holds whole numbers that are constant over long runs, and never return.
type runs struct {
	ruledOut          bool
	earlier           []float64 // values in this file, the latest few
	skips             bool      // some value is not one more than the last
	shortest, longest int       // of the runs that have ended
}

func (a *Audit) addToTrends(r Rows) {
	last := r.Usable[len(r.Usable)-1]
	kept := a.trends[:0]
	for _, c := range a.trends {
		if a.rows == 0 {
			c.value, c.file = r.Data[r.Usable[0]*a.width+c.column], r.First.File
		}
		// A constant column is not walked through. One that only returns to its value is ruled out later, or never changes.
		low, high := a.ranges[c.column].within(0)
		isConstant := r.Data[last*a.width+c.column] == c.value && low == c.value && high == c.value
		for k := 0; k < len(r.Usable) && !isConstant && !c.isRuledOut(); k++ {
			if v := r.Data[r.Usable[k]*a.width+c.column]; v != c.value {
				c.change(v, a.rows+k, k == 0 && r.First.File != c.file)
			}
		}
		if c.file != r.First.File {
			c.file, c.runs.earlier = r.First.File, nil
		}
		if !c.isRuledOut() {
			kept = append(kept, c)
		}
	}
	a.trends = kept
}

func (c *trend) isRuledOut() bool { return c.line.ruledOut && c.runs.ruledOut }

// change notes that the column takes another value at the given usable row, which may be the first of a file.
func (c *trend) change(v float64, row int, beginsFile bool) {
	if !c.line.ruledOut {
		c.line.add(v-c.value, row, c.changes, beginsFile)
	}
	if !c.runs.ruledOut {
		c.runs.add(c.value, v, row-c.since, beginsFile)
	}
	c.value, c.since, c.changes = v, row, c.changes+1
}

func (l *line) add(step float64, row, earlierSteps int, beginsFile bool) {
	const (
		shortestRestart  = 5  // steps back
		shortestRise     = 25 // steps for each restart, on average, so that an hour of the day is no clock
		shortestPause    = 20 // steps
		stepsBeforePause = 8  // to tell the usual one
	)
	if earlierSteps == 0 {
		l.direction, l.firstRow = math.Copysign(1, step), row
	}
	step *= l.direction
	usual := l.distance / float64(max(earlierSteps, 1))
	if beginsFile || earlierSteps >= stepsBeforePause && step > shortestPause*usual {
		step = usual
	} else if step < 0 {
		l.restarts++
		l.ruledOut = -step < shortestRestart*usual || shortestRise*l.restarts > earlierSteps
		step = usual
	}
	l.distance, l.squares = l.distance+step, l.squares+step*step
	x, y := float64(row), l.distance
	l.x, l.y, l.xx, l.xy, l.yy = l.x+x, l.y+y, l.xx+x*x, l.xy+x*y, l.yy+y*y
}

func (r *runs) add(from, to float64, length int, beginsFile bool) {
	const shortestRun, remembered = 4, 256
	r.ruledOut = from != math.Trunc(from) || to != math.Trunc(to) || length < shortestRun ||
		!beginsFile && slices.Contains(r.earlier, to)
	if r.ruledOut {
		return
	}
	if r.shortest == 0 || length < r.shortest {
		r.shortest = length
	}
	r.longest, r.skips = max(r.longest, length), r.skips || to != from+1
	r.earlier = append(r.earlier[max(len(r.earlier)-remembered, 0):], from)
}

// Lines returns the columns that are nearly straight lines in the row number, as a clock or an index is.
func (a *Audit) Lines() (columns []int) {
	const (
		leastExplained = 0.999 // of the variance, if the steps are even
		mostUneven     = 1     // as the times of independent events are
		slowestTick    = 8     // rows for each change
	)
	for _, c := range a.trends {
		l, n := c.line, float64(c.changes)
		if l.ruledOut || c.changes < leastRows-1 || slowestTick*c.changes < a.rows || 10*(c.since-l.firstRow) < 9*a.rows {
			continue
		}
		// Independent steps whose variance is v times their squared mean leave about 0.8 v / n of the variance unexplained.
		unevenness := min(n*l.squares/(l.distance*l.distance)-1, mostUneven)
		covariance := l.xy - l.x*l.y/n
		if covariance*covariance > (leastExplained-4*unevenness/n)*(l.xx-l.x*l.x/n)*(l.yy-l.y*l.y/n) {
			columns = append(columns, c.column)
		}
	}
	return columns
}

// RunNumbers returns the columns that number the runs of which the rows consist. A setting that was changed once or
// twice looks the same, so it takes a name, or runs that count up and are many or of like length.
func (a *Audit) RunNumbers() (columns []int) {
	const many = 6
	for _, c := range a.trends {
		r, count, lastLength := c.runs, c.changes+1, a.rows-c.since
		isAlike := count >= 3 && min(r.shortest, lastLength) >= 10 && max(r.longest, lastLength) <= 2*min(r.shortest, lastLength)
		if !r.ruledOut && count > 1 && (a.columns[c.column].NamesRuns || !r.skips && (isAlike || count >= many)) {
			columns = append(columns, c.column)
		}
	}
	return columns
}
