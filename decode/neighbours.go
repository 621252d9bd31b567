package decode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
)

// treeFeatures is the most features for which a k-d tree is used. Beyond that it loses to products, at least on
// features that are independent.
const treeFeatures = 10

// nearest holds the nearest examples so far, in order. Of two at the same distance the earlier example is nearer.
type nearest []neighbour

type neighbour struct {
	distance float64 // squared
	example  int
}

func (a neighbour) before(b neighbour) bool {
	return a.distance < b.distance || a.distance == b.distance && a.example < b.example
}

func (n nearest) reset() {
	for i := range n {
		n[i] = neighbour{math.Inf(1), math.MaxInt}
	}
}

// reach returns the squared distance beyond which no example matters.
func (n nearest) reach() float64 { return n[len(n)-1].distance }

func (n nearest) offer(candidate neighbour) {
	i := len(n) - 1
	if !candidate.before(n[i]) {
		return
	}
	for ; i > 0 && candidate.before(n[i-1]); i-- {
		n[i] = n[i-1]
	}
	n[i] = candidate
}

func squaredDistance(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for j, v := range a {
		sum += (v - b[j]) * (v - b[j])
	}
	return sum
}

// searcher finds the neighbours of each of some rows, which lie one after another. Every searcher finds the same ones.
type searcher interface {
	search(found []nearest, rows []float64) error
}

// knnVotes lets the neighbours of each row vote.
type knnVotes struct {
	*Decoder
	searcher
	found []nearest
	rows  []float64
}

func newKNNVotes(s *backend.Scope, d *Decoder) *knnVotes {
	const mostRows, mostEntries = 1024, 1 << 20
	v := &knnVotes{Decoder: d, found: make([]nearest, max(1, min(mostRows, mostEntries/(d.neighbours()+d.Groups.Len()))))}
	for i := range v.found {
		v.found[i] = make(nearest, d.neighbours())
	}
	if d.Features() <= treeFeatures {
		v.searcher = newTree(d.Examples)
	} else {
		v.searcher = newSweep(s, d.Examples, len(v.found))
	}
	return v
}

func (v *knnVotes) piece() int { return len(v.found) }

func (v *knnVotes) weigh(e *Estimates) error {
	const farthest = 1e150 // whose square is finite
	v.rows = append(v.rows[:0], e.Data...)
	for row := range slices.Chunk(v.rows, v.Features()) {
		if largest := floats.Norm(row, math.Inf(1)); largest > farthest {
			floats.Scale(farthest/largest, row)
		}
	}
	found := v.found[:e.Rows]
	for _, n := range found {
		n.reset()
	}
	if err := v.search(found, v.rows); err != nil {
		return err
	}
	clear(e.evidence)
	clear(e.nearby)
	for i, neighbours := range found {
		for _, n := range neighbours {
			target := v.Targets[n.example]
			group := int(target)
			if v.Groups.Quantity {
				group = v.Groups.bin(target)
			}
			e.evidence[i*v.Groups.Len()+group]++
			e.nearby[i] += target
		}
	}
	return nil
}

// sweep searches by brute force. A product on the backend gives every squared distance but for rounding, and the few
// examples that this leaves in reach are measured again.
type sweep struct {
	b        backend.Backend
	examples *mat.Dense
	centre   []float64
	radius   float64 // squared: how far from the centre an example may lie
	// A row of table is an example e, less the centre, as (-2 e, |e|^2, 1). A row of queries is (z, 1, |z|^2).
	table, queries, distances backend.Matrix
	staged, fetched           []float64
}

func newSweep(s *backend.Scope, examples *mat.Dense, piece int) *sweep {
	const tileEntries = 1 << 21 // bounds what comes to the host at once
	n, k := examples.Dims()
	w := &sweep{b: s, examples: examples, queries: s.New(piece, k+2)}
	for j := range k {
		w.centre = append(w.centre, stat.Mean(mat.Col(nil, j, examples), nil))
	}
	table := make([]float64, n*(k+2))
	for i := range n {
		row := table[i*(k+2) : (i+1)*(k+2)]
		e := floats.SubTo(row[:k], examples.RawRowView(i), w.centre)
		row[k], row[k+1] = floats.Dot(e, e), 1
		floats.Scale(-2, e)
		w.radius = max(w.radius, row[k])
	}
	w.table, w.distances = s.Put(n, k+2, table), s.New(piece, min(n, max(64, min(s.Info().Block, tileEntries)/piece)))
	w.fetched = make([]float64, w.distances.Len())
	return w
}

func (w *sweep) search(found []nearest, rows []float64) error {
	k := len(w.centre)
	w.staged = resized(w.staged, len(found)*(k+2))
	for i := range found {
		query := w.staged[i*(k+2) : (i+1)*(k+2)]
		z := floats.SubTo(query[:k], rows[i*k:(i+1)*k], w.centre)
		query[k], query[k+1] = 1, floats.Dot(z, z)
	}
	queries := w.queries.RowRange(0, len(found))
	w.b.Upload(queries, w.staged)
	for from := 0; from < w.table.Rows; from += w.distances.Cols {
		tile := w.table.RowRange(from, min(w.table.Rows, from+w.distances.Cols))
		distances := w.distances.Reshape(len(found), tile.Rows)
		w.b.Gemm(1, queries, tile.T(), 0, distances)
		if err := w.b.Download(w.fetched[:distances.Len()], distances); err != nil {
			return err
		}
		for i, n := range found {
			rounding := 0x1p-49 * float64(k+2) * (w.radius + w.staged[i*(k+2)+k+1])
			reach := n.reach() + rounding
			for j, distance := range w.fetched[i*tile.Rows : (i+1)*tile.Rows] {
				if !(distance > reach) {
					n.offer(neighbour{squaredDistance(rows[i*k:(i+1)*k], w.examples.RawRowView(from+j)), from + j})
					reach = n.reach() + rounding
				}
			}
		}
	}
	return nil
}
