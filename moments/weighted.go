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

// weightedRows gathers the moments of rows that have weights. It is also a source of all other rows, so a gathering reads
// through it, and calls finish if the rows have turned out to be weighted.
type weightedRows struct {
	source.Source
	s        *backend.Scope
	features Features
	begin    func(*weightedRows)
	lags     []*weightedPairs

	rows            int // that have weights, without those of context
	weights         WeightSum
	run             int // rows of the current sequence
	names           []string
	longest         map[string]int // of each file's sequences
	unweightedCount int
}

// newWeightedRows takes a function that calls pairAt for each lag, which it runs once the first weights arrive.
func newWeightedRows(s *backend.Scope, src source.Source, features Features, begin func(*weightedRows)) *weightedRows {
	return &weightedRows{Source: src, s: s, features: features, begin: begin, longest: map[string]int{}}
}

// pairAt has the pairs at a lag gathered into sums. With bothEnds, the scatter is that of [Ends]. At lag 0 there are no
// pairs, and sums needs no Change.
func (w *weightedRows) pairAt(lag int, sums *Temporal, bothEnds bool) {
	width := w.Columns()
	capacity := min(max(minRows, w.s.Info().Block/4/max(width, sums.width())), 1<<14)
	u := uploader{s: w.s, features: w.features, width: width, capacity: capacity + 1}
	w.lags = append(w.lags, &weightedPairs{sums: sums, lag: lag, bothEnds: bothEnds, earlier: u, later: u})
}

func (w *weightedRows) isWeighted() bool { return w.rows > 0 }

func (w *weightedRows) Scan(ctx context.Context, visit func(source.Block) error) error {
	return w.Source.Scan(ctx, func(b source.Block) error {
		if b.Start || b.Missing {
			w.endSequence()
		}
		if b.Missing || b.LogWeights == nil {
			if !b.Missing && !b.Context {
				w.unweightedCount += b.Rows
			}
			return visit(b)
		}
		return cmp.Or(w.add(b), ctx.Err())
	})
}

func (w *weightedRows) add(b source.Block) error {
	if len(b.LogWeights) != b.Rows {
		return errors.New("a block of rows lacks a weight for each")
	}
	if w.lags == nil {
		w.begin(w)
	}
	width := w.Columns()
	for i, logWeight := range b.LogWeights {
		if !(logWeight <= math.MaxFloat64) {
			return errors.New("a row's weight is infinite or no number")
		}
		if !b.Context {
			w.rows++
			w.weights.Add(logWeight)
		}
		for _, p := range w.lags {
			p.add(w.run, b.Data[i*width:][:width], logWeight, b.Context)
		}
		w.run++
	}
	if _, seen := w.longest[b.Name]; !seen {
		w.names = append(w.names, b.Name)
	}
	w.longest[b.Name] = max(w.longest[b.Name], w.run)
	return nil
}

func (w *weightedRows) endSequence() {
	for _, p := range w.lags {
		p.endSequence(w.run)
	}
	w.run = 0
}

// finish completes the sums of all lags.
func (w *weightedRows) finish() error {
	if w.unweightedCount > 0 {
		return errors.New("some rows have weights, and others have none")
	}
	w.endSequence()
	for _, p := range w.lags {
		p.flush()
		p.sums.Weights = &Weights{Rows: w.weights, Scatter: p.weights, Pairs: p.pairWeight}
		for _, name := range w.names {
			p.sums.add(name, w.longest[name] > p.lag)
		}
	}
	return w.s.Sync()
}

// weightedPairs gathers the weighted moments at one lag. A pair has the weight of its earlier row.
//
// Without weights, one product of a window of rows serves both the scatter and the changes. That needs equal weights, so
// here they take a product each. Scaling a row by the root of its weight makes that an ordinary Gram product.
type weightedPairs struct {
	sums     *Temporal
	lag      int
	bothEnds bool
	recent   []weightedRow // the last lag rows of the sequence, as a ring

	earlier, later uploader
	logWeights     []float64 // of the rows in the uploaders
	isPair         []bool    // false for a row that has no later one, and stands in for that itself

	weights    WeightSum
	pairWeight float64
}

type weightedRow struct {
	values    []float64
	logWeight float64
	isContext bool
}

// add takes the row that has the given index in its sequence.
func (p *weightedPairs) add(index int, row []float64, logWeight float64, isContext bool) {
	if p.lag == 0 {
		p.send(weightedRow{row, logWeight, isContext}, nil)
		return
	}
	slot := index % p.lag
	if slot == len(p.recent) {
		p.recent = append(p.recent, weightedRow{})
	}
	if index >= p.lag {
		p.send(p.recent[slot], row)
	}
	p.recent[slot] = weightedRow{append(p.recent[slot].values[:0], row...), logWeight, isContext}
}

// endSequence takes in the last rows of a sequence of this length, which are the earlier row of no pair.
func (p *weightedPairs) endSequence(length int) {
	for i := 0; i < min(length, p.lag) && !p.bothEnds; i++ {
		p.send(p.recent[i], nil)
	}
}

// send takes a row, and the later row of its pair if it has one.
func (p *weightedPairs) send(row weightedRow, later []float64) {
	if row.isContext {
		return
	}
	p.sums.Count++
	if p.bothEnds {
		p.sums.Count++
	}
	if later != nil {
		p.sums.Pairs++
	}
	if math.IsInf(row.logWeight, -1) {
		return
	}
	p.logWeights, p.isPair = append(p.logWeights, row.logWeight), append(p.isPair, later != nil)
	p.earlier.add(row.values)
	if later != nil {
		p.later.add(later)
	} else if p.lag > 0 {
		p.later.add(row.values) // which adds nothing to the changes
	}
	if p.earlier.rows() == p.earlier.capacity-1 {
		p.flush()
	}
}

// flush adds the rows in the uploaders to the sums.
func (p *weightedPairs) flush() {
	n, t := len(p.logWeights), p.sums
	if n == 0 {
		return
	}
	s := backend.NewScope(t.b)
	defer s.Release()
	before, weights := p.weigh()
	roots, total := make([]float64, n), 0.0
	for i, w := range weights {
		roots[i], total = math.Sqrt(w), total+w
	}
	p.earlier.add(make([]float64, p.earlier.width)) // room for the mean
	z := p.earlier.take()
	rows, mean := z.RowRange(0, n), z.RowRange(n, n+1)
	root, ends := s.Put(n, 1, roots).Repeat(n, z.Cols), 1.0
	if p.lag > 0 {
		change := p.later.take()
		s.Combine(change, 1, change, -1, rows)
		sums := []backend.Sum{{To: t.Change, Weight: 1}}
		if p.bothEnds { // the scatter of two ends is twice that of their middle, and half the square of their difference
			s.Combine(rows, 1, rows, 0.5, change)
			sums, ends = append(sums, backend.Sum{To: t.Scatter, Weight: 0.5}), 2
		}
		s.Multiply(change, change, root)
		s.Gram(change, sums...)
	}
	p.logWeights, p.isPair = p.logWeights[:0], p.isPair[:0]
	if total < negligible {
		return
	}
	t.fromOrigin(rows)
	s.Gemm(1/total, s.PutRow(weights...), rows, 0, mean)
	s.Combine(rows, 1, rows, -1, mean.Repeat(n, z.Cols))
	s.Multiply(rows, rows, root)
	t.shiftMean(mean, before, ends*total, ends)
	s.Gram(z, backend.Sum{To: t.Scatter, Weight: ends})
}

// negligible is a weight, in units of the largest, that adds nothing to any sum. Its reciprocal is finite.
const negligible = 1e-290

// weigh counts the weights of the rows in the uploaders, and brings the sums to the unit that follows. In that unit it
// returns the weight of the rows that the scatter has so far, and that of each new row.
func (p *weightedPairs) weigh() (before float64, weights []float64) {
	added := WeightSum{LogUnit: slices.Max(p.logWeights)}
	for _, logWeight := range p.logWeights {
		w := math.Exp(logWeight - added.LogUnit)
		weights, added.Sum, added.Squares = append(weights, w), added.Sum+w, added.Squares+w*w
	}
	if p.bothEnds {
		added.Sum, added.Squares = 2*added.Sum, 2*added.Squares
	}
	before = p.weights.Sum
	old, fresh := p.weights.merge(added)
	if old != 1 {
		t := p.sums
		t.b.Combine(t.Scatter, old, t.Scatter, 0, backend.Matrix{})
		if p.lag > 0 {
			t.b.Combine(t.Change, old, t.Change, 0, backend.Matrix{})
		}
	}
	p.pairWeight *= old
	for i := range weights {
		weights[i] *= fresh
		if p.isPair[i] {
			p.pairWeight += weights[i]
		}
	}
	return old * before, weights
}
