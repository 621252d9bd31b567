package expansion

import (
	"slices"

	"github.com/lento/lento/backend"
)

// Plan is an expansion made ready for rows of one width. It is safe for concurrent use.
type Plan struct {
	parts []part
	terms []*backend.Terms // of each polynomial part
}

// Plan lists the functions of e for rows of the given width. Check [Expansion.Dim] first: the list grows with it.
func (e Expansion) Plan(inputs int) *Plan { return e.PlanAmong(inputs, inputs) }

// PlanAmong is Plan for rows that hold only a few consecutive inputs out of more. It differs for a design alone, which
// is built at the full width and keeps the functions whose factors are all among the few.
func (e Expansion) PlanAmong(few, inputs int) *Plan {
	plan := &Plan{parts: e.list()}
	for _, p := range plan.parts {
		if p.rule != nil {
			plan.terms = append(plan.terms, p.rule.terms(few, inputs))
			continue
		}
		terms := new(backend.Terms)
		for degree := 1; degree <= p.degree; degree++ {
			addMonomials(terms, nil, 0, few, degree)
		}
		plan.terms = append(plan.terms, terms)
	}
	return plan
}

// addMonomials appends the monomials that continue prefix with degree more factors, none of an index below first.
func addMonomials(terms *backend.Terms, prefix []int, first, inputs, degree int) {
	if degree == 1 {
		terms.Runs = append(terms.Runs, backend.Run{Prefix: slices.Clone(prefix), From: first, To: inputs})
		return
	}
	for i := first; i < inputs; i++ {
		addMonomials(terms, append(prefix, i), i, inputs, degree-1)
	}
}

// Apply sets each row of dst to the expansion of that row of the dense matrix x.
func (plan *Plan) Apply(b backend.Backend, dst, x backend.Matrix) {
	s := backend.NewScope(b)
	defer s.Release()
	for i, p := range plan.parts {
		dim := 2 * x.Cols
		if p.magnitude == 0 {
			dim = plan.terms[i].Len()
		}
		out := dst.ColRange(0, dim)
		dst = dst.ColRange(dim, dst.Cols)
		if p.magnitude != 0 {
			backend.Copy(s, out.ColRange(0, x.Cols), x)
			s.Power(out.ColRange(x.Cols, dim), x, p.magnitude, false)
			continue
		}
		s.Monomials(out, p.mapped(s, x), plan.terms[i], p.damping(s, x, 1))
	}
}

// Factors returns, for a quadratic expansion, the rows f = (1, m(x)) / sqrt(q(x)). The expansion of x is the products
// f_i f_j with i <= j, in order, without the first.
func (plan *Plan) Factors(s *backend.Scope, x backend.Matrix) backend.Matrix {
	f, p := s.New(x.Rows, 1+x.Cols), plan.parts[0]
	temp := backend.NewScope(s)
	defer temp.Release()
	backend.Copy(s, f.ColRange(0, 1), temp.PutRow(1).Repeat(x.Rows, 1))
	backend.Copy(s, f.ColRange(1, f.Cols), p.mapped(temp, x))
	if p.a != 0 {
		s.Multiply(f, f, p.damping(temp, x, 0.5).Repeat(f.Rows, f.Cols))
	}
	return f
}

// mapped returns m(x).
func (p part) mapped(s *backend.Scope, x backend.Matrix) backend.Matrix {
	if p.power == 1 {
		return x
	}
	m := s.New(x.Rows, x.Cols)
	s.Power(m, x, p.power, true)
	return m
}

// damping returns the column q(x)^-e, or the zero Matrix if the part has no divisor.
func (p part) damping(s *backend.Scope, x backend.Matrix, e float64) backend.Matrix {
	if p.a == 0 {
		return backend.Matrix{}
	}
	weight := s.New(x.Rows, 1)
	s.Damping(weight, x, p.a, p.b, e)
	return weight
}
