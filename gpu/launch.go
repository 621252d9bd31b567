package gpu

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu/internal/driver"
)

const (
	warp         = 32
	blockThreads = 256
	// A grid that strides over its work needs no more than two rounds of the blocks that a multiprocessor holds.
	blocksPerMultiprocessor = 16
	maxGridYZ               = 65535
	// A card that drives a display ends a launch after 2 seconds. This many cycles are a tenth of that, at most.
	longestLaunch = 2e8
)

// fields is a struct within a kernel's parameter.
type fields []any

// launch queues a kernel. args are the fields of its parameter, in the order of the struct in its source. A matrix
// stands for a View.
func (d *device) launch(kernel string, shape driver.Shape, args ...any) {
	d.words = d.words[:0]
	d.pack(args)
	if d.err == nil {
		d.usage.Launches++
		d.fail(d.context.Launch(kernel, shape, d.words))
	}
}

// launchInParts is launch for a row of blocks and a kernel whose parameter is a Part. A block keeps its multiprocessor
// busy for about the given cycles. The blocks are spread over as many launches as it takes to keep each one short.
func (d *device) launchInParts(kernel string, shape driver.Shape, cycles float64, args ...any) {
	all := shape.Grid.X
	each := d.multiprocessors * int(max(1, d.longestLaunch/max(cycles, 1)))
	for first := 0; first < all; first += each {
		shape.Grid.X = min(each, all-first)
		d.launch(kernel, shape, first, fields(args))
	}
}

// float64CyclesAtWorst returns the cycles for so many operations in float64, on the slowest cards and with half their units idle.
func float64CyclesAtWorst(factors ...int) float64 {
	cycles := 0.5
	for _, f := range factors {
		cycles *= float64(f)
	}
	return cycles
}

func (d *device) pack(args fields) {
	for _, arg := range args {
		switch v := arg.(type) {
		case int:
			d.words = append(d.words, uint64(v))
		case float64:
			d.words = append(d.words, math.Float64bits(v))
		case driver.Pointer:
			d.words = append(d.words, uint64(v))
		case backend.Matrix:
			d.words = append(d.words, uint64(d.address(v)), uint64(v.RowStride), uint64(v.ColStride), uint64(v.Step))
		case fields:
			d.pack(v)
		default:
			d.fail(fmt.Errorf("a kernel cannot take a %T", arg))
		}
	}
}

// blocks is the shape of a row of blocks, each of x by y threads.
func blocks(count, x, y int) driver.Shape {
	return driver.Shape{Grid: driver.Dim{X: count, Y: 1, Z: 1}, Block: driver.Dim{X: x, Y: y, Z: 1}}
}

func extent(m backend.Matrix) fields { return fields{m.Count, m.Rows, m.Cols} }

// launchEntries launches a kernel that visits each entry of m. Its parameter is the extent of m, and then args.
func (d *device) launchEntries(kernel string, m backend.Matrix, args ...any) {
	x := min(powerOfTwo(m.Cols), max(warp, blockThreads/powerOfTwo(m.Rows)))
	y := min(blockThreads/x, m.Rows)
	room := blocksPerMultiprocessor * d.multiprocessors
	shape := blocks(min(ceilDiv(m.Cols, x), room), x, y)
	shape.Grid.Y = min(ceilDiv(m.Rows, y), room/shape.Grid.X, maxGridYZ)
	shape.Grid.Z = min(m.Count, room/shape.Grid.X/shape.Grid.Y, maxGridYZ)
	d.launch(kernel, shape, extent(m), fields(args))
}

// launchRows launches a kernel that folds each row of m. Its parameter is the size of m, and then args.
func (d *device) launchRows(kernel string, m backend.Matrix, args ...any) {
	x := min(powerOfTwo(ceilDiv(m.Cols, 4)), warp)
	if m.Cols >= 4*blockThreads {
		x = blockThreads
	}
	y := blockThreads / x
	d.launch(kernel, blocks(ceilDiv(m.Rows, y), x, y), m.Rows, m.Cols, fields(args))
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// powerOfTwo returns the least one that is at least n.
func powerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 1)-1)) }

// warpsFor returns the threads in enough whole warps for the tasks, up to limit.
func warpsFor(tasks, limit int) int { return min(ceilDiv(tasks, warp)*warp, limit) }
