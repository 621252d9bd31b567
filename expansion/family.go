package expansion

import (
	"fmt"
	"math"
	"slices"
)

// Family is an expansion with letters in place of some of its numbers, such as qexp/(a+r^b), qexp*k or kexp+qexp/qb.
// A letter that occurs twice is one parameter.
type Family struct {
	parts []part
	slots []slot
}

// Parameter is a letter of a family, and a range of its values.
type Parameter struct {
	Letter    string
	Low, High float64
}

// role is the meaning of a number in a name.
type role int

const (
	power role = iota
	divisorA
	divisorB
	magnitude
)

// usual holds the range in which a number of each role is worth trying.
var usual = [...][2]float64{power: {0.1, 1.5}, divisorA: {0.05, 20}, divisorB: {0.5, 6}, magnitude: {0.2, 3}}

func (p *part) number(r role) *float64 {
	return [...]*float64{power: &p.power, divisorA: &p.a, divisorB: &p.b, magnitude: &p.magnitude}[r]
}

// slot is the place of a letter.
type slot struct {
	letter string
	part   int
	role   role
}

// ParseFamily returns the family with the given name. It has at least one letter.
func ParseFamily(name string) (Family, error) {
	f, err := parse(name, true)
	if err == nil && f.slots == nil {
		err = fmt.Errorf("%q has no parameter: put a letter in place of a number, as in qexp/(a+r^b), qexp*k or kexp", name)
	}
	return f, err
}

// Parameters returns the letters in the order of the name, each with the usual range of such a number.
func (f Family) Parameters() (all []Parameter) {
	for _, s := range f.slots {
		if !slices.ContainsFunc(all, func(p Parameter) bool { return p.Letter == s.letter }) {
			all = append(all, Parameter{s.letter, usual[s.role][0], usual[s.role][1]})
		}
	}
	return all
}

// At returns the member of the family with the given value, which must be positive, for each letter.
func (f Family) At(values map[string]float64) (Expansion, error) {
	parts := slices.Clone(f.parts)
	for _, s := range f.slots {
		v := values[s.letter]
		if !(v > 0) || math.IsInf(v, 0) {
			return Expansion{}, fmt.Errorf("the parameter %s must be positive and finite, not %g", s.letter, v)
		}
		*parts[s.part].number(s.role) = v
	}
	return Expansion{parts}, nil
}
