package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/model"
)

// Kind is the kind of a monitor's file.
const Kind = "monitor"

// Uncalibrated is among the warnings of a model, and of each of its runs, until it is calibrated.
const Uncalibrated = "the monitor is uncalibrated: its textbook limits can give many times the false alarms that they " +
	"promise; set them on other normal data with 'lento monitor calibrate'"

// Statistic is one of the four statistics, and its index in [Values].
type Statistic int

// The statistics.
const (
	T2 Statistic = iota
	Te2
	S2
	Se2
)

// Statistics lists them in order.
var Statistics = [...]Statistic{T2, Te2, S2, Se2}

func (s Statistic) String() string { return [...]string{"T2", "Te2", "S2", "Se2"}[s] }

// Values holds a number for each statistic.
type Values [len(Statistics)]float64

// Model is a fitted monitor. Its Apply and Transform methods give all features, the slow ones first. All its methods
// but Calibrate are safe for concurrent use.
type Model struct {
	model.Map
	Results
	Options Options
	// Data, if set, records how the training data was read from files.
	Data *dataset.Layout

	deviation []float64  // of each stacked column; 0 for a constant one
	relations *mat.Dense // see findRelations
	// levelAxes and changeAxes are described at findAxes.
	levelAxes, changeAxes *mat.Dense
}

// Results describes a fit, and its calibration.
type Results struct {
	// Samples and Pairs count the rows and the pairs of rows that were used.
	Samples int `json:"samples"`
	Pairs   int `json:"pairs"`
	// Dim is the width of a row with its delays, and Rank the number of features, of which the first Slow are slow.
	Dim  int `json:"dim"`
	Rank int `json:"rank"`
	Slow int `json:"slow"`
	// Delta is each feature's mean squared change from one row to the next.
	Delta []float64 `json:"delta"`
	// Limits holds the value above which each statistic is an alarm.
	Limits Values `json:"limits"`
	// Drifting names the variables that drift too slowly for the training rows to set their limits.
	Drifting []string `json:"drifting,omitempty"`
	// DriftingFeatures lists, from 1, the features of a smoothed monitor that drift. They count a tenth in T2 and Te2.
	DriftingFeatures []int `json:"drifting_features,omitempty"`
	// CalibrationRows is the number of rows that set the limits, or 0 for the textbook's.
	CalibrationRows int      `json:"calibration_rows"`
	Warnings        []string `json:"warnings,omitempty"`
}

// Calibrated reports whether the limits were set on data.
func (r *Results) Calibrated() bool { return r.CalibrationRows > 0 }

// Names returns the name of each input: that of its column in the training data, or else the column's number there.
func (m *Model) Names() []string {
	names, data := make([]string, m.Inputs()), m.Data.OfInputs()
	for j := range names {
		number := j + 1
		if data != nil && data.Columns != nil {
			number = data.Columns[j]
		}
		if data != nil && len(data.Names) > 0 {
			names[j] = data.Names[j]
		}
		names[j] = cmp.Or(names[j], fmt.Sprintf("column %d", number))
	}
	return names
}

// features returns the range of the features that a statistic sums over.
func (m *Model) features(s Statistic) (from, to int) {
	if s == T2 || s == S2 {
		return 0, m.Slow
	}
	return m.Slow, m.Rank
}

// Transform streams the features of the rows of src: see [model.Map.Transform]. If src names the model's columns in another
// order, they are matched by name. A smoothed monitor gives the features of the rows' means.
func (m *Model) Transform(ctx context.Context, b backend.Backend, src dataset.Source, visit func(dataset.Block) error) error {
	return m.Map.Transform(ctx, b, m.Options.means(model.Align(src, m.Data)), visit)
}

// Apply returns the features of each row of x, computed on the CPU. A row without a result is NaN. Angles may be given as
// they are, or as their sines and cosines.
func (m *Model) Apply(x mat.Matrix) (*mat.Dense, error) { return model.Apply(m, x) }

func (m *Model) contents() model.Contents {
	version := model.FormatVersion
	if m.Options.isSmoothed() {
		version = smoothedVersion
	}
	return model.Contents{
		Kind: Kind, Version: version, Options: &m.Options, Results: &m.Results, Data: &m.Data,
		Vectors: map[string]*[]float64{"mean": &m.Mean, "deviation": &m.deviation},
		Matrices: map[string]**mat.Dense{
			"weights": &m.Weights, "relations": &m.relations, "level_axes": &m.levelAxes, "change_axes": &m.changeAxes,
		},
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

// restore completes a model that was read from a file, and checks that its parts fit together.
func (m *Model) restore() error {
	m.Delays = m.Options.Delays
	if err := cmp.Or(m.Options.Validate(), m.Check()); err != nil {
		return err
	}
	has := func(a *mat.Dense, columns int) bool {
		return a == nil && columns == 0 || a != nil && a.RawMatrix().Rows == m.Dim && a.RawMatrix().Cols == columns
	}
	switch {
	case len(m.Mean) != m.Dim, len(m.deviation) != m.Dim, len(m.Delta) != m.Rank, !has(m.Weights, m.Rank),
		!has(m.levelAxes, m.Rank), !has(m.changeAxes, m.Rank), !has(m.relations, m.Dim-m.Rank):
		return errors.New("its arrays do not match its results")
	case m.Slow < 1, m.Slow > m.Rank, m.Samples < m.Rank+2, slices.Min(m.Limits[:]) < 0,
		m.Options.Confidence == 0, m.Options.Digits == 0:
		return errors.New("its limits, or what they rest on, are impossible")
	case slices.ContainsFunc(m.DriftingFeatures, func(k int) bool { return k < 1 || k > m.Rank }):
		return errors.New("its drifting features are not among its features")
	case m.Data != nil && m.Data.Inputs() != m.Inputs():
		return errors.New("its record of its data does not match its arrays")
	}
	return nil
}
