package moments

import (
	"context"
	"math"

	"github.com/lento/lento/backend"
)

// longSpan is the number of rows of a window that belong to it alone. With the row that it shares, a window fills three
// strips of the CPU's product kernel.
const longSpan = 11

// stream is what the windows of every span share.
type stream struct {
	ctx      context.Context
	s        *backend.Scope
	sums     *Temporal
	width    int
	features Features
	started  bool // whether the origin is set
}

// windows adds windows of span + 1 neighbouring rows to both the scatter and the changes, for little more than the
// price of one of them.
//
// Within the first span rows, the scatter is the quadratic form of the identity and the sum of squared changes that of
// the path's Laplacian. The discrete cosine transform diagonalises both: coefficient k adds its outer product once to
// the scatter and 4 sin^2(pi k / 2 span) times to the changes, so each Gram product serves both sums. Coefficient 0 is
// the window's mean, and one more row holds the change to the next window. That makes span + 1 outer products for span
// rows, where the plain way takes 2 span. All weights are positive, so nothing cancels.
type windows struct {
	*stream
	span            int
	piece, capacity int       // the windows that are expanded at once, and that enter one product
	staged          []float64 // windows on the host
	filled          int       // windows in coefficients

	basis, input, expanded, coefficients backend.Matrix
}

func newWindows(shared *stream, span int) *windows {
	const mostWindows = 4096
	entries := (span + 1) * max(shared.width, shared.sums.Change.Cols)
	piece := min(max(1, shared.s.Info().Block/entries), mostWindows)
	return &windows{stream: shared, span: span, piece: piece, capacity: max(minRows, piece)}
}

// allocate waits for the first window, since some data never needs windows of this span.
func (w *windows) allocate() {
	n, dim := w.span+1, w.sums.Change.Cols
	basis := make([]float64, n*n)
	span := float64(w.span)
	for t := range w.span {
		basis[t] = 1 / span
		for k := 1; k < w.span; k++ {
			basis[k*n+t] = math.Sqrt(2/span) * math.Cos(math.Pi*float64(k)*(float64(t)+0.5)/span)
		}
	}
	basis[n*n-2], basis[n*n-1] = -1, 1
	w.basis = w.s.Put(n, n, basis)
	w.expanded = w.s.New(w.piece*n, dim)
	if w.input = w.expanded; w.features != nil {
		w.input = w.s.New(w.piece*n, w.width)
	}
	w.coefficients = w.s.New((w.capacity+1)*n, dim)
}

// add takes a window as its own rows and the row after them.
func (w *windows) add(own, next []float64) {
	w.staged = append(append(w.staged, own...), next...)
	if len(w.staged) == min(w.piece, w.capacity-w.filled)*(w.span+1)*w.width {
		w.transform()
	}
	if w.filled == w.capacity {
		w.flush()
	}
}

// transform turns the staged windows into coefficients.
func (w *windows) transform() {
	n, rows := w.span+1, len(w.staged)/w.width
	if w.basis.Count == 0 {
		w.allocate()
	}
	x, z := w.input.RowRange(0, rows), w.expanded.RowRange(0, rows)
	w.s.Upload(x, w.staged)
	if w.features != nil {
		w.features.Apply(z, x)
	}
	if !w.started {
		backend.Copy(w.s, w.sums.origin, z.RowRange(0, 1))
		w.started = true
	}
	w.sums.subtractOrigin(z)
	w.s.Gemm(1, w.basis, z.Stacked(rows/n), 0, w.coefficients.RowRange(w.filled*n, w.filled*n+rows).Stacked(rows/n))
	w.staged, w.filled = w.staged[:0], w.filled+rows/n
}

// flush adds all windows so far to the sums, unless the context ends first.
func (w *windows) flush() {
	if len(w.staged) > 0 {
		w.transform()
	}
	if w.filled == 0 {
		return
	}
	sums, n := w.sums, w.span+1
	coefficients := w.coefficients.Reshape(w.filled+1, n*w.coefficients.Cols).Abreast(n)
	sums.absorb(coefficients.Member(0), w.span)
	coefficients = coefficients.RowRange(0, w.filled)
	for k := 1; k < w.span && w.ctx.Err() == nil; k++ {
		sin := math.Sin(math.Pi * float64(k) / float64(2*w.span))
		w.s.Gram(coefficients.Member(k), backend.Sum{To: sums.Scatter, Weight: 1}, backend.Sum{To: sums.Change, Weight: 4 * sin * sin})
	}
	w.s.Gram(coefficients.Member(w.span), backend.Sum{To: sums.Change, Weight: 1})
	w.filled = 0
}
