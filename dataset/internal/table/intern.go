package table

import "strings"

// Recent holds some strings that were seen lately. Comparing a string with the one in its slot costs a fraction of a
// look-up in a map.
type Recent [256]string

// Slot returns the place of a text in r.
func Slot[T string | []byte](r *Recent, text T) *string {
	n := len(text)
	if n == 0 {
		return &r[0]
	}
	return &r[text[n-1]+10*text[max(n-2, 0)]+38*text[0]+byte(n)]
}

// Interner makes strings of cells without an allocation for each. The zero value is ready.
type Interner struct {
	known  map[string]string
	recent *Recent
	arena  strings.Builder
}

// String returns the text of cell.
func (in *Interner) String(cell []byte) string {
	// Past this many distinct values the column is no set of classes but times or quantities, which seldom repeat.
	const mostKnown, arenaSize = 1 << 12, 1 << 12
	if in.recent == nil {
		in.recent = new(Recent)
	}
	slot := Slot(in.recent, cell)
	if *slot == string(cell) {
		return *slot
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
	*slot = s
	return s
}
