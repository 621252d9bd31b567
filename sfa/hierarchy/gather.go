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

// gatherer adds up the moments of some nodes: a batch with a member for each, or one sum of all that share their weights.
type gatherer struct {
	sums    *moments.Temporal
	windows [len(spans)]*moments.Windows
	grouped *moments.Grouped
}

func newGatherer(s *backend.Scope, st *stage, nodes, width int, graph *moments.Graph) *gatherer {
	const depth, shallowest = 255, 16 // windows in a product
	members, pooled, capacity := nodes, 1, min(max(maxWaiting/((spans[0]+1)*st.Nodes()*width), shallowest), depth)
	if st.shared {
		members, pooled, capacity = 1, st.nodes, depth
	}
	g := &gatherer{sums: moments.NewTemporal(s, members, width)}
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

// gather reads all frames, and returns the moments of the stage's fields, or of their expansions, in batches of nodes.
func gather(ctx context.Context, s *backend.Scope, f *frames, st *stage, expanded bool) ([]*moments.Temporal, error) {
	width := st.Inputs
	if expanded {
		width = st.Dim
	}
	var all []*gatherer
	if st.shared {
		all = append(all, newGatherer(s, st, st.Nodes(), width, f.graph))
	} else {
		st.eachGroup(func(_, nodes int) { all = append(all, newGatherer(s, st, nodes, width, f.graph)) })
	}
	err := f.each(ctx, func(c *chunk) {
		st.eachGroup(func(first, nodes int) {
			g, place := all[0], first
			if !st.shared {
				g, place = all[first/st.nodes], 0
			}
			g.add(ctx, st.rows, c, place, func(list []int) backend.Matrix {
				x := st.fields(c.frames, list, first, nodes)
				if expanded {
					return st.expand(x, first)
				}
				return x
			})
			g.sums.Pairs += c.pairs * nodes / g.sums.Scatter.Count
		})
	})
	var sums []*moments.Temporal
	for _, g := range all {
		if err == nil {
			err = g.finish(ctx)
		}
		sums = append(sums, g.sums)
	}
	return sums, err
}

// add takes a chunk in pieces of the given rows. signals returns the values of the gatherer's nodes from place on.
func (g *gatherer) add(ctx context.Context, rows int, c *chunk, place int, signals func(frames []int) backend.Matrix) {
	for from := 0; from < len(c.order) && ctx.Err() == nil; from += rows {
		to := min(from+rows, len(c.order))
		g.grouped.Add(signals(c.order[from:to]), place, c.groups[from:to])
	}
	for kind, frames := range c.windows {
		for piece := range slices.Chunk(frames, rows) {
			if ctx.Err() == nil {
				g.windows[kind].Add(ctx, signals(piece))
			}
		}
	}
}

func (g *gatherer) finish(ctx context.Context) (err error) {
	if g.grouped != nil {
		err = g.grouped.Finish()
	} else {
		for _, w := range g.windows {
			w.Flush(ctx)
		}
	}
	return cmp.Or(ctx.Err(), err)
}
