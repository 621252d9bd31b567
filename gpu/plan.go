package gpu

import (
	"math"
	"slices"
)

const (
	// slice is the depth that a product's kernel loads at once, and slicePitch its padded length in shared memory.
	slice, slicePitch = 16, 20
	// On the slowest cards a block then lasts a fifth of a second.
	maxShareDepth = 1 << 17
	maxShares     = 512
)

// Rough costs in clock cycles, from published rates. They only rank plans, and none has been measured.
const (
	startCycles  = 3000 // to fill a block's stages and store its tile
	stallCycles  = 20   // for each unit of depth, however little a block computes
	launchCycles = 6000 // for each further launch
	shareCycles  = 60   // for each share that the second launch of a split product adds

	residueDepthCycles = 32 // of a multiprocessor, for a tile's unit of depth: half the rate of the int8 tensor cores
	convertCycles      = 14 // of a multiprocessor, for an entry of an operand: 44 bytes of traffic
	reconstructCycles  = 9  // of a multiprocessor, for an entry of the output: 26 bytes of traffic
	// Residues must promise to be this many times as fast, since their costs are the less certain.
	residueMargin = 1.5
)

// tiling describes a kernel in kernels/gemm.cu.
type tiling struct {
	kernel          string
	rows, cols      int
	threads, stages int
	resident        int     // the blocks that a multiprocessor holds at once
	cycles          float64 // what a block takes of its multiprocessor for each unit of depth
}

// The largest tile is bound by the tensor cores, and the others by their loads. The costs of the plain kernels are for
// cards that do two multiply-adds in float64 to a cycle.
var (
	tensorTilings = []tiling{
		{"gemm_tensor_128x128", 128, 128, 256, 4, 1, 140},
		{"gemm_tensor_64x64", 64, 64, 128, 3, 3, 44},
		{"gemm_tensor_16x64", 16, 64, 128, 4, 4, 26},
	}
	plainTilings = []tiling{
		{"gemm_plain_64x64", 64, 64, 128, 2, 2, 2048},
		{"gemm_plain_16x64", 16, 64, 128, 3, 2, 540},
	}
)

func (t tiling) sharedBytes() int { return t.stages * (t.rows + t.cols) * slicePitch * entryBytes }

// planner chooses how to form products. Its choices depend on the shapes and the card alone, so results are repeatable.
type planner struct {
	multiprocessors, block int
	tilings                []tiling
	products               arithmetic
	stairs                 staircase // the current one
}

func newPlanner(card Device, products arithmetic) planner {
	p := planner{multiprocessors: card.Multiprocessors, block: card.block(), tilings: tensorTilings, products: products}
	if !card.float64TensorCores() {
		p.tilings = slices.Clone(plainTilings)
		for i := range p.tilings {
			p.tilings[i].cycles *= 2 / card.float64Units()
		}
	}
	return p
}

// squareTiling returns the one whose tiles are the squares that residues may reject.
func (d *planner) squareTiling() tiling {
	return d.tilings[slices.IndexFunc(d.tilings, func(t tiling) bool { return t.rows == 64 && t.cols == 64 })]
}

// plan is a way to run a product in float64: a kernel, and the inner dimension cut into shares of the given depth.
type plan struct {
	tiling
	shares, depth int
}

// split returns the plan with at most the given number of shares.
func (t tiling) split(depth, shares int) plan {
	each := min(ceilDiv(depth, shares*slice)*slice, maxShareDepth)
	return plan{t, ceilDiv(depth, each), each}
}

// plan returns the cheapest plan, and its cycles. A small output gets many shares, so that every multiprocessor has work.
func (d *planner) plan(p product) (plan, float64) {
	depth, entries := p.a.Cols, p.outputs[0].c.Len()
	most := max(min(maxShares, depth/(2*slice), d.block/entries), 1)
	best, least := plan{}, math.Inf(1)
	for _, t := range d.tilings {
		tiles := d.countTiles(p, t)
		for shares := 1; shares <= most; shares += 1 + shares/8 {
			candidate := t.split(depth, shares)
			if cost := candidate.cost(tiles, entries, d.multiprocessors); cost < least {
				best, least = candidate, cost
			}
		}
	}
	return best, least
}

func (p plan) cost(tiles, entries, multiprocessors int) float64 {
	each := ceilDiv(tiles*p.shares, multiprocessors)
	busy := float64(each) * float64(p.depth) * p.cycles
	rounds := float64(ceilDiv(each, p.resident))
	cost := max(busy, rounds*float64(p.depth)*stallCycles) + rounds*startCycles
	if p.shares > 1 {
		cost += launchCycles + float64(p.shares)*(shareCycles+float64(entries)/float64(multiprocessors))
	}
	return cost
}

// countTiles returns the number of tiles that hold a wanted entry.
func (d *planner) countTiles(p product, t tiling) int {
	c := p.outputs[0].c
	tiles := 0
	for top := 0; top < c.Rows; top += t.rows {
		first := 0
		switch p.region {
		case upper:
			first = top
		case stairsOutput:
			first = d.stairs.First(d.stairs.rowPairs[top])
		case whole, stairsInput:
		}
		tiles += ceilDiv(c.Cols, t.cols) - first/t.cols
	}
	return tiles * c.Count
}

// takesResidues reports whether to form p from residues, where float64 would take the given cycles.
func (d *planner) takesResidues(p product, float64Cycles float64) bool {
	switch d.products {
	case inFloat64:
		return false
	case fromResidues:
		const leastSide = 32 // a thinner output is no large product
		return p.gram || p.region != whole || min(p.a.Rows, p.b.Rows) >= leastSide
	}
	return residueMargin*d.residueCycles(p) < float64Cycles
}

func (d *planner) residueCycles(p product) float64 {
	members, depth := p.outputs[0].c.Count, d.residueDepth(p)
	tiles := d.countTiles(p, tiling{rows: residueTile, cols: residueTile}) / members
	planes, launches := moduli+1, 7
	if p.gram {
		planes, launches = moduli, 5
	}
	multiplying := ceilDiv(tiles*planes, d.multiprocessors) * (depth*residueDepthCycles + startCycles)
	moving := convertedRows(p)*depth*convertCycles + tiles*residueTile*residueTile*reconstructCycles
	parts := members * ceilDiv(p.a.Cols, depth)
	return float64(parts) * float64(multiplying+moving/d.multiprocessors+launches*launchCycles)
}

func convertedRows(p product) int {
	rows := ceilDiv(p.a.Rows, residueTile)
	if !p.gram {
		rows += ceilDiv(p.b.Rows, residueTile)
	}
	return rows * residueTile
}

// residueDepth returns the depth of the parts in which p is formed from residues. A part converts about a block of
// entries, unless that would leave it too shallow to repay its pass over the output.
func (d *planner) residueDepth(p product) int {
	const shallowest = 2048
	most := min(max(d.block/convertedRows(p), shallowest), maxResidueDepth)
	return ceilDiv(p.a.Cols, ceilDiv(p.a.Cols, most))
}

// residueTilesPerLaunch bounds both the scratch for the results and the length of a launch.
func (d *planner) residueTilesPerLaunch() int { return max(d.block/2/(residueTile*residueTile), 4) }
