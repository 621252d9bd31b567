package hierarchy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/model"
)

// Kind is the kind of a network's model file.
const Kind = "hsfa"

// Model is a trained network. It is safe for concurrent use.
type Model struct {
	// Weights holds those of each layer.
	Weights []Weights
	Results
	Options Options
	// Decoder is set if the fit had labels.
	Decoder *decode.Decoder
	// Data, if set, records how the training data was read from files.
	Data *dataset.Layout
}

// Weights takes the field x of a node to the outputs
//
//	(Expansion((x - Mean) Projection) - Center) Weights,
//
// without either pair that is nil. Each matrix holds its nodes one below another, row by row of their grid, or one node
// that stands for all.
type Weights struct {
	Mean, Projection, Center, Weights *mat.Dense
}

// Results describes a fit.
type Results struct {
	// Samples and Pairs count the frames and the pairs of frames that were used.
	Samples int `json:"samples"`
	Pairs   int `json:"pairs"`
	// Delta is that of each feature of the top node.
	Delta    []float64     `json:"delta"`
	Layers   []LayerResult `json:"layers"`
	Warnings []string      `json:"warnings,omitempty"`
}

// LayerResult describes a trained layer.
type LayerResult struct {
	Size
	// Delta holds that of each output before clipping, as the mean over the nodes.
	Delta []float64 `json:"delta"`
}

// Inputs returns the width of a frame.
func (m *Model) Inputs() int { return m.Options.Shape.Len() }

// Outputs returns the number of features.
func (m *Model) Outputs() int { return m.Layers[len(m.Layers)-1].Outputs }

// members returns the number of sets of weights in layer i.
func (m *Model) members(i int) int {
	if m.Options.Network[i].Shared {
		return 1
	}
	return m.Layers[i].Nodes()
}

// widest returns the most values that a frame has between layers.
func (m *Model) widest() int {
	widest := m.Inputs()
	for _, l := range m.Layers {
		widest = max(widest, l.shape().Len())
	}
	return widest
}

// stage puts layer i on a backend, with the weights that it has so far, for up to this many frames at once.
func (m *Model) stage(s *backend.Scope, i, frames int) *stage {
	in := m.Options.Shape
	if i > 0 {
		in = m.Layers[i-1].shape()
	}
	st := newStage(s, m.Options.Network[i], m.Layers[i].Size, in, frames)
	st.load(m.Weights[i])
	return st
}

func (m *Model) contents() model.Contents {
	c := model.Contents{
		Kind: Kind, Options: &m.Options, Results: &m.Results, Data: &m.Data, Decoder: &m.Decoder, Matrices: map[string]**mat.Dense{},
	}
	for i := range m.Weights {
		w, prefix := &m.Weights[i], fmt.Sprintf("layer%d_", i+1)
		c.Matrices[prefix+"mean"], c.Matrices[prefix+"projection"] = &w.Mean, &w.Projection
		c.Matrices[prefix+"center"], c.Matrices[prefix+"weights"] = &w.Center, &w.Weights
	}
	return c
}

// Save writes the model to a file, whole or not at all.
func (m *Model) Save(path string) error { return m.contents().Save(path) }

// Load reads a model that Save wrote.
func Load(path string) (*Model, error) {
	meta, err := model.ReadMeta(path)
	if err != nil {
		return nil, err
	}
	var layers struct{ Network []json.RawMessage }
	_ = json.Unmarshal(meta.Options, &layers) // loading reports what is wrong with them
	m := &Model{Weights: make([]Weights, len(layers.Network))}
	if err := m.contents().Load(path, m.check); err != nil {
		return nil, err
	}
	return m, nil
}

// check returns an error unless the parts of the model fit together.
func (m *Model) check() error {
	sizes, err := m.Options.Network.Sizes(m.Options.Shape)
	if err := cmp.Or(err, m.Options.Validate()); err != nil {
		return err
	}
	if m.Options.Lag < 1 {
		return errors.New("it has no lag")
	}
	if !slices.EqualFunc(sizes, m.Layers, func(s Size, l LayerResult) bool { return s == l.Size && len(l.Delta) > 0 }) ||
		len(m.Weights) != len(sizes) || len(m.Delta) != m.Outputs() || m.Decoder != nil && m.Decoder.Features() > m.Outputs() {
		return errors.New("its results do not fit its network")
	}
	for i, size := range sizes {
		steps, w, n := m.steps(i), m.Weights[i], m.members(i)
		reduced, expanded := !steps[0].expanded, steps[len(steps)-1].expanded
		if !fits(w.Mean, reduced, n, size.Inputs) || !fits(w.Projection, reduced, n*size.Inputs, size.Reduced) ||
			!fits(w.Center, expanded, n, size.Dim) || !fits(w.Weights, expanded, n*size.Dim, size.Outputs) {
			return fmt.Errorf("the arrays of layer %d do not fit its network", i+1)
		}
	}
	return nil
}

// fits reports whether a has this shape if it should be present, and is nil otherwise.
func fits(a *mat.Dense, present bool, rows, cols int) bool {
	return a == nil && !present || a != nil && present && a.RawMatrix().Rows == rows && a.RawMatrix().Cols == cols
}
