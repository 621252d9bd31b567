package moments

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/source"
)

// GatherLags is [GatherEnds] for each of several lags, which must rise, in one reading.
//
// The lags share the features of each row, and nearly all of the scatter: a row is an end of two pairs at every lag
// unless it lies within a lag of its sequence's start or finish. So m lags take m + 1 outer products a row, and not 2m.
// The features of at most twice the longest lag's rows, and a block more, are held at once. Lags share nothing but the reading
// if the rows have weights.
func GatherLags(ctx context.Context, s *backend.Scope, src source.Source, lags []int, features Features) ([]*Ends, error) {
	if len(lags) == 0 || lags[0] < 1 || !slices.IsSorted(lags) {
		return nil, errors.New("the lags must be positive, and in rising order")
	}
	if len(lags) == 1 { // it has nothing to share
		ends, err := GatherEnds(ctx, s, src, lags[0], features)
		return []*Ends{ends}, err
	}
	temp := backend.NewScope(s)
	defer temp.Release()
	w := newLagWindow(ctx, s, temp, lags, src.Columns(), features)
	var names []string
	longest := map[string]int{} // of each file's sequences
	weighted := newWeightedRows(temp, src, features, func(rows *weightedRows) {
		for i, lag := range lags {
			rows.pairAt(lag, w.sums[i].Temporal, true)
		}
	})
	err := weighted.Scan(ctx, func(b source.Block) error {
		if b.Start || b.Missing {
			w.endSequence()
		}
		if !b.Missing {
			w.add(b.Data[:b.Rows*src.Columns()])
		}
		if _, seen := longest[b.Name]; !seen {
			names = append(names, b.Name)
		}
		longest[b.Name] = max(longest[b.Name], w.current)
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	if weighted.isWeighted() {
		for _, ends := range w.sums {
			ends.Rows = weighted.rows
		}
		return w.sums, weighted.finish()
	}
	w.endSequence()
	w.send()
	w.use()
	for _, t := range slices.Concat(w.reaching, w.changes, []*rowBuffer{w.inner}) {
		t.flush()
	}
	for i, ends := range slices.Backward(w.sums) {
		for _, name := range names {
			if longest[name] <= lags[i] {
				ends.Unpaired = append(ends.Unpaired, name)
			}
		}
		ends.Rows = w.rows
		if i > 0 {
			w.sums[i-1].Moments.Merge(ends.Moments)
		}
	}
	return w.sums, cmp.Or(ctx.Err(), s.Sync())
}

// rowBuffer collects rows on a backend until they are enough for a product.
type rowBuffer struct {
	s             *backend.Scope
	capacity, dim int
	rows          backend.Matrix
	filled        int
	take          func(rows backend.Matrix) // gets the rows, with a spare one after them
}

// fill adds count rows, a part at a time. It calls put to set each part, dst, which begins at row from of those rows.
func (r *rowBuffer) fill(count int, put func(dst backend.Matrix, from int)) {
	for from := 0; from < count; {
		if r.rows.Count == 0 {
			r.rows = r.s.New(r.capacity+1, r.dim)
		}
		n := min(count-from, r.capacity-r.filled)
		put(r.rows.RowRange(r.filled, r.filled+n), from)
		from, r.filled = from+n, r.filled+n
		if r.filled == r.capacity {
			r.flush()
		}
	}
}

func (r *rowBuffer) flush() {
	if r.filled > 0 {
		r.take(r.rows.RowRange(0, r.filled+1))
		r.filled = 0
	}
}

// lagWindow holds the features of rows until the longest lag's rows after them, or their sequence's end, have come.
type lagWindow struct {
	s    *backend.Scope
	lags []int
	sums []*Ends // until the end, the moments at a lag lack those of the longer lags
	// reaching[i] takes a row once for each direction in which lags[i] is the longest lag that stays in its sequence.
	// inner takes a row once if that is the last lag in both directions.
	reaching, changes []*rowBuffer
	inner             *rowBuffer

	uploader uploader
	z        backend.Matrix
	held     int   // rows in z
	lengths  []int // of the ended sequences that have rows in z or the uploader
	current  int   // rows of the sequence after those
	used     int   // rows of the first sequence that have left z
	rows     int
}

func newLagWindow(ctx context.Context, s, temp *backend.Scope, lags []int, width int, features Features) *lagWindow {
	dim := dimOf(features, width)
	piece := min(max(1, s.Info().Block/max(width, dim)), 1<<16)
	w := &lagWindow{s: temp, lags: lags, uploader: uploader{s: temp, features: features, width: width, capacity: piece}}
	w.z = temp.New(max(piece, minRows), dim)
	newBuffer := func(take func(backend.Matrix)) *rowBuffer {
		return &rowBuffer{s: temp, capacity: max(minRows, piece/4), dim: dim, take: func(x backend.Matrix) {
			if ctx.Err() == nil {
				take(x)
			}
		}}
	}
	for range lags {
		t := NewTemporal(s, 1, dim)
		w.sums, w.reaching = append(w.sums, &Ends{Temporal: t}), append(w.reaching, newBuffer(t.Add))
		w.changes = append(w.changes, newBuffer(func(x backend.Matrix) {
			s.Gram(x.RowRange(0, x.Rows-1), backend.Sum{To: t.Change, Weight: 1})
		}))
	}
	longest := w.sums[len(lags)-1]
	w.inner = newBuffer(func(x backend.Matrix) {
		longest.fromOrigin(x.RowRange(0, x.Rows-1))
		longest.absorb(x, 2)
	})
	return w
}

func (w *lagWindow) add(data []float64) {
	width := w.uploader.width
	for len(data) > 0 {
		rows := min(len(data)/width, w.uploader.capacity-w.uploader.rows())
		w.uploader.add(data[:rows*width])
		data = data[rows*width:]
		w.current, w.rows = w.current+rows, w.rows+rows
		if w.uploader.rows() == w.uploader.capacity {
			w.send()
		}
	}
}

func (w *lagWindow) endSequence() {
	if w.current > 0 {
		w.lengths, w.current = append(w.lengths, w.current), 0
	}
}

// send adds the features of the uploader's rows to the window, and makes room for the next.
func (w *lagWindow) send() {
	if w.uploader.rows() == 0 {
		return
	}
	z := w.uploader.take()
	backend.Copy(w.s, w.z.RowRange(w.held, w.held+z.Rows), z)
	w.held += z.Rows
	if w.held+w.uploader.capacity > w.z.Rows {
		w.use()
	}
}

// use passes on all rows that need not wait, and moves the others to the top. The uploader must be empty.
func (w *lagWindow) use() {
	at := 0
	for _, length := range w.lengths {
		w.pass(w.z.RowRange(at, w.held), length-w.used, length)
		at, w.used = at+length-w.used, 0
	}
	w.lengths = w.lengths[:0]
	if ready := w.current - w.used - w.lags[len(w.lags)-1]; ready > 0 {
		w.pass(w.z.RowRange(at, w.held), ready, math.MaxInt)
		at, w.used = at+ready, w.used+ready
	}
	old, waiting := w.z, w.z.RowRange(at, w.held)
	w.held = waiting.Rows
	if need := 2*waiting.Rows + w.uploader.capacity; need > old.Rows { // it grows with the rows, not with the lag asked for
		w.z = w.s.New(need, old.Cols)
		defer w.s.Free(old)
	} else if at == 0 {
		return
	} else if at < waiting.Rows {
		waiting = w.s.Clone(waiting) // it overlaps its new place
		defer w.s.Free(waiting)
	}
	backend.Copy(w.s, w.z.RowRange(0, w.held), waiting)
}

// pass adds the first count rows of z to the buffers. They follow the used rows of a sequence of the given length.
func (w *lagWindow) pass(z backend.Matrix, count, length int) {
	for i, lag := range w.lags {
		pairs := max(0, min(count, length-w.used-lag))
		w.sums[i].Pairs += pairs
		w.changes[i].fill(pairs, func(dst backend.Matrix, from int) {
			w.s.Combine(dst, 1, z.RowRange(from+lag, from+lag+dst.Rows), -1, z.RowRange(from, from+dst.Rows))
		})
	}
	last := len(w.lags) - 1
	longestWithin := func(rows int) int {
		beyond, _ := slices.BinarySearch(w.lags, rows+1)
		return beyond - 1
	}
	for row, end := 0, 0; row < count; row = end {
		back, ahead := longestWithin(w.used+row), longestWithin(length-1-w.used-row)
		end = count
		if back < last {
			end = min(end, w.lags[back+1]-w.used)
		}
		if ahead >= 0 {
			end = min(end, length-w.lags[ahead]-w.used)
		}
		put := func(dst backend.Matrix, from int) { backend.Copy(w.s, dst, z.RowRange(row+from, row+from+dst.Rows)) }
		if back == last && ahead == last {
			w.inner.fill(end-row, put)
			continue
		}
		for _, i := range [...]int{back, ahead} {
			if i >= 0 {
				w.reaching[i].fill(end-row, put)
			}
		}
	}
}
