package gpu

import (
	"errors"
	"slices"

	"github.com/lento/lento/backend"
)

// region says what a product may skip, as in kernels/gemm.cu. The staircase is the device's current one.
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
}

func (d *device) Gemm(alpha float64, a, b backend.Matrix, beta float64, c backend.Matrix) {
	b = b.T()
	// The skinny tile has few rows, and neighbouring blocks share their columns. Both suit a wide output.
	if c.Rows > c.Cols {
		a, b, c = b, a, c.T()
	}
	d.multiply(product{a: a, b: b, outputs: [2]output{{c, alpha, beta}}})
}

func (d *device) multiply(p product) { d.execute(p, d.plan(p)) }

func (d *device) execute(p product, how plan) {
	c := p.outputs[0].c
	var partials backend.Matrix
	if how.shares > 1 {
		partials = d.scratch(how.shares, c.Len())
		defer d.release(partials)
	}
	args := fields{
		extent(c), p.a.Cols, p.a, p.b, p.outputs[0].fields(), p.outputs[1].fields(),
		int(p.region), d.staircaseFields(), how.shares, how.depth, d.address(partials),
	}
	shape := blocks(ceilDiv(c.Rows, how.rows)*ceilDiv(c.Cols, how.cols)*how.shares*c.Count, how.threads, 1)
	shape.Shared = how.sharedBytes()
	d.launch(how.kernel, shape, args)
	if how.shares > 1 {
		d.launchEntries("gemm_add_shares", c, args)
	}
}

var errTensorCores = errors.New("the tensor-core kernel disagrees with the plain one")

// verifyTensorCores holds each tensor-core kernel against the plain one, since the emulator cannot check their
// instructions. The entries are small integers, so the products must be equal.
func (d *device) verifyTensorCores() error {
	const n, depth = 72, 20
	entries := make([]float64, 2*n*depth)
	for i := range entries {
		entries[i] = float64(i*i%251 - 125)
	}
	tilings := slices.Concat(plainTilings[:1], tensorTilings)
	factors, results := d.scratch(2*n, depth), d.scratch(len(tilings)*n, n).Stacked(len(tilings))
	defer d.release(factors, results)
	d.Upload(factors, entries)
	for i, t := range tilings {
		p := product{a: factors.RowRange(0, n), b: factors.RowRange(n, 2*n), outputs: [2]output{{results.Member(i), 1, 0}}}
		d.execute(p, t.split(depth, 1))
	}
	values, err := backend.Values(d, results)
	if err != nil {
		return err
	}
	for result := range slices.Chunk(values, n*n) {
		if !slices.Equal(result, values[:n*n]) {
			return errTensorCores
		}
	}
	return nil
}
