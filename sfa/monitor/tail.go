package monitor

import (
	"math"
	"slices"
)

// tail counts values that are not negative, and keeps the largest, which is all that a high quantile needs.
type tail struct {
	largest []float64
	least   float64 // no value that was dropped is above it
	count   int
	sum     float64
}

// add keeps at least the keep largest values so far, in room for twice as many.
func (t *tail) add(v float64, keep int) {
	t.count, t.sum = t.count+1, t.sum+v
	if v < t.least {
		return
	}
	t.largest = append(t.largest, v)
	if len(t.largest) == 2*keep {
		slices.Sort(t.largest)
		t.largest = slices.Delete(t.largest, 0, keep)
		t.least = t.largest[0]
	}
}

// quantile interpolates linearly between the least value, at 0, and the largest, at 1. It must lie among those kept.
func (t *tail) quantile(p float64) float64 {
	values := t.largest
	slices.Sort(values)
	below, fraction := math.Modf(p * float64(t.count-1))
	i := int(below) - (t.count - len(values))
	return values[i] + fraction*(values[min(i+1, len(values)-1)]-values[i])
}
