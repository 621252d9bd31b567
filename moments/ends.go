package moments

import (
	"context"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/source"
)

// Ends is a [Temporal] whose mean and scatter are taken over both ends of every pair, as TICA needs them. So its Count is
// twice its Pairs.
type Ends struct {
	*Temporal
	// Rows is the number of complete rows, whether in a pair or not.
	Rows int
}

// Merge takes in the sequences behind other, which lives on the same backend.
func (e *Ends) Merge(other *Ends) {
	e.Temporal.Merge(other.Temporal)
	e.Rows += other.Rows
}

// GatherEnds is [GatherTemporal] for both ends of every pair, at much the same cost.
//
// The windows gather the earlier ends. The later ends are the same rows, less the first and plus the last of each
// chain. What is taken away is at most half of the sum, so no more than a bit of precision is lost.
func GatherEnds(ctx context.Context, s *backend.Scope, src source.Source, lag int, features Features) (*Ends, error) {
	temp := backend.NewScope(s)
	defer temp.Release()
	c := &chains{lag: lag, firsts: newRowAccumulator(temp, src.Columns(), features), lasts: newRowAccumulator(temp, src.Columns(), features)}
	t, err := c.gather(ctx, s, src, features)
	if err != nil {
		return nil, err
	}
	if t.Weights != nil { // weighted rows are gathered at both ends
		return &Ends{t, c.total}, nil
	}
	t.Count *= 2
	s.Combine(t.Scatter, 2, t.Scatter, 0, backend.Matrix{})
	t.Moments.Merge(c.lasts.flush())
	t.remove(c.firsts.flush())
	return &Ends{t, c.total}, s.Sync()
}

// remove undoes the merging of other, which must not be all of m.
func (m *Moments) remove(other *Moments) {
	if other.Count == 0 {
		return
	}
	s := backend.NewScope(m.b)
	defer s.Release()
	mean := s.New(1, m.Scatter.Cols)
	other.MeanFrom(mean, m.origin)
	m.moveMean(mean, -other.Count, -1)
	s.Combine(m.Scatter, 1, m.Scatter, -1, other.Scatter)
	s.Gram(mean, backend.Sum{To: m.Scatter, Weight: -1})
}

// rowAccumulator gathers the moments of rows that come one at a time.
type rowAccumulator struct {
	sums     *Moments
	uploader uploader
}

func newRowAccumulator(s *backend.Scope, width int, features Features) *rowAccumulator {
	dim := dimOf(features, width)
	capacity := min(BlockRows(s, max(width, dim)), 1<<12) + 1
	return &rowAccumulator{sums: New(s, dim), uploader: uploader{s: s, features: features, width: width, capacity: capacity}}
}

func (p *rowAccumulator) add(row []float64) {
	p.uploader.add(row)
	if p.uploader.rows() == p.uploader.capacity-1 {
		p.flush()
	}
}

// flush returns the moments of all rows so far.
func (p *rowAccumulator) flush() *Moments {
	if p.uploader.rows() > 0 {
		p.uploader.add(make([]float64, p.uploader.width)) // the room that Add works in
		p.sums.Add(p.uploader.take())
	}
	return p.sums
}
