package expansion

import (
	"fmt"
	"slices"
)

// function identifies one function of an expansion.
type function struct {
	monomial  string // the indices of its factors
	power     float64
	magnitude float64
	a, b      float64
	inputs    int // over which r is taken, if there is a divisor
}

// functions lists those of e at the given width, in their order.
func (e Expansion) functions(inputs int) (all []function) {
	plan := e.Plan(inputs)
	for i, p := range plan.parts {
		if p.magnitude != 0 {
			all = append(all, Expansion{}.functions(inputs)...)
			for j := range inputs {
				all = append(all, magnitudeOf(j, p.magnitude))
			}
			continue
		}
		f := function{power: p.power}
		if p.a != 0 {
			f.a, f.b, f.inputs = p.a, p.b, inputs
		}
		for _, run := range plan.terms[i].Runs {
			for last := run.From; last < run.To; last++ {
				f.monomial = monomialOf(append(slices.Clone(run.Prefix), last)...)
				all = append(all, f)
			}
		}
	}
	return all
}

func monomialOf(factors ...int) string { return fmt.Sprint(slices.Sorted(slices.Values(factors))) }

func magnitudeOf(input int, exponent float64) function {
	if exponent == 2 {
		return function{monomial: monomialOf(input, input), power: 1}
	}
	return function{monomial: monomialOf(input), magnitude: exponent}
}

// Within returns the place of each function of e among those of other, or nil if other lacks one. other expands rows of the
// given width, and e only their first few inputs. The moments of other then hold those of e.
func (e Expansion) Within(few int, other Expansion, inputs int) (places []int) {
	placeOf := map[function]int{}
	for place, f := range other.functions(inputs) {
		placeOf[f] = place
	}
	for _, f := range e.functions(few) {
		place, found := placeOf[f]
		if !found {
			return nil
		}
		places = append(places, place)
	}
	return places
}
