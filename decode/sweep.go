package decode

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
)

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
