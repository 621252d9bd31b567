package audit

import "math"

// wrap counts the steps of a column whose range is one turn.
type wrap struct {
	steps  int
	jumps  int // of nearly a turn
	middle int // of about half a turn, which noise has more of than jumps
}

// leastJumps is more than the two that one wrong value makes.
const leastJumps = 3

// turn returns the length of the range of column j if that is one turn in radians or degrees, and otherwise 0.
func (a *Audit) turn(j int) float64 {
	low, high := a.ranges[j].within(0)
	if high-low < 6 && !a.columns[j].Periodic {
		return 0 // it is short of either turn
	}
	nextLow, nextHigh := a.ranges[j].within(1)
	for _, turn := range []float64{2 * math.Pi, 360} {
		slack := turn / 1000
		isWithin := low > -turn/2-slack && high < turn/2+slack || low > -slack && high < turn+slack
		// The next values must reach the ends too, or else one outlier could make the range.
		isFilled := high-low > 0.96*turn && nextHigh-nextLow > 0.92*turn
		if isWithin && (isFilled || a.columns[j].Periodic) {
			return turn
		}
	}
	return 0
}

// isNoise reports whether column j has shown too many steps of half a turn to be an angle.
func (a *Audit) isNoise(j int) bool {
	return a.wraps[j].middle > leastRows+4*a.wraps[j].jumps && !a.columns[j].Periodic
}

func (a *Audit) addToWraps(r Rows) {
	const enough = 1 << 16        // steps
	if a.turningAt != a.sampled { // only a sampled row changes the ranges
		a.turning, a.turningAt = a.turning[:0], a.sampled
		for j := range a.wraps {
			if !a.isNoise(j) && a.turn(j) > 0 {
				a.turning = append(a.turning, j)
			}
		}
	}
	for _, j := range a.turning {
		w, turn := &a.wraps[j], a.turn(j)
		if a.isNoise(j) || w.steps > enough && w.jumps >= leastJumps {
			continue
		}
		for k, i := range r.Usable[1:] {
			if r.Usable[k] != i-1 {
				continue
			}
			switch step := math.Abs(r.Data[i*a.width+j]-r.Data[(i-1)*a.width+j]) / turn; {
			case step > 0.8:
				w.jumps++
			case step > 0.3 && step < 0.7:
				w.middle++
			}
			w.steps++
		}
	}
}

// Angles returns the columns that jump by one turn between the two ends of their range, or are said to be angles.
func (a *Audit) Angles() (columns []int) {
	for j, w := range a.wraps {
		isEvident := w.steps >= leastRows && w.jumps >= leastJumps && w.middle <= w.jumps && 2*w.jumps < w.steps
		if a.turn(j) > 0 && (isEvident || a.columns[j].Periodic) {
			columns = append(columns, j)
		}
	}
	return columns
}

// IsInDegrees reports whether the range of column j is one turn in degrees.
func (a *Audit) IsInDegrees(j int) bool { return a.turn(j) == 360 }
