package expansion

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// maxDegree is far beyond any degree whose monomials float64 can tell apart.
const maxDegree = 100

// grammar matches one part at the start of a name.
var grammar = sync.OnceValue(func() *regexp.Regexp {
	const number = `(\d*\.?\d+(?:e[-+]?\d+)?)`
	return regexp.MustCompile(`^(?:sexp|` + number + `exp|` +
		`(identity|qexp|cexp|pexp\d+)(?:\*` + number + `)?(?:/q` + number + `|/\(` + number + `\+r(?:\^` + number + `)?\))?)`)
})

// Parse returns the expansion with the given name.
func Parse(name string) (Expansion, error) {
	var e Expansion
	for rest, more := strings.ToLower(strings.Join(strings.Fields(name), "")), true; more; {
		match := grammar().FindStringSubmatch(rest)
		if match != nil {
			rest, more = strings.CutPrefix(rest[len(match[0]):], "+")
		}
		if match == nil || !more && rest != "" {
			return Expansion{}, fmt.Errorf("unknown expansion %q: use identity, qexp, cexp, pexp4, qexp/q2, qexp/(0.5+r^1.5), "+
				"qexp*0.4, 0.8exp or sexp, with any numbers, and + to join two", name)
		}
		p, err := parsePart(match)
		if err != nil {
			return Expansion{}, fmt.Errorf("expansion %q: %w", name, err)
		}
		e.parts = append(e.parts, p)
	}
	return e, nil
}

func parsePart(match []string) (p part, err error) {
	magnitude, base, power, q, a, b := match[1], match[2], match[3], match[4], match[5], match[6]
	positive := func(text string) float64 {
		v, _ := strconv.ParseFloat(text, 64) // the grammar leaves only overflow, which gives an infinity
		if v <= 0 || math.IsInf(v, 0) {
			err = errors.New("its numbers must be positive and finite")
		}
		return v
	}
	if base == "" {
		p.magnitude = positive(cmp.Or(magnitude, "2"))
		return p, err
	}
	p.power = positive(cmp.Or(power, "1"))
	if q != "" || a != "" {
		p.a, p.b = positive(cmp.Or(a, "1")), positive(cmp.Or(q, b, "1"))
	}
	if p.degree = degrees[base]; p.degree == 0 {
		p.degree, _ = strconv.Atoi(strings.TrimPrefix(base, "pexp")) // overflow gives the largest int
	}
	if p.degree < 1 || p.degree > maxDegree {
		return p, fmt.Errorf("its degree must be from 1 to %d", maxDegree)
	}
	return p, err
}

var degrees = map[string]int{"identity": 1, "qexp": 2, "cexp": 3}

// String returns the shortest name of e, which Parse reads back exactly.
func (e Expansion) String() string {
	var names []string
	for _, p := range e.list() {
		names = append(names, p.name())
	}
	return strings.Join(names, "+")
}

func (p part) name() string {
	if p.magnitude == 2 {
		return "sexp"
	}
	if p.magnitude != 0 {
		return fmt.Sprintf("%gexp", p.magnitude)
	}
	name := fmt.Sprintf("pexp%d", p.degree)
	for base, degree := range degrees {
		if degree == p.degree {
			name = base
		}
	}
	if p.power != 1 {
		name += fmt.Sprintf("*%g", p.power)
	}
	if p.a == 1 {
		name += fmt.Sprintf("/q%g", p.b)
	} else if p.a != 0 {
		name += fmt.Sprintf("/(%g+r^%g)", p.a, p.b)
	}
	return name
}

// MarshalText returns the name.
func (e Expansion) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText parses a name.
func (e *Expansion) UnmarshalText(name []byte) (err error) {
	*e, err = Parse(string(name))
	return err
}
