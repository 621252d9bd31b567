package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func softmaxLoops() {
	function("raiseAVX2", "func(top, x []float64)")
	eachVector(4, []string{"top", "x"}, inTurn(func(p position) { p.set("top", apply(VMAXPD, p.get("x"), p.get("top"))) }))
	finish()
	exponentials()
}

// exponentials computes e^t as 2^n e^r, where n is the integer nearest to t / log 2.
func exponentials() {
	const (
		rounder          = 0x1.8p52 + 1023 // adding it leaves the nearest integer in the low bits, biased like an exponent
		notLess          = 5               // a predicate of VCMPPD, which holds for NaN
		ln2High          = 0x1.62e42feep-1 // short enough for its multiples to be exact
		ln2Low           = math.Ln2 - ln2High
		degree, together = 12, 4
	)
	function("expAVX2", "func(x, top, sum []float64, least float64)")
	eachVector(together, []string{"x", "top", "sum"}, func(positions []position) {
		power, rest := make([]ymm, len(positions)), make([]ymm, len(positions))
		for i, at := range positions {
			t := apply(VSUBPD, at.get("x"), at.get("top"))
			least := paramVector("least")
			kept := compare(t, notLess, least)
			rest[i] = apply(VMAXPD, least, t) // t if that is NaN
			whole := load(number(rounder))
			VFMADD231PD(number(math.Log2E), rest[i], whole)
			n := apply(VSUBPD, whole, number(rounder))
			VFNMADD231PD(number(ln2High), n, rest[i])
			VFNMADD231PD(number(ln2Low), n, rest[i])
			VPSLLQ(U8(52), whole, whole)
			power[i] = apply(VANDPD, whole, kept)
		}
		series := polynomial(rest, degree, func(k int) float64 { return 1 / math.Gamma(float64(k+1)) })
		for i, at := range positions {
			y := apply(VMULPD, series[i], power[i])
			at.set("x", y)
			at.set("sum", apply(VADDPD, y, at.get("sum")))
		}
	})
	finish()
}
