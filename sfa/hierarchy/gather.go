package hierarchy

import (
	"cmp"
	"context"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/moments"
)

// maxWaiting bounds the entries of a layer's windows that wait for more, so that their products are efficient.
const maxWaiting = 1 << 24

// These count the windows in a product.
const depth, shallowest = 255, 16

// gatherer adds up the moments of some nodes: a batch with a member for each, or one sum of all that share their weights.
type gatherer struct {
	sums    *moments.Temporal
	windows [len(spans)]*moments.Windows
	grouped *moments.Grouped
	s       *backend.Scope
	waiting []piece
	err     error
}

func newGatherer(s *backend.Scope, st *stage, nodes, width int, graph *moments.Graph) *gatherer {
	members, pooled, capacity := nodes, 1, min(max(maxWaiting/((spans[0]+1)*st.Nodes()*width), shallowest), depth)
	if st.shared {
		members, pooled, capacity = 1, st.nodes, depth
		if width <= depth { // small sums are cheap to update, and fewer windows stay in the cache
			capacity = depth / 2
		}
	}
	g := &gatherer{s: s, sums: moments.NewTemporal(s, members, width)}
	if graph != nil {
		g.grouped = moments.NewGrouped(s, g.sums, *graph, nodes)
		return g
	}
	for kind, span := range spans {
		piece := pooled * (st.rows / (span + 1))
		g.windows[kind] = moments.NewWindows(s, g.sums, span, max(1, capacity/piece)*piece)
	}
	return g
}

// countLanes returns into how many independent parts to cut the gathering of a stage's moments, on a backend with
// threads. That depends on the sizes alone, so the sums do not depend on the threads.
func countLanes(st *stage, width, frames int, graph *moments.Graph) int {
	const mostLanes, mostEntries = 16, 8 << 20
	lanes := min(mostLanes, st.groups())
	if st.shared { // each lane then has sums and windows of its own
		lanes = min(mostLanes, st.groups()*divideUp(frames, st.rows), mostEntries/(width*(2*width+(spans[0]+1)*depth)))
	}
	if lanes < fewestPieces || st.shared && graph != nil {
		return 1
	}
	return lanes
}

// gather reads all frames, and returns the moments of the stage's fields, or of their expansions, in batches of nodes.
func gather(ctx context.Context, s *backend.Scope, f *frames, st *stage, expanded bool) ([]*moments.Temporal, error) {
	width := st.Inputs
	if expanded {
		width = st.Dim
	}
	// Gatherer i belongs to lane i modulo their number. With shared weights the pieces go to the gatherers in turn.
	// Otherwise each group of nodes has its own.
	lanes := s.Lanes(countLanes(st, width, f.capacity, f.graph))
	defer lanes.Join()
	all := make([]*gatherer, st.groups())
	if st.shared {
		all = make([]*gatherer, len(lanes.Scopes))
	}
	for i := range all {
		nodes := st.Nodes()
		if !st.shared {
			_, nodes = st.group(i)
		}
		all[i] = newGatherer(lanes.Scopes[i%len(lanes.Scopes)], st, nodes, width, f.graph)
		if expanded && (st.reduced || st.reduction != nil) { // the reduction has centred the expansion's inputs
			all[i].sums.MeasureFromZero()
		}
	}
	eachGatherer := func(visit func(g *gatherer, own *stage)) {
		lanes.Run(func(lane int) {
			st.borrow(func(own *stage) {
				if len(lanes.Scopes) == 1 {
					own = st // whose operations all threads share
				}
				for i := lane; i < len(all) && ctx.Err() == nil; i += len(lanes.Scopes) {
					visit(all[i], own)
				}
			})
		})
		st.threads.Join()
	}

	turn := 0
	err := f.each(ctx, func(c *chunk) {
		for group := range st.groups() {
			_, nodes := st.group(group)
			g := all[group%len(all)]
			g.sums.Pairs += c.pairs * nodes / g.sums.Scatter.Count
			for _, p := range c.pieces(st.rows, group) {
				if st.shared {
					g, turn = all[turn%len(all)], turn+1
				}
				g.waiting = append(g.waiting, p)
			}
		}
		eachGatherer(func(g *gatherer, own *stage) { g.addWaiting(ctx, own, c.frames, expanded) })
	})
	if err == nil {
		eachGatherer(func(g *gatherer, _ *stage) { g.finish(ctx) })
	}
	var sums []*moments.Temporal
	for i, g := range all {
		err = cmp.Or(err, g.err)
		if st.shared && i > 0 {
			sums[0].Merge(g.sums)
		} else {
			sums = append(sums, g.sums)
		}
	}
	return sums, cmp.Or(err, ctx.Err(), all[0].s.Sync(), s.Sync())
}

// piece is some frames of one group of nodes.
type piece struct {
	group  int
	frames []int
	kind   int   // of their windows, in time order
	labels []int // their groups, on a graph
}

// pieces cuts the chunk into pieces of at most so many rows.
func (c *chunk) pieces(rows, group int) (all []piece) {
	for from := 0; from < len(c.order); from += rows {
		to := min(from+rows, len(c.order))
		all = append(all, piece{group: group, frames: c.order[from:to], labels: c.groups[from:to]})
	}
	for kind, frames := range c.windows {
		for part := range slices.Chunk(frames, rows) {
			all = append(all, piece{group: group, frames: part, kind: kind})
		}
	}
	return all
}

// addWaiting takes in the pieces that wait, whose frames are rows of the given matrix.
func (g *gatherer) addWaiting(ctx context.Context, st *stage, frames backend.Matrix, expanded bool) {
	for _, p := range g.waiting {
		if ctx.Err() != nil {
			break
		}
		first, nodes := st.group(p.group)
		signals := st.fields(frames, p.frames, first, nodes)
		if expanded {
			signals = st.expand(signals, first)
		}
		switch {
		case g.grouped == nil:
			g.windows[p.kind].Add(ctx, signals)
		case st.shared:
			g.grouped.Add(signals, first, p.labels)
		default:
			g.grouped.Add(signals, 0, p.labels)
		}
	}
	g.waiting = g.waiting[:0]
}

func (g *gatherer) finish(ctx context.Context) {
	if g.grouped != nil {
		g.err = g.grouped.Finish()
		return
	}
	for _, w := range g.windows {
		w.Flush(ctx)
	}
}
