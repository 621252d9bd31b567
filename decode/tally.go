package decode

import (
	"maps"
	"math"
	"slices"
)

// maxCells bounds the memory of a tally.
const maxCells = 1 << 18

// tally counts numbers in bounded memory. Each distinct number has a cell of its own until there are too many. From
// then on numbers share a cell if they differ only in their last bits, and the counts stay exact.
type tally struct {
	cells   map[int64]cell
	dropped int // the bits that no longer tell numbers apart
}

// cell stands for the numbers in an interval.
type cell struct {
	count       int
	least, mean float64
}

func (c cell) with(other cell) cell {
	if c.count == 0 {
		return other
	}
	count := c.count + other.count
	if c.mean != other.mean {
		share := float64(other.count) / float64(count)
		c.mean = (1-share)*c.mean + share*other.mean
	}
	return cell{count, min(c.least, other.least), c.mean}
}

// add counts v count times.
func (t *tally) add(v float64, count int) {
	key := int64(math.Float64bits(math.Abs(v))) // in the order of the numbers
	if v < 0 {
		key = -key
	}
	if t.cells == nil {
		t.cells = map[int64]cell{}
	}
	old := t.cells[key>>t.dropped]
	t.cells[key>>t.dropped] = old.with(cell{count, v, v})
	if len(t.cells) > maxCells {
		t.coarsen()
	}
}

// coarsen drops the fewest bits that free a quarter of the cells.
func (t *tally) coarsen() {
	keys := slices.Sorted(maps.Keys(t.cells))
	bits := 0
	for left := len(keys); left > maxCells*3/4; {
		bits, left = bits+1, 1
		for i, key := range keys[1:] {
			if key>>bits != keys[i]>>bits {
				left++
			}
		}
	}
	merged := make(map[int64]cell, maxCells)
	for _, key := range keys {
		merged[key>>bits] = merged[key>>bits].with(t.cells[key])
	}
	t.cells, t.dropped = merged, t.dropped+bits
}

// sorted returns the cells in ascending order.
func (t *tally) sorted() []cell {
	cells := make([]cell, 0, len(t.cells))
	for _, key := range slices.Sorted(maps.Keys(t.cells)) {
		cells = append(cells, t.cells[key])
	}
	return cells
}

func total(cells []cell) (count int) {
	for _, c := range cells {
		count += c.count
	}
	return count
}

// median is NaN if nothing was counted.
func (t *tally) median() float64 {
	cells := t.sorted()
	at := func(rank int) float64 {
		for _, c := range cells {
			rank -= c.count
			if rank < 0 {
				return c.mean
			}
		}
		return math.NaN()
	}
	n := total(cells)
	return at((n-1)/2)/2 + at(n/2)/2
}
