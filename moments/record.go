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
		records[i] = Record{t.Count, t.Pairs, part(0), part(1), part(2), part(3)}
	}
	return records, nil
}

// Put returns the moments on the backend of s.
func (r Record) Put(s *backend.Scope) *Temporal {
	n := len(r.Origin)
	m := &Moments{Count: r.Count, Scatter: s.Put(n, n, r.Scatter), b: s, anchored: r.Count > 0}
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
	n, share := len(r.Origin), float64(other.Count)/float64(r.Count+other.Count)
	apart := make([]float64, n)
	for j := range apart {
		apart[j] = (other.Origin[j] - r.Origin[j]) + (other.Offset[j] - r.Offset[j])
	}
	floats.AddScaled(r.Offset, share, apart)
	floats.Add(r.Scatter, other.Scatter)
	floats.Add(r.Change, other.Change)
	for i, v := range apart {
		floats.AddScaled(r.Scatter[i*n+i:(i+1)*n], float64(r.Count)*share*v, apart[i:])
	}
	r.Count, r.Pairs = r.Count+other.Count, r.Pairs+other.Pairs
}
