package sqfa

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/model"
)

// Kind is the kind of an SQFA model's file.
const Kind = "sqfa"

// Model is a fitted SQFA. The features of a row x are ((x - Mean) * Scale) Filters, with any contrast
// normalisation before the filters. It is safe for concurrent use.
type Model struct {
	// Filters is columns x filters, and each filter has length 1.
	Filters *mat.Dense
	// Patterns is shaped like Filters: C F (F'CF)^-1, with C the covariance of all preprocessed rows. A pattern says how its
	// filter's feature shows in the inputs, whereas a filter also weighs inputs to cancel their noise. Early files lack it.
	Patterns *mat.Dense
	// Mean and Scale are nil unless the options asked for that preprocessing.
	Mean, Scale []float64
	// ClassMeans has a row for each class: the mean of its features. ClassMoments holds each class's second moments of
	// the features, without noise, one below another.
	ClassMeans, ClassMoments *mat.Dense
	// Distances holds the distance between each two classes' features, not squared. Early files lack it.
	Distances *mat.Dense
	// Examples holds the features of the training rows, and Targets the class of each, counted from 0. They are nil unless
	// the decoder is KNN.
	Examples *mat.Dense
	Targets  []float64
	Results
	Options Options
	// Data, if set, records how the training data was read from files.
	Data *dataset.Layout
}

// Results describes a fit.
type Results struct {
	// Method names what found the filters, if that was not SQFA.
	Method  string `json:"method,omitempty"`
	Classes int    `json:"classes"`
	Samples int    `json:"samples"`
	// Labels and Counts hold each class's label, as it was given, and its number of rows.
	Labels []string `json:"labels"`
	Counts []int    `json:"counts"`
	// Noise is the variance that was used.
	Noise float64 `json:"noise"`
	// Priors holds each class's prior probability, or is nil if they are equal.
	Priors []float64 `json:"priors,omitempty"`
	// Objective is the sum of the Distance, or of its square, over all pairs of classes: by default equation 5.
	Distance  string  `json:"distance"`
	Squared   bool    `json:"squared"`
	Objective float64 `json:"objective"`
	// Converged reports whether the best start came to rest, and Iterations counts its steps.
	Converged  bool `json:"converged"`
	Iterations int  `json:"iterations"`
	// History holds the objective of that start after each of HistorySteps, which are all steps unless there were many.
	History      []float64 `json:"history,omitempty"`
	HistorySteps []int     `json:"history_steps,omitempty"`
	// Refinement and Choice are set after Options.Refine and Options.Auto.
	Refinement *Refinement `json:"refinement,omitempty"`
	Choice     *Choice     `json:"auto,omitempty"`
	Warnings   []string    `json:"warnings,omitempty"`
}

// setHistory takes the objective at the start and after each step.
func (r *Results) setHistory(values []float64) {
	const most = 500
	r.Iterations = len(values) - 1
	for step, value := range values {
		if step%(r.Iterations/most+1) == 0 || step == r.Iterations {
			r.History, r.HistorySteps = append(r.History, value), append(r.HistorySteps, step)
		}
	}
}

// Map returns the map from rows to features.
func (m *Model) Map() *model.Map {
	return &model.Map{Mean: m.Mean, Scale: m.Scale, Contrast: m.Options.Contrast, Weights: m.Filters}
}

// Apply returns the features of each row of x: see [model.Map.Apply].
func (m *Model) Apply(x mat.Matrix) (*mat.Dense, error) { return m.Map().Apply(x) }

// Transform streams the features of the rows of src: see [model.Map.Transform]. If src names the model's columns in another
// order, they are matched by name.
func (m *Model) Transform(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) error {
	return m.Map().Transform(ctx, b, model.Align(src, m.Data), visit)
}

// temperedVersion is the first format version of a model with a temperature. An earlier lento would ignore it, and give
// sequences overconfident posteriors.
const temperedVersion = 3

func (m *Model) contents() model.Contents {
	version := model.FormatVersion
	if t := m.Options.Temperature; t != 0 && t != 1 {
		version = temperedVersion
	}
	return model.Contents{
		Kind: Kind, Version: version, Options: &m.Options, Results: &m.Results, Data: &m.Data,
		Vectors: map[string]*[]float64{"mean": &m.Mean, "scale": &m.Scale, "decoder_targets": &m.Targets},
		Matrices: map[string]**mat.Dense{
			"filters": &m.Filters, "class_means": &m.ClassMeans, "class_moments": &m.ClassMoments, "class_distances": &m.Distances,
			"decoder_examples": &m.Examples, "patterns": &m.Patterns,
		},
	}
}

// Save writes the model to a file, whole or not at all.
func (m *Model) Save(path string) error { return m.contents().Save(path) }

// Load reads a model that Save wrote.
func Load(path string) (*Model, error) {
	m := &Model{Results: Results{Distance: AffineInvariant, Squared: true}} // which early files do not state
	if err := m.contents().Load(path, m.check); err != nil {
		return nil, err
	}
	return m, nil
}

func (m *Model) check() error {
	if m.Filters == nil || m.ClassMeans == nil || m.ClassMoments == nil {
		return errors.New("it lacks its filters or its classes' moments")
	}
	if (m.Mean != nil) != (m.Options.Center || m.Options.Standardize) || (m.Scale != nil) != m.Options.Standardize {
		return errors.New("its preprocessing does not match its options")
	}
	q, k := m.Classes, m.Filters.RawMatrix().Cols
	means, second := m.ClassMeans.RawMatrix(), m.ClassMoments.RawMatrix()
	if len(m.Labels) != q || len(m.Counts) != q || means.Rows != q || means.Cols != k || second.Rows != q*k || second.Cols != k {
		return errors.New("its classes do not fit together")
	}
	if len(m.History) != len(m.HistorySteps) || m.Priors != nil && (len(m.Priors) != q || slices.Min(m.Priors) < 0) ||
		m.Distances != nil && (m.Distances.RawMatrix().Rows != q || m.Distances.RawMatrix().Cols != q) {
		return errors.New("its priors, its distances or its history have the wrong size")
	}
	if p := m.Patterns; p != nil && (p.RawMatrix().Rows != m.Filters.RawMatrix().Rows || p.RawMatrix().Cols != k) {
		return errors.New("its patterns do not fit its filters")
	}
	return m.Map().Check()
}
