package dataset

import "bytes"

// rowState says what becomes of a row. The zero value is a complete row that follows the one before.
type rowState = byte

const (
	begins  rowState = 1 << iota // it is the first of a sequence
	lacking                      // it lacks a value
	dropped                      // it is not selected
	foreign                      // it belongs to another share
	between                      // it is dropped, but as a row of another unit it leaves no gap
)

// countState returns how many of the states are the given one. It is far quicker than a loop.
func countState(states []rowState, state rowState) int { return bytes.Count(states, []byte{state}) }

// cutter divides rows into blocks, and remembers from one call to the next whether a sequence goes on.
type cutter struct {
	gap bool // the last row was not a complete one
	// resumes is set if there has been a block, and no sequence has begun since the last one.
	resumes bool
}

// blocks passes the rows of all to visit, in the longest runs that their states allow.
func (c *cutter) blocks(all Block, states []rowState, visit func(Block) error) error {
	isOneBlock := countState(states, 0) == len(states)
	for from, to := 0, 0; from < all.Rows; from = to {
		state := states[from] &^ begins
		to = from + 1
		if isOneBlock {
			to = all.Rows
		}
		for to < all.Rows && states[to] == state {
			to++
		}
		if state&between != 0 {
			continue
		}
		b := all.Slice(from, to)
		b.Start = c.gap || states[from]&begins != 0
		b.Context = state&foreign != 0
		c.gap, c.resumes = state&^foreign != 0, c.resumes && states[from]&begins == 0
		b.Resumes = b.Start && c.resumes
		c.resumes = c.resumes || state&dropped == 0
		if state&dropped != 0 {
			continue
		}
		if state&lacking != 0 {
			b = asMissing(b)
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// asMissing returns the block that keeps the place of b's rows.
func asMissing(b Block) Block {
	b.Data, b.Labels, b.LogWeights, b.Missing = nil, nil, nil, true
	return b
}
