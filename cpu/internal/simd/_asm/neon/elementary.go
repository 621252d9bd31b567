package main

import "math"

// power computes 2^(p log2 x) for x = 2^e m. It returns false if some x is not 0 and has |e| above limit.
func power() {
	function("powerNEON", "(dst, x []float64, p, sign, limit float64) bool", func() {
		useConstants()
		p, sign, limit, outside := paramVec("p"), paramVec("sign"), paramVec("limit"), zero(1)
		eachBlock(8, []string{"dst", "x"}, func(at position) {
			size := abs.of(at["x"].load())
			exponent, mantissa := split(size)
			far := greater.of(abs.of(exponent), limit)
			or.into(outside, outside, fold(or, andNot.of(far, isZero.of(size))))
			log := logNearOne(mantissa, math.Log2E)

			// Taking the integer from p e first keeps a large e from costing digits.
			whole := round.of(mul.of(add.of(exponent, log), p))
			fraction := mulAdd.into(mulAdd.into(negate.of(whole), exponent, p), log, p)
			y := timesPowerOfTwo(expNearZero(fraction, math.Ln2, 13), whole)

			x := at["x"].load()
			at["dst"].store(or.of(andNot.of(y, isZero.of(x)), and.of(x, sign)))
		})
		returnNone(outside)
	})
}

// logarithm returns false unless every x is a positive normal number. The bits of any other read as an extreme exponent.
func logarithm() {
	function("logNEON", "(dst, x []float64) bool", func() {
		useConstants()
		outside := zero(1)
		eachBlock(8, []string{"dst", "x"}, func(at position) {
			exponent, mantissa := split(at["x"].load())
			or.into(outside, outside, fold(or, greater.of(abs.of(exponent), number(1021))))
			at["dst"].store(mulAdd.into(logNearOne(mantissa, 1), exponent, number(math.Ln2)))
		})
		returnNone(outside)
	})
}

// exponentials computes e^t as 2^n e^r, where n is the integer nearest to t / log 2.
func exponentials() {
	const (
		ln2High = 0x1.62e42feep-1 // short enough for its multiples to be exact
		ln2Low  = math.Ln2 - ln2High
	)
	function("expNEON", "(x, top, sum []float64, least float64)", func() {
		useConstants()
		least := paramVec("least")
		eachBlock(8, []string{"x", "top", "sum"}, func(at position) {
			t := sub.of(at["x"].load(), at["top"].load())
			dropped, rest := greater.into(newVec(len(t)), least, t), larger.of(t, least)
			n := round.of(mul.of(rest, number(math.Log2E)))
			mulSub.into(rest, n, number(ln2High))
			mulSub.into(rest, n, number(ln2Low))
			y := andNot.of(timesPowerOfTwo(expNearZero(rest, 1, 12), n), dropped)
			at["x"].store(y)
			at["sum"].store(add.of(y, at["sum"].load()))
		})
	})
}

// split returns e and m with x = 2^e m and sqrt(1/2) <= m < sqrt(2), for a positive normal x.
func split(x vec) (exponent, mantissa vec) {
	e := shiftDown52.of(subInt.of(x, number(math.Sqrt2/2)))
	return toFloat.of(e), subInt.of(x, shiftUp52.of(e))
}

// timesPowerOfTwo returns 2^n x for a whole n, if both that and x are normal numbers. It returns x if n is NaN.
func timesPowerOfTwo(x, n vec) vec { return addInt.of(x, shiftUp52.of(toInt.of(n))) }

// logNearOne returns factor log m. It sums the series of log m = 2 atanh s, where s = (m - 1) / (m + 1).
func logNearOne(m vec, factor float64) vec {
	one := number(1)
	s := div.of(sub.of(m, one), add.of(m, one))
	return mul.of(polynomial(mul.of(s, s), 10, func(k int) float64 { return 2 * factor / float64(2*k+1) }), s)
}

// expNearZero returns exp(factor x) by Taylor's series.
func expNearZero(x vec, factor float64, degree int) vec {
	return polynomial(x, degree, func(k int) float64 {
		coefficient := 1.0
		for j := 1; j <= k; j++ {
			coefficient = coefficient * factor / float64(j)
		}
		return coefficient
	})
}

// polynomial uses Horner's rule. An FMA overwrites its addend, so each register gets its own copy of each coefficient.
func polynomial(x vec, degree int, coefficient func(k int) float64) vec {
	value := number(coefficient(degree))
	for k := degree - 1; k >= 0; k-- {
		value = mulAdd.into(filled(len(x), coefficient(k)), x, value)
	}
	return value
}
