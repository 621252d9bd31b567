package main

// This file has the loops that make the columns of interleaved matrices orthogonal.

const maxOrder = 65

// sweep takes each round in two passes: the angles of all its pairs, then the rotations. So no rotation waits for the
// square roots of its own angle.
func sweep() {
	function("sweepNEON", "(x *float64, order, rounds int, pairs *int, orthogonal float64) bool", func() {
		useConstants()
		current.frame = maxOrder / 2 * 2 * vector // a cosine and a sine for each pair
		x, order, pairs, row := param("x"), param("order"), param("pairs"), paramBytes("order", vector)
		orthogonal, skewed := paramVec("orthogonal"), zero(2)

		// eachPair moves pair to the end of its round. eachRow runs down the two columns.
		eachPair := func(pair gpr, body func(angle gpr, eachRow func(func(p, q memory)))) {
			angle := newGPR("MOVD $angles-%d(SP)", current.frame)
			repeat(newGPR("LSR $1, %v", order), func() {
				body(angle, func(step func(p, q memory)) {
					p, q := address(x, word(pair, 0)), address(x, word(pair, 1))
					repeat(copied(order), func() {
						step(at(p, 0), at(q, 0))
						advance(row, p, q)
					})
				})
				advance(2*entry, pair)
				advance(2*vector, angle)
			})
		}
		repeat(param("rounds"), func() {
			eachPair(copied(pairs), func(angle gpr, eachRow func(func(p, q memory))) {
				pp, qq, pq := zero(2), zero(2), zero(2)
				eachRow(func(p, q memory) {
					u, v := p.load(), q.load()
					mulAdd.into(pp, u, u)
					mulAdd.into(qq, v, v)
					mulAdd.into(pq, u, v)
				})
				or.into(skewed, skewed, greater.of(mul.of(pq, pq), mul.of(mul.of(pp, qq), orthogonal)))
				cos, sin := rotation(sub.of(qq, pp), add.of(pq, pq))
				at(angle, 0).store(cos)
				at(angle, 1).store(sin)
			})
			eachPair(pairs, func(angle gpr, eachRow func(func(p, q memory))) {
				cos, sin := at(angle, 0).load(), at(angle, 1).load()
				eachRow(func(p, q memory) {
					u, v := p.load(), q.load()
					p.store(mulSub.into(mul.of(cos, u), sin, v))
					q.store(mulAdd.into(mul.of(cos, v), sin, u))
				})
			})
		})
		returnNone(skewed)
	})
}

// rotation returns the smaller angle a with tan 2a = g / d. The tiny term makes 0/0 no rotation.
func rotation(d, g vec) (cos, sin vec) {
	gg := mul.of(g, g)
	u := add.of(sqrt.of(mulAdd.into(add.of(gg, number(1e-300)), d, d)), abs.of(d))
	h := div.of(filled(2, 1), sqrt.of(mulAdd.into(gg, u, u)))
	return mul.of(u, h), mul.of(xor.of(g, and.of(d, signBit())), h)
}

func reflectRows() {
	function("reflectRowsNEON", "(x, v *float64, length, order int)", func() {
		first, row := param("x"), paramBytes("order", vector)
		along := func(body func(x memory, v vec)) {
			x, v := copied(first), param("v")
			repeat(param("length"), func() {
				body(at(x, 0), at(v, 0).load())
				advance(vector, x, v)
			})
		}
		repeat(param("order"), func() {
			dot := zero(2)
			along(func(x memory, v vec) { mulAdd.into(dot, x.load(), v) })
			along(func(x memory, v vec) { x.store(mulSub.into(x.load(), dot, v)) })
			advance(row, first)
		})
	})
}

func shiftedQR() {
	function("shiftedQRNEON", "(d, e, turns *float64, shift *[4]float64, steps int, tiny float64)", func() {
		useConstants()
		d, e, turns, shift, tiny := param("d"), param("e"), param("turns"), at(param("shift"), 0).load(), paramVec("tiny")
		p, cos, sin, sign := sub.of(at(d, 0).load(), shift), filled(2, 1), zero(2), signBit()
		repeat(param("steps"), func() {
			add.into(p, p, or.of(and.of(p, sign), tiny))
			next, off := sub.of(at(d, 1).load(), shift), at(e, 1).load()
			g, h := mul.of(cos, off), mul.of(cos, p)
			r := sqrt.of(mulAdd.into(mul.of(off, off), p, p))
			at(e, 0).store(mul.of(sin, r))
			div.into(cos, p, r)
			div.into(sin, off, r)
			mulSub.into(mul.into(p, cos, next), sin, g)
			mulAdd.into(h, sin, mulAdd.into(mul.of(cos, g), sin, next))
			at(d, 0).store(add.of(h, shift))
			at(turns, 0).store(cos)
			at(turns, 1).store(sin)
			advance(vector, d, e)
			advance(2*vector, turns)
		})
		at(d, 0).store(mulAdd.into(shift, cos, p))
		at(e, 0).store(mul.of(sin, p))
	})
}

// turn carries one column through the rotations in registers, for three rows at a time to hide the latency of that.
func turn() {
	function("turnNEON", "(x, turns *float64, steps, order int)", func() {
		first, row, rows := param("x"), paramBytes("order", vector), param("order")
		for _, together := range []int{3, 2, 1} {
			whileAtLeast(rows, together, func() {
				x, carried, turns := make([]gpr, together), make([]vec, together), param("turns")
				for r := range x {
					x[r], carried[r] = copied(first), at(first, 0).load()
					advance(row, first)
				}
				repeat(param("steps"), func() {
					cos, sin := at(turns, 0).load(), at(turns, 1).load()
					minusSin := negate.of(sin)
					for r := range x {
						next := at(x[r], 1).load()
						at(x[r], 0).store(mulAdd.into(mul.of(sin, next), cos, carried[r]))
						mulAdd.into(mul.into(carried[r], carried[r], minusSin), cos, next)
					}
					advance(vector, x...)
					advance(2*vector, turns)
				})
				for r := range x {
					at(x[r], 0).store(carried[r])
				}
			})
		}
	})
}
