package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

const (
	stripSignature = "func(rows, cols, depth int, a *float64, aRow, aStep int, b *float64, bStep, bPanel int, " +
		"c *float64, cRow int, alpha, beta float64, c2 *float64, c2Row int, alpha2 float64)"
	packRowsSignature = "func(dst *float64, step int, src *float64, stride, panels int)"
)

// multiply walks along a strip in tiles of 4 x 12. Twelve sums, three vectors of B and one entry of A fill the sixteen
// registers, and seven loads feed twelve FMAs. The strip's A stays in the first cache while B streams from the second.
func multiply() {
	function("multiplyAVX2", stripSignature)
	s := newStrip(lanes)
	// A tile of one vector has too few sums to hide the latency of an FMA, so 16 columns are taken as 8 and 8.
	wide, narrower := newLabel("wide"), newLabel("narrower")
	place(wide)
	CMPQ(s.cols, U8(3*lanes))
	JL(narrower)
	CMPQ(s.cols, U8(4*lanes))
	JE(narrower)
	s.tile(3, access{})
	SUBQ(U8(3*lanes), s.cols)
	JMP(wide)
	place(narrower)
	for vectors := 2; vectors > 0; vectors-- {
		whileAtLeast(s.cols, vectors*lanes, func() { s.tile(vectors, access{}) })
	}
	end := newLabel("end")
	CMPQ(s.cols, U8(0))
	JE(end)
	s.tile(1, access{tailMask(s.cols)})
	place(end)
	finish()
}

type strip struct {
	aRows                []gpr // the distance of each row of A from the first
	aStep, bStep, bPanel gpr
	cols, b, done        Mem // columns left, the next tile of B, and the bytes of each row of C that are finished
}

func newStrip(rows int) strip {
	s := strip{aRows: make([]gpr, rows), aStep: paramBytes("aStep"), bStep: paramBytes("bStep"), bPanel: paramBytes("bPanel")}
	s.cols, s.b, s.done = AllocLocal(entry), AllocLocal(entry), AllocLocal(entry)
	MOVQ(param("cols"), s.cols)
	MOVQ(param("b"), s.b)
	MOVQ(U32(0), s.done)

	// Rows that the strip lacks repeat its first.
	aRow, none := paramBytes("aRow"), copied(U32(0))
	for i := 1; i < rows; i++ {
		s.aRows[i] = GP64()
		IMUL3Q(U8(i), aRow, s.aRows[i])
		CMPQ(paramSlot("rows"), U8(i))
		CMOVQLE(none, s.aRows[i])
	}
	return s
}

func (s strip) entryOfA(a gpr, row int) Mem {
	if row == 0 {
		return at(a, 0)
	}
	return indexed(a, s.aRows[row], 1)
}

// prefetchOutputs fetches so many bytes of each row of the current tile.
func (s strip) prefetchOutputs(bytes int) {
	prefetch := func(c gpr, _ int) { prefetchRow(c, bytes) }
	s.eachRow("c", prefetch)
	s.eachRow("c2", prefetch)
}

func prefetchRow(start gpr, bytes int) {
	for disp := 0; disp < bytes; disp += 64 {
		PREFETCHT0(at(start, disp))
	}
	PREFETCHT0(at(start, bytes-entry))
}

// advance moves on by so many panels, each of so many bytes in a row of C.
func (s strip) advance(panels, bytes int) {
	ADDQ(U32(panels*bytes), s.done)
	for range panels {
		ADDQ(s.bPanel, s.b)
	}
}

func ifBetaIsZero(then, otherwise func()) {
	zero, end := newLabel("overwrite"), newLabel("end")
	betaBits := copied(paramSlot("beta"))
	ADDQ(betaBits, betaBits) // drops the sign
	JZ(zero)
	otherwise()
	JMP(end)
	place(zero)
	then()
	place(end)
}

func (s strip) tile(vectors int, mem access) {
	s.prefetchOutputs(vectors * vector)

	var sums [lanes][]ymm
	for i := range sums {
		for range vectors {
			sums[i] = append(sums[i], zero())
		}
	}
	a, b, depth := param("a"), copied(s.b), param("depth")
	step := func() {
		columns := []ymm{mem.read(at(b, 0))}
		for j := 1; j < vectors; j++ {
			columns = append(columns, load(indexed(b, s.bPanel, uint8(j))))
		}
		for i := range sums {
			x := YMM()
			VBROADCASTSD(s.entryOfA(a, i), x)
			for j, column := range columns {
				VFMADD231PD(column, x, sums[i][j])
			}
		}
		ADDQ(s.aStep, a)
		ADDQ(s.bStep, b)
	}
	const unroll = 4
	// The next strip's A follows this one's in memory, if A is packed or stored row by row without gaps. It is fetched now.
	next := GP64()
	IMUL3Q(U8(lanes*entry), depth, next)
	ADDQ(a, next)
	whileAtLeast(depth, unroll, func() {
		PREFETCHT0(at(next, 0))
		PREFETCHT0(at(next, 64))
		ADDQ(U32(unroll*lanes*entry), next)
		for range unroll {
			step()
		}
	})
	whileAtLeast(depth, 1, step)

	s.store(sums, mem)
	s.advance(vectors, vector)
}

func (s strip) store(sums [lanes][]ymm, mem access) {
	update := func(output string, value func(sum ymm, old Mem) ymm) {
		s.eachRow(output, func(c gpr, i int) {
			for j, sum := range sums[i] {
				mem.write(value(sum, at(c, j*vector)), at(c, j*vector))
			}
		})
	}
	alpha2 := paramVector("alpha2")
	update("c2", func(sum ymm, old Mem) ymm {
		v := mem.read(old)
		VFMADD231PD(sum, alpha2, v)
		return v
	})

	alpha := paramVector("alpha")
	ifBetaIsZero(func() {
		update("c", func(sum ymm, _ Mem) ymm { return apply(VMULPD, sum, alpha) })
	}, func() {
		beta := paramVector("beta")
		update("c", func(sum ymm, old Mem) ymm {
			v := mem.read(old)
			VMULPD(beta, v, v)
			VFMADD231PD(sum, alpha, v)
			return v
		})
	})
}

// eachRow emits body for each row of the current tile of an output, unless that output is nil.
func (s strip) eachRow(output string, body func(row gpr, i int)) {
	c, end := param(output), newLabel("rows")
	TESTQ(c, c)
	JZ(end)
	ADDQ(s.done, c)
	stride := paramBytes(output + "Row")
	for i := range s.aRows {
		if i > 0 {
			CMPQ(paramSlot("rows"), U8(i))
			JLE(end)
			ADDQ(stride, c)
		}
		body(c, i)
	}
	place(end)
}

func packRows() {
	function("packRowsAVX2", packRowsSignature)
	copyRowsToPanels(vector, YMM)
}

// copyRowsToPanels is the body of PackRows, for panels as wide as a register.
func copyRowsToPanels(bytes int, register func() ymm) {
	dst, step, src, stride := param("dst"), paramBytes("step"), param("src"), paramBytes("stride")
	third := GP64()
	LEAQ(indexed(stride, stride, 2), third)
	repeat(param("panels"), func() {
		for i, row := range []Mem{at(src, 0), indexed(src, stride, 1), indexed(src, stride, 2), indexed(src, third, 1)} {
			v := register()
			VMOVUPD(row, v)
			VMOVUPD(v, at(dst, i*bytes))
		}
		ADDQ(U8(bytes), src)
		ADDQ(step, dst)
	})
	finish()
}

// packProducts multiplies four entries of each pair of columns and transposes the 4 x 4 block in registers. A row of
// the panel has so many bytes.
func packProducts(name string, panel int) {
	function(name, "func(dst *float64, a, b *[4][]float64, depth int)")
	const sliceHeader = 3 * entry
	var columns [2][lanes]gpr
	for side, name := range []string{"a", "b"} {
		slices := param(name)
		for c := range lanes {
			columns[side][c] = copied(at(slices, c*sliceHeader))
		}
	}
	dst, t := param("dst"), copied(U32(0))
	whileAtLeast(param("depth"), lanes, func() {
		var p [lanes]ymm
		for c := range p {
			p[c] = apply(VMULPD, load(indexed(columns[0][c], t, 1)), indexed(columns[1][c], t, 1))
		}
		for odd, unpack := range []func(...Op){VUNPCKLPD, VUNPCKHPD} {
			left, right := apply(unpack, p[0], p[1]), apply(unpack, p[2], p[3])
			for half, halves := range []U8{0x20, 0x31} {
				row := YMM()
				VPERM2F128(halves, right, left, row)
				VMOVUPD(row, at(dst, (2*half+odd)*panel))
			}
		}
		ADDQ(U8(vector), t)
		ADDQ(U32(lanes*panel), dst)
	})
	finish()
}
