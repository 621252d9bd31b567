package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func reflectRows() {
	function("reflectRowsAVX2", "func(x, v *float64, length, order int)")
	first, row := param("x"), param("order")
	SHLQ(U8(5), row)
	repeat(param("order"), func() {
		x, v, sums := copied(first), param("v"), []ymm{zero(), zero(), zero(), zero()}
		eachOf(param("length"), []gpr{x, v}, func(c int) { VFMADD231PD(at(v, c*vector), load(at(x, c*vector)), sums[c]) })
		dot := total(sums)
		x, v = copied(first), param("v")
		eachOf(param("length"), []gpr{x, v}, func(c int) {
			entry := load(at(x, c*vector))
			VFNMADD231PD(at(v, c*vector), dot, entry)
			VMOVUPD(entry, at(x, c*vector))
		})
		ADDQ(row, first)
	})
	finish()
}

func shiftedQR() {
	function("shiftedQRAVX2", "func(d, e, turns *float64, shift *[4]float64, steps int, tiny float64)")
	d, e, turns, shift, tiny := param("d"), param("e"), param("turns"), load(at(param("shift"), 0)), paramVector("tiny")
	p, cos, sin := apply(VSUBPD, load(at(d, 0)), shift), load(number(1)), zero()
	repeat(param("steps"), func() {
		VADDPD(apply(VORPD, apply(VANDPD, p, signBit()), tiny), p, p)
		next, off := apply(VSUBPD, load(at(d, vector)), shift), load(at(e, vector))
		g, h, r := apply(VMULPD, cos, off), apply(VMULPD, cos, p), apply(VMULPD, off, off)
		VFMADD231PD(p, p, r)
		VSQRTPD(r, r)
		VMOVUPD(apply(VMULPD, sin, r), at(e, 0))
		VDIVPD(r, p, cos)
		VDIVPD(r, off, sin)
		VMULPD(cos, next, p)
		VFNMADD231PD(sin, g, p)
		VMULPD(cos, g, g)
		VFMADD231PD(sin, next, g)
		VFMADD231PD(sin, g, h)
		VMOVUPD(apply(VADDPD, h, shift), at(d, 0))
		VMOVUPD(cos, at(turns, 0))
		VMOVUPD(sin, at(turns, vector))
		ADDQ(U8(vector), d)
		ADDQ(U8(vector), e)
		ADDQ(U8(2*vector), turns)
	})
	VFMADD231PD(cos, p, shift)
	VMOVUPD(shift, at(d, 0))
	VMOVUPD(apply(VMULPD, sin, p), at(e, 0))
	finish()
}

// turn carries one column through the rotations in registers, for three rows at a time to hide the latency of that.
func turn() {
	function("turnAVX2", "func(x, turns *float64, steps, order int)")
	first, row, rows := param("x"), param("order"), param("order")
	SHLQ(U8(5), row)
	for _, together := range []int{3, 2, 1} {
		whileAtLeast(rows, together, func() {
			x, carried, turns := make([]gpr, together), make([]ymm, together), param("turns")
			for r := range x {
				x[r], carried[r] = copied(first), load(at(first, 0))
				ADDQ(row, first)
			}
			repeat(param("steps"), func() {
				cos, sin := load(at(turns, 0)), load(at(turns, vector))
				for r := range x {
					next := load(at(x[r], vector))
					done := apply(VMULPD, sin, next)
					VFMADD231PD(cos, carried[r], done)
					VFNMADD213PD(apply(VMULPD, cos, next), sin, carried[r])
					VMOVUPD(done, at(x[r], 0))
					ADDQ(U8(vector), x[r])
				}
				ADDQ(U8(2*vector), turns)
			})
			for r := range x {
				VMOVUPD(carried[r], at(x[r], 0))
			}
		})
	}
	finish()
}
