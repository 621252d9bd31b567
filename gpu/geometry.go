package gpu

import "github.com/lento/lento/backend"

// pairKernels is how one family of measures runs. Its kernels are name_classes and name_terms.
type pairKernels struct {
	name                    string
	lanes                   int // threads that share a pair
	classShared, pairShared int // entries of shared memory
	termRows                int
	pairWork                int // floating-point operations
}

// jacobiColumns returns the shared entries in which the columns of a matrix of order m are rotated.
func jacobiColumns(m int) int { return m * ((m + 2) | 1) }

// jacobiWork returns the floating-point operations of ten sweeps, which is more than is usual.
func jacobiWork(m int) int { return 72 * m * m * m }

func kernelsFor(measure backend.Measure, m int) pairKernels {
	lanes := func(tasks int) int { return min(powerOfTwo(tasks), warp) }
	switch {
	case measure.Gaussian():
		bordered := (m + 3) * ((m + 2) &^ 1)
		return pairKernels{name: "gaussian", lanes: lanes(m), classShared: bordered, pairShared: bordered, termRows: m + 1, pairWork: 4 * m * bordered}
	case measure == backend.Euclidean:
		return pairKernels{name: "euclidean", lanes: lanes(m), termRows: m, pairWork: 4 * m * m}
	}
	return pairKernels{name: "affine", lanes: lanes(ceilDiv(m, 2)), pairShared: jacobiColumns(m), termRows: m, pairWork: jacobiWork(m)}
}

func (d *device) PairDistances(sums, grad, psi backend.Matrix, noise float64) {
	d.PairSums(backend.AffineInvariant, backend.Pairs{Psi: psi, Noise: noise, Squared: true, Sums: sums, Grad: grad})
}

// PairSums takes three launches if the terms of all pairs fit in a block's worth of scratch, and otherwise two more for
// each further tile. The smallest tile is twice the size of the input. See kernels/pairs.cuh.
func (d *device) PairSums(measure backend.Measure, p backend.Pairs) {
	m, classes, count := p.Psi.Rows, p.Psi.Cols/p.Psi.Rows, p.Psi.Count
	k := kernelsFor(measure, m)
	matrices, lastOffset, termSize := count*classes, classes/2, k.termRows*m
	perTile := max(min(d.info.Block/(2*matrices*termSize), lastOffset), 1)
	factors := d.scratch(matrices, m*m+m+1)
	distances, terms := d.scratch(perTile, matrices), d.scratch(2*perTile, matrices*termSize)
	defer d.release(factors, distances, terms)

	all := fields{count, classes, m, d.address(factors), p.Psi, p.Means, p.Noise}
	shape := blocks(matrices, warp, 1)
	shape.Shared = k.classShared * entryBytes
	d.launch(k.name+"_classes", shape, all)

	pairsPerWarp, squared := warp/k.lanes, 0
	if p.Squared {
		squared = 1
	}
	// A single class has no pair, but its results must still be set.
	for first := 1; first <= max(lastOffset, 1); first += perTile {
		offsets := min(perTile, lastOffset-first+1)
		tile := fields{all, int(measure), squared, p.Weights, p.Table, termSize, first, offsets, d.address(distances), d.address(terms)}
		if offsets > 0 {
			shape := blocks(ceilDiv(offsets*matrices, pairsPerWarp), k.lanes, pairsPerWarp)
			shape.Shared = pairsPerWarp * k.pairShared * entryBytes
			d.launchInParts(k.name+"_terms", shape, float64CyclesAtWorst(pairsPerWarp, k.pairWork), tile)
		}
		shape := blocks(count+ceilDiv(matrices*termSize, blockThreads), blockThreads, 1)
		d.launch("add_pair_terms", shape, tile, p.Sums, p.Grad, p.MeansGrad)
	}
}

func (d *device) Logarithm(logs, vectors, slopes, a backend.Matrix, noise float64) {
	shape := blocks(a.Count, warp, 1)
	shape.Shared = (jacobiColumns(a.Rows) + 1) * entryBytes
	d.launchInParts("logarithm", shape, float64CyclesAtWorst(jacobiWork(a.Rows)), a.Rows, logs, vectors, slopes, a, noise)
}
