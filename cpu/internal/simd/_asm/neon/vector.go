package main

// position maps the name of each slice of a loop to its current entries.
type position map[string]memory

// eachBlock emits loops over slices as long as the first: in blocks of the given number of entries, then of two, then one.
func eachBlock(block int, slices []string, body func(position)) {
	var bases []gpr
	for _, name := range slices {
		bases = append(bases, sliceBase(name))
	}
	count := sliceLen(slices[0])
	for _, entries := range []int{block, 2, 1} {
		p := position{}
		for i, name := range slices {
			p[name] = memory{bases[i], 0, entries}
		}
		whileAtLeast(count, entries, func() {
			body(p)
			advance(entries*entry, bases...)
		})
	}
}

func vectorLoops() {
	function("scaleNEON", "(dst, a []float64, alpha float64)", func() {
		alpha := paramVec("alpha")
		eachBlock(8, []string{"dst", "a"}, func(p position) { p["dst"].store(mul.of(p["a"].load(), alpha)) })
	})
	function("combineNEON", "(dst, a, b []float64, alpha, beta float64)", func() {
		alpha, beta := paramVec("alpha"), paramVec("beta")
		eachBlock(8, []string{"dst", "a", "b"}, func(p position) {
			p["dst"].store(mulAdd.into(mul.of(p["a"].load(), alpha), p["b"].load(), beta))
		})
	})
	function("productNEON", "(dst, a, b []float64)", func() {
		eachBlock(8, []string{"dst", "a", "b"}, func(p position) { p["dst"].store(mul.of(p["a"].load(), p["b"].load())) })
	})
	function("raiseNEON", "(top, x []float64)", func() {
		eachBlock(8, []string{"top", "x"}, func(p position) { p["top"].store(larger.of(p["top"].load(), p["x"].load())) })
	})
	function("dotNEON", "(a, b []float64) float64", func() {
		sums := zero(8)
		eachBlock(16, []string{"a", "b"}, func(p position) {
			mulAdd.into(sums[:p["a"].registers()], p["a"].load(), p["b"].load())
		})
		returnSum(sums)
	})
	function("reflectNEON", "(a, v, w, u, y []float64, vi, wi, ui float64) float64", func() {
		vi, wi, ui, sums := paramVec("vi"), paramVec("wi"), paramVec("ui"), zero(4)
		eachBlock(8, []string{"a", "v", "w", "u", "y"}, func(p position) {
			a := p["a"].load()
			mulSub.into(a, p["w"].load(), vi)
			mulSub.into(a, p["v"].load(), wi)
			mulAdd.into(sums[:len(a)], a, p["u"].load())
			p["y"].addProduct(a, ui)
			p["a"].store(a)
		})
		returnSum(sums)
	})
}

// runs writes whole vectors, and lets the next run overwrite the excess.
func runs() {
	function("runsNEON", "(dst, x *float64, table *[4]int, count int, scale float64)", func() {
		dst, x, table, scale := param("dst"), param("x"), param("table"), paramVec("scale")
		repeat(param("count"), func() {
			factor := scale
			for field := range 2 {
				v := newVec(1)
				emit("FMOVD (%v)(%v<<3), F%v", x, word(table, field), v[0])
				factor = mul.of(factor, v)
			}
			from, length, to := address(x, word(table, 2)), word(table, 3), copied(dst)
			emit("ADD %v<<3, %v", length, dst)
			loop("BGT", func() {
				at(to, 0).store(mulLane0.of(at(from, 0).load(), factor))
				advance(vector, from, to)
				emit("SUBS $%d, %v", lanes, length)
			})
			advance(4*entry, table)
		})
	})
}
