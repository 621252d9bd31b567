package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	wideLanes  = 8
	wideVector = wideLanes * entry
	// A tile reads more than the first cache holds, so both operands come from the second. They are fetched this many
	// bytes ahead.
	prefetchDistance = 16 * wideVector
)

type zmm = reg.VecVirtual

// multiplyWide is multiply in AVX-512, for a strip of at most so many rows. Its tiles have 24 columns. With 8 rows, 11
// loads feed 24 FMAs, and B streams from the second cache no faster than in AVX2. Each sum has the same order as there.
func multiplyWide(name string, rows int) {
	function(name, stripSignature)
	s := wideStrip{newStrip(rows), AllocLocal(entry), AllocLocal(entry)}
	whileAtLeast(s.cols, 3*wideLanes, func() { s.tile(3, nil) })

	// The columns that are left take one more tile, whose last vector has a mask of 1 to 8 lanes.
	end, mask, ones := newLabel("end"), K(), GP32()
	MOVQ(s.cols, reg.RCX)
	NEGQ(reg.RCX)
	JZ(end)
	ANDQ(U8(wideLanes-1), reg.RCX)
	MOVL(U32(1<<wideLanes-1), ones)
	SHRL(reg.CL, ones)
	KMOVW(ones, mask)
	for vectors := 1; vectors <= 3; vectors++ {
		wider := newLabel("wider")
		CMPQ(s.cols, U8(vectors*wideLanes))
		JG(wider)
		s.tile(vectors, mask)
		JMP(end)
		place(wider)
	}
	place(end)
	finish()
}

type wideStrip struct {
	strip
	steps, row Mem // the steps that the current tile has left, and the row of its outputs to fetch next
}

// sumWhilePrefetching emits the loop of steps over the depth, and fetches so many bytes of each row of the outputs. A deep
// tile fetches one row every few steps. All rows at once would take up every buffer for cache misses, and stall the loads.
func (s wideStrip) sumWhilePrefetching(bytes int, step func()) {
	const stepsPerRow = 12
	deep, rest := newLabel("deep"), newLabel("rest")
	MOVQ(param("depth"), s.steps)
	CMPQ(s.steps, U8(stepsPerRow*wideLanes))
	JG(deep)
	s.prefetchOutputs(bytes)
	JMP(rest)

	place(deep)
	MOVQ(U32(0), s.row)
	nextRow := newLabel("row")
	place(nextRow)
	for _, output := range []string{"c", "c2"} {
		absent := newLabel("absent")
		CMPQ(paramSlot(output), U8(0))
		JE(absent)
		c := paramBytes(output + "Row")
		IMULQ(s.row, c)
		ADDQ(paramSlot(output), c)
		ADDQ(s.done, c)
		prefetchRow(c, bytes)
		place(absent)
	}
	repeat(copied(U32(stepsPerRow)), step)
	SUBQ(U8(stepsPerRow), s.steps)
	INCQ(s.row)
	CMPQ(param("rows"), s.row)
	JG(nextRow)

	place(rest)
	repeat(copied(s.steps), step)
}

// tile multiplies so many vectors of columns. The mask, if there is one, holds for the last.
func (s wideStrip) tile(vectors int, mask reg.Register) {
	read := func(base Mem, j int) zmm {
		v := ZMM()
		if mask != nil && j == vectors-1 {
			VMOVUPD_Z(base, mask, v)
		} else {
			VMOVUPD(base, v)
		}
		return v
	}
	write := func(v zmm, base Mem, j int) {
		if mask != nil && j == vectors-1 {
			VMOVUPD(v, mask, base)
		} else {
			VMOVUPD(v, base)
		}
	}

	sums := make([][]zmm, len(s.aRows))
	for i := range sums {
		for range vectors {
			sum := ZMM()
			VBROADCASTSD(number(0), sum)
			sums[i] = append(sums[i], sum)
		}
	}
	a, b := param("a"), copied(s.b)
	s.sumWhilePrefetching(vectors*wideVector, func() {
		var columns []zmm
		for j := range vectors {
			column := at(b, 0)
			if j > 0 {
				column = indexed(b, s.bPanel, uint8(j))
			}
			columns = append(columns, read(column, j))
			PREFETCHT0(column.Offset(prefetchDistance))
		}
		PREFETCHT0(at(a, prefetchDistance))
		for i := range sums {
			x := ZMM()
			VBROADCASTSD(s.entryOfA(a, i), x)
			for j, column := range columns {
				VFMADD231PD(column, x, sums[i][j])
			}
		}
		ADDQ(s.aStep, a)
		ADDQ(s.bStep, b)
	})

	update := func(output string, value func(sum zmm, old Mem, j int) zmm) {
		s.eachRow(output, func(c gpr, i int) {
			for j, sum := range sums[i] {
				cell := at(c, j*wideVector)
				write(value(sum, cell, j), cell, j)
			}
		})
	}
	alpha2 := wideParam("alpha2")
	update("c2", func(sum zmm, old Mem, j int) zmm {
		v := read(old, j)
		VFMADD231PD(sum, alpha2, v)
		return v
	})
	alpha := wideParam("alpha")
	ifBetaIsZero(func() {
		update("c", func(sum zmm, _ Mem, _ int) zmm {
			VMULPD(alpha, sum, sum)
			return sum
		})
	}, func() {
		beta := wideParam("beta")
		update("c", func(sum zmm, old Mem, j int) zmm {
			v := read(old, j)
			VMULPD(beta, v, v)
			VFMADD231PD(sum, alpha, v)
			return v
		})
	})
	s.advance(vectors, wideVector)
}

func wideParam(name string) zmm {
	v := ZMM()
	VBROADCASTSD(paramSlot(name), v)
	return v
}

func packRowsWide() {
	function("packRowsAVX512", packRowsSignature)
	copyRowsToPanels(wideVector, ZMM)
}
