package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

const maxOrder = 65

// sweep takes each round in two passes: the angles of all its pairs, then the rotations. So no rotation waits for the
// square roots of its own angle.
func sweep() {
	function("sweepAVX2", "func(x *float64, order, rounds int, pairs *int, orthogonal float64) bool")
	angles := AllocLocal(maxOrder / 2 * 2 * vector) // a cosine and a sine for each pair
	x, pairs, row := param("x"), param("pairs"), param("order")
	SHLQ(U8(5), row)
	orthogonal, skewed := paramVector("orthogonal"), zero()

	// eachPair returns the end of the round's pairs. eachRow runs down the two columns.
	eachPair := func(body func(angle gpr, eachRow func(func(p, q Mem)))) gpr {
		pair, angle, count := copied(pairs), GP64(), param("order")
		LEAQ(angles, angle)
		SHRQ(U8(1), count)
		repeat(count, func() {
			p, q := copied(at(pair, 0)), copied(at(pair, entry))
			body(angle, func(step func(p, q Mem)) {
				base := copied(x)
				repeat(param("order"), func() {
					step(indexed(base, p, entry), indexed(base, q, entry))
					ADDQ(row, base)
				})
			})
			ADDQ(U8(2*entry), pair)
			ADDQ(U8(2*vector), angle)
		})
		return pair
	}
	repeat(param("rounds"), func() {
		eachPair(func(angle gpr, eachRow func(func(p, q Mem))) {
			pp, qq, pq := zero(), zero(), zero()
			eachRow(func(p, q Mem) {
				u, v := load(p), load(q)
				VFMADD231PD(u, u, pp)
				VFMADD231PD(v, v, qq)
				VFMADD231PD(u, v, pq)
			})
			bound := apply(VMULPD, apply(VMULPD, pp, qq), orthogonal)
			VORPD(compare(apply(VMULPD, pq, pq), greaterThan, bound), skewed, skewed)
			cos, sin := rotation(apply(VSUBPD, qq, pp), apply(VADDPD, pq, pq))
			VMOVUPD(cos, at(angle, 0))
			VMOVUPD(sin, at(angle, vector))
		})
		next := eachPair(func(angle gpr, eachRow func(func(p, q Mem))) {
			cos, sin := load(at(angle, 0)), load(at(angle, vector))
			eachRow(func(p, q Mem) {
				u, v := load(p), load(q)
				newU, newV := apply(VMULPD, cos, u), apply(VMULPD, cos, v)
				VFNMADD231PD(sin, v, newU)
				VFMADD231PD(sin, u, newV)
				VMOVUPD(newU, p)
				VMOVUPD(newV, q)
			})
		})
		MOVQ(next, pairs)
	})
	returnNone(skewed)
}

// rotation returns the smaller angle a with tan 2a = g / d.
func rotation(d, g ymm) (cos, sin ymm) {
	gg := apply(VMULPD, g, g)
	u := apply(VADDPD, gg, number(1e-300))
	VFMADD231PD(d, d, u)
	VSQRTPD(u, u)
	VADDPD(apply(VANDPD, d, magnitudeBits()), u, u)
	VFMADD231PD(u, u, gg)
	VSQRTPD(gg, gg)
	h := apply(VDIVPD, load(number(1)), gg)
	return apply(VMULPD, u, h), apply(VMULPD, apply(VXORPD, g, apply(VANDPD, d, signBit())), h)
}

func outer() {
	function("outerAVX2", "func(g1, g2, x, w1, w2 *float64, order int)")
	g1, g2, w1, w2, left, rows := param("g1"), param("g2"), param("w1"), param("w2"), param("x"), param("order")
	row, diagonal := param("order"), copied(U32(0))
	SHLQ(U8(5), row)
	repeat(rows, func() {
		right, offset := copied(left), copied(diagonal)
		repeat(copied(rows), func() {
			s1, s2 := load(indexed(g1, offset, 1)), load(indexed(g2, offset, 1))
			k, top := copied(U32(0)), newLabel("dot")
			place(top)
			t := apply(VMULPD, load(indexed(left, k, 1)), indexed(right, k, 1))
			VFMADD231PD(indexed(w1, k, 1), t, s1)
			VFMADD231PD(indexed(w2, k, 1), t, s2)
			ADDQ(U8(vector), k)
			CMPQ(k, row)
			JL(top)
			VMOVUPD(s1, indexed(g1, offset, 1))
			VMOVUPD(s2, indexed(g2, offset, 1))
			ADDQ(U8(vector), offset)
			ADDQ(row, right)
		})
		ADDQ(row, left)
		LEAQ(indexed(diagonal, row, 1).Offset(vector), diagonal)
	})
	finish()
}
