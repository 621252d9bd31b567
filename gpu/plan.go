package gpu

import "math"

const (
	// slice is the depth that a product's kernel loads at once, and slicePitch its padded length in shared memory.
	slice, slicePitch = 16, 20
	// A kernel counts the depth of its share in 32 bits.
	maxShareDepth = 1 << 30
	maxShares     = 512
)

// Rough costs in clock cycles, from published rates. They only rank plans, and none has been measured.
const (
	startCycles  = 3000 // to fill a block's stages and store its tile
	stallCycles  = 20   // for each unit of depth, however little a block computes
	launchCycles = 6000 // to launch the kernel that adds the shares
	shareCycles  = 60   // for each share that this kernel adds
)

// tiling describes a kernel in kernels/gemm.cu.
type tiling struct {
	kernel          string
	rows, cols      int
	threads, stages int
	resident        int     // the blocks that a multiprocessor holds at once
	cycles          float64 // what a block takes of its multiprocessor for each unit of depth
}

// The largest tile is bound by the tensor cores, and the others by their loads. The plain kernels serve cards that do
// two multiplications in float64 to a cycle.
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

// plan is a way to run a product: a kernel, and the inner dimension cut into shares of the given depth.
type plan struct {
	tiling
	shares, depth int
}

// split returns the plan with at most the given number of shares.
func (t tiling) split(depth, shares int) plan {
	each := min(ceilDiv(depth, shares*slice)*slice, maxShareDepth)
	return plan{t, ceilDiv(depth, each), each}
}

// plan picks the cheapest plan. It depends on the shapes and the card alone, so results are repeatable. A small output
// gets many shares, so that every multiprocessor has work.
func (d *device) plan(p product) plan {
	depth, entries := p.a.Cols, p.outputs[0].c.Len()
	most := max(min(maxShares, depth/(2*slice), d.info.Block/entries), 1)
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
	return best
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
func (d *device) countTiles(p product, t tiling) int {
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
