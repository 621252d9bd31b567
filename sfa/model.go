package sfa

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/model"
)

// Kind is the kind of an SFA model's file.
const Kind = "sfa"

// Model is a fitted SFA. Its Apply and Transform methods give the features of new rows, and are safe for concurrent use.
type Model struct {
	model.Map
	Results
	Options Options
	// Data, if set, records how the training data was read from files.
	Data *dataset.Layout
}

// Results describes a fit.
type Results struct {
	// Samples and Pairs count the rows and the pairs of rows that were used.
	Samples int `json:"samples"`
	Pairs   int `json:"pairs"`
	// Dim is the expanded size, without a constant, and Rank the number of its dimensions that are independent.
	Dim  int `json:"dim"`
	Rank int `json:"rank"`
	// Delta is each feature's mean squared change over a pair, from 0 for a constant to 2 for white noise.
	Delta    []float64 `json:"delta"`
	Warnings []string  `json:"warnings,omitempty"`
}

func (m *Model) contents() model.Contents {
	return model.Contents{
		Kind: Kind, Options: &m.Options, Results: &m.Results, Data: &m.Data,
		Vectors:  map[string]*[]float64{"mean": &m.Mean, "scale": &m.Scale, "center": &m.Center},
		Matrices: map[string]**mat.Dense{"projection": &m.Projection, "weights": &m.Weights},
	}
}

// Save writes the model to a file, whole or not at all.
func (m *Model) Save(path string) error { return m.contents().Save(path) }

// Load reads a model that Save wrote.
func Load(path string) (*Model, error) {
	m := new(Model)
	err := m.contents().Load(path, func() error {
		m.Delays, m.Expansion = m.Options.Delays, m.Options.Expansion
		if err := m.Check(); err != nil {
			return err
		}
		if m.Mean == nil || len(m.Delta) != m.Outputs() {
			return errors.New("it lacks the mean or a feature's delta")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}
