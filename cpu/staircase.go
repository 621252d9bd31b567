package cpu

import (
	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu/internal/simd"
)

// staircase stores the table of a [backend.Staircase], each row from the first panel that its strip needs.
type staircase struct {
	backend.Staircase
	left, right []backend.Pair
	panel       int
	origin      []int // entry (i, j) is data[origin[i]+j]
	data        []float64
}

// newStaircase returns a table of zeros for n variables.
func (w *worker) newStaircase(n int) *staircase {
	t := &staircase{Staircase: backend.Staircase{N: n}, panel: w.panel}
	t.left, t.right = t.Pairs()
	t.origin = make([]int, t.Len())
	size := 0
	for i := range t.origin {
		t.origin[i] = size - t.first(i)
		size += t.stride(i)
	}
	t.data = w.space(scratchTable, size)
	clear(t.data)
	return t
}

// first returns the first stored column of row i.
func (t *staircase) first(i int) int { return t.First(t.left[i/t.panel*t.panel]) / t.panel * t.panel }

// stride returns the distance between the rows of the strip that holds row i.
func (t *staircase) stride(i int) int { return roundUp(t.Len(), t.panel) - t.first(i) }

// eachMoment pairs the entries on and above the diagonal of m, a matrix over the products in their natural order, with
// the places of their fourth moments. A row (i, j) of m meets only rows (i, any) of the table, so each i is a task.
func (w *worker) eachMoment(t *staircase, m matrix, visit func(row []float64, places []int)) {
	w.share(t.N, streamCost*m.Len(), func(_ *worker, i int) {
		places := make([]int, 0, t.Len())
		for j := i; j < t.N; j++ {
			diagonal := t.Col(i, j)
			places = places[:0]
			for _, p := range t.right[diagonal:] {
				second, third, fourth := min(j, p.I), min(max(j, p.I), p.J), max(j, p.J)
				places = append(places, t.origin[t.Row(i, second)]+t.Col(third, fourth))
			}
			visit(row(m, diagonal)[diagonal:], places)
		}
	})
}

// packPairs expands straight into panels: column c is the product of the two rows of variables that pairs[c] names.
func (w *worker) packPairs(kind scratchKind, variables matrix, pairs []backend.Pair) panels {
	p := w.newPanels(kind, variables.Cols, len(pairs))
	w.shareRange(len(pairs), w.panel, streamCost*len(pairs)*p.rows, func(w *worker, from, to int) {
		for j := from; j < to; j += width {
			for c := range width {
				pair := pairs[min(j+c, to-1)]
				w.factors[0][c], w.factors[1][c] = row(variables, pair.I), row(variables, pair.J)
			}
			w.simd.PackProducts(p.vectors(j), &w.factors[0], &w.factors[1])
		}
	})
	return p
}

// variables returns rows from to to-1 of x, transposed.
func (w *worker) variables(x matrix, from, to int) matrix {
	v := wrap(w.space(scratchResult, x.Cols*(to-from)), x.Cols, to-from)
	w.Combine(v, 1, x.RowRange(from, to).T(), 0, v)
	return v
}

func (w *worker) QuadraticGram(dst, x matrix) {
	t := w.newStaircase(x.Cols)
	step := evenDepth(x.Rows)
	for k := 0; k < x.Rows; k += step {
		variables := w.variables(x, k, min(x.Rows, k+step))
		left, right := w.packPairs(scratchLeft, variables, t.left), w.packPairs(scratchRight, variables, t.right)
		w.stairs(left, right, t.Len(), t.first, func(s *simd.Strip, i, j int) {
			s.C, s.CRow = t.data[t.origin[i]+j:], t.stride(i)
		})
	}
	w.eachMoment(t, dst, func(row []float64, places []int) {
		for c, place := range places {
			row[c] += t.data[place]
		}
	})
}

// QuarticForm gathers the coefficients of equal monomials in the table. The form is then left' table right.
func (w *worker) QuarticForm(dst, x, m matrix) {
	t := w.newStaircase(x.Cols)
	w.eachMoment(t, m, func(row []float64, places []int) {
		t.data[places[0]] += row[0]
		for c := 1; c < len(places); c++ {
			t.data[places[c]] += 2 * row[c]
		}
	})
	const samples = 4 * tile
	out := entries(dst)
	w.share(divideUp(x.Rows, samples), x.Rows*len(t.data), func(w *worker, task int) {
		first := task * samples
		for i, v := range w.forms(t, w.variables(x, first, min(x.Rows, first+samples))) {
			out[(first+i)*dst.RowStride] = v
		}
	})
}

// forms evaluates the quartic form of t at each column of variables.
func (w *worker) forms(t *staircase, variables matrix) []float64 {
	n, samples, values := t.Len(), variables.Cols, entries(variables)
	variable := func(i int) []float64 { return values[i*samples:][:samples] }
	right := w.space(scratchRight, n*samples)
	for c, p := range t.right {
		w.simd.Product(right[c*samples:][:samples], variable(p.I), variable(p.J))
	}
	space := w.space(scratchLeft, (w.panel+1)*samples)
	sums, partial := space[:samples], space[samples:]
	clear(sums)
	w.strip = simd.Strip{Cols: samples, AStep: 1, BStep: samples, BPanel: w.panel, C: partial, CRow: samples, Alpha: 1}
	for i, s := 0, &w.strip; i < n; i += w.panel {
		first := t.first(i)
		s.Rows, s.Depth, s.A, s.ARow = min(w.panel, n-i), n-first, t.data[t.origin[i]+first:], t.stride(i)
		s.B = right[first*samples:]
		w.simd.Multiply(s)
		for r, p := range t.left[i : i+s.Rows] {
			term := partial[r*samples:][:samples]
			w.simd.Product(term, term, right[t.Col(p.I, p.J)*samples:])
			w.simd.Combine(sums, 1, sums, 1, term)
		}
	}
	return sums
}
