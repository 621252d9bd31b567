package stats

import (
	"cmp"
	"fmt"
	"math/big"
	"reflect"
	"slices"
	"strings"
)

// heldPiece is a piece that a merge already holds, or a share without any.
type heldPiece struct {
	*Piece
	share *Share
	file  string // of statistics
}

// rowIndex lists the pieces of data that a merge holds, by file and by content, to find rows that two shares have in common.
type rowIndex map[string][]heldPiece

// enter adds a file's shares, unless they repeat rows of another file.
func (l rowIndex) enter(f *File) error {
	keys := func(t heldPiece) []string {
		if t.Piece == nil {
			return []string{"empty " + t.share.Set}
		} else if t.File == "" {
			return []string{"content " + t.Content}
		}
		return []string{"content " + t.Content, "file " + t.File}
	}
	var all []heldPiece
	for i := range f.Shares {
		s := &f.Shares[i]
		for j := range s.Pieces {
			all = append(all, heldPiece{&s.Pieces[j], s, f.name()})
		}
		if len(s.Pieces) == 0 && s.Set != "" {
			all = append(all, heldPiece{nil, s, f.name()})
		}
	}
	for _, t := range all {
		for _, key := range keys(t) {
			if i := slices.IndexFunc(l[key], t.overlaps); i >= 0 {
				return t.repeats(l[key][i])
			}
		}
	}
	for _, t := range all {
		for _, key := range keys(t) {
			l[key] = append(l[key], t)
		}
	}
	return nil
}

func (a heldPiece) repeats(b heldPiece) error {
	if a.share.String() == b.share.String() || a.Piece == nil {
		return fmt.Errorf("%s and %s both hold the same share, %s, or rows of it, which would count twice; leave one out",
			b.file, a.file, a.share)
	}
	return fmt.Errorf("%s holds %s and %s holds %s, and these overlap: the same rows of %s would count twice; leave one out",
		b.file, b.share, a.file, a.share, a.Name)
}

// overlaps reports whether the two have a row in common. Where that cannot be told, it says no.
func (a heldPiece) overlaps(b heldPiece) bool {
	s, t := a.share, b.share
	if s.sameSet(t) && s.Shards == t.Shards && s.Shard != t.Shard {
		return false // even if the set names a file twice
	} else if a.Piece == nil {
		return s.sameSet(t) && s.Shards == t.Shards
	}
	if a.File == "" || a.File != b.File { // it may be the same data in another format
		return a.Content == b.Content && a.Rows == b.Rows && a.From == b.From && a.To == b.To && a.To-a.From == 1
	}
	switch sameSelection := s.Rows == t.Rows && s.Where == t.Where; {
	case sameSelection && a.From == b.From && a.To == b.To:
		return a.values() == b.values() && a.Rows == b.Rows // or else the files differ where their digests did not look
	case a.Runs != nil && b.Runs != nil && !sameSelection:
		return slices.ContainsFunc(a.Runs, func(x [2]int) bool {
			return slices.ContainsFunc(b.Runs, func(y [2]int) bool { return max(x[0], y[0]) < min(x[1], y[1]) })
		})
	}
	return max(a.From, b.From) < min(a.To, b.To) && (s.includes(t) || t.includes(s))
}

// includes reports whether s is sure to select every row that t does, within the same part of a file.
func (s *Share) includes(t *Share) bool {
	return s.Rows == t.Rows && (s.Where == "" || s.Where == t.Where)
}

func (s *Share) sameSet(t *Share) bool {
	return s.Set != "" && s.Set == t.Set && s.Rows == t.Rows && s.Where == t.Where
}

// place returns where the share begins, or with end where it ends, as a fraction of its set.
func (s *Share) place(end int) *big.Rat { return big.NewRat(int64(s.Shard-1+end), int64(s.Shards)) }

// compareShares orders shares by their set and their place in it, and then by their rows.
func compareShares(a, b Share) int {
	if order := cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Rows, b.Rows), cmp.Compare(a.Where, b.Where)); order != 0 {
		return order
	} else if order := cmp.Or(a.place(0).Cmp(b.place(0)), cmp.Compare(a.Shards, b.Shards)); order != 0 || reflect.DeepEqual(a, b) {
		return order
	}
	return cmp.Compare(fmt.Sprint(a.Pieces, a.Name), fmt.Sprint(b.Pieces, b.Name))
}

// Missing says, for each set of which the file holds only some shards, which it lacks.
func (f *File) Missing() (gaps []string) {
	shares := slices.SortedFunc(slices.Values(f.Shares), compareShares)
	for len(shares) > 0 {
		n := 1
		for n < len(shares) && shares[n].sameSet(&shares[0]) {
			n++
		}
		if lacks := lacking(shares[:n]); lacks != "" {
			gaps = append(gaps, fmt.Sprintf("the statistics lack %s of %s", lacks, shares[0].Name))
		}
		shares = shares[n:]
	}
	return gaps
}

// lacking names the gaps between the ordered shards of one set, by the shards of the finest division that they touch.
func lacking(shares []Share) string {
	const most = 8
	finest := slices.MaxFunc(shares, func(a, b Share) int { return cmp.Compare(a.Shards, b.Shards) }).Shards
	number := func(place *big.Rat) (below int64, exact bool) {
		scaled := new(big.Rat).Mul(place, big.NewRat(int64(finest), 1))
		return new(big.Int).Quo(scaled.Num(), scaled.Denom()).Int64(), scaled.IsInt()
	}
	var gaps []string
	reached, noun := new(big.Rat), "shard"
	for _, s := range append(slices.Clone(shares), Share{Shard: 2, Shards: 1}) { // the last begins at the end
		if s.place(0).Cmp(reached) > 0 {
			first, exactFirst := number(reached)
			last, exactLast := number(s.place(0))
			if !exactLast {
				last++
			}
			gap := fmt.Sprintf("%d/%d", first+1, finest)
			if last > first+1 {
				gap, noun = gap+fmt.Sprintf(" to %d/%d", last, finest), "shards"
			}
			if !exactFirst || !exactLast {
				gap += " (in part)"
			}
			gaps = append(gaps, gap)
		}
		if s.place(1).Cmp(reached) > 0 {
			reached = s.place(1)
		}
	}
	switch {
	case len(gaps) == 0:
		return ""
	case len(gaps) > most:
		return "shards " + strings.Join(gaps[:most], ", ") + " and more"
	case len(gaps) > 1:
		noun = "shards"
	}
	return noun + " " + strings.Join(gaps, ", ")
}
