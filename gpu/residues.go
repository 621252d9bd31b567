package gpu

import (
	"math/bits"

	"github.com/lento/lento/backend"
)

// These sizes are those of kernels/residue.cuh, which describes the method.
const (
	moduli                    = 13
	residueTile, residueSlice = 128, 64
	residueThreads            = 256
	scaleRows, scaleThreads   = 8, 512
	// A sum of this many products of two bytes still fits in 31 bits.
	maxResidueDepth = 1 << 15
	// The norm of a scaled row is about 2^scaledNormBits.
	scaledNormBits = 50
	// An entry is rejected if its sum of |a| |b|, over the scaled rows, may be below 2^acceptedBits. That is a 20th to a
	// 90th of the product of the norms, and keeps the error to about 1e-14 of that sum.
	acceptedBits = 95
)

// multiplyResidues forms a product on the int8 tensor cores: member by member, and in parts of the inner dimension that
// bound the scratch.
func (d *device) multiplyResidues(p product) {
	d.usage.Int8Products++
	depth, each := p.a.Cols, d.residueDepth(p)
	for member := range p.outputs[0].c.Count {
		part := p
		for i := range part.outputs {
			part.outputs[i].c = p.outputs[i].c.Member(member)
		}
		for from := 0; from < depth; from += each {
			to := min(from+each, depth)
			part.a, part.b = p.a.Member(member).ColRange(from, to), p.b.Member(member).ColRange(from, to)
			d.multiplyResiduePart(part)
			part.outputs[0].beta, part.outputs[1].beta = 1, 1
			if part.region == stairsInput {
				part.region = whole // the kernels count the staircase's columns from the start of a part
			}
		}
	}
}

func (d *device) multiplyResiduePart(p product) {
	depth := p.a.Cols
	// A magnitude is a byte, whose unit is about a 16th of the root mean square of a row.
	magnitudeShift, leastMagnitude := 0, 0
	if !p.gram {
		magnitudeShift = scaledNormBits - 4 - bits.Len(uint(depth))/2
		leastMagnitude = 1 << (acceptedBits - 2*magnitudeShift)
	}
	a := d.convert(p.a, magnitudeShift)
	defer d.release(a.planes, a.scales)
	b := a
	if p.b != p.a {
		b = d.convert(p.b, magnitudeShift)
		defer d.release(b.planes, b.scales)
	}

	tiles := a.rows / residueTile * (b.rows / residueTile)
	each := min(tiles, d.residueTilesPerLaunch())
	results := d.scratch(moduli*each, residueTile*residueTile/entryBytes)
	p.rejected = d.scratch(a.rows/64, b.rows/32)
	defer d.release(results, p.rejected)
	for first := 0; first < tiles; first += each {
		shape := blocks(min(each, tiles-first), residueThreads, 1)
		args := fields{
			d.productFields(p, plan{}, backend.Matrix{}), d.residueFields(a), d.residueFields(b),
			leastMagnitude, first, shape.Grid.X, d.address(results),
		}
		shape.Grid.Y = moduli + 1 // and the magnitudes
		d.launch("residue_multiply", shape, args)
		shape.Grid.Y = 8 // the rows of a thread
		d.launch("residue_reconstruct", shape, args)
	}
	// Only the device knows which squares were rejected. The blocks of all other squares return at once.
	d.multiplyFloat64(p, d.squareTiling().split(depth, 1))
}

// residues is an operand as bytes.
type residues struct {
	planes, scales backend.Matrix
	rows, slices   int // with the padding
}

func (d *device) residueFields(r residues) fields {
	return fields{d.address(r.planes), d.address(r.scales), r.rows, r.slices}
}

// convert returns the residues of m, with its magnitudes unless their shift is 0.
func (d *device) convert(m backend.Matrix, magnitudeShift int) residues {
	r := residues{rows: ceilDiv(m.Rows, residueTile) * residueTile, slices: ceilDiv(m.Cols, residueSlice)}
	r.planes, r.scales = d.scratch((moduli+1)*r.slices, r.rows*residueSlice/entryBytes), d.scratch(1, r.rows)
	args := fields{d.address(m), m.RowStride, m.ColStride, m.Rows, m.Cols, d.residueFields(r), magnitudeShift}
	d.launch("residue_scales", blocks(r.rows/scaleRows, scaleThreads, 1), args)
	const entriesPerThread = 16
	shape := blocks(r.rows*residueSlice/entriesPerThread/residueThreads, residueThreads, 1)
	shape.Grid.Y = r.slices
	d.launch("residue_convert", shape, args)
	return r
}
