// Package hierarchy implements hierarchical Slow Feature Analysis, for pictures and signals that are too wide for one
// expansion.
//
// A [Network] is layers of small SFA nodes, each of which sees a field of the layer below. It is trained from the bottom
// up. A layer takes one reading of the frames for its reduction and one for its expansion, and each reading is reduced to
// moments, for all of the layer's nodes together. The frames are held only as far as a cache of a stated size allows.
// Each reading is a round, which can also run on shares of the data: see [GatherRound].
package hierarchy

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/internal/slowness"
)

// DefaultCache is the default of [Options.Cache].
const DefaultCache = 1 << 30

// Options configures a fit. The zero value is the preset auto, in time order, on the CPU.
type Options struct {
	// Shape is that of a row. The default is the one that the source states, or else a signal of one channel.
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
	// Extra backends share the gathering of moments with it, unless a graph pairs the frames. Each has a cache of its own.
	Extra []backend.Backend `json:"-"`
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

// Fit trains a network on the sequences of frames in src. The model records how src reads its files, if it does.
func Fit(ctx context.Context, src dataset.Source, opt Options) (*Model, error) {
	opt, err := opt.shapedFor(src)
	if err != nil {
		return nil, err
	}
	m, err := newModel(src.Columns(), opt)
	if err != nil {
		return nil, err
	}
	m.Data = dataset.LayoutOf(src)
	return backends.Run(m.setup(opt), func(s *backend.Scope) (*Model, error) {
		watch := &slowness.LabelWatch{Source: src}
		groups, graph, err := opt.Labels.Survey(ctx, watch)
		if err != nil {
			return nil, err
		}
		if err := m.train(ctx, s, src, graph, opt); err != nil {
			return nil, err
		}
		m.Decoder, err = opt.Labels.FitDecoder(ctx, s, m, src, groups)
		m.warnOfLabels(watch)
		return m, err
	})
}

// shapedFor returns the options with a Shape, which by default is the one that src states, if it does.
func (o Options) shapedFor(src dataset.Source) (_ Options, err error) {
	if layout := dataset.LayoutOf(src); o.Shape == (Shape{}) && layout != nil {
		o.Shape, err = ShapeOfLayout(*layout, "")
	}
	return o, err
}

func (m *Model) setup(opt Options) backends.Setup {
	return backends.Setup{Backend: opt.Backend, Extra: opt.Extra, CheckMemory: m.checkMemory}
}

// newModel returns a model with all its sizes, and no weights yet.
func newModel(columns int, opt Options) (*Model, error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	opt.Backend, opt.Extra, opt.Progress, opt.Cache, opt.Lag = nil, nil, nil, 0, cmp.Or(opt.Lag, 1)
	opt.Shape = cmp.Or(opt.Shape, Shape{Height: 1, Width: columns, Channels: 1})
	if opt.Shape.Len() != columns {
		return nil, fmt.Errorf("the shape %s does not fit rows of %s", opt.Shape, plural.Count(columns, "column"))
	}
	opt.Network = slices.Clone(opt.Network)
	if opt.Network == nil {
		opt.Network = auto(opt.Shape)
	}
	sizes, err := opt.Network.Sizes(opt.Shape)
	m := &Model{Options: opt, Weights: make([]Weights, len(sizes))}
	for i, size := range sizes {
		l := opt.Network[i]
		m.Layers = append(m.Layers, LayerResult{Size: size})
		if size.Outputs < *l.last() {
			m.warn("a node of layer %d has only %s, and so that many outputs and not %d",
				i+1, plural.Count(size.Outputs, "dimension"), *l.last())
		}
	}
	return m, err
}

// checkMemory refuses a layer whose moments cannot fit, before any is made.
func (m *Model) checkMemory(b backend.Backend) error {
	for i := range m.Layers {
		if err := m.checkLayerMemory(b, i); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) checkLayerMemory(b backend.Backend, i int) error {
	const solving, blockRows = 6, 6400 // matrices and rows, at most
	l := m.Layers[i]
	width, members := float64(max(l.Inputs, l.Dim)), float64(m.members(i))
	need, memory := 8*width*((2*members+solving)*width+blockRows), float64(b.Info().Memory)
	if need <= memory {
		return nil
	}
	size := fmt.Sprint(max(l.Inputs, l.Dim))
	if l.Dim == math.MaxInt {
		size = "countless"
	}
	return fmt.Errorf("%w: the nodes of layer %d have %s dimensions, and need %s where %s is available; "+
		"give it smaller fields, a reduction such as pca=20, a smaller expansion or weights=shared",
		backend.ErrMemory, i+1, size, hostmem.Format(need), hostmem.Format(memory))
}

func (m *Model) train(ctx context.Context, b backend.Backend, src dataset.Source, graph *moments.Graph, opt Options) error {
	t := newTrainer(m, b, src, graph, opt)
	defer t.release()
	s := backend.NewScope(b)
	defer s.Release()
	for _, step := range m.trainingSteps() {
		round, err := t.gather(ctx, s, src, step)
		if err == nil {
			err = m.advance(ctx, s, step, round)
		}
		s.Release()
		if err != nil {
			return err
		}
	}
	return nil
}

// trainingStep is a step of a layer that is to be learnt.
type trainingStep struct {
	solver
	expanded bool // whether it follows the expansion
	last     bool // of its layer
	// Of all the steps of this layer, so many come before it.
	layer, before, steps int
}

// trainingSteps returns the steps of all layers, which are the rounds of a fit.
func (m *Model) trainingSteps() (all []trainingStep) {
	for i := range m.Layers {
		all = append(all, m.steps(i)...)
	}
	return all
}

func (m *Model) steps(i int) (steps []trainingStep) {
	l, size := m.Options.Network[i], m.Layers[i]
	switch {
	case l.PCA > 0:
		steps = append(steps, trainingStep{solver: principal(size.Reduced)})
	case l.SFA > 0:
		steps = append(steps, trainingStep{solver: slowest(size.Reduced, 0)})
	case i > 0 || l.Expansion.IsIdentity(): // the outputs of a layer have zero mean and unit variance already
	case l.Expansion.IsPolynomial():
		steps = append(steps, trainingStep{solver: whitening})
	default:
		steps = append(steps, trainingStep{solver: standardizing})
	}
	if l.Outputs > 0 {
		steps = append(steps, trainingStep{solver: slowest(size.Outputs, l.Noise), expanded: true})
	}
	for j := range steps {
		steps[j].layer, steps[j].before, steps[j].steps, steps[j].last = i, j, len(steps), j == len(steps)-1
	}
	return steps
}

// advance solves a step from its moments.
func (m *Model) advance(ctx context.Context, b backend.Backend, step trainingStep, round moments.Round) error {
	i, lag := step.layer, m.Options.Lag
	m.Samples, m.Pairs = round.Rows, round.Batches[0].Pairs/(m.Layers[i].Nodes()/m.members(i))
	if m.Pairs == 0 {
		remedy := "use a smaller one"
		if lag == 1 {
			remedy = "each file is a sequence of its own, so name the folder of a film's pictures and not each of them"
		}
		return option.Errorf("no sequence has the %d complete frames in a row that a pair needs with {lag} %d; %s", uint(lag)+1, lag, remedy)
	}
	nodes, err := m.withoutRounding(step).all(ctx, b, round.Batches)
	if err == nil {
		err = m.learn(i, step, nodes)
	}
	if err != nil {
		return fmt.Errorf("layer %d: %w", i+1, err)
	}
	if step.last && i == len(m.Layers)-1 {
		m.Delta = m.Layers[i].Delta
		m.warnOfOverfitting()
	}
	return nil
}

// learn enters a step's solutions into the model.
func (m *Model) learn(i int, step trainingStep, nodes []node) error {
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
		m.warn("the top node has rank %d, so it gives %s and not %d", rank, plural.Count(rank, "feature"), outputs)
		l.weights = mat.DenseCopyOf(l.weights.Slice(0, len(nodes[0].mean), 0, rank))
		*m.Options.Network[i].last(), result.Outputs = rank, rank
		if !step.expanded {
			result.Reduced, result.Dim = rank, rank
		}
	default:
		m.warn("%d of the %d nodes of layer %d see too little variation for %s; the rest of theirs are 0",
			l.short*result.Nodes()/len(nodes), result.Nodes(), i+1, plural.Count(outputs, "output"))
	}
	result.Delta = l.delta
	if step.expanded {
		weights.Center, weights.Weights = l.means, l.weights
	} else {
		weights.Mean, weights.Projection = l.means, l.weights
	}
	return nil
}

func (m *Model) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

// warnOfLabels says if the pairs or the features do not suit the labels that the decoder, if there is one, was fitted to.
func (m *Model) warnOfLabels(watch *slowness.LabelWatch) {
	if m.Decoder != nil {
		l := m.Options.Labels
		top := m.Layers[len(m.Layers)-1]
		m.Warnings = append(m.Warnings, watch.Warnings(slowness.ClassFit{
			Decoder: m.Decoder, InTime: l.Graph == "", Serial: l.Graph == sfa.Serial, Features: top.Outputs, Available: top.Dim,
			General: l.Warnings(m.Decoder.Groups, m.Delta),
		})...)
	}
}

// warnOfOverfitting adds up the layers' dimensions for each pair, since a layer goes on from the slowness that those below
// have made out of noise. From a sum of 1/2 on, white noise has a delta under about 0.3, in one node as in a deep network.
func (m *Model) warnOfOverfitting() {
	dims, pairs := 0, min(m.Pairs, m.Samples)
	for i, l := range m.Layers {
		layer, dim := m.Options.Network[i], 0
		if layer.SFA > 0 {
			dim = l.Inputs
		}
		if layer.Outputs > 0 {
			dim += l.Dim
		}
		dims += divideUp(dim, l.Nodes()/m.members(i))
	}
	if 2*dims >= pairs {
		m.warn("the layers have %s in all for %s of frames, and overfit: this many make slow features out of "+
			"anything; use more frames, shared weights, a reduction by pca, or a smaller expansion such as 0.8exp",
			plural.Count(dims, "dimension"), plural.Count(pairs, "pair"))
	}
}
