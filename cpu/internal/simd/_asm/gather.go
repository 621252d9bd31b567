package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// gather fetches the same places of a later row as it goes, since the processor cannot foresee such scattered reads.
func gather() {
	function("gatherAVX2", "func(dst, src *float64, columns *int, vectors int, later *float64)")
	dst, src, columns, later := param("dst"), param("src"), param("columns"), param("later")
	repeat(param("vectors"), func() {
		column := copied(at(columns, 0))
		VMOVUPD(load(indexed(src, column, entry)), at(dst, 0))
		PREFETCHT1(indexed(later, column, entry))
		ADDQ(U8(vector), dst)
		ADDQ(U8(vector), columns)
	})
	finish()
}
