package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// eachOf emits a loop over count vectors, unrolled four times. It advances the pointers, and uses count up. body gets
// the number of its copy.
func eachOf(count gpr, pointers []gpr, body func(unrolled int)) {
	for _, copies := range []int{4, 1} {
		whileAtLeast(count, copies, func() {
			for c := range copies {
				body(c)
			}
			for _, p := range pointers {
				ADDQ(U32(copies*vector), p)
			}
		})
	}
}

// total returns the sum of four vectors.
func total(v []ymm) ymm { return apply(VADDPD, apply(VADDPD, v[0], v[1]), apply(VADDPD, v[2], v[3])) }

// addRankOne adds u v' to the triangles of the parameters a and order.
func addRankOne(uName, vName string) {
	a, u, length := param("a"), param(uName), copied(U32(1))
	repeat(param("order"), func() {
		left, v := load(at(u, 0)), param(vName)
		eachOf(copied(length), []gpr{a, v}, func(c int) {
			sum := load(at(a, c*vector))
			VFMADD231PD(at(v, c*vector), left, sum)
			VMOVUPD(sum, at(a, c*vector))
		})
		ADDQ(U8(vector), u)
		INCQ(length)
	})
}

func rankOne() {
	function("rankOneAVX2", "func(a, u, v *float64, order int)")
	addRankOne("u", "v")
	finish()
}

func eliminate() {
	function("eliminateAVX2", "func(a, row, column, scaled *float64, k, order int)")
	k, pivot := param("k"), param("k")
	SHLQ(U8(5), pivot)
	ADDQ(param("row"), pivot)
	reciprocal := apply(VDIVPD, load(number(-1)), at(pivot, 0))

	// eachEntry runs along row k to the pivot, and then down column k.
	eachEntry := func(body func(entry, column, scaled Mem)) {
		entry, column, scaled, i := param("row"), param("column"), param("scaled"), copied(U32(0))
		repeat(param("order"), func() {
			body(at(entry, 0), at(column, 0), at(scaled, 0))
			step := copied(U32(1))
			INCQ(i)
			CMPQ(i, k)
			CMOVQGT(i, step)
			SHLQ(U8(5), step)
			ADDQ(step, entry)
			ADDQ(U8(vector), column)
			ADDQ(U8(vector), scaled)
		})
	}
	eachEntry(func(entry, column, scaled Mem) {
		v := load(entry)
		VMOVUPD(v, column)
		VMOVUPD(apply(VMULPD, v, reciprocal), scaled)
	})
	addRankOne("column", "scaled")
	eachEntry(func(entry, _, scaled Mem) { VMOVUPD(apply(VXORPD, load(scaled), signBit()), entry) })
	VMOVUPD(reciprocal, at(pivot, 0))
	finish()
}

func symmetric() {
	function("symmetricAVX2", "func(y, a, v *float64, order int)")
	a, next, length := param("a"), param("v"), copied(U32(0))
	repeat(param("order"), func() {
		own, y, v, sums := load(at(next, 0)), param("y"), param("v"), []ymm{zero(), zero(), zero(), zero()}
		eachOf(copied(length), []gpr{a, y, v}, func(c int) {
			entry, sum := load(at(a, c*vector)), load(at(y, c*vector))
			VFMADD231PD(at(v, c*vector), entry, sums[c])
			VFMADD231PD(own, entry, sum)
			VMOVUPD(sum, at(y, c*vector))
		})
		VFMADD231PD(at(a, 0), own, sums[3])
		VMOVUPD(total(sums), at(y, 0))
		ADDQ(U8(vector), a)
		ADDQ(U8(vector), next)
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
