package decode

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

// treeFeatures is the most features for which a k-d tree is used. Beyond that it loses to products, at least on
// features that are independent.
const treeFeatures = 10

// nearest holds the nearest examples so far, as a heap with the farthest first. Of two at the same distance the earlier
// example is nearer.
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
func (n nearest) reach() float64 { return n[0].distance }

// offer puts the candidate in place of the farthest example, if it is nearer.
func (n nearest) offer(candidate neighbour) {
	if candidate.before(n[0]) {
		n.replaceFarthest(candidate)
	}
}

func (n nearest) replaceFarthest(candidate neighbour) {
	i := 0
	for child := 1; child < len(n); i, child = child, 2*child+1 {
		if child+1 < len(n) && n[child].before(n[child+1]) {
			child++
		}
		if !candidate.before(n[child]) {
			break
		}
		n[i] = n[child]
	}
	n[i] = candidate
}

// sort orders the examples, the nearest first. They are then no longer a heap.
func (n nearest) sort() {
	for last := len(n) - 1; last > 0; last-- {
		moved := n[last]
		n[last] = n[0]
		n[:last].replaceFarthest(moved)
	}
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

// equalRows numbers the distinct rows that it is shown.
type equalRows struct {
	numbers map[string]int
	key     []byte
}

func newEqualRows() *equalRows { return &equalRows{numbers: map[string]int{}} }

// number returns that of the row, counted from 0, and whether no equal row came before.
func (r *equalRows) number(row []float64) (number int, isNew bool) {
	r.key = r.key[:0]
	for _, v := range row {
		r.key = binary.LittleEndian.AppendUint64(r.key, math.Float64bits(v))
	}
	number, seen := r.numbers[string(r.key)]
	if !seen {
		number = len(r.numbers)
		r.numbers[string(r.key)] = number
	}
	return number, !seen
}

// eligible returns the examples that can be among k neighbours, and their targets. Of equal examples only the first k can.
func eligible(examples *mat.Dense, targets []float64, k int) (*mat.Dense, []float64) {
	distinct := newEqualRows()
	var copies, kept []int
	for i := range targets {
		number, isNew := distinct.number(examples.RawRowView(i))
		if isNew {
			copies = append(copies, 0)
		}
		if copies[number] < k {
			copies[number]++
			kept = append(kept, i)
		}
	}
	if len(kept) == len(targets) {
		return examples, targets
	}
	keptExamples, keptTargets := mat.NewDense(len(kept), examples.RawMatrix().Cols, nil), make([]float64, len(kept))
	for i, from := range kept {
		keptExamples.SetRow(i, examples.RawRowView(from))
		keptTargets[i] = targets[from]
	}
	return keptExamples, keptTargets
}

// knnVotes lets the neighbours of each row vote. Equal rows of a piece share one search and one vote.
type knnVotes struct {
	*Decoder
	searcher
	targets []float64 // of the searcher's examples
	groups  []int     // that those targets fall in
	found   []nearest
	queries *equalRows
	rows    []float64 // the distinct rows of a piece
	first   []int     // for each of them, where it first comes in the piece
	numbers []int     // for each row of the piece, which of them it is
}

func newKNNVotes(s *backend.Scope, d *Decoder) *knnVotes {
	const mostRows, mostEntries = 1024, 1 << 20
	piece := max(1, min(mostRows, mostEntries/(d.neighbours()+d.Groups.Len())))
	examples, targets := eligible(d.Examples, d.Targets, d.neighbours())
	v := &knnVotes{Decoder: d, targets: targets, groups: make([]int, len(targets)), found: make([]nearest, piece), queries: newEqualRows()}
	for i, target := range targets {
		v.groups[i] = int(target)
		if d.Groups.Quantity {
			v.groups[i] = d.Groups.bin(target)
		}
	}
	for i := range v.found {
		v.found[i] = make(nearest, d.neighbours())
	}
	if d.Features() <= treeFeatures {
		v.searcher = newTree(examples)
	} else {
		v.searcher = newSweep(s, examples, piece)
	}
	return v
}

func (v *knnVotes) piece() int { return len(v.found) }

// collect sets the distinct rows of a piece. One so far out that its squares would overflow is drawn in.
func (v *knnVotes) collect(data []float64) {
	const farthest = 1e150 // whose square is finite
	clear(v.queries.numbers)
	v.rows, v.first, v.numbers = v.rows[:0], v.first[:0], v.numbers[:0]
	for row := range slices.Chunk(data, v.Features()) {
		number, isNew := v.queries.number(row)
		if isNew {
			v.rows, v.first = append(v.rows, row...), append(v.first, len(v.numbers))
			if largest := floats.Norm(row, math.Inf(1)); largest > farthest {
				floats.Scale(farthest/largest, v.rows[number*len(row):])
			}
		}
		v.numbers = append(v.numbers, number)
	}
}

// find returns the neighbours of each distinct row of a piece.
func (v *knnVotes) find(data []float64) ([]nearest, error) {
	v.collect(data)
	found := v.found[:len(v.first)]
	for _, n := range found {
		n.reset()
	}
	return found, v.search(found, v.rows)
}

func (v *knnVotes) weigh(e *Estimates) error {
	found, err := v.find(e.Data)
	if err != nil {
		return err
	}
	clear(e.evidence)
	clear(e.nearby)
	q := v.Groups.Len()
	for i, number := range v.numbers {
		votes := e.evidence[i*q:][:q]
		if first := v.first[number]; first < i {
			copy(votes, e.evidence[first*q:])
			e.nearby[i] = e.nearby[first]
			continue
		}
		if v.Groups.Quantity {
			found[number].sort() // so that the rounding of the sum does not depend on the searcher
		}
		for _, n := range found[number] {
			votes[v.groups[n.example]]++
			e.nearby[i] += v.targets[n.example]
		}
	}
	return nil
}
