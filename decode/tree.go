package decode

import (
	"math"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// leafSize is the most examples that are searched without dividing them.
const leafSize = 16

// tree is a k-d tree. gonum's takes an interface call and a pointer for each point, and its ties depend on its shape.
type tree struct {
	k      int
	points []float64 // the examples, those of a node together
	order  []int     // which example each point is
	nodes  []node
}

// node holds the points from to to-1. Unless it is a leaf, the next node has those of them that reach up to low along the
// axis, and the node at upper has those from high on.
type node struct {
	from, to    int
	axis, upper int
	low, high   float64
}

func newTree(examples *mat.Dense) *tree {
	n, k := examples.Dims()
	t := &tree{k: k, points: mat.DenseCopyOf(examples).RawMatrix().Data, order: make([]int, n)}
	for i := range t.order {
		t.order[i] = i
	}
	t.grow(0, n)
	return t
}

func (t *tree) point(i int) []float64 { return t.points[i*t.k : (i+1)*t.k] }

// grow adds the node of some points, and divides them at the middle of their widest side.
func (t *tree) grow(from, to int) {
	self := len(t.nodes)
	t.nodes = append(t.nodes, node{from: from, to: to})
	if to-from <= leafSize {
		return
	}
	least, most := slices.Clone(t.point(from)), slices.Clone(t.point(from))
	for i := from + 1; i < to; i++ {
		for j, v := range t.point(i) {
			if v < least[j] {
				least[j] = v
			} else if v > most[j] {
				most[j] = v
			}
		}
	}
	n := node{from: from, to: to, low: math.Inf(-1), high: math.Inf(1)}
	for j := range t.k {
		if most[j]-least[j] > most[n.axis]-least[n.axis] {
			n.axis = j
		}
	}
	middle, split := least[n.axis]/2+most[n.axis]/2, from
	for i := from; i < to; i++ {
		if v := t.point(i)[n.axis]; v < middle {
			t.swap(i, split)
			n.low, split = max(n.low, v), split+1
		} else {
			n.high = min(n.high, v)
		}
	}
	if split == from || split == to { // the points are equal, or as good as
		return
	}
	t.grow(from, split)
	n.upper = len(t.nodes)
	t.grow(split, to)
	t.nodes[self] = n
}

func (t *tree) swap(i, j int) {
	t.order[i], t.order[j] = t.order[j], t.order[i]
	a, b := t.point(i), t.point(j)
	for axis := range a {
		a[axis], b[axis] = b[axis], a[axis]
	}
}

func (t *tree) search(found []nearest, rows []float64) error {
	const leastShare = 32 // rows that repay a thread
	threads := max(1, min(runtime.GOMAXPROCS(0), len(found)/leastShare))
	var wg sync.WaitGroup
	for thread := range threads {
		wg.Go(func() {
			var gaps [treeFeatures]float64
			for i := thread * len(found) / threads; i < (thread+1)*len(found)/threads; i++ {
				t.descend(0, found[i], rows[i*t.k:(i+1)*t.k], &gaps, 0)
			}
		})
	}
	wg.Wait()
	return nil
}

// descend searches a node whose box lies at the squared distance bound from z, of which gaps holds each axis's share.
func (t *tree) descend(at int, found nearest, z []float64, gaps *[treeFeatures]float64, bound float64) {
	n := &t.nodes[at]
	if n.upper == 0 {
		reach := found.reach()
		for i := n.from; i < n.to; i++ {
			if distance := squaredDistance(z, t.point(i)); distance <= reach {
				found.offer(neighbour{distance, t.order[i]})
				reach = found.reach()
			}
		}
		return
	}
	near, other, gap := at+1, n.upper, n.high-z[n.axis]
	if above := z[n.axis] - n.low; above > gap {
		near, other, gap = other, near, above
	}
	t.descend(near, found, z, gaps, bound)
	const rounding = 1 - 1e-12
	old := gaps[n.axis]
	bound += gap*gap - old
	if !(bound*rounding > found.reach()) {
		gaps[n.axis] = gap * gap
		t.descend(other, found, z, gaps, bound)
		gaps[n.axis] = old
	}
}
