package hierarchy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/internal/holdout"
	"github.com/lento/lento/sfa/internal/slowness"
)

// layerTrial is a trial, and the model whose layer it trained.
type layerTrial struct {
	Trial
	m *Model
}

// try trains layer i with the expansion e, and measures it on the held-out frames. It returns the reason if it cannot.
func (t *tuner) try(ctx context.Context, b backend.Backend, i int, e expansion.Expansion) (_ *layerTrial, reason string, err error) {
	m := t.m.withExpansion(i, e)
	if reason := t.reasonToSkip(b, m, i); reason != "" {
		return nil, reason, nil
	}
	const overflow = "its values overflow"
	if err := m.trainLayer(ctx, b, i, t.train); errors.Is(err, moments.ErrOverflow) {
		return nil, overflow, nil
	} else if err != nil {
		return nil, "", err
	}
	outputs, err := m.applyLayer(ctx, b, i, t.test.frames)
	if err != nil {
		return nil, "", err
	}
	trial := &layerTrial{Trial{Layer: i + 1, Expansion: e, Dim: m.Layers[i].Dim}, m}
	if trial.Amplification, err = m.amplification(ctx, b, i, t.test.frames, outputs); err != nil {
		return nil, "", err
	}
	if trial.Score, err = m.meanScore(ctx, i, outputs, t.test.Graph); err != nil {
		return nil, "", err
	}
	if overflowed(trial.Score) || overflowed(trial.Amplification) {
		return nil, overflow, nil
	}
	trial.Rejected = !e.IsIdentity() && trial.Amplification > MaxAmplification
	return trial, "", nil
}

// withExpansion returns a copy of m whose layer i, which is not trained yet, has the expansion e.
func (m *Model) withExpansion(i int, e expansion.Expansion) *Model {
	other := *m
	other.Options.Network, other.Layers = slices.Clone(m.Options.Network), slices.Clone(m.Layers)
	other.Weights, other.Warnings = slices.Clone(m.Weights), nil
	l, size := &other.Options.Network[i], &other.Layers[i].Size
	l.Expansion, size.Dim = e, e.Dim(size.Reduced)
	return &other
}

// reasonToSkip says why layer i of m cannot be trained, or is empty.
func (t *tuner) reasonToSkip(b backend.Backend, m *Model, i int) string {
	size, pairs := m.Layers[i].Size, t.train.Pairs*m.Layers[i].Nodes()/m.members(i)
	switch {
	case size.Dim < size.Outputs:
		return "fewer dimensions than the layer has outputs"
	case t.search.isTooCostly(m.Options.Network[i].Expansion, t.m.Options.Network[i], size):
		return fmt.Sprintf("over %d dimensions, and not asked for by name", sfa.MaxShortlistDim)
	case size.Dim >= divideUp(pairs, 2):
		return fmt.Sprintf("too many dimensions for %d pairs of training frames", t.train.Pairs)
	case m.checkLayerMemory(b, i) != nil:
		return "too large for " + hostmem.Format(float64(b.Info().Memory)) + " of memory"
	}
	return ""
}

// trainLayer learns layer i from the outputs of the layer below.
func (m *Model) trainLayer(ctx context.Context, b backend.Backend, i int, below side) error {
	if err := m.checkLayerMemory(b, i); err != nil {
		return err
	}
	s := backend.NewScope(b)
	defer s.Release()
	lag := m.Options.Lag
	f := &frames{limit: -1, progress: func(float64) {}} // they are in memory already
	f.reader = reader{s: s, src: below.frames, lag: lag, graph: below.Graph, capacity: chunkFrames(b, m.widest(), lag)}
	st := m.stage(s, i, f.capacity)
	for _, step := range m.steps(i) {
		st.load(m.Weights[i])
		batches, err := gather(ctx, s, f, st, step.expanded)
		if err != nil {
			return err
		}
		if err := m.advance(ctx, s, step, moments.Round{Rows: f.frames, Batches: batches}); err != nil {
			return err
		}
	}
	return nil
}

// applyLayer returns what layer i puts out, after clipping, for the outputs of the layer below.
func (m *Model) applyLayer(ctx context.Context, b backend.Backend, i int, below *holdout.Rows) (*holdout.Rows, error) {
	s := backend.NewScope(b)
	defer s.Release()
	capacity, from, to := chunkFrames(b, m.widest(), 1), below.Columns(), m.Layers[i].shape().Len()
	st, inputs, outputs := m.stage(s, i, capacity), s.New(capacity, from), s.New(capacity, to)
	return below.Map(ctx, to, func(dst, x []float64) error {
		for part := range slices.Chunk(x, capacity*from) {
			rows := len(part) / from
			in, out := inputs.RowRange(0, rows), outputs.RowRange(0, rows)
			s.Upload(in, part)
			st.forward(ctx, out, in)
			st.limit(out)
			if err := s.Download(dst[:rows*to], out); err != nil {
				return err
			}
			dst = dst[rows*to:]
		}
		return nil
	})
}

// amplification returns [Trial.Amplification] for the frames that enter and leave layer i. The first layer's input has no
// scale, so its frames are measured as they enter its expansion.
func (m *Model) amplification(ctx context.Context, b backend.Backend, i int, entering, leaving *holdout.Rows) (most float64, err error) {
	width := m.Layers[0].Reduced
	switch {
	case i > 0:
		width = m.Layers[i-1].Outputs
	case m.Weights[0].Projection == nil:
		return 1, nil // the layer is linear
	default:
		reduced := m.withExpansion(0, expansion.Expansion{})
		reduced.Options.Network[0].Clip, reduced.Layers[0].Outputs = 0, width
		reduced.Weights[0].Center, reduced.Weights[0].Weights = nil, nil
		if entering, err = reduced.applyLayer(ctx, b, 0, entering); err != nil {
			return 0, err
		}
	}
	before, errBefore := frameSizes(ctx, entering, width)
	after, errAfter := frameSizes(ctx, leaving, m.Layers[i].Outputs)
	if err := errors.Join(errBefore, errAfter); err != nil {
		return 0, err
	}
	for frame, size := range after {
		most = max(most, size/max(OutlierSize, before[frame]))
	}
	return most, nil
}

// frameSizes returns the size of each frame, whose nodes have so many outputs.
func frameSizes(ctx context.Context, frames dataset.Source, outputs int) (sizes []float64, err error) {
	err = frames.Scan(ctx, func(b dataset.Block) error {
		for frame := range slices.Chunk(b.Data, frames.Columns()) {
			sizes = append(sizes, frameSize(frame, outputs))
		}
		return nil
	})
	return sizes, err
}

// meanScore returns the mean over the nodes of layer i of the score of their outputs. graph is nil in time order.
func (m *Model) meanScore(ctx context.Context, i int, outputs *holdout.Rows, graph *moments.Graph) (float64, error) {
	k, scores := m.Layers[i].Outputs, make([]float64, m.Layers[i].Nodes())
	for node := range scores {
		own, err := outputs.Map(ctx, k, func(dst, x []float64) error {
			for row := range len(dst) / k {
				copy(dst[row*k:][:k], x[row*outputs.Columns()+node*k:])
			}
			return nil
		})
		if err == nil {
			scores[node], err = slowness.Score(ctx, own, m.Options.Lag, graph)
		}
		if err != nil {
			return math.NaN(), err
		}
	}
	return floats.Sum(scores) / float64(len(scores)), nil
}
