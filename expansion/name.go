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

// grammar matches one part at the start of a name. A letter may stand for a number, for the sake of families.
var grammar = sync.OnceValue(func() *regexp.Regexp {
	const number, patterns = `(\d*\.?\d+(?:e[-+]?\d+)?|[a-z])`, `(?:\[(\d+(?:[:;]\d+)*)\])?`
	const divisor = `(?:/q` + number + `|/\(` + number + `\+r(?:\^` + number + `)?\))?`
	const polynomial = `(identity|qexp|cexp|pexp\d+)(?:\*` + number + `)?` + divisor + patterns
	return regexp.MustCompile(`^(?:sexp|` + polynomial + `|` + number + `exp)`)
})

// Parse returns the expansion with the given name. It reads the file behind each @FILE; a fault there is a [FileError].
func Parse(name string) (Expansion, error) { return parseMember(name, true) }

func parseMember(name string, files bool) (Expansion, error) {
	f, err := parse(name, files)
	if err != nil {
		return Expansion{}, err
	} else if f.slots != nil {
		return Expansion{}, fmt.Errorf("%w; 'lento heuristics tune' finds a number for %s", unknown(name), f.slots[0].letter)
	}
	return Expansion{f.parts}, nil
}

func unknown(name string) error {
	return fmt.Errorf("unknown expansion %q: use identity, qexp, cexp, pexp4, qexp/q2, qexp/(0.5+r^1.5), "+
		"qexp*0.4, 0.8exp or sexp, with any numbers, @FILE for a design, and + to join two", name)
}

func parse(name string, files bool) (f Family, err error) {
	for rest, more := name, true; more; {
		if text, isFile := strings.CutPrefix(strings.TrimSpace(rest), "@"); isFile {
			var path string
			path, rest = "", text
			if files {
				path, rest = cutPath(text)
			}
			if path == "" {
				return Family{}, fmt.Errorf("expansion %q: a design's file is missing after the @, or cannot be named here", name)
			}
			p, err := readDesign(path)
			if err != nil {
				return Family{}, err
			}
			f.parts = append(f.parts, p)
		} else {
			plain, tail := rest, "" // a path keeps its blanks and its case
			if at := strings.IndexByte(rest, '@'); at >= 0 {
				plain, tail = rest[:at], rest[at:]
			}
			plain = strings.ToLower(strings.Join(strings.Fields(plain), ""))
			match := grammar().FindStringSubmatch(plain)
			if match == nil {
				return Family{}, unknown(name)
			}
			if err := f.addPart(match); err != nil {
				return Family{}, fmt.Errorf("expansion %q: %w", name, err)
			}
			rest = plain[len(match[0]):] + tail
		}
		if rest, more = strings.CutPrefix(rest, "+"); !more && rest != "" {
			return Family{}, unknown(name)
		}
	}
	return f, nil
}

func (f *Family) addPart(match []string) (err error) {
	base, exponent, q, a, b, patterns, size := match[1], match[2], match[3], match[4], match[5], match[6], match[7]
	var p part
	defer func() { f.parts = append(f.parts, p) }()
	set := func(r role, text string) {
		if text[0] >= 'a' {
			f.slots, text = append(f.slots, slot{text, len(f.parts), r}), "1"
		}
		v, _ := strconv.ParseFloat(text, 64) // the grammar leaves only overflow, which gives an infinity
		*p.number(r) = v
		if v <= 0 || math.IsInf(v, 0) {
			err = errors.New("its numbers must be positive and finite")
		}
	}
	if base == "" {
		set(magnitude, cmp.Or(size, "2"))
		return err
	}
	set(power, cmp.Or(exponent, "1"))
	if q != "" || a != "" {
		set(divisorA, cmp.Or(a, "1"))
		set(divisorB, cmp.Or(q, b, "1"))
	}
	if p.degree = degrees[base]; p.degree == 0 {
		p.degree, _ = strconv.Atoi(strings.TrimPrefix(base, "pexp")) // overflow gives the largest int
	}
	if p.degree < 1 || p.degree > maxDegree {
		return fmt.Errorf("its degree must be from 1 to %d", maxDegree)
	}
	if patterns == "" || err != nil {
		return err
	}
	var list []Pattern
	for text := range strings.SplitSeq(patterns, ";") {
		var pattern Pattern
		for digits := range strings.SplitSeq(text, ":") {
			offset, _ := strconv.Atoi(digits)
			pattern = append(pattern, offset)
		}
		list = append(list, pattern)
	}
	return p.choose(list)
}

var degrees = map[string]int{"identity": 1, "qexp": 2, "cexp": 3}

// String returns the shortest name of e, which Parse reads back exactly. It spells out a design, and names no file.
func (e Expansion) String() string { return e.join(part.name) }

// Label is String for tables and messages: a design that was read from a file is called @FILE.
func (e Expansion) Label() string {
	return e.join(func(p part) string {
		if p.rule != nil && p.rule.file != "" {
			return "@" + p.rule.file
		}
		return p.name()
	})
}

func (e Expansion) join(name func(part) string) string {
	var names []string
	for _, p := range e.list() {
		names = append(names, name(p))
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
	if p.rule != nil {
		name += strings.NewReplacer("[[", "[", "]]", "]", "] [", ";", " ", ":").Replace(fmt.Sprint(p.rule.patterns))
	}
	return name
}

// MarshalText returns the name, as String does.
func (e Expansion) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText parses a name, but refuses @FILE: what was stored must not depend on another file.
func (e *Expansion) UnmarshalText(name []byte) (err error) {
	*e, err = parseMember(string(name), false)
	return err
}
