// Package labels has the one rule for when two labels are the same, and for their order.
//
// Labels that spell the same finite number, such as 1 and 1.0, are the same. From 2^53 on, where a float64 no longer
// tells neighbouring integers apart, numbers are compared exactly. Any other label is the same as its own text, and as
// what programs make of that text unasked: another Unicode normal form, true and false in another letter case, and the
// apostrophe that keeps a spreadsheet from running a cell as a formula.
package labels

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// exactBelow bounds the range in which every integer has a float64 of its own.
const exactBelow = 1 << 53

// Number returns the finite number that a label spells, if it spells one.
func Number(label string) (v float64, ok bool) {
	if label == "" || label[0] > '9' { // spares most words the allocation of an error
		return 0, false
	}
	v, err := strconv.ParseFloat(label, 64)
	return v, err == nil && math.Abs(v) <= math.MaxFloat64
}

// ID identifies a label. Two labels are the same if their IDs are equal, so an ID serves as the key of a map.
type ID struct {
	number float64
	text   string // empty for a number below 2^53
}

// Identify returns the ID of a label. It may share the label's memory.
func Identify(label string) ID {
	v, ok := Number(label)
	if !ok {
		return ID{math.Inf(1), plainText(label)}
	}
	if math.Abs(v) < exactBelow {
		return ID{number: v}
	}
	if exact, ok := new(big.Rat).SetString(label); ok {
		return ID{v, exact.RatString()}
	}
	return ID{v, label}
}

// plainText returns the spelling that stands for all those of a label that is no number.
func plainText(label string) string {
	for _, truth := range []string{"true", "false"} {
		if len(label) == len(truth) && strings.EqualFold(label, truth) {
			return truth
		}
	}
	if rest, isGuarded := strings.CutPrefix(label, "'"); isGuarded && rest != "" && strings.IndexByte("=+-@", rest[0]) >= 0 {
		label = rest
	}
	return norm.NFC.String(label)
}

// Same reports whether a and b are the same label.
func Same(a, b string) bool { return a == b || Identify(a) == Identify(b) }

// Compare orders labels: numbers by their value, and then the others by their text. It returns 0 for the same label.
func Compare(a, b string) int {
	x, y := Identify(a), Identify(b)
	return cmp.Or(cmp.Compare(x.number, y.number), cmp.Compare(x.text, y.text))
}

// Index numbers different labels from 0, in the order in which they are added. The zero value is empty.
// Find may be called concurrently while nothing is added.
type Index struct {
	byText map[string]int // spares the parsing of a spelling that was added
	byID   map[ID]int
}

// Len returns the number of different labels.
func (x *Index) Len() int { return len(x.byID) }

// Find returns the number of a label, if the same label has been added.
func (x *Index) Find(label string) (i int, found bool) {
	if i, found = x.byText[label]; found {
		return i, true
	}
	i, found = x.byID[Identify(label)]
	return i, found
}

// Add returns the number of a label, and reports whether the label is new. It keeps no reference to the label's memory.
func (x *Index) Add(label string) (i int, isNew bool) {
	if i, found := x.byText[label]; found {
		return i, false
	}
	if x.byText == nil {
		x.byText, x.byID = map[string]int{}, map[ID]int{}
	}
	label = strings.Clone(label)
	id := Identify(label)
	i, found := x.byID[id]
	if !found {
		i = len(x.byID)
		x.byID[id] = i
	}
	x.byText[label] = i
	return i, !found
}
