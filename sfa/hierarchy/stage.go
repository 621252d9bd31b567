package hierarchy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/moments"
)

// stage is a layer on a backend. A frame is a row, with its nodes side by side. The stage works through frames in pieces
// of a few nodes and rows, which on a CPU stay in the cache and on a GPU are whole layers.
type stage struct {
	s *backend.Scope
	Size
	shared  bool
	clip    float64
	columns []int
	plan    *expansion.Plan // nil for the identity

	reduction, output *step // nil if the layer has none, or has not learnt it yet

	nodes, rows int            // of a piece, at most
	x, u, z, y  backend.Matrix // room for a piece: its fields, reduced, expanded, and its outputs
}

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
	st := &stage{s: s, Size: size, shared: l.Shared || size.Nodes() == 1, clip: l.Clip, columns: size.columns(in)}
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
	return st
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
	if st.reduction == nil {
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

// eachGroup calls f for each group of nodes that makes a piece.
func (st *stage) eachGroup(f func(first, nodes int)) {
	for first := 0; first < st.Nodes(); first += st.nodes {
		f(first, min(st.nodes, st.Nodes()-first))
	}
}

// fields returns the inputs of some nodes in the listed frames, or in all if the list is nil.
func (st *stage) fields(frames backend.Matrix, list []int, first, nodes int) backend.Matrix {
	rows := len(list)
	if list == nil {
		rows = frames.Rows
	}
	x := st.room(&st.x, rows, nodes, st.Inputs)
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
	st.eachGroup(func(first, nodes int) {
		for from := 0; from < frames.Rows && ctx.Err() == nil; from += st.rows {
			to := min(frames.Rows, from+st.rows)
			z := st.expand(st.fields(frames.RowRange(from, to), nil, first, nodes), first)
			out := dst.RowRange(from, to).ColRange(first*st.Outputs, (first+nodes)*st.Outputs)
			if st.output == nil {
				backend.Copy(st.s, out, z)
			} else {
				st.apply(st.output, out, st.room(&st.y, to-from, nodes, st.Outputs), z, first)
			}
		}
	})
}

func (st *stage) limit(outputs backend.Matrix) {
	if st.clip > 0 {
		st.s.Clip(outputs, st.clip)
	}
}
