package expansion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lento/lento/backend"
)

// Pattern lists the offsets of a monomial's factors. {0, 0, 2} stands for x[i] x[i] x[i+2], for every input i. Indices
// wrap around, so a pattern applies at any width and treats all inputs alike.
type Pattern []int

// maxOffset keeps the sums of indices far from overflow.
const maxOffset = 1 << 24

// rule is the choice of monomials of a designed part.
type rule struct {
	patterns []Pattern // each ascending from 0; as distinct leaves them
	file     string    // where it was read from, if anywhere
}

// Designed returns the expansion that keeps only those functions of e whose monomials follow one of the patterns. At I
// inputs it has at most I functions a pattern, and none twice. e is one polynomial expansion, such as cexp/q3.
func (e Expansion) Designed(patterns []Pattern) (Expansion, error) {
	p := e.list()[0]
	if len(e.parts) > 1 || p.magnitude != 0 || p.rule != nil {
		return Expansion{}, fmt.Errorf("a design chooses from one polynomial expansion, such as cexp/q3, and not from %s", e.Label())
	}
	err := p.choose(patterns)
	return Expansion{[]part{p}}, err
}

func (p *part) choose(patterns []Pattern) error {
	if len(patterns) == 0 {
		return errors.New("a design needs at least one pattern")
	}
	r := new(rule)
	for _, pattern := range patterns {
		if len(pattern) < 1 || len(pattern) > p.degree {
			return fmt.Errorf("a pattern has %d factors, where %s allows 1 to %d", len(pattern), p.name(), p.degree)
		}
		if slices.Min(pattern) < 0 || slices.Max(pattern) > maxOffset {
			return fmt.Errorf("an offset must be from 0 to %d", maxOffset)
		}
		r.patterns = append(r.patterns, pattern.shifted(-slices.Min(pattern), maxOffset+1))
	}
	r.patterns = distinct(r.patterns)
	p.rule = r
	return nil
}

// shifted returns the monomial that the pattern gives at input i of n, with its indices ascending.
func (p Pattern) shifted(i, n int) Pattern {
	monomial := make(Pattern, len(p))
	for j, offset := range p {
		monomial[j] = ((offset+i)%n + n) % n
	}
	slices.Sort(monomial)
	return monomial
}

// Reduced returns the pattern of least reach that gives the same monomials as p at the given width, and their number.
// Two patterns give the same monomials, or else none in common.
func (p Pattern) Reduced(inputs int) (reduced Pattern, monomials int) {
	symmetries := 0
	for _, origin := range slices.Compact(p.shifted(0, inputs)) {
		q, order := p.shifted(-origin, inputs), -1
		if reduced != nil {
			order = cmp.Or(cmp.Compare(q[len(q)-1], reduced[len(q)-1]), slices.Compare(q, reduced))
		}
		if order < 0 {
			reduced, symmetries = q, 1
		} else if order == 0 {
			symmetries++
		}
	}
	return reduced, inputs / max(1, symmetries)
}

// distinct sorts monomials by degree and then by their indices, and drops the repeats.
func distinct(monomials []Pattern) []Pattern {
	slices.SortFunc(monomials, func(a, b Pattern) int { return cmp.Or(cmp.Compare(len(a), len(b)), slices.Compare(a, b)) })
	return slices.CompactFunc(monomials, slices.Equal)
}

// dim counts the monomials of the rule at the given width that use only the first few inputs.
func (r *rule) dim(few, inputs int) (dim float64) {
	if few < inputs || inputs < 1 {
		return float64(len(r.monomials(few, inputs)))
	}
	var reduced []Pattern
	for _, p := range r.patterns {
		q, _ := p.Reduced(inputs)
		reduced = append(reduced, q)
	}
	for _, p := range distinct(reduced) {
		_, count := p.Reduced(inputs)
		dim += float64(count)
	}
	return dim
}

// monomials lists what dim counts.
func (r *rule) monomials(few, inputs int) (all []Pattern) {
	for _, p := range r.patterns {
		for i := range few {
			if m := p.shifted(i, inputs); m[len(m)-1] < few {
				all = append(all, m)
			}
		}
	}
	return distinct(all)
}

// terms joins the monomials that differ only in consecutive last factors into runs.
func (r *rule) terms(few, inputs int) *backend.Terms {
	var runs []backend.Run
	for _, m := range r.monomials(few, inputs) {
		prefix, last := m[:len(m)-1], m[len(m)-1]
		if n := len(runs) - 1; n >= 0 && runs[n].To == last && slices.Equal(runs[n].Prefix, prefix) {
			runs[n].To++
		} else {
			runs = append(runs, backend.Run{Prefix: prefix, From: last, To: last + 1})
		}
	}
	return &backend.Terms{Runs: runs}
}
