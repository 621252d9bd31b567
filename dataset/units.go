package dataset

import (
	"context"

	"github.com/lento/lento/option"
)

// A log may interleave the rows of several units, such as machines or sensors, under each of its times. The rows of
// one unit then follow each other in time, though not in the file.

// areInterleaved reports whether times repeat from row to row, but hardly ever for the same key.
func areInterleaved(times, keys []string) bool {
	if len(keys) != len(times) {
		return false
	}
	repeats, twice, seen := 0, 0, map[string]bool{}
	for i, time := range times {
		if i > 0 && time == times[i-1] && time != "" {
			repeats++
		} else {
			clear(seen)
		}
		if seen[keys[i]] {
			twice++
		}
		seen[keys[i]] = true
	}
	return 10*repeats > len(times) && 20*twice < repeats
}

// findUnits decides from the first keys of p whether its --sequence or its --where tells interleaved units apart.
func (s *Set) findUnits(p *part, head [roles][]string) error {
	times := head[timeRole]
	p.isRegrouped = s.opt.Regroup && areInterleaved(times, head[sequenceRole])
	selectsUnits := s.opt.where != nil && s.opt.where.isEquality() && areInterleaved(times, head[whereRole])
	p.isInterleaved = p.isRegrouped || selectsUnits
	if p.isInterleaved && !p.portion.isWhole() && !p.portion.isEmpty() {
		return option.Errorf("%s: its units are interleaved, so {shard} cannot cut it; give each share whole files", p.Name)
	}
	return nil
}

// mostUnits limits how many times one scan reads a table.
const mostUnits = 256

// regrouping is the state of a part that is read once for each of its units.
type regrouping struct {
	units   []string // in the order in which they appear
	isKnown map[string]bool
	current int
}

// readUnits reads p once for each value of its --sequence, and passes on the rows that have that value.
func (sc *scanner) readUnits(ctx context.Context, p *part) error {
	var firstKey [roles]int
	for r, c := range sc.cursors {
		if c != nil {
			firstKey[r] = c.taken
		}
	}
	for g := (&regrouping{isKnown: map[string]bool{}}); ; {
		sc.regrouping = g
		err := sc.readPart(ctx, p, p.request)
		sc.regrouping = nil
		g.current++
		if err != nil || g.current >= len(g.units) {
			return err
		}
		if err := sc.rewindCursors(ctx, firstKey); err != nil {
			return err
		}
	}
}

func (sc *scanner) rewindCursors(ctx context.Context, keys [roles]int) (err error) {
	for r, c := range sc.cursors {
		if c == nil {
			continue
		}
		c.reader.Close()
		if sc.cursors[r], err = c.open(ctx, keys[r]); err != nil {
			return err
		}
		if err := sc.cursors[r].skipTo(keys[r]); err != nil {
			return err
		}
	}
	return nil
}

// markOtherUnits drops the rows that another reading of the part passes on.
func (sc *scanner) markOtherUnits(b *batch) error {
	g := sc.regrouping
	if g == nil {
		return nil
	}
	for i, unit := range b.keys[sequenceRole] {
		if sc.states[i]&dropped != 0 {
			continue
		}
		if g.current == 0 && !g.isKnown[unit] {
			g.isKnown[unit], g.units = true, append(g.units, unit)
		}
		if unit != g.units[g.current] {
			sc.states[i] = dropped | between
		}
	}
	if len(g.units) > mostUnits {
		return option.Errorf("%s: more than %d values of {sequence} are interleaved; sort the rows by them", sc.part.Name, mostUnits)
	}
	return nil
}
