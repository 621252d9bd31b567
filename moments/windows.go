package moments

import (
	"context"
	"math"

	"github.com/lento/lento/backend"
)

// LongSpan is the best span of [Windows]. With the row that it shares, such a window fills three strips of the CPU's
// product kernel.
const LongSpan = 11

// Windows adds windows of span + 1 neighbouring rows to both the scatter and the changes, for little more than the
// price of one of them. The last row of a window counts only in its change from the row before.
//
// Within the first span rows, the scatter is the quadratic form of the identity and the sum of squared changes that of
// the path's Laplacian. The discrete cosine transform diagonalises both: coefficient k adds its outer product once to
// the scatter and 4 sin^2(pi k / 2 span) times to the changes, so each Gram product serves both sums. Coefficient 0 is
// the window's mean, and one more row holds the change to the next window. That makes span + 1 outer products for span
// rows, where the plain way takes 2 span. All weights are positive, so nothing cancels.
type Windows struct {
	s                *backend.Scope
	sums             *Temporal
	span             int
	capacity, filled int // of each coefficient, in rows for each member of the sums

	basis, coefficients backend.Matrix // a row of the latter holds all values of one coefficient
}

// NewWindows returns windows that wait until capacity of them can enter one product. It leaves counting the pairs to
// the caller.
func NewWindows(s *backend.Scope, sums *Temporal, span, capacity int) *Windows {
	return &Windows{s: s, sums: sums, span: span, capacity: capacity}
}

// allocate waits for the first window, since some data never needs windows of this span.
func (w *Windows) allocate() {
	n, span := w.span+1, float64(w.span)
	basis := make([]float64, n*n)
	for t := range w.span {
		basis[t] = 1 / span
		for k := 1; k < w.span; k++ {
			basis[k*n+t] = math.Sqrt(2/span) * math.Cos(math.Pi*float64(k)*(float64(t)+0.5)/span)
		}
	}
	basis[n*n-2], basis[n*n-1] = -1, 1
	w.basis = w.s.Put(n, n, basis)
	const page, line = 512, 8 // entries; rows a whole number of pages apart would compete for cache sets
	w.coefficients = w.s.New(n, ((w.capacity+1)*w.sums.width()+page-1)/page*page+5*line)
}

// Add takes the windows that lie one below another in the contiguous matrix z, which it leaves undefined. A row may
// hold several signals side by side: see [Moments.signals]. They must not make more windows than the capacity.
func (w *Windows) Add(ctx context.Context, z backend.Matrix) {
	if w.basis.Count == 0 {
		w.allocate()
	}
	count, width := z.Rows/(w.span+1), w.sums.width()
	added := count * z.Cols / width
	if w.filled+added > w.capacity {
		w.Flush(ctx)
	}
	w.sums.fromOrigin(w.sums.signals(z))
	w.s.Gemm(1, w.basis, z.Stacked(count), 0, w.coefficients.ColRange(w.filled*width, (w.filled+added)*width).Abreast(count))
	w.filled += added
}

// Flush adds all windows so far to the sums, unless the context ends first.
func (w *Windows) Flush(ctx context.Context) {
	if w.filled == 0 {
		return
	}
	sums := w.sums
	coefficient := func(k, rows int) backend.Matrix {
		return sums.signals(w.coefficients.RowRange(k, k+1).Reshape(rows, sums.width()))
	}
	sums.absorb(coefficient(0, w.filled+1), w.span)
	for k := 1; k < w.span && ctx.Err() == nil; k++ {
		sin := math.Sin(math.Pi * float64(k) / float64(2*w.span))
		w.s.Gram(coefficient(k, w.filled), backend.Sum{To: sums.Scatter, Weight: 1}, backend.Sum{To: sums.Change, Weight: 4 * sin * sin})
	}
	w.s.Gram(coefficient(w.span, w.filled), backend.Sum{To: sums.Change, Weight: 1})
	w.filled = 0
}
