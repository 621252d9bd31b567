package gpu

import "github.com/lento/lento/backend"

// staircase is a backend.Staircase with its two lists of pairs on the device.
type staircase struct {
	backend.Staircase
	rowPairs    []backend.Pair
	left, right termTable
}

// useStaircase makes d.stairs that of n variables.
func (d *device) useStaircase(n int) {
	if d.stairs.N == n {
		return
	}
	d.release(d.stairs.left.factors, d.stairs.right.factors)
	left, right := make([]backend.Run, n), make([]backend.Run, n)
	for i := range n {
		left[i] = backend.Run{Prefix: []int{i}, From: 0, To: i + 1}
		right[i] = backend.Run{Prefix: []int{i}, From: i, To: n}
	}
	d.stairs = staircase{Staircase: backend.Staircase{N: n}, left: d.newTermTable(left), right: d.newTermTable(right)}
	d.stairs.rowPairs, _ = d.stairs.Pairs()
}

func (d *device) staircaseFields() fields {
	return fields{d.stairs.N, d.address(d.stairs.left.factors), d.address(d.stairs.right.factors)}
}

// pairProducts passes both lists of products of x to use, for one run of rows after another. The runs are of equal
// length and bound the scratch.
func (d *device) pairProducts(x backend.Matrix, use func(from int, left, right backend.Matrix)) {
	const fewestRows = 64
	n := d.stairs.Len()
	rows := ceilDiv(x.Rows, ceilDiv(x.Rows, max(2*d.info.Block/n, fewestRows)))
	left, right := d.aligned(rows, n), d.aligned(rows, n)
	defer d.release(left, right)
	for from := 0; from < x.Rows; from += rows {
		run := x.RowRange(from, min(from+rows, x.Rows))
		l, r := left.RowRange(0, run.Rows), right.RowRange(0, run.Rows)
		d.expand(l, run, d.stairs.left, backend.Matrix{})
		d.expand(r, run, d.stairs.right, backend.Matrix{})
		use(from, l, r)
	}
}

func (d *device) QuadraticGram(dst, x backend.Matrix) {
	d.useStaircase(x.Cols)
	table := d.scratch(dst.Rows, dst.Cols)
	defer d.release(table)
	d.pairProducts(x, func(from int, left, right backend.Matrix) {
		beta := float64(min(from, 1)) // the first run sets the table
		d.multiply(product{a: left.T(), b: right.T(), outputs: [2]output{{table, 1, beta}}, region: stairsOutput})
	})
	d.launchEntries("spread_moments", dst, dst, table, d.staircaseFields())
}

func (d *device) QuarticForm(dst, x, m backend.Matrix) {
	d.useStaircase(x.Cols)
	table := d.aligned(m.Rows, m.Cols)
	defer d.release(table)
	d.launchEntries("fold_form", table, table, m, d.staircaseFields())
	d.pairProducts(x, func(from int, left, right backend.Matrix) {
		image := d.scratch(left.Rows, left.Cols)
		defer d.release(image)
		d.multiply(product{a: table, b: right, outputs: [2]output{{image.T(), 1, 0}}, region: stairsInput})
		d.RowDots(dst.RowRange(from, from+left.Rows), left, image)
	})
}
