package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// runs writes whole vectors, and lets the next run overwrite the excess: a masked store takes longer than a short run.
func runs() {
	function("runsAVX2", "func(dst, x *float64, table *[4]int, count int, scale float64)")
	dst, x, table, count, scale := param("dst"), param("x"), param("table"), param("count"), paramVector("scale")
	whileAtLeast(count, 1, func() {
		factor, v, index := YMM(), YMM(), GP64()
		VMOVAPD(scale, factor)
		for field := range 2 {
			MOVQ(Mem{Base: table, Disp: field * entry}, index)
			VBROADCASTSD(indexed(x, index, entry), v)
			VMULPD(v, factor, factor)
		}
		from, length, done := GP64(), GP64(), GP64()
		MOVQ(Mem{Base: table, Disp: 2 * entry}, index)
		LEAQ(indexed(x, index, entry), from)
		MOVQ(Mem{Base: table, Disp: 3 * entry}, length)
		XORQ(done, done)
		again := newLabel("vector")
		place(again)
		VMULPD(indexed(from, done, entry), factor, v)
		VMOVUPD(v, indexed(dst, done, entry))
		ADDQ(U32(lanes), done)
		CMPQ(done, length)
		JLT(again)
		LEAQ(indexed(dst, length, entry), dst)
		ADDQ(U32(4*entry), table)
	})
	finish()
}
