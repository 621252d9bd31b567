// Package hierarchy implements hierarchical Slow Feature Analysis, for pictures and signals that are too wide for one
// expansion.
//
// A [Network] is layers of small SFA nodes, each of which sees a field of the layer below. It is trained from the bottom
// up. A layer takes one reading of the frames for its reduction and one for its expansion, and each reading is reduced to
// moments, for all of the layer's nodes together. The frames are held only as far as a cache of a stated size allows.
package hierarchy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/hostmem"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa"
)

// DefaultCache is the default of [Options.Cache].
const DefaultCache = 1 << 30

// Options configures a fit. The zero value is the preset auto on a signal of one channel, in time order, on the CPU.
type Options struct {
	// Shape is that of a row.
	Shape Shape `json:"shape"`
	// Network is the preset auto by default.
	Network Network `json:"network"`
	// Lag is the distance between the frames of a pair. The default is 1.
	Lag int `json:"lag"`
	// Labels, if set, makes the fit learn from the labels of the frames.
	Labels *sfa.Labels `json:"labels,omitempty"`
	// Cache is the most bytes of the backend's memory, and at most half of it, that hold one layer's outputs for the
	// layers above. It changes the time of a fit and not its result. A negative number turns it off.
	Cache int64 `json:"-"`
	// Backend does the work. The default is the CPU.
	Backend backend.Backend `json:"-"`
	// Progress, if set, is told the layer in training, from 1, and the share of it that is done.
	Progress func(layer int, done float64) `json:"-"`
}

// Validate returns an error if the options are wrong for any data.
func (o Options) Validate() error {
	if o.Lag < 0 || o.Lag > most {
		return fmt.Errorf("the lag must be from 1 to %d", most)
	}
	if o.Network != nil {
		return cmp.Or(o.Network.Validate(), o.Labels.Validate(o.Lag))
	}
	return o.Labels.Validate(o.Lag)
}

// Fit trains a network on the sequences of frames in src.
func Fit(ctx context.Context, src dataset.Source, opt Options) (m *Model, err error) {
	if m, err = newModel(src.Columns(), opt); err != nil {
		return nil, err
	}
	b := opt.Backend
	if b == nil {
		b = cpu.New(cpu.Options{})
		defer func() { err = errors.Join(err, b.Close()) }()
	}
	if err := m.checkMemory(b); err != nil {
		return nil, err
	}
	groups, graph, err := opt.Labels.Survey(ctx, src)
	if err != nil {
		return nil, err
	}
	if err := m.train(ctx, b, src, graph, opt); err != nil {
		return nil, err
	}
	if m.Decoder, err = opt.Labels.FitDecoder(ctx, b, m, src, groups); err != nil {
		return nil, err
	}
	return m, nil
}

// newModel returns a model with all its sizes, and no weights yet.
func newModel(columns int, opt Options) (*Model, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	opt.Backend, opt.Progress, opt.Cache, opt.Lag = nil, nil, 0, cmp.Or(opt.Lag, 1)
	if opt.Shape = cmp.Or(opt.Shape, Shape{Height: 1, Width: columns, Channels: 1}); opt.Shape.Len() != columns {
		return nil, fmt.Errorf("the shape %s does not fit rows of %d columns", opt.Shape, columns)
	}
	if opt.Network = slices.Clone(opt.Network); opt.Network == nil {
		opt.Network = auto(opt.Shape)
	}
	sizes, err := opt.Network.Sizes(opt.Shape)
	m := &Model{Options: opt, Weights: make([]Weights, len(sizes))}
	for i, size := range sizes {
		l := opt.Network[i]
		if m.Layers = append(m.Layers, LayerResult{Size: size}); size.Outputs < *l.last() {
			m.warn("a node of layer %d has only %d dimensions, and so that many outputs and not %d", i+1, size.Outputs, *l.last())
		}
	}
	return m, err
}

// checkMemory refuses a layer whose moments cannot fit, before any is made.
func (m *Model) checkMemory(b backend.Backend) error {
	const solving, blockRows = 6, 6400 // matrices and rows, at most
	for i, l := range m.Layers {
		width, members := float64(max(l.Inputs, l.Dim)), float64(m.members(i))
		if need, memory := 8*width*((2*members+solving)*width+blockRows), float64(b.Info().Memory); need > memory {
			size := fmt.Sprint(max(l.Inputs, l.Dim))
			if l.Dim == math.MaxInt {
				size = "countless"
			}
			return fmt.Errorf("out of memory: the nodes of layer %d have %s dimensions, and need %s where %s is available; "+
				"give it smaller fields, a reduction such as pca=20, a smaller expansion or weights=shared",
				i+1, size, hostmem.Format(need), hostmem.Format(memory))
		}
	}
	return nil
}

func (m *Model) train(ctx context.Context, b backend.Backend, src dataset.Source, graph *moments.Graph, opt Options) error {
	s := backend.NewScope(b)
	defer s.Release()
	f := &frames{
		reader: reader{s: s, src: src, lag: m.Options.Lag, graph: graph, capacity: chunkFrames(b, m.widest(), m.Options.Lag)},
		limit:  float64(min(cmp.Or(opt.Cache, DefaultCache), b.Info().Memory/2)),
	}
	if counted, ok := src.(interface{ Rows() int }); ok {
		f.expect = counted.Rows()
	}
	for i := range m.Layers {
		st, steps := m.stage(s, i, f.capacity), m.steps(i)
		for done, step := range steps {
			f.progress = func(share float64) {
				if opt.Progress != nil {
					opt.Progress(i+1, (float64(done)+share)/float64(len(steps)))
				}
			}
			if err := m.trainStep(ctx, f, st, i, step); err != nil {
				return err
			}
		}
		f.stages = append(f.stages, st)
	}
	m.Samples, m.Delta = f.frames, m.Layers[len(m.Layers)-1].Delta
	m.warnOfOverfitting()
	return nil
}

// lesson is a step of a layer that is to be learnt.
type lesson struct {
	solver
	expanded bool // whether it follows the expansion
	last     bool
}

func (m *Model) steps(i int) (steps []lesson) {
	l, size := m.Options.Network[i], m.Layers[i]
	switch {
	case l.PCA > 0:
		steps = append(steps, lesson{solver: principal(size.Reduced)})
	case l.SFA > 0:
		steps = append(steps, lesson{solver: slowest(size.Reduced, 0)})
	case i > 0 || l.Expansion.IsIdentity(): // the outputs of a layer have zero mean and unit variance already
	case l.Expansion.IsPolynomial():
		steps = append(steps, lesson{solver: whitening})
	default:
		steps = append(steps, lesson{solver: standardizing})
	}
	if l.Outputs > 0 {
		steps = append(steps, lesson{solver: slowest(size.Outputs, l.Noise), expanded: true})
	}
	steps[len(steps)-1].last = true
	return steps
}

func (m *Model) trainStep(ctx context.Context, f *frames, st *stage, i int, step lesson) error {
	s := backend.NewScope(f.s)
	defer s.Release()
	sums, err := gather(ctx, s, f, st, step.expanded)
	if err != nil {
		return err
	}
	m.Pairs = sums[0].Pairs / (st.Nodes() / m.members(i))
	nodes, err := step.all(ctx, s, sums)
	if err == nil {
		err = m.learn(i, step, nodes)
	}
	if err != nil {
		return fmt.Errorf("layer %d: %w", i+1, err)
	}
	st.load(m.Weights[i])
	return nil
}

// learn enters a step's solutions into the model.
func (m *Model) learn(i int, step lesson, nodes []node) error {
	result, weights := &m.Layers[i], &m.Weights[i]
	outputs := result.Reduced
	if step.expanded {
		outputs = result.Outputs
	}
	l := join(nodes, outputs)
	switch rank := len(l.delta); {
	case rank == 0:
		return moments.ErrConstant
	case !step.last || l.short == 0:
	case i == len(m.Layers)-1:
		m.warn("the top node has rank %d, so there are %d features and not %d", rank, rank, outputs)
		l.weights = mat.DenseCopyOf(l.weights.Slice(0, len(nodes[0].mean), 0, rank))
		*m.Options.Network[i].last(), result.Outputs = rank, rank
		if !step.expanded {
			result.Reduced, result.Dim = rank, rank
		}
	default:
		m.warn("%d of the %d nodes of layer %d see too little variation for %d outputs; the rest of theirs are 0",
			l.short*result.Nodes()/len(nodes), result.Nodes(), i+1, outputs)
	}
	if result.Delta = l.delta; step.expanded {
		weights.Center, weights.Weights = l.means, l.weights
	} else {
		weights.Mean, weights.Projection = l.means, l.weights
	}
	return nil
}

func (m *Model) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

func (m *Model) warnOfOverfitting() {
	for i, l := range m.Layers {
		layer, dim := m.Options.Network[i], l.Dim
		if layer.SFA > 0 {
			dim = max(dim, l.Inputs)
		} else if layer.Outputs == 0 {
			continue
		}
		if pairs := min(m.Pairs, m.Samples) * (l.Nodes() / m.members(i)); 2*dim >= pairs {
			m.warn("layer %d has %d dimensions for %d pairs of frames, and overfits: this many can make a perfect slow cosine out of "+
				"anything; use more frames, a reduction by pca, or a smaller expansion such as 0.8exp", i+1, dim, pairs)
			return
		}
	}
}
