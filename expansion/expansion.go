// Package expansion holds the non-linear expansions of Slow Feature Analysis as values that can be parsed, named,
// joined and applied.
//
// The names, in any letter case, are those of Escalante and Wiskott's Table I and of the families they belong to:
//
//	identity          x
//	qexp, cexp, pexpN all monomials of degree 1 to 2, 3 or N
//	qexp*0.4          a polynomial expansion of sgn(x)|x|^0.4
//	qexp/q2           a polynomial expansion divided by 1 + r^2, where r is the root mean square of x
//	qexp/(0.5+r^1.5)  the same with another divisor
//	0.8exp, sexp      x and |x|^0.8; x and x^2
//	identity+qexp/q2  two expansions side by side
//	cexp/q3[0;0:1]    a design: of that expansion, only the functions of x[i] and x[i] x[i+1] (see [Pattern])
//	@FILE             the design in a file
//
// No expansion holds a constant. Monomials are ordered by degree and then by their indices.
package expansion

import (
	"math"
	"slices"
)

// Expansion maps a row of any width to a longer one. The zero value is the identity.
type Expansion struct {
	parts []part
}

// part is PExp(m(x))/q(x) up to some degree, or (x, |x|^magnitude).
type part struct {
	degree    int
	power     float64 // m(x) = sgn(x)|x|^power
	a, b      float64 // q(x) = a + r^b; there is none if a is 0
	magnitude float64 // not 0 for the second form
	rule      *rule   // if set, which of the monomials are kept
}

var identity = part{degree: 1, power: 1}

func (e Expansion) list() []part {
	if len(e.parts) == 0 {
		return []part{identity}
	}
	return e.parts
}

// Paper returns the nine expansions of Table I, in its order.
func Paper() []Expansion {
	parts := []part{
		identity, {degree: 2, power: 1}, {degree: 3, power: 1},
		{degree: 2, power: 1, a: 1, b: 2}, {degree: 3, power: 1, a: 1, b: 3},
		{degree: 2, power: 0.4}, {degree: 3, power: 0.3},
		{magnitude: 0.8}, {magnitude: 2},
	}
	all := make([]Expansion, len(parts))
	for i := range parts {
		all[i].parts = parts[i : i+1]
	}
	return all
}

// Join returns the expansion that holds the functions of e and then those of other.
func (e Expansion) Join(other Expansion) Expansion {
	return Expansion{slices.Concat(e.list(), other.list())}
}

// Dim returns the expanded size for rows of the given width, or math.MaxInt if it is beyond counting.
func (e Expansion) Dim(inputs int) int { return e.DimAmong(inputs, inputs) }

// DimAmong is Dim for [Expansion.PlanAmong].
func (e Expansion) DimAmong(few, inputs int) int {
	dim := 0.0
	for _, p := range e.list() {
		dim += p.dim(few, inputs)
	}
	if dim > min(1<<46, math.MaxInt) {
		return math.MaxInt
	}
	return int(dim)
}

func (p part) dim(few, inputs int) float64 {
	if p.magnitude != 0 {
		return 2 * float64(few)
	}
	if p.rule != nil {
		return p.rule.dim(few, inputs)
	}
	monomials := 1.0 // (few + degree) choose degree, which counts the constant
	for d := 1; d <= p.degree; d++ {
		monomials = math.Round(monomials * float64(few+d) / float64(d))
	}
	return monomials - 1
}

// IsIdentity reports whether e leaves a row as it is.
func (e Expansion) IsIdentity() bool { return slices.Equal(e.list(), []part{identity}) }

// IsPolynomial reports whether e spans all polynomials up to some degree. It then spans the same functions after any
// invertible affine map of its input.
func (e Expansion) IsPolynomial() bool {
	return !slices.ContainsFunc(e.list(), func(p part) bool { return p != part{degree: p.degree, power: 1} })
}

// IsQuadratic reports whether e holds exactly the products of pairs of some factors: see [Plan.Factors].
func (e Expansion) IsQuadratic() bool {
	return len(e.parts) == 1 && e.parts[0].degree == 2 && e.parts[0].rule == nil
}
