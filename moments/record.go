package moments

import (
	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
)

// Record is a [Temporal] in host memory, where it belongs to no backend.
type Record struct {
	Count, Pairs int
	// The mean is Origin + Offset.
	Origin, Offset []float64
	// Scatter and Change are square, in row-major order. Only their upper triangles count. Change may be nil.
	Scatter, Change []float64
	// Weights is set if the rows have weights.
	Weights *Weights
}

// Records returns each member of the batch.
func (t *Temporal) Records() ([]Record, error) {
	var all [4][]float64
	for i, m := range []backend.Matrix{t.origin, t.offset, t.Scatter, t.Change} {
		if m.Len() == 0 {
			continue
		}
		var err error
		if all[i], err = backend.Values(t.b, m); err != nil {
			return nil, err
		}
	}
	records := make([]Record, t.Scatter.Count)
	for i := range records {
		part := func(j int) []float64 { n := len(all[j]) / len(records); return all[j][i*n : (i+1)*n] }
		records[i] = Record{t.Count, t.Pairs, part(0), part(1), part(2), part(3), t.Weights}
	}
	return records, nil
}

// Put returns the moments on the backend of s.
func (r Record) Put(s *backend.Scope) *Temporal {
	n := len(r.Origin)
	m := &Moments{Count: r.Count, Scatter: s.Put(n, n, r.Scatter), Weights: r.Weights, b: s}
	m.anchored = m.TotalWeight() > 0
	m.origin, m.offset = s.PutRow(r.Origin...), s.PutRow(r.Offset...)
	t := &Temporal{Moments: m, Pairs: r.Pairs}
	if r.Change != nil {
		t.Change = s.Put(n, n, r.Change)
	}
	return t
}

// merge is [Temporal.Merge] on the host. It may take over the memory of other.
func (r *Record) merge(other Record) {
	if r.Count == 0 {
		*r = other
		return
	} else if other.Count == 0 {
		return
	}
	a, b := weightsOr(r.Weights, r.Count, r.Pairs), weightsOr(other.Weights, other.Count, other.Pairs)
	both, own, others := mergeWeights(a, b)
	count, pairs, isWeighted := r.Count+other.Count, r.Pairs+other.Pairs, r.Weights != nil || other.Weights != nil
	if own*a.Scatter.Sum == 0 { // its origin means nothing
		*r = other
	} else {
		r.addSums(other, own, others, own*a.Scatter.Sum, others*b.Scatter.Sum)
	}
	r.Count, r.Pairs = count, pairs
	if isWeighted {
		r.Weights = both
	}
}

// addSums takes in the mean and the sums of other. The sums of each are scaled by a factor, after which their rows have the
// total weights before and added.
func (r *Record) addSums(other Record, own, others, before, added float64) {
	n, share := len(r.Origin), added/(before+added)
	apart := make([]float64, n)
	for j := range apart {
		apart[j] = (other.Origin[j] - r.Origin[j]) + (other.Offset[j] - r.Offset[j])
	}
	floats.AddScaled(r.Offset, share, apart)
	if own != 1 {
		floats.Scale(own, r.Scatter)
		floats.Scale(own, r.Change)
	}
	floats.AddScaled(r.Scatter, others, other.Scatter)
	floats.AddScaled(r.Change, others, other.Change)
	for i, v := range apart {
		floats.AddScaled(r.Scatter[i*n+i:(i+1)*n], before*share*v, apart[i:])
	}
}
