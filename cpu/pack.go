package cpu

import "github.com/lento/lento/cpu/internal/simd"

const (
	width = simd.Width
	// tile is the number of columns that the product kernel takes at full speed, or half that in AVX-512.
	tile = 3 * width
	// depth is the length of the sums in one pass of the kernel. A strip of that depth takes 8 or 16 kB of the first cache.
	depth = 256
	// taskRows is the height of the part of a block's product that makes one task.
	taskRows = 256
)

// blockCols returns the width of the block of packed columns that stays in the second cache while strips pass over it.
// Processors with AVX-512 have the wider panels and the larger cache.
func (w *worker) blockCols() int { return 30 * w.panel }

// panels is a matrix of at most depth rows, packed so that the kernel reads it in order: its columns are cut into
// panels, and each panel is stored row by row.
type panels struct {
	data        []float64
	rows, width int
	step        int // from one panel to the next
	rowStep     int // from one row of a panel to the next
}

// newPanels lays out a rows x cols matrix in scratch memory.
func (w *worker) newPanels(kind scratchKind, rows, cols int) panels {
	step := rows*w.panel + 8 // a cache line more, so that neighbouring panels do not compete for cache sets
	return panels{data: w.space(kind, divideUp(cols, w.panel)*step), rows: rows, width: w.panel, step: step, rowStep: w.panel}
}

// from returns the memory from the top of column col on. The entries of that column lie p.rowStep apart.
func (p panels) from(col int) []float64 { return p.data[col/p.width*p.step+col%p.width:] }

// vectors returns the memory of the columns from col to col + width - 1, as PackProducts takes it.
func (p panels) vectors(col int) []float64 { return p.from(col)[:(p.rows-1)*p.width+width] }

// ones is the second factor that turns packing products into packing columns.
var ones = func() (columns [width][]float64) {
	column := make([]float64, depth)
	for i := range column {
		column[i] = 1
	}
	for c := range columns {
		columns[c] = column
	}
	return columns
}()

// packIfUseful leaves m where it is if it lies in the second cache with aligned rows, and otherwise packs it.
func (w *worker) packIfUseful(kind scratchKind, m matrix) panels {
	isAligned := m.Dense() && m.Offset%w.panel == 0 && m.RowStride%w.panel == 0
	if !isAligned || m.Rows*m.RowStride > 2*cached {
		return w.pack(kind, m)
	}
	return panels{data: entries(m), rows: m.Rows, width: w.panel, step: w.panel, rowStep: m.RowStride}
}

// pack copies m into panels.
func (w *worker) pack(kind scratchKind, m matrix) panels {
	p, data := w.newPanels(kind, m.Rows, m.Cols), entries(m)
	w.shareRange(m.Cols, 16*width, streamCost*m.Len(), func(w *worker, from, to int) {
		whole, done := from+(to-from)/p.width*p.width, 0
		switch {
		case whole == from:
		case m.ColStride == 1:
			for ; done+width <= m.Rows; done += width {
				w.simd.PackRows(p.from(from)[done*p.width:], p.step, data[done*m.RowStride+from:], m.RowStride, (whole-from)/p.width)
			}
		case m.RowStride == 1:
			for j := from; j < whole; j += width {
				for c := range width {
					w.factors[0][c] = data[(j+c)*m.ColStride:]
				}
				w.simd.PackProducts(p.vectors(j), &w.factors[0], &ones)
			}
			done = m.Rows
		}
		for j := from; j < to; j++ {
			if j == whole {
				done = 0
			}
			column := p.from(j)
			for i := done; i < m.Rows; i++ {
				column[i*p.width] = data[i*m.RowStride+j*m.ColStride]
			}
		}
	})
	return p
}

// stairs adds left' right to a table of n columns in which the strip at row i needs the columns from first(i) on. first
// returns multiples of the panel and never falls. output points the strip at row i and column j of the table.
func (w *worker) stairs(left, right panels, n int, first func(i int) int, output func(s *simd.Strip, i, j int)) {
	type task struct{ top, bottom, from, to int }
	var tasks []task
	work, tallest, blockCols := 0, taskRows, w.blockCols()
	if threads := w.threads(n * n * right.rows / 2); threads > 1 {
		tallest = min(taskRows, roundUp(divideUp(n*divideUp(n, blockCols), 6*threads), w.panel)) // a small table needs tasks too
	}
	// The tallest blocks, on the right, go first, so that the small ones fill the gaps at the end.
	for from := (n - 1) / blockCols * blockCols; from >= 0; from -= blockCols {
		to, rows := min(n, from+blockCols), 0
		for rows < n && first(rows) < to {
			rows += w.panel
		}
		work += rows * (to - from) * right.rows
		height := roundUp(divideUp(rows, divideUp(rows, tallest)), w.panel)
		for top := 0; top < rows; top += height {
			tasks = append(tasks, task{top, min(rows, top+height), from, to})
		}
	}
	w.share(len(tasks), work, func(w *worker, index int) {
		t, s := tasks[index], &w.strip
		*s = simd.Strip{Depth: right.rows, ARow: 1, AStep: left.rowStep, BStep: right.rowStep, BPanel: right.step, Alpha: 1, Beta: 1}
		for i := t.top; i < t.bottom; i += w.panel {
			j := max(t.from, first(i))
			s.Rows, s.Cols, s.A, s.B = min(w.panel, n-i), t.to-j, left.from(i), right.from(j)
			output(s, i, j)
			w.simd.Multiply(s)
		}
	})
}

// evenDepth returns the length of the fewest equal passes, of at most depth, that cover k.
func evenDepth(k int) int { return roundUp(divideUp(k, divideUp(k, depth)), width) }
