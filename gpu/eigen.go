package gpu

import (
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/tridiagonal"
)

const (
	// One block reduces the last soloOrder rows in a single launch: a step there takes less time than a launch.
	soloOrder    = 96
	eigenThreads = 512
)

// Eigen reduces a to a tridiagonal matrix on the device, solves that on the host, and takes the eigenvectors back
// through the reduction on the device.
func (d *device) Eigen(a, vectors backend.Matrix) ([]float64, error) {
	n, k := a.Rows, vectors.Cols
	work, rows := d.zeros(n+5, n), d.scratch(k, n)
	defer d.release(work, rows)
	// The results lie together, for one download. The off-diagonal leaves room for the exponent of the scale.
	taus, images, results := work.RowRange(n, n+1), work.RowRange(n+1, n+3), work.RowRange(n+3, n+5)
	reflections := fields{d.address(work), d.address(taus), n}
	diagonal, offDiagonal := results.RowRange(0, 1), results.RowRange(1, 2)

	d.Mirror(a)
	d.launch("eigen_scale", blocks(1, warpsFor(n*n/4+1, 1024), 1), a, n, d.address(offDiagonal.ColRange(n-1, n)))
	reduce := func(count, threads, from, to int) {
		d.launch("tridiagonalise", blocks(count, threads, 1),
			a, reflections, d.address(images), d.address(diagonal), d.address(offDiagonal), from, to)
	}
	solo := max(n-soloOrder, 0)
	for step := range solo {
		reduce(min(ceilDiv(n-step-1, blockThreads/warp), 2*d.multiprocessors), blockThreads, step, step+1)
	}
	reduce(1, min(n*warp, eigenThreads), solo, n)

	band, err := backend.Values(d, results)
	if err != nil {
		return nil, err
	}
	values, small, err := tridiagonal.Largest(band[:n], band[n:], k)
	d.fail(err)
	if err != nil {
		return nil, d.err
	}
	for i, value := range values {
		values[i] = math.Ldexp(value, int(band[2*n-1]))
	}
	d.Upload(rows, small)
	d.launchInParts("reflect", blocks(k, warpsFor(ceilDiv(n, 4), eigenThreads), 1), float64CyclesAtWorst(2, n, n), reflections, rows)
	backend.Copy(d, vectors, rows.T())
	return values, d.err
}
