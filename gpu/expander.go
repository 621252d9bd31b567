package gpu

import (
	"slices"

	"github.com/lento/lento/backend"
)

// maxTermTables bounds the tables kept on the device, for a search that tries expansion after expansion.
const maxTermTables = 64

func (d *device) Power(dst, x backend.Matrix, p float64, signed bool) {
	keepSign := 0
	if signed {
		keepSign = 1
	}
	d.launchEntries("power", dst, dst, x, p, keepSign)
}

func (d *device) Damping(dst, x backend.Matrix, a, b, e float64) {
	d.launchRows("damping", x, dst, x, a, b, e)
}

// termTable is a list of monomials on the device, as kernels/monomials.cu reads it.
type termTable struct {
	factors backend.Matrix
	degree  int
}

func (d *device) newTermTable(runs []backend.Run) termTable {
	count, degree := (&backend.Terms{Runs: runs}).Len(), 0
	for _, run := range runs {
		degree = max(degree, len(run.Prefix)+1)
	}
	factors, term := slices.Repeat([]int{-1}, degree*count), 0
	for _, run := range runs {
		for last := run.From; last < run.To; last++ {
			for place, factor := range run.Prefix {
				factors[place*count+term] = factor
			}
			factors[len(run.Prefix)*count+term] = last
			term++
		}
	}
	return termTable{d.indices(factors), degree}
}

func (d *device) Monomials(dst, x backend.Matrix, terms *backend.Terms, weight backend.Matrix) {
	table, ok := d.terms[terms]
	if !ok {
		if len(d.terms) == maxTermTables {
			for _, old := range d.terms {
				d.release(old.factors)
			}
			clear(d.terms)
		}
		table = d.newTermTable(terms.Runs)
		d.terms[terms] = table
	}
	d.expand(dst, x, table, weight)
}

func (d *device) expand(dst, x backend.Matrix, table termTable, weight backend.Matrix) {
	d.launchEntries("monomials", dst, dst, x, weight, d.address(table.factors), table.degree)
}

func (d *device) Gram(y backend.Matrix, sums ...backend.Sum) {
	p := product{a: y.T(), b: y.T(), region: upper, gram: true}
	for i, sum := range sums {
		p.outputs[i] = output{sum.To, sum.Weight, 1}
	}
	d.multiply(p)
}
