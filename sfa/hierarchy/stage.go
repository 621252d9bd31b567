package hierarchy

import (
	"context"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/moments"
)

// stage is a layer on a backend. A frame is a row, with its nodes side by side. The stage works through frames in pieces
// of a few nodes and rows, which on a CPU stay in the cache and on a GPU are whole layers.
type stage struct {
	*workspace
	Size
	shared  bool
	clip    float64
	columns []int
	plan    *expansion.Plan // nil for the identity

	reduction, output *step // nil if the layer has none, or has not learnt it yet
	reduced           bool  // whether its frames hold fields that another stage has reduced

	nodes, rows int // of a piece, at most

	// On a CPU each thread takes whole pieces, in a workspace of its own.
	threads backend.Lanes
	spare   chan *workspace
}

// workspace is where one piece at a time is worked on.
type workspace struct {
	s          *backend.Scope
	x, u, z, y backend.Matrix // room for its fields, reduced, expanded, and its outputs
}

// fewestPieces is the least number of pieces in a chunk for which threads take whole ones. With fewer they share each
// operation.
const fewestPieces = 8

// step takes each node's x to (x - mean) weights.
type step struct {
	mean    backend.Matrix // one row, with the nodes side by side
	weights backend.Matrix // a member for each node, or one for all
	// after is set if mean has been multiplied by the weights, and so is subtracted from the narrower result. That is
	// exact enough for an expansion of centred values.
	after bool
}

func newStage(s *backend.Scope, l Layer, size Size, in Shape, frames int) *stage {
	const window, thin = moments.LongSpan + 1, 8
	st := &stage{workspace: &workspace{s: s}, Size: size, shared: l.Shared || size.Nodes() == 1, clip: l.Clip, columns: size.columns(in)}
	if !l.Expansion.IsIdentity() {
		st.plan = l.Expansion.Plan(size.Reduced)
	}
	// Threads divide a piece by its windows, and a product with a node's own weights needs yet more rows.
	least, widest := 2*window, max(size.Inputs, size.Dim)
	if !l.Shared || size.Nodes() < thin {
		least = thin * window
	}
	most := max(1, s.Info().Block/(least*widest))
	st.nodes = divideUp(size.Nodes(), divideUp(size.Nodes(), most))
	st.rows = window * min(max(least, s.Info().Block/(st.nodes*widest))/(2*window)*2, divideUp(frames, moments.LongSpan))

	threads := 1
	if st.groups()*divideUp(frames, st.rows) >= fewestPieces {
		threads = s.Info().Threads
	}
	st.threads = s.Lanes(threads)
	st.spare = make(chan *workspace, len(st.threads.Scopes))
	for _, lane := range st.threads.Scopes {
		if lane == s {
			st.spare <- st.workspace
		} else {
			st.spare <- &workspace{s: lane}
		}
	}
	return st
}

// split returns two stages that, one after the other, do what st does. The first only reduces the fields.
func (st *stage) split() (*stage, *stage) {
	first, rest := *st, *st
	first.Dim, first.Outputs, first.plan, first.output, first.clip = st.Reduced, st.Reduced, nil, nil, 0
	rest.Inputs, rest.reduction, rest.reduced = st.Reduced, nil, true
	rest.columns = make([]int, st.Nodes()*st.Reduced)
	for i := range rest.columns {
		rest.columns[i] = i
	}
	return &first, &rest
}

// borrow passes f the stage with a workspace that no other thread is using.
func (st *stage) borrow(f func(own *stage)) {
	own := *st
	own.workspace = <-st.spare
	f(&own)
	st.spare <- own.workspace
}

func divideUp(n, d int) int { return (n + d - 1) / d }

// room returns the start of a buffer, which it makes on first use, as rows of this many nodes of the given width.
func (st *stage) room(buffer *backend.Matrix, rows, nodes, width int) backend.Matrix {
	if buffer.Count == 0 {
		*buffer = st.s.New(st.rows, st.nodes*width)
	}
	return buffer.Reshape(rows, nodes*width)
}

// load puts on the backend the steps that it lacks so far.
func (st *stage) load(w Weights) {
	if st.reduction == nil && !st.reduced {
		st.reduction = st.put(w.Mean, w.Projection, false)
	}
	st.output = st.put(w.Center, w.Weights, st.plan != nil)
}

// put returns the step with a mean and weights for each node, one below another, or one for all. Without any it is nil.
func (st *stage) put(means, weights *mat.Dense, after bool) *step {
	if weights == nil {
		return nil
	}
	s, members := st.s, means.RawMatrix().Rows
	mean := s.PutRow(slices.Repeat(means.RawMatrix().Data, st.Nodes()/members)...)
	p := &step{mean: mean, weights: s.PutDense(weights).Stacked(members), after: after}
	if after {
		p.mean = s.New(1, st.Nodes()*p.weights.Cols)
		s.Gemm(1, mean.Abreast(st.Nodes()), p.weights, 0, p.mean.Abreast(st.Nodes()))
	}
	return p
}

// multiply sets y to x weights for the nodes from first on. Both are contiguous.
func (st *stage) multiply(p *step, y, x backend.Matrix, first int) {
	w := p.weights
	nodes := x.Cols / w.Rows
	if st.shared {
		st.s.Gemm(1, x.Reshape(x.Rows*nodes, w.Rows), w, 0, y.Reshape(x.Rows*nodes, w.Cols))
		return
	}
	w.Offset, w.Count = w.Member(first).Offset, nodes
	st.s.Gemm(1, x.Abreast(nodes), w, 0, y.Abreast(nodes))
}

// apply sets dst from the nodes in x, which it may overwrite. y is contiguous room, and may be dst.
func (st *stage) apply(p *step, dst, y, x backend.Matrix, first int) {
	mean := func(m backend.Matrix, width int) backend.Matrix {
		return p.mean.ColRange(first*width, first*width+m.Cols).Repeat(m.Rows, m.Cols)
	}
	if !p.after {
		st.s.Combine(x, 1, x, -1, mean(x, p.weights.Rows))
	}
	st.multiply(p, y, x, first)
	if p.after {
		st.s.Combine(dst, 1, y, -1, mean(y, p.weights.Cols))
	} else if dst != y {
		backend.Copy(st.s, dst, y)
	}
}

// groups returns the number of groups of nodes, each of which makes a piece.
func (st *stage) groups() int { return divideUp(st.Nodes(), st.nodes) }

// group returns the first node of a group, and the number of its nodes.
func (st *stage) group(i int) (first, nodes int) {
	return i * st.nodes, min(st.nodes, st.Nodes()-i*st.nodes)
}

// fields returns the inputs of some nodes in the listed frames, or in all if the list is nil.
func (st *stage) fields(frames backend.Matrix, list []int, first, nodes int) backend.Matrix {
	rows := len(list)
	if list == nil {
		rows = frames.Rows
	}
	buffer := &st.x
	if st.reduced {
		buffer = &st.u
	}
	x := st.room(buffer, rows, nodes, st.Inputs)
	st.s.Select(x, frames, list, st.columns[first*st.Inputs:(first+nodes)*st.Inputs])
	return x
}

// expand reduces and expands fields, which it may overwrite.
func (st *stage) expand(x backend.Matrix, first int) backend.Matrix {
	rows, nodes := x.Rows, x.Cols/st.Inputs
	if st.reduction != nil {
		u := st.room(&st.u, rows, nodes, st.Reduced)
		st.apply(st.reduction, u, u, x, first)
		x = u
	}
	if st.plan == nil {
		return x
	}
	z := st.room(&st.z, rows, nodes, st.Dim)
	st.plan.Apply(st.s, z.Reshape(rows*nodes, st.Dim), x.Reshape(rows*nodes, st.Reduced))
	return z
}

// forward sets each row of dst to the layer's outputs for that frame, before clipping.
func (st *stage) forward(ctx context.Context, dst, frames backend.Matrix) {
	down := divideUp(frames.Rows, st.rows)
	var taken atomic.Int64
	st.threads.Run(func(int) {
		st.borrow(func(own *stage) {
			for piece := int(taken.Add(1)) - 1; piece < st.groups()*down && ctx.Err() == nil; piece = int(taken.Add(1)) - 1 {
				from := piece % down * st.rows
				to := min(frames.Rows, from+st.rows)
				own.forwardPiece(dst.RowRange(from, to), frames.RowRange(from, to), piece/down)
			}
		})
	})
}

func (st *stage) forwardPiece(dst, frames backend.Matrix, group int) {
	first, nodes := st.group(group)
	z := st.expand(st.fields(frames, nil, first, nodes), first)
	out := dst.ColRange(first*st.Outputs, (first+nodes)*st.Outputs)
	if st.output == nil {
		backend.Copy(st.s, out, z)
	} else {
		st.apply(st.output, out, st.room(&st.y, frames.Rows, nodes, st.Outputs), z, first)
	}
}

func (st *stage) limit(outputs backend.Matrix) {
	if st.clip > 0 {
		st.s.Clip(outputs, st.clip)
	}
}
