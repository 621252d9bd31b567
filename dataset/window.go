package dataset

import (
	"cmp"
	"context"
	"slices"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/dataset/internal/text"
)

// findWindows turns each part's portion into rows or bytes.
func (s *Set) findWindows(ctx context.Context) error {
	if err := s.countKeyedRows(ctx); err != nil {
		return err
	}
	passed := map[keyUse]int{}
	for _, p := range s.parts {
		p.own = (span{0, openEnd})
		if !p.portion.isWhole() && !p.portion.isEmpty() {
			if err := s.findWindow(ctx, p); err != nil {
				return err
			}
		}
		for r, k := range p.keys {
			use, from, keys := keyUse{role(r), k.vector}, p.request.From, p.Rows
			if k.vector == nil {
				continue
			}
			if k.vector.perSequence {
				steps := cmp.Or(p.Steps, openEnd)
				from, keys = from/steps, max(keys/steps, 1)
			}
			p.firstKey[r] = passed[use] + from
			passed[use] += keys
		}
	}
	return nil
}

type keyUse struct {
	role   role
	vector *vector
}

// hasRowKeys reports whether a vector holds a key for each of p's rows.
func (p *part) hasRowKeys() bool {
	return slices.ContainsFunc(p.keys[:], func(k keySource) bool { return k.vector != nil && !k.vector.perSequence })
}

// countKeyedRows counts the rows of the texts that take keys from a vector, as far as the share reaches. The last share
// thus counts them all, and checks the vector's length.
func (s *Set) countKeyedRows(ctx context.Context) (err error) {
	for _, p := range s.parts {
		if s.opt.shards == 1 || p.portion.to.Sign() == 0 {
			break
		}
		if t, isText := p.table.(*text.Table); isText && p.hasRowKeys() {
			if p.Rows, err = t.Count(ctx, openEnd); err != nil {
				return err
			}
		}
	}
	return s.alignVectors()
}

// findWindow cuts a part that is divided between shares.
func (s *Set) findWindow(ctx context.Context, p *part) (err error) {
	rows := p.Rows
	if t, isText := p.table.(*text.Table); isText && rows == 0 {
		if size := t.PlainSize(); size > 0 && s.opt.rows == nil && !p.sampling.undecided {
			p.request.Bytes = &table.Bytes{Before: s.opt.Before, After: s.opt.After}
			p.request.Bytes.From, p.request.Bytes.To = p.portion.of(size)
			return nil
		}
		if rows, err = t.Count(ctx, s.opt.rows.end()); err != nil {
			return err
		}
	}
	selected := s.opt.rows.count(rows)
	from, to := p.portion.of(int64(selected))
	p.own = span{min(s.opt.rows.nth(int(from)), rows), min(s.opt.rows.nth(int(to)), rows)}
	if from < to && int(to) == selected {
		p.own.to = openEnd // where a checksum, or a row of totals, may wait
	}
	window := s.window(p)
	p.request.Partial = true
	if !p.sampling.undecided { // or else how the dates are read depends on all before them
		p.request.From = window.from
	}
	p.request.Wanted = func(row int) bool { return window.has(row) && s.opt.rows.has(row) }
	return nil
}

// window returns p's own rows and those around them.
func (s *Set) window(p *part) span {
	if p.own.from == p.own.to {
		return span{}
	}
	return span{max(p.own.from-s.opt.Before, 0), min(p.own.to, openEnd-s.opt.After) + s.opt.After}
}

func (s span) has(i int) bool { return s.from <= i && i < s.to }

// markContext marks the rows of other shares, and drops those that were read only on the way.
func (sc *scanner) markContext() {
	window := sc.window(sc.part)
	for i := 0; i < len(sc.states) && (sc.own.from > 0 || sc.own.to < len(sc.states)); i++ {
		if !window.has(sc.row + i) {
			sc.states[i] = dropped
		} else if !sc.own.has(i) {
			sc.states[i] |= foreign
		}
	}
}

// censusOf returns the census in which row i of the current chunk counts.
func (sc *scanner) censusOf(i int) *census {
	if sc.own.has(i) {
		return sc.census
	}
	if sc.others == nil {
		sc.others = newCensus(sc.layout.Selected())
	}
	return sc.others
}

// locate gives an error its true line. A share that began in the middle of a text could not know that, so it reads
// again and counts.
func (sc *scanner) locate(ctx context.Context, p *part, err error) error {
	if p.request.Bytes == nil || p.request.Bytes.From == 0 {
		return err
	}
	req, bytes := p.request, *p.request.Bytes
	req.Bytes, bytes.Numbered, sc.mute = &bytes, true, true
	return cmp.Or(sc.readPart(ctx, p, req), err)
}
