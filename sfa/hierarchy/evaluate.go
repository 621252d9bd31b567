package hierarchy

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/internal/slowness"
)

// The size of a frame at a layer is the largest root mean square of a node's outputs: the scaled norm of the paper. On the
// training data it is about 1.
const (
	// OutlierSize is the size beyond which a frame is an outlier.
	OutlierSize = 4
	// explodedSquare is the mean squared size of all frames beyond which a layer has exploded.
	explodedSquare = 100
)

// fadedDelta is the share of its deltas in training below which the first layer sees data of another scale, such as grey
// values up to 1 in place of 255.
const fadedDelta = 1e-3

// Evaluation says how a network does on some data. A number that is undefined, or that overflows, is not finite.
type Evaluation struct {
	sfa.Evaluation
	Layers []LayerEvaluation
	// Exploded is the first layer, from 1, whose values explode, or 0 if none does.
	Exploded int
}

// LayerEvaluation describes a layer's outputs before clipping.
type LayerEvaluation struct {
	// Delta holds that of each output, as the mean over the nodes.
	Delta []float64
	// Amplified is the share of the frames that are outliers, and larger than they left the layer below. A first layer
	// without an expansion amplifies none.
	Amplified float64
	// Largest is the size of the largest frame.
	Largest float64
}

// layerMeter measures a layer.
type layerMeter struct {
	Size
	clip              float64
	meter             *slowness.Meter
	sizes             []float64 // of the frames of the last batch, as they leave the layer
	frames, amplified int
	largest, leaving  float64 // the latter sums their squared sizes as they leave
}

// frameSize returns the size of a frame whose nodes have so many outputs. It is infinite if they overflow.
func frameSize(frame []float64, outputs int) float64 {
	square := 0.0
	for node := range slices.Chunk(frame, outputs) {
		square = max(square, floats.Dot(node, node)/float64(outputs))
	}
	if math.IsNaN(square) {
		return math.Inf(1)
	}
	return math.Sqrt(square)
}

// add takes a batch. below holds the frames' sizes as they left the layer below, if there is one.
func (g *layerMeter) add(blocks []dataset.Block, below []float64) error {
	g.sizes = g.sizes[:0]
	for _, block := range blocks {
		for frame := range slices.Chunk(block.Data, g.shape().Len()) {
			size := frameSize(frame, g.Outputs)
			if size > OutlierSize && (below == nil && g.Dim > g.Reduced || below != nil && size > below[len(g.sizes)] || math.IsInf(size, 0)) {
				g.amplified++
			}
			g.frames, g.largest = g.frames+1, max(g.largest, size)
			if g.clip > 0 {
				size = min(size, g.clip)
			}
			g.sizes, g.leaving = append(g.sizes, size), g.leaving+size*size
		}
		if err := g.meter.Add(block); err != nil {
			return err
		}
	}
	return nil
}

func (g *layerMeter) result() LayerEvaluation {
	e := LayerEvaluation{Delta: make([]float64, g.Outputs), Amplified: float64(g.amplified) / float64(g.frames), Largest: g.largest}
	for node := range slices.Chunk(g.meter.Deltas(), g.Outputs) {
		floats.AddScaled(e.Delta, 1/float64(g.Nodes()), node)
	}
	return e
}

// Evaluate reads src and measures the network on it, layer by layer: see [sfa.Model.Evaluate]. Values that explode are no
// error. Frames whose features overflow are left out of the decoder's metrics, with a warning.
func (m *Model) Evaluate(ctx context.Context, b backend.Backend, src dataset.Source) (e Evaluation, err error) {
	meters, lost := make([]layerMeter, len(m.Layers)), 0
	test := slowness.Test{Lag: m.Options.Lag, Features: m.Outputs(), Decoder: m.Decoder}
	if l := m.Options.Labels; l.HasGraph() {
		test.Survey = l.Survey
	}
	top, err := test.Run(ctx, b, src, func(graph *moments.Graph, visit func(dataset.Block) error) error {
		for i, l := range m.Layers {
			meters[i] = layerMeter{Size: l.Size, clip: m.Options.Network[i].Clip, meter: slowness.NewMeter(l.shape().Len(), test.Lag, graph)}
		}
		watch := func(layer int, blocks []dataset.Block) error {
			if layer == 0 {
				return meters[0].add(blocks, nil)
			}
			return meters[layer].add(blocks, meters[layer-1].sizes)
		}
		return m.run(ctx, b, src, watch, func(block dataset.Block) error { return m.visitFinite(block, &lost, visit) })
	})
	e.Evaluation = sfa.Evaluation(top)
	if err == nil && meters[0].frames == 0 {
		err = moments.ErrNoRows
	}
	if err != nil {
		return e, err
	}
	for i, g := range meters {
		e.Layers = append(e.Layers, g.result())
		if e.Exploded == 0 && g.leaving > explodedSquare*float64(g.frames) {
			e.Exploded = i + 1
			e.Warnings = append(e.Warnings, fmt.Sprintf("values explode in layer %d, to %.2g times their size in training: %s", i+1,
				g.largest, remedy(i)))
		}
	}
	if change := floats.Sum(e.Layers[0].Delta) / floats.Sum(m.Layers[0].Delta); change < fadedDelta && e.Exploded == 0 {
		e.Warnings = append(e.Warnings, fmt.Sprintf("the frames change only %.2g times as much as in training, which makes any "+
			"feature look slow: check that the data is scaled as the training data was", math.Sqrt(change)))
	}
	if lost > 0 {
		e.Delta, e.Score = slices.Repeat([]float64{math.Inf(1)}, len(e.Delta)), math.NaN()
		e.Warnings = append(e.Warnings, fmt.Sprintf("the features of %s overflow, and give no estimate",
			plural.Count(lost, "frame")))
	}
	return e, nil
}

func remedy(layer int) string {
	if layer == 0 {
		return "check that the data is scaled as the training data was, or use --clip 4"
	}
	return "use a normalised expansion such as qexp/q2, --clip 4, or more training frames"
}

// visitFinite passes on a block, with each row that has overflowed as a missing one.
func (m *Model) visitFinite(block dataset.Block, lost *int, visit func(dataset.Block) error) error {
	if !slices.ContainsFunc(block.Data, overflowed) {
		return visit(block)
	}
	for i, k := 0, m.Outputs(); i < block.Rows; i++ {
		row := describe(block, i, i+1)
		row.Data = block.Data[i*k:][:k]
		if slices.ContainsFunc(row.Data, overflowed) {
			row.Missing, row.Data, row.Labels = true, nil, nil
			*lost++
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}
