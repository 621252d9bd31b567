package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lento/lento/dataset/internal/audit"
	"github.com/lento/lento/dataset/internal/table"
)

// markSelection drops the rows that --rows and --where leave out.
func (sc *scanner) markSelection(b *batch) error {
	for i := 0; i < b.Rows && sc.opt.rows != nil; i++ {
		if !sc.opt.rows.has(sc.row + i) {
			sc.states[i] = dropped
		}
	}
	unselected := dropped
	if sc.part.isInterleaved {
		unselected |= between // the times tell where the selected rows have a gap
	}
	for i, key := range b.keys[whereRole] {
		if !sc.opt.where.holds(key) {
			sc.states[i] = unselected
		}
	}
	return nil
}

// markUnlabelled marks the rows that have no label.
func (sc *scanner) markUnlabelled(b *batch) error {
	isCoded := sc.part.keys[labelRole].Column > 0 && sc.part.codes != nil
	isCode := func(label string) bool {
		v := keyNumber(label)
		return v != 0 && slices.Contains(sc.part.codes, v) // a 0 among labels is a class, even where a 0 among measurements is a gap
	}
	for i, label := range b.keys[labelRole] {
		if sc.states[i] == 0 && (label == "" || isCoded && isCode(label)) {
			sc.states[i] = lacking
			sc.censusOf(i).unlabelled++
		}
	}
	return nil
}

// markSequences marks where trials, values of --sequence and the file's own sequences begin.
func (sc *scanner) markSequences(b *batch) error {
	if steps := sc.part.Steps; steps > 0 {
		for i := (steps - sc.row%steps) % steps; i < b.Rows; i += steps {
			sc.states[i] |= begins
		}
	}
	for _, i := range b.Starts {
		if i < b.Rows {
			sc.states[i] |= begins
		}
	}
	for i, key := range b.keys[sequenceRole] {
		switch {
		case sc.states[i]&between != 0:
		case key == "":
			sc.states[i] |= lacking
		case key != sc.sequence:
			sc.states[i], sc.sequence = sc.states[i]|begins, key
			if sc.states[i]&dropped == 0 {
				sc.noteSequence(key)
			}
		}
	}
	return nil
}

// checkGroups refuses a complete row that has no group, since no fold could be sure to hold out all of its group.
func (sc *scanner) checkGroups(b *batch) error {
	for i, key := range b.keys[groupRole] {
		if key == "" && sc.states[i]&^begins == 0 {
			return sc.refuse(b, i, ": {group-by} has no value there; fill it in, or leave such rows out with {where}")
		}
	}
	return nil
}

// noteSequence looks out for a value of --sequence that comes back within a file.
func (sc *scanner) noteSequence(key string) {
	const remembered = 1 << 12
	switch {
	case sc.census.audit == nil || sc.census.recurring != "":
	case sc.earlier[key]:
		sc.census.recurring = key
	case sc.earlier == nil:
		sc.earlier = map[string]bool{key: true}
	case len(sc.earlier) < remembered:
		sc.earlier[key] = true
	}
}

// markTimes marks where unbroken runs of time begin.
func (sc *scanner) markTimes(b *batch) error {
	maxGap := cmp.Or(sc.opt.MaxGap, defaultMaxGap)
	for i, text := range b.keys[timeRole] {
		if sc.states[i]&between != 0 {
			continue
		}
		if text == "" || sc.states[i]&dropped != 0 {
			sc.states[i], sc.sampling.lastText = sc.states[i]|lacking, ""
			continue
		}
		if sc.part.isLive() {
			sc.learnSampling(text)
		}
		elapsed, ok := sc.sampling.advance(text)
		if !ok {
			if err := sc.refuse(b, i, ": {time} is %s, which is neither a number nor a date or time such as 2024-02-01 13:00:00",
				table.Quote(text)); err != nil {
				return err
			}
			continue
		}
		timing := &sc.censusOf(i).timing
		if sc.states[i]&begins != 0 && sc.sampling.isOverlap(elapsed, 0) {
			sc.noteOverlap(timing, sc.row+i)
		}
		if sc.states[i]&begins != 0 || math.IsNaN(elapsed) {
			continue
		}
		timing.noteStep(elapsed, &sc.sampling, audit.Place{File: sc.partIndex, Row: sc.row + i})
		if sc.sampling.isJump(elapsed, maxGap) {
			timing.jumps++
			if !sc.sampling.isJump(elapsed, 2) {
				timing.skips++
			}
			sc.states[i] |= begins
		}
	}
	return nil
}

// markValues marks the rows that lack a value, and refuses infinities.
func (sc *scanner) markValues(b *batch) error {
	codes, width := sc.part.codes, sc.layout.Selected()
	allFinite := audit.AllFinite
	if sc.census.audit != nil {
		allFinite = sc.census.audit.Screen
	}
	isFinite := allFinite(b.Data)
	if isFinite && codes == nil {
		return nil
	}
	for i, state := range sc.states {
		row := b.Data[i*width : (i+1)*width]
		if state&dropped != 0 || (isFinite || audit.AllFinite(row)) && !containsAny(row, codes) {
			continue
		}
		gaps, last, census := 0, 0, sc.censusOf(i)
		for j, v := range row {
			switch {
			case math.IsNaN(v) || slices.Contains(codes, v):
				gaps, last = gaps+1, j
				census.columns[j].lacks++
			case math.IsInf(v, 0):
				if err := sc.refuse(b, i, ", %s: the value is infinite; if it stands for a missing one, give {missing} %v",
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

func containsAny(row, codes []float64) bool {
	for _, code := range codes {
		if slices.Contains(row, code) {
			return true
		}
	}
	return false
}

// place names row i of b for a message.
func (sc *scanner) place(b *batch, i int) string {
	if len(b.Lines) > 0 {
		return fmt.Sprintf("%s, line %d", sc.part.Name, b.Lines[i])
	}
	return fmt.Sprintf("%s, row %d", sc.part.Name, sc.row+i+1)
}
