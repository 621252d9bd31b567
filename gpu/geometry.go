package gpu

import (
	"errors"

	"github.com/lento/lento/backend"
)

// PairDistances takes three launches if the terms of all pairs fit in a block's worth of scratch, and otherwise two
// more for each further tile. The smallest tile is twice the size of psi. See kernels/pair_distances.cu.
func (d *device) PairDistances(sums, grad, psi backend.Matrix, noise float64) {
	m, classes := psi.Rows, psi.Cols/psi.Rows
	matrices, lastOffset := psi.Count*classes, classes/2
	perTile := max(min(d.info.Block/(2*psi.Len()), lastOffset), 1)
	factors := d.scratch(matrices, m*m+m+1)
	distances, terms := d.scratch(perTile, matrices), d.scratch(2*perTile, psi.Len())
	defer d.release(factors, distances, terms)

	all := fields{psi.Count, classes, m, d.address(factors)}
	d.launch("factor_classes", blocks(matrices, warp, 1), all, psi, noise)

	lanes := powerOfTwo(ceilDiv(m, 2))
	pairsPerWarp := warp / lanes
	// A single class has no pair, but its results must still be set.
	for first := 1; first <= max(lastOffset, 1); first += perTile {
		offsets := min(perTile, lastOffset-first+1)
		tile := fields{all, first, offsets, d.address(distances), d.address(terms)}
		if offsets > 0 {
			shape := blocks(ceilDiv(offsets*matrices, pairsPerWarp), lanes, pairsPerWarp)
			shape.Shared = pairsPerWarp * m * ((m + 2) | 1) * entryBytes
			d.launch("pair_terms", shape, tile)
		}
		d.launch("add_pair_terms", blocks(psi.Count+ceilDiv(psi.Len(), blockThreads), blockThreads, 1), tile, sums, grad)
	}
}

func (d *device) PairSums(measure backend.Measure, p backend.Pairs) {
	if measure != backend.AffineInvariant || !p.Squared || p.Weights.Count > 0 || p.Table.Count > 0 {
		d.fail(errors.New("the GPU has no kernel for this distance: use --backend cpu"))
	}
	d.PairDistances(p.Sums, p.Grad, p.Psi, p.Noise)
}

func (d *device) Logarithm(_, _, _, _ backend.Matrix, _ float64) {
	d.fail(errors.New("the GPU has no kernel for logarithms: use --backend cpu"))
}
