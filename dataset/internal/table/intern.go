package table

import "strings"

// Interner makes strings of cells without an allocation for each. The zero value is ready.
type Interner struct {
	known map[string]string
	last  string
	arena strings.Builder
}

// String returns the text of cell.
func (in *Interner) String(cell []byte) string {
	// Past this many distinct values the column is no set of classes but times or quantities, which seldom repeat.
	const mostKnown, arenaSize = 1 << 12, 1 << 12
	if in.last == string(cell) {
		return in.last
	}
	s, ok := in.known[string(cell)]
	if !ok {
		if in.arena.Cap()-in.arena.Len() < len(cell) {
			in.arena.Reset()
			in.arena.Grow(max(arenaSize, len(cell)))
		}
		in.arena.Write(cell)
		s = in.arena.String()[in.arena.Len()-len(cell):]
		if in.known == nil {
			in.known = map[string]string{}
		}
		if len(in.known) < mostKnown {
			in.known[s] = s
		}
	}
	in.last = s
	return s
}
