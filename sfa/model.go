package sfa

import (
	"cmp"
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/model"
)

// Kind is the kind of an SFA model's file.
const Kind = "sfa"

// Model is a fitted SFA. Its Apply and Transform methods give the features of new rows, and are safe for concurrent use.
type Model struct {
	model.Map
	Results
	Options Options
	// Patterns, inputs x features, maps features back: Mean + Patterns y is the best linear estimate of the row that has the
	// features y. It is nil with an expansion, and for a file that lacks it.
	Patterns *mat.Dense
	// Decoder is set if the fit had labels.
	Decoder *decode.Decoder
	// Data, if set, records how the training data was read from files.
	Data *dataset.Layout
}

// Results describes a fit.
type Results struct {
	// Samples and Pairs count the rows and the pairs of rows that were used.
	Samples int `json:"samples"`
	Pairs   int `json:"pairs"`
	// EffectiveRows is (sum w)^2 / sum w^2 if the rows had weights w, and otherwise 0.
	EffectiveRows float64 `json:"effective_rows,omitempty"`
	// Dim is the expanded size, without a constant, and Rank the number of its dimensions that are independent.
	Dim  int `json:"dim"`
	Rank int `json:"rank"`
	// Delta is each feature's mean squared change over a pair, from 0 for a constant to 2 for white noise.
	Delta    []float64 `json:"delta"`
	Warnings []string  `json:"warnings,omitempty"`
}

// Transform streams the features of the rows of src: see [model.Map.Transform]. If src names the model's columns in another
// order, they are matched by name.
func (m *Model) Transform(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) error {
	return m.Map.Transform(ctx, b, model.Align(src, m.Data), visit)
}

// Apply returns the features of each row of x, computed on the CPU. A row without a result is NaN. Angles may be given as
// they are, or as their sines and cosines.
func (m *Model) Apply(x mat.Matrix) (*mat.Dense, error) { return model.Apply(m, x) }

func (m *Model) contents() model.Contents {
	return model.Contents{
		Kind: Kind, Options: &m.Options, Results: &m.Results, Data: &m.Data, Decoder: &m.Decoder,
		Vectors:  map[string]*[]float64{"mean": &m.Mean, "scale": &m.Scale, "center": &m.Center},
		Matrices: map[string]**mat.Dense{"projection": &m.Projection, "weights": &m.Weights, "patterns": &m.Patterns},
	}
}

// Save writes the model to a file, whole or not at all.
func (m *Model) Save(path string) error { return m.contents().Save(path) }

// Load reads a model that Save wrote.
func Load(path string) (*Model, error) {
	m := new(Model)
	if err := m.contents().Load(path, m.restore); err != nil {
		return nil, err
	}
	return m, nil
}

// hasInput reports whether the steps before the expansion are those that the options call for.
func (m *Model) hasInput() bool {
	opt := m.Options
	expanded := !opt.Expansion.IsIdentity()
	projected := opt.PCA > 0 || expanded && (opt.Expansion.IsPolynomial() || opt.Input == Whitened)
	scaled := expanded && !projected && opt.Input != Raw
	return m.Mean != nil && (m.Projection != nil) == projected && (m.Scale != nil) == scaled
}

// restore completes a model that was read from a file, and checks that it has the steps that its options call for.
func (m *Model) restore() error {
	opt := m.Options
	m.Delays, m.Expansion = opt.Delays, opt.Expansion
	if err := cmp.Or(opt.Validate(), m.Check()); err != nil {
		return err
	}
	if !m.hasInput() || !m.patternsFit() || (m.Center == nil) != opt.Expansion.IsIdentity() {
		return errors.New("its arrays do not match its options")
	}
	if len(m.Delta) != m.Outputs() {
		return errors.New("it lacks a feature's delta")
	}
	if m.Decoder != nil && m.Decoder.Features() > m.Outputs() {
		return errors.New("its decoder takes more features than it has")
	}
	return nil
}
