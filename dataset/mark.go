package dataset

import (
	"fmt"
	"math"

	"github.com/lento/lento/dataset/internal/table"
)

// markSelection drops the rows that --rows and --where leave out, and marks those that have no label.
func (sc *scanner) markSelection(b *batch) error {
	for i := 0; i < b.Rows && sc.opt.rows != nil; i++ {
		if !sc.opt.rows.has(sc.row + i) {
			sc.states[i] = dropped
		}
	}
	for i, key := range b.keys[whereRole] {
		if !sc.opt.where.holds(key) {
			sc.states[i] = dropped
		}
	}
	// A 0 among labels is a class, even where a 0 among measurements is a gap.
	coded := sc.part.keys[labelRole].Column > 0 && sc.opt.code != 0 && !math.IsNaN(sc.opt.code)
	for i, label := range b.keys[labelRole] {
		if sc.states[i] == 0 && (label == "" || coded && keyNumber(label) == sc.opt.code) {
			sc.states[i] = lacking
			sc.censusOf(i).unlabelled++
		}
	}
	return nil
}

// markSequences marks where trials, values of --sequence and unbroken runs of time begin.
func (sc *scanner) markSequences(b *batch) error {
	if steps := sc.part.Steps; steps > 0 {
		for i := (steps - sc.row%steps) % steps; i < b.Rows; i += steps {
			sc.states[i] |= begins
		}
	}
	for i, key := range b.keys[sequenceRole] {
		if key == "" {
			sc.states[i] |= lacking
		} else if key != sc.sequence {
			sc.states[i], sc.sequence = sc.states[i]|begins, key
		}
	}
	for i, text := range b.keys[timeRole] {
		if text == "" || sc.states[i]&dropped != 0 {
			sc.states[i], sc.pace.lastText = sc.states[i]|lacking, ""
			continue
		}
		if sc.part.isLive() {
			sc.learnPace(text)
		}
		elapsed, ok := sc.pace.advance(text)
		if !ok {
			if err := sc.refuse(b, i, ": --time is %s, which is neither a number nor a date or time such as 2024-02-01 13:00:00",
				table.Quote(text)); err != nil {
				return err
			}
			continue
		}
		if sc.states[i]&begins == 0 && sc.pace.isJump(elapsed) {
			sc.censusOf(i).jumps++
			sc.states[i] |= begins
		}
	}
	return nil
}

// markValues marks the rows that lack a value, and refuses infinities.
func (sc *scanner) markValues(b *batch) error {
	code, width := sc.opt.code, sc.Columns()
	if math.IsNaN(code) && allFinite(b.Data) {
		return nil
	}
	rounded := code // as a float32 array holds it
	if sc.part.Columns == nil && math.Abs(code) < math.MaxFloat32 {
		rounded = float64(float32(code))
	}
	for i, state := range sc.states {
		row := b.Data[i*width : (i+1)*width]
		if state&dropped != 0 || math.IsNaN(code) && allFinite(row) {
			continue
		}
		gaps, last, census := 0, 0, sc.censusOf(i)
		for j, v := range row {
			switch {
			case math.IsNaN(v) || v == code || v == rounded:
				gaps, last = gaps+1, j
				census.columns[j].lacks++
			case math.IsInf(v, 0):
				if err := sc.refuse(b, i, ", %s: the value is infinite; if it stands for a missing one, give --missing %v",
					sc.part.Title(sc.part.request.Numbers[j]), v); err != nil {
					return err
				}
			}
		}
		if gaps == 1 {
			census.columns[last].alone++
		}
		if gaps > 0 {
			sc.states[i] |= lacking
		}
		if gaps == width && state&lacking != 0 && b.keys[labelRole] != nil && b.keys[labelRole][i] == "" {
			census.unlabelled-- // the row is empty, and the label the least of it
		}
	}
	return nil
}

// place names row i of b for a message.
func (sc *scanner) place(b *batch, i int) string {
	if len(b.Lines) > 0 {
		return fmt.Sprintf("%s, line %d", sc.part.Name, b.Lines[i])
	}
	return fmt.Sprintf("%s, row %d", sc.part.Name, sc.row+i+1)
}
