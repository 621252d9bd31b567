package main

// This file has the loops over interleaved symmetric matrices.

func outer() {
	function("outerNEON", "(g1, g2, x, w1, w2 *float64, order int)", func() {
		g1, g2, first, rows, row := param("g1"), param("g2"), param("x"), param("order"), paramBytes("order", vector)
		skipped := integer(0) // the bytes of a row that lie left of the diagonal
		repeat(rows, func() {
			right := copied(first)
			advance(skipped, g1, g2)
			repeat(copied(rows), func() {
				s1, s2, left, w1, w2 := at(g1, 0).load(), at(g2, 0).load(), copied(first), param("w1"), param("w2")
				repeat(param("order"), func() {
					t := mul.of(at(left, 0).load(), at(right, 0).load())
					mulAdd.into(s1, t, at(w1, 0).load())
					mulAdd.into(s2, t, at(w2, 0).load())
					advance(vector, left, right, w1, w2)
				})
				at(g1, 0).store(s1)
				at(g2, 0).store(s2)
				advance(vector, g1, g2)
			})
			advance(row, first)
			advance(vector, skipped)
		})
	})
}

// addRankOne adds u v' to the triangles of the parameters a and order.
func addRankOne(uName, vName string) {
	a, u, length := param("a"), param(uName), integer(1)
	repeat(param("order"), func() {
		left, v := at(u, 0).load(), param(vName)
		repeat(copied(length), func() {
			at(a, 0).addProduct(left, at(v, 0).load())
			advance(vector, a, v)
		})
		advance(vector, u)
		advance(1, length)
	})
}

func rankOne() {
	function("rankOneNEON", "(a, u, v *float64, order int)", func() { addRankOne("u", "v") })
}

func spread() {
	function("spreadNEON", "(x, g1, g2 []float64, w1, w2 *[4]float64)", func() {
		x, g1, g2 := sliceBase("x"), sliceBase("g1"), sliceBase("g2")
		w1, w2 := at(param("w1"), 0).load(), at(param("w2"), 0).load()
		whileAtLeast(sliceLen("x"), lanes, func() {
			v := at(x, 0).load()
			at(g1, 0).addProduct(v, w1)
			at(g2, 0).addProduct(v, w2)
			advance(vector, x, g1, g2)
		})
	})
}

func eliminate() {
	function("eliminateNEON", "(a, row, column, scaled *float64, k, order int)", func() {
		useConstants()
		k := paramBytes("k", vector)
		pivot := at(newGPR("ADD %v, %v", k, param("row")), 0)
		reciprocal := div.of(filled(2, -1), pivot.load())

		// eachEntry runs along row k to the pivot, and then down column k. Row i is i + 1 vectors long.
		eachEntry := func(body func(entry, column, scaled memory)) {
			entry, column, scaled, length, one := param("row"), param("column"), param("scaled"), integer(0), integer(vector)
			repeat(param("order"), func() {
				body(at(entry, 0), at(column, 0), at(scaled, 0))
				advance(vector, column, scaled, length)
				emit("CMP %v, %v", k, length)
				advance(newGPR("CSEL GT, %v, %v", length, one), entry)
			})
		}
		eachEntry(func(entry, column, scaled memory) {
			v := entry.load()
			column.store(v)
			scaled.store(mul.of(v, reciprocal))
		})
		addRankOne("column", "scaled")
		eachEntry(func(entry, _, scaled memory) { entry.store(negate.of(scaled.load())) })
		pivot.store(reciprocal)
	})
}

func symmetric() {
	function("symmetricNEON", "(y, a, v *float64, order int)", func() {
		a, next, length := param("a"), param("v"), integer(0)
		repeat(param("order"), func() {
			own, y, v, sum := at(next, 0).load(), param("y"), param("v"), zero(2)
			whileAtLeast(copied(length), 1, func() {
				entry := at(a, 0).load()
				mulAdd.into(sum, entry, at(v, 0).load())
				at(y, 0).addProduct(entry, own)
				advance(vector, a, y, v)
			})
			at(y, 0).store(mulAdd.into(sum, at(a, 0).load(), own))
			advance(vector, a, next)
			advance(1, length)
		})
	})
}
