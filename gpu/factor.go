package gpu

import (
	"slices"

	"github.com/lento/lento/backend"
)

// These sizes are those of kernels/cholesky.cu and kernels/solve.cu.
const (
	choleskySquare, choleskyStrip = 64, 32
	solveRows, solveCols          = 512, 4
)

// pivotPanel balances the rows that one block reads again at each step against the passes over the whole matrix.
const pivotPanel = 32

func (d *device) Cholesky(a backend.Matrix) (bool, error) {
	n := a.Rows
	down := min(n, 16)
	for from, to := 0, choleskySquare; to < n; from, to = to, to+choleskySquare {
		d.launch("cholesky", blocks(ceilDiv(n-to, choleskyStrip), warp, down), a, n, from, 0)
		d.Gram(a.RowRange(from, to).ColRange(to, n), backend.Sum{To: a.Square(to, n), Weight: -1})
	}
	definite := d.scratch(1, ceilDiv(n, choleskySquare))
	defer d.release(definite)
	d.launch("cholesky", blocks(definite.Cols, warp, down), a, n, 0, d.address(definite))
	flags, err := backend.Values(d, definite)
	return err == nil && !slices.Contains(flags, 0), err
}

func (d *device) PivotedCholesky(a backend.Matrix, tol float64) ([]int, error) {
	n := a.Rows
	factor, pivots, taken := d.zeros(n, n), d.scratch(1, n), d.zeros(1, n)
	defer d.release(factor, pivots, taken)
	backend.Copy(d, pivots, a.Diagonal().T())
	// The rank is known only on the device. Panels past it stay 0, which costs less than asking after each.
	for from := 0; from < n; from += pivotPanel {
		to := min(from+pivotPanel, n)
		d.launch("pivoted_cholesky", blocks(1, warpsFor(n, 1024), 1),
			a, factor, d.address(pivots), d.address(taken), n, from, to, tol)
		if to < n {
			d.Gram(factor.RowRange(from, to), backend.Sum{To: a, Weight: -1})
		}
	}
	columns, err := backend.Values(d, taken)
	if err != nil {
		return nil, err
	}
	var order []int
	for _, column := range columns {
		if column > 0 {
			order = append(order, int(column)-1)
		}
	}
	if len(order) > 0 {
		d.Select(a.Square(0, len(order)), factor, nil, order)
	}
	return order, d.err
}

func (d *device) Solve(r backend.Matrix, transposed bool, b backend.Matrix) {
	n, leaf := r.Rows, solveRows
	if b.Cols > 2*solveCols*d.multiprocessors {
		leaf /= 4 // the card is full either way, and products do the same work faster
	}
	if n <= leaf {
		d.substitute(r, transposed, b)
		return
	}
	half := ceilDiv(n, 2*leaf) * leaf
	top, bottom, corner := b.RowRange(0, half), b.RowRange(half, n), r.RowRange(0, half).ColRange(half, n)
	if transposed {
		d.Solve(r.Square(0, half), true, top)
		d.Gemm(-1, corner.T(), top, 1, bottom)
		d.Solve(r.Square(half, n), true, bottom)
	} else {
		d.Solve(r.Square(half, n), false, bottom)
		d.Gemm(-1, corner, bottom, 1, top)
		d.Solve(r.Square(0, half), false, top)
	}
}

// substitute solves with a triangle that one launch can take.
func (d *device) substitute(r backend.Matrix, transposed bool, b backend.Matrix) {
	n, lower := r.Rows, r.T()
	if !transposed {
		if n > 2*warp {
			// The kernel's threads read down a column. A copy that makes those reads adjacent repays its launch.
			columns := d.scratch(n, n)
			defer d.release(columns)
			backend.Copy(d, columns, r.T())
			r = columns.T()
		}
		lower, b = upsideDown(upsideDown(r).T()).T(), upsideDown(b)
	}
	shape := blocks(ceilDiv(b.Cols, solveCols), warpsFor(n, solveRows), 1)
	d.launchInParts("solve", shape, float64CyclesAtWorst(n, n, solveCols), lower, b, n, b.Cols)
}

// upsideDown reverses the order of the rows. Only a kernel may take the result, whose stride is negative.
func upsideDown(m backend.Matrix) backend.Matrix {
	m.Offset += (m.Rows - 1) * m.RowStride
	m.RowStride = -m.RowStride
	return m
}
