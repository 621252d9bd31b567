package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// position is one vector's place in each of the slices of a loop.
type position struct {
	access
	bases  map[string]gpr
	offset gpr
	copy   int // which of the unrolled copies of the loop's body this is
}

func (p position) of(slice string) Mem {
	return indexed(p.bases[slice], p.offset, 1).Offset(p.copy * vector)
}

func (p position) get(slice string) ymm    { return p.read(p.of(slice)) }
func (p position) set(slice string, v ymm) { p.write(v, p.of(slice)) }

// eachVector emits a loop over slices as long as the first: unrolled, then vector by vector, then a masked tail. body
// gets all the unrolled positions at once, so that it can interleave their work.
func eachVector(unroll int, slices []string, body func([]position)) {
	first := position{bases: map[string]gpr{}, offset: copied(U32(0))}
	for _, name := range slices {
		first.bases[name] = sliceBase(name)
	}
	count := Load(Param(slices[0]).Len(), GP64())
	for _, copies := range []int{unroll, 1} {
		positions := make([]position, copies)
		for i := range positions {
			positions[i] = first
			positions[i].copy = i
		}
		whileAtLeast(count, copies*lanes, func() {
			body(positions)
			ADDQ(U32(copies*vector), first.offset)
		})
	}
	end := newLabel("end")
	TESTQ(count, count)
	JZ(end)
	first.mask = tailMask(count)
	body([]position{first})
	place(end)
}

func inTurn(body func(position)) func([]position) {
	return func(positions []position) {
		for _, p := range positions {
			body(p)
		}
	}
}

// returnSum returns the sum of all lanes of the vectors.
func returnSum(sums []ymm) {
	for _, v := range sums[1:] {
		VADDPD(v, sums[0], sums[0])
	}
	total := XMM()
	VEXTRACTF128(U8(1), sums[0], total)
	VADDPD(sums[0].AsX(), total, total)
	VHADDPD(total, total, total)
	VZEROUPPER()
	Store(total, ReturnIndex(0))
	RET()
}

// returnNone returns whether no lane of the mask is set.
func returnNone(mask ymm) {
	none := GP8()
	VTESTPD(mask, mask)
	SETEQ(none)
	Store(none, ReturnIndex(0))
	finish()
}

func vectorLoops() {
	function("scaleAVX2", "func(dst, a []float64, alpha float64)")
	alpha := paramVector("alpha")
	eachVector(4, []string{"dst", "a"}, inTurn(func(p position) { p.set("dst", apply(VMULPD, p.get("a"), alpha)) }))
	finish()

	function("combineAVX2", "func(dst, a, b []float64, alpha, beta float64)")
	alpha, beta := paramVector("alpha"), paramVector("beta")
	eachVector(4, []string{"dst", "a", "b"}, inTurn(func(p position) {
		v := apply(VMULPD, p.get("a"), alpha)
		VFMADD231PD(p.get("b"), beta, v)
		p.set("dst", v)
	}))
	finish()

	function("productAVX2", "func(dst, a, b []float64)")
	eachVector(4, []string{"dst", "a", "b"}, inTurn(func(p position) { p.set("dst", apply(VMULPD, p.get("a"), p.get("b"))) }))
	finish()

	function("dotAVX2", "func(a, b []float64) float64")
	sums := []ymm{zero(), zero(), zero(), zero()}
	eachVector(len(sums), []string{"a", "b"}, inTurn(func(p position) { VFMADD231PD(p.get("a"), p.get("b"), sums[p.copy]) }))
	returnSum(sums)

	function("reflectAVX2", "func(a, v, w, u, y []float64, vi, wi, ui float64) float64")
	vi, wi, ui := paramVector("vi"), paramVector("wi"), paramVector("ui")
	sums = []ymm{zero(), zero()}
	eachVector(len(sums), []string{"a", "v", "w", "u", "y"}, inTurn(func(p position) {
		a, y := p.get("a"), p.get("y")
		VFNMADD231PD(p.get("w"), vi, a)
		VFNMADD231PD(p.get("v"), wi, a)
		VFMADD231PD(a, ui, y)
		VFMADD231PD(p.get("u"), a, sums[p.copy])
		p.set("a", a)
		p.set("y", y)
	}))
	returnSum(sums)
}

// Predicates of VCMPPD.
const (
	differs     U8 = 4
	greaterThan U8 = 14
)

func compare(a ymm, predicate U8, b Op) ymm {
	v := YMM()
	VCMPPD(predicate, b, a, v)
	return v
}

// power computes 2^(p log2 x) for x = 2^e m, with m between sqrt(1/2) and sqrt(2). It returns false if some x is not 0
// and has |e| above limit.
func power() {
	function("powerAVX2", "func(dst, x []float64, p, sign, limit float64) bool")
	p, outside := paramVector("p"), zero()
	eachVector(2, []string{"dst", "x"}, func(positions []position) {
		n := len(positions)
		exponent, s, square, whole := make([]ymm, n), make([]ymm, n), make([]ymm, n), make([]ymm, n)
		for i, at := range positions {
			var mantissa ymm
			x := apply(VANDPD, at.get("x"), magnitudeBits())
			exponent[i], mantissa = split(x)
			far := compare(apply(VANDPD, exponent[i], magnitudeBits()), greaterThan, paramVector("limit"))
			VORPD(apply(VANDPD, far, compare(x, differs, number(0))), outside, outside)
			s[i] = apply(VDIVPD, apply(VSUBPD, mantissa, number(1)), apply(VADDPD, mantissa, number(1)))
			square[i] = apply(VMULPD, s[i], s[i])
		}
		// log m = 2 atanh s, where s = (m - 1) / (m + 1).
		series := polynomial(square, 10, func(k int) float64 { return 2 / (float64(2*k+1) * math.Ln2) })
		fraction := make([]ymm, n)
		const rounder = 0x1.8p52 // adding it leaves the nearest integer in the low bits
		for i := range positions {
			log := apply(VMULPD, series[i], s[i])
			whole[i] = apply(VADDPD, log, exponent[i])
			VFMADD213PD(number(rounder), p, whole[i])
			// Taking the integer from p e first keeps a large e from costing digits.
			fraction[i] = apply(VSUBPD, whole[i], number(rounder))
			VFMSUB231PD(exponent[i], p, fraction[i])
			VFMADD231PD(log, p, fraction[i])
		}
		result := polynomial(fraction, 13, func(k int) float64 {
			coefficient := 1.0
			for j := 1; j <= k; j++ {
				coefficient = coefficient * math.Ln2 / float64(j)
			}
			return coefficient
		})
		for i, at := range positions {
			VPSLLQ(U8(52), whole[i], whole[i])
			x, y := at.get("x"), apply(VPADDQ, result[i], whole[i])
			VANDPD(compare(x, differs, number(0)), y, y)
			at.set("dst", apply(VORPD, y, apply(VANDPD, x, paramVector("sign"))))
		}
	})
	returnNone(outside)
}

// logarithm returns false unless every x is a positive normal number. The bits of any other read as an extreme exponent.
func logarithm() {
	function("logAVX2", "func(dst, x []float64) bool")
	outside := zero()
	eachVector(2, []string{"dst", "x"}, func(positions []position) {
		n := len(positions)
		exponent, s, square := make([]ymm, n), make([]ymm, n), make([]ymm, n)
		for i, at := range positions {
			var mantissa ymm
			exponent[i], mantissa = split(at.get("x"))
			VORPD(compare(apply(VANDPD, exponent[i], magnitudeBits()), greaterThan, number(1021)), outside, outside)
			s[i] = apply(VDIVPD, apply(VSUBPD, mantissa, number(1)), apply(VADDPD, mantissa, number(1)))
			square[i] = apply(VMULPD, s[i], s[i])
		}
		for i, series := range polynomial(square, 10, func(k int) float64 { return 2 / float64(2*k+1) }) {
			log := apply(VMULPD, series, s[i])
			VFMADD231PD(number(math.Ln2), exponent[i], log)
			positions[i].set("dst", log)
		}
	})
	returnNone(outside)
}

// split returns e and m with x = 2^e m and sqrt(1/2) <= m < sqrt(2), for a positive normal x.
func split(x ymm) (exponent, mantissa ymm) {
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	shifted := apply(VPADDQ, x, bits(math.Float64bits(1)-rootHalf))
	exponent = YMM()
	VPSRLQ(U8(52), shifted, exponent)
	exponent = apply(VSUBPD, apply(VORPD, exponent, number(0x1p52)), number(0x1p52+1023))
	return exponent, apply(VPADDQ, apply(VANDPD, shifted, bits(1<<52-1)), bits(rootHalf))
}

// polynomial evaluates one polynomial at several vectors by Horner's rule, interleaved to hide its latency.
func polynomial(xs []ymm, degree int, coefficient func(k int) float64) []ymm {
	values := make([]ymm, len(xs))
	for i := range values {
		values[i] = load(number(coefficient(degree)))
	}
	for k := degree - 1; k >= 0; k-- {
		for i, x := range xs {
			VFMADD213PD(number(coefficient(k)), x, values[i])
		}
	}
	return values
}
