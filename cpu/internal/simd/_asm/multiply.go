package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// multiply walks along a strip in tiles of 4 x 12. Twelve sums, three vectors of B and one entry of A fill the sixteen
// registers, and seven loads feed twelve FMAs. The strip's A stays in the first cache while B streams from the second.
func multiply() {
	function("multiplyAVX2", "func(rows, cols, depth int, a *float64, aRow, aStep int, b *float64, bStep, bPanel int, "+
		"c *float64, cRow int, alpha, beta float64, c2 *float64, c2Row int, alpha2 float64)")
	s := strip{aStep: paramBytes("aStep"), bStep: paramBytes("bStep"), bPanel: paramBytes("bPanel")}
	s.cols, s.b, s.done = AllocLocal(entry), AllocLocal(entry), AllocLocal(entry)
	MOVQ(param("cols"), s.cols)
	MOVQ(param("b"), s.b)
	MOVQ(U32(0), s.done)

	// Rows that the strip lacks repeat its first.
	aRow, none := paramBytes("aRow"), copied(U32(0))
	for i := 1; i < lanes; i++ {
		s.aRows[i] = GP64()
		IMUL3Q(U8(i), aRow, s.aRows[i])
		CMPQ(paramSlot("rows"), U8(i))
		CMOVQLE(none, s.aRows[i])
	}
	for vectors := 3; vectors > 0; vectors-- {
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
	aRows                [lanes]gpr
	aStep, bStep, bPanel gpr
	cols, b, done        Mem // columns left, the next tile of B, and the bytes of each row of C that are finished
}

func (s strip) tile(vectors int, mem access) {
	prefetch := func(c gpr, _ int) {
		for disp := 0; disp < vectors*vector; disp += 64 {
			PREFETCHT0(at(c, disp))
		}
		PREFETCHT0(at(c, vectors*vector-entry))
	}
	s.eachRow("c", prefetch)
	s.eachRow("c2", prefetch)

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
			src, x := at(a, 0), YMM()
			if i > 0 {
				src = indexed(a, s.aRows[i], 1)
			}
			VBROADCASTSD(src, x)
			for j, column := range columns {
				VFMADD231PD(column, x, sums[i][j])
			}
		}
		ADDQ(s.aStep, a)
		ADDQ(s.bStep, b)
	}
	const unroll = 4
	whileAtLeast(depth, unroll, func() {
		for range unroll {
			step()
		}
	})
	whileAtLeast(depth, 1, step)

	s.store(sums, mem)
	ADDQ(U8(vectors*vector), s.done)
	for range vectors {
		ADDQ(s.bPanel, s.b)
	}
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

	alpha, overwrite, end := paramVector("alpha"), newLabel("overwrite"), newLabel("end")
	betaBits := copied(paramSlot("beta"))
	ADDQ(betaBits, betaBits) // drops the sign
	JZ(overwrite)
	beta := paramVector("beta")
	update("c", func(sum ymm, old Mem) ymm {
		v := mem.read(old)
		VMULPD(beta, v, v)
		VFMADD231PD(sum, alpha, v)
		return v
	})
	JMP(end)
	place(overwrite)
	update("c", func(sum ymm, _ Mem) ymm { return apply(VMULPD, sum, alpha) })
	place(end)
}

// eachRow emits body for each row of the current tile of an output, unless that output is nil.
func (s strip) eachRow(output string, body func(row gpr, i int)) {
	c, end := param(output), newLabel("rows")
	TESTQ(c, c)
	JZ(end)
	ADDQ(s.done, c)
	stride := paramBytes(output + "Row")
	for i := range lanes {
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
	function("packRowsAVX2", "func(dst *float64, step int, src *float64, stride, panels int)")
	dst, step, src, stride := param("dst"), paramBytes("step"), param("src"), paramBytes("stride")
	third := GP64()
	LEAQ(indexed(stride, stride, 2), third)
	repeat(param("panels"), func() {
		for i, row := range []Mem{at(src, 0), indexed(src, stride, 1), indexed(src, stride, 2), indexed(src, third, 1)} {
			VMOVUPD(load(row), at(dst, i*vector))
		}
		ADDQ(U8(vector), src)
		ADDQ(step, dst)
	})
	finish()
}

// packProducts multiplies four entries of each pair of columns and transposes the 4 x 4 block in registers.
func packProducts() {
	function("packProductsAVX2", "func(dst *float64, a, b *[4][]float64, depth int)")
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
				VMOVUPD(row, at(dst, (2*half+odd)*vector))
			}
		}
		ADDQ(U8(vector), t)
		ADDQ(U32(lanes*vector), dst)
	})
	finish()
}
