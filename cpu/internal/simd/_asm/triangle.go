package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func rankOne() {
	function("rankOneAVX2", "func(a, u, v *float64, order int)")
	a, u, length := param("a"), param("u"), copied(U32(1))
	repeat(param("order"), func() {
		left, v := load(at(u, 0)), param("v")
		repeat(copied(length), func() {
			sum := load(at(a, 0))
			VFMADD231PD(at(v, 0), left, sum)
			VMOVUPD(sum, at(a, 0))
			ADDQ(U8(vector), a)
			ADDQ(U8(vector), v)
		})
		ADDQ(U8(vector), u)
		INCQ(length)
	})
	finish()
}

func spread() {
	function("spreadAVX2", "func(x, g1, g2 []float64, w1, w2 *[4]float64)")
	w1, w2 := load(at(param("w1"), 0)), load(at(param("w2"), 0))
	eachVector(2, []string{"x", "g1", "g2"}, inTurn(func(p position) {
		x, g1, g2 := p.get("x"), p.get("g1"), p.get("g2")
		VFMADD231PD(x, w1, g1)
		VFMADD231PD(x, w2, g2)
		p.set("g1", g1)
		p.set("g2", g2)
	}))
	finish()
}
