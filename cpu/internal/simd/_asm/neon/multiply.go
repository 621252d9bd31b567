package main

// multiply walks along a strip in tiles of 4 x 12. The sums take 24 registers, a row of B six and an entry of A one.
// Seven loads feed 24 FMAs. A strip of one or two rows has tiles of half the height.
func multiply() {
	function("multiplyNEON", "(rows, cols, depth int, a *float64, aRow, aStep int, b *float64, bStep, bPanel int, "+
		"c *float64, cRow int, alpha, beta float64, c2 *float64, c2Row int, alpha2 float64)", func() {
		emit("CMP $2, %v", param("rows"))
		unless("BGT", func() {
			walkStrip(2)
			emit("RET")
		})
		walkStrip(lanes)
	})
}

type strip struct {
	a                    []gpr // the start of each row
	rows                 gpr
	aStep, bStep, bPanel gpr
	b, done              gpr // the next tile of B, and the bytes of each row of C that are finished
}

func walkStrip(height int) {
	s := strip{a: []gpr{param("a")}, rows: param("rows"), b: param("b"), done: integer(0)}
	s.aStep, s.bStep, s.bPanel = paramBytes("aStep", entry), paramBytes("bStep", entry), paramBytes("bPanel", entry)
	aRow := paramBytes("aRow", entry)
	for i := 1; i < height; i++ { // a row that the strip lacks repeats the one before
		emit("CMP $%d, %v", i, s.rows)
		s.a = append(s.a, newGPR("ADD %v, %v", newGPR("CSEL GT, %v, ZR", aRow), s.a[i-1]))
	}
	cols := param("cols")
	for _, width := range []int{12, 8, 4, 3, 2, 1} {
		whileAtLeast(cols, width, func() { s.tile(width) })
	}
}

func (s strip) tile(width int) {
	emit("// A tile of %d x %d.", len(s.a), width)
	if width > lanes {
		for _, output := range []string{"c", "c2"} {
			s.eachRow(output, width, func(c memory, _ int) {
				for offset := 0; offset < width*entry; offset += 64 {
					emit("PRFM %d(%v), PLDL1KEEP", offset, c.base)
				}
				emit("PRFM %d(%v), PLDL1KEEP", (width-1)*entry, c.base)
			})
		}
	}
	var panels []memory
	for j := 0; j < width; j += lanes {
		panels = append(panels, memory{copied(s.b), 0, min(lanes, width-j)})
		advance(s.bPanel, s.b)
	}
	sums := make([]vec, len(s.a))
	for i := range sums {
		sums[i] = zero((width + 1) / 2)
	}
	k := integer(0)
	repeat(param("depth"), func() {
		var b vec
		for _, panel := range panels {
			b = append(b, panel.load()...)
			advance(s.bStep, panel.base)
		}
		for i, row := range s.a {
			a := newVec(1)
			emit("FMOVD (%v)(%v), F%v", row, k, a[0])
			mulAddLane0.into(sums[i], b, a)
		}
		advance(s.aStep, k)
	})
	s.store(sums, width)
	advance(width*entry, s.done)
}

func (s strip) store(sums []vec, width int) {
	alpha2 := paramVec("alpha2")
	s.eachRow("c2", width, func(c memory, i int) { c.addProduct(sums[i], alpha2) })

	alpha, beta, end := paramVec("alpha"), paramVec("beta"), newLabel("stored")
	emit("FCMPD $(0.0), F%v", beta[0])
	unless("BEQ", func() {
		s.eachRow("c", width, func(c memory, i int) {
			old := c.load()
			c.store(mulAdd.into(mul.into(old, old, beta), sums[i], alpha))
		})
		emit("B %s", end)
	})
	s.eachRow("c", width, func(c memory, i int) { c.store(mul.of(sums[i], alpha)) })
	place(end)
}

// eachRow emits body for each row of the current tile of an output, unless that output is nil.
func (s strip) eachRow(output string, width int, body func(row memory, i int)) {
	c, end := param(output), newLabel("rows")
	emit("CBZ %v, %s", c, end)
	advance(s.done, c)
	stride := paramBytes(output+"Row", entry)
	for i := range s.a {
		if i > 0 {
			emit("CMP $%d, %v", i, s.rows)
			emit("BLE %s", end)
			advance(stride, c)
		}
		body(memory{c, 0, width}, i)
	}
	place(end)
}

func packRows() {
	function("packRowsNEON", "(dst *float64, step int, src *float64, stride, panels int)", func() {
		dst, step, stride, rows := param("dst"), paramBytes("step", entry), param("stride"), []gpr{param("src")}
		for i := 1; i < lanes; i++ {
			rows = append(rows, address(rows[i-1], stride))
		}
		repeat(param("panels"), func() {
			for i, row := range rows {
				at(dst, i).store(at(row, 0).load())
			}
			advance(vector, rows...)
			advance(step, dst)
		})
	})
}

// packProducts multiplies four entries of each pair of columns and transposes the 4 x 4 block in registers.
func packProducts() {
	function("packProductsNEON", "(dst *float64, a, b *[4][]float64, blocks int)", func() {
		const sliceWords = 3
		var a, b [lanes]gpr
		dst, aSlices, bSlices := param("dst"), param("a"), param("b")
		for c := range lanes {
			a[c], b[c] = word(aSlices, c*sliceWords), word(bSlices, c*sliceWords)
		}
		repeat(param("blocks"), func() {
			var p [lanes]vec
			for c := range p {
				p[c] = mul.of(at(a[c], 0).load(), at(b[c], 0).load())
				advance(vector, a[c], b[c])
			}
			for half := range 2 {
				even, odd := vec{p[0][half], p[2][half]}, vec{p[1][half], p[3][half]}
				at(dst, 2*half).store(firstLanes.of(even, odd))
				at(dst, 2*half+1).store(secondLanes.of(even, odd))
			}
			advance(lanes*vector, dst)
		})
	})
}
