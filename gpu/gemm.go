package gpu

import "github.com/lento/lento/backend"

// region says what a product may skip, as in kernels/product.cuh. The staircase is the device's current one.
type region int

const (
	whole        region = iota
	upper               // only the upper triangle of the output is wanted
	stairsOutput        // only its staircase is wanted
	stairsInput         // a is 0 outside its staircase
)

// output stands for c = alpha a b' + beta c.
type output struct {
	c           backend.Matrix
	alpha, beta float64
}

func (o output) fields() fields { return fields{o.c, o.alpha, o.beta} }

// product is a b', for batches. Its second output may be empty.
type product struct {
	a, b    backend.Matrix
	outputs [2]output
	region  region
	// gram says that a and b are the same, so that an error counts only beside the norms of the two rows.
	gram bool
	// rejected holds the flags of kernels/product.cuh, while the product is formed from residues.
	rejected backend.Matrix
}

// productFields returns p as the kernels take it.
func (d *device) productFields(p product, how plan, partials backend.Matrix) fields {
	return fields{
		extent(p.outputs[0].c), p.a.Cols, p.a, p.b, p.outputs[0].fields(), p.outputs[1].fields(),
		int(p.region), d.staircaseFields(), d.address(p.rejected), p.rejected.Cols,
		how.shares, how.depth, d.address(partials),
	}
}

func (d *device) Gemm(alpha float64, a, b backend.Matrix, beta float64, c backend.Matrix) {
	b = b.T()
	// The skinny tile has few rows, and neighbouring blocks share their columns. Both suit a wide output.
	if c.Rows > c.Cols {
		a, b, c = b, a, c.T()
	}
	d.multiply(product{a: a, b: b, outputs: [2]output{{c, alpha, beta}}})
}

func (d *device) multiply(p product) {
	how, cycles := d.plan(p)
	if d.takesResidues(p, cycles) {
		d.multiplyResidues(p)
	} else {
		d.multiplyFloat64(p, how)
	}
}

func (d *device) multiplyFloat64(p product, how plan) {
	c := p.outputs[0].c
	var partials backend.Matrix
	if how.shares > 1 {
		partials = d.scratch(how.shares, c.Len())
		defer d.release(partials)
	}
	args := d.productFields(p, how, partials)
	shape := blocks(ceilDiv(c.Rows, how.rows)*ceilDiv(c.Cols, how.cols)*how.shares*c.Count, how.threads, 1)
	shape.Shared = how.sharedBytes()
	d.launchInParts(how.kernel, shape, float64(how.depth)*how.cycles, args)
	if how.shares > 1 {
		d.launchEntries("gemm_add_shares", c, args)
	}
}
