package dataset

// rowState says what becomes of a row. The zero value is a complete row that follows the one before.
type rowState uint8

const (
	begins  rowState = 1 << iota // it is the first of a sequence
	lacking                      // it lacks a value
	dropped                      // it is not selected
	foreign                      // it belongs to another share
)

// cutter divides rows into blocks, and remembers from one call to the next whether a sequence goes on.
type cutter struct {
	gap bool // the last row was not a complete one
	// resumes is set if there has been a block, and no sequence has begun since the last one.
	resumes bool
}

// blocks passes the rows of all to visit, in the longest runs that their states allow.
func (c *cutter) blocks(all Block, states []rowState, visit func(Block) error) error {
	for from, to := 0, 0; from < all.Rows; from = to {
		state := states[from] &^ begins
		for to = from + 1; to < all.Rows && states[to] == state; {
			to++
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
	b.Data, b.Labels, b.Missing = nil, nil, true
	return b
}

// allFinite reports that no value is infinite or NaN. It sums them, which costs a fraction of a test of each; so it
// also says no where huge values overflow, and the caller must look closer.
func allFinite(values []float64) bool {
	var a, b, c, d, e, f, g, h float64
	for ; len(values) >= 8; values = values[8:] {
		a, b, c, d = a+values[0], b+values[1], c+values[2], d+values[3]
		e, f, g, h = e+values[4], f+values[5], g+values[6], h+values[7]
	}
	for _, v := range values {
		a += v
	}
	return (a+b+c+d+e+f+g+h)*0 == 0
}
