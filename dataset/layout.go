package dataset

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/table"
)

// Layout records how data was read, so that a model can have new data read the same way.
type Layout struct {
	// Width is the number of columns in the file.
	Width int `json:"width"`
	// Columns lists the selected columns, counted from 1. Nil stands for all of them, in order.
	Columns []int `json:"columns,omitempty"`
	// Names holds the names of the selected columns, if they have any.
	Names []string `json:"names,omitempty"`
	// Angles lists, in rising order, the places among the selected columns, from 1, of those that become a sine and a cosine.
	// Degrees is set if they are in degrees.
	Angles  []int `json:"angles,omitempty"`
	Degrees bool  `json:"degrees,omitempty"`
	// Missing is the value that stands for a missing one.
	Missing string `json:"missing,omitempty"`
	// MoreMissing holds further such values.
	MoreMissing []string `json:"more_missing,omitempty"`
	// Precision is the number of binary digits of the stored numbers: 24 for float32 and 11 for float16. It is 0 for
	// float64, for whole numbers and for text.
	Precision int `json:"precision,omitempty"`
	// Shape is the shape of a row that is a picture, with the last axis varying fastest.
	Shape []int `json:"shape,omitempty"`
	// Axes names the axes of the array, if [Options.Axes] did. The rows run along "trial" and "time".
	Axes []string `json:"axes,omitempty"`
	// Channels holds the names that another array of the archive, such as channels or ch_names, gives the selected columns.
	// They serve pictures. Unlike Names, they are not looked for in new data.
	Channels []string `json:"channels,omitempty"`
	// Colour is set if PNG and JPEG pictures are read in colour.
	Colour bool `json:"colour,omitempty"`
	// Table is set for a text or Parquet table, whose columns, unlike an array's, tend to have different units.
	Table bool `json:"table,omitempty"`

	Labels   Key `json:"labels,omitzero"`
	Sequence Key `json:"sequence,omitzero"`
	Time     Key `json:"time,omitzero"`
	// Clock is the column with the time of day, where Time holds only the date.
	Clock Key `json:"clock,omitzero"`
	// Weighting is "row-weights" or "log-weights" if the rows have weights, and Weights says where those came from.
	Weighting string `json:"weighting,omitempty"`
	Weights   Key    `json:"weights,omitzero"`
	// Step is the usual step of Time, in seconds if the times are dates. It is negative if time runs backwards.
	Step float64 `json:"step,omitempty"`
	// MaxGap is [Options.MaxGap].
	MaxGap float64 `json:"max_gap,omitempty"`

	// ClassValues holds the value of each class, where the labels are indices.
	ClassValues []float64 `json:"class_values,omitempty"`
	// Target is "class", "value", or empty if the user did not say.
	Target string `json:"target,omitempty"`
}

// Key says where labels, sequences or times came from. It is zero if there were none, or they had a file of their own.
type Key struct {
	// Column counts from 1. If it is 0, Name is that of an array in the same archive, or "file".
	Column int    `json:"column,omitempty"`
	Name   string `json:"name,omitempty"`
}

// Selected returns the number of columns that were read. With angles, the rows are wider: see [Layout.Inputs].
func (l *Layout) Selected() int {
	if l.Columns == nil {
		return l.Width
	}
	return len(l.Columns)
}

// MissingValues returns all the values that stand for a missing one.
func (l *Layout) MissingValues() []string {
	if l.Missing == "" {
		return l.MoreMissing
	}
	return append([]string{l.Missing}, l.MoreMissing...)
}

// HasMissingValues reports whether the values that stand for a missing one are just these, in any order.
func (l *Layout) HasMissingValues(values []string) bool {
	asSet := func(values []string) []string { return slices.Compact(slices.Sorted(slices.Values(values))) }
	return slices.Equal(asSet(l.MissingValues()), asSet(values))
}

// HasOtherStep reports whether both layouts have a time step, and not the same one.
func (l *Layout) HasOtherStep(other *Layout) bool {
	return l.Step != 0 && other.Step != 0 && !isSameStep(math.Abs(l.Step), math.Abs(other.Step))
}

// FormatVersion returns the least version that a model or statistics file with this layout, which may be nil, must have.
// A lento that knows only version 1 would ignore further missing values and a longest gap, and so misread new data.
// One that knows only version 2 would ignore angles and weights.
func (l *Layout) FormatVersion() int {
	switch {
	case l == nil:
	case len(l.Angles) > 0 || l.IsWeighted():
		return 3
	case len(l.MoreMissing) > 0 || l.MaxGap != 0:
		return 2
	}
	return 1
}

// TimeName returns the name of the time column, or of the two that make up the time, if there is any.
func (l *Layout) TimeName() string { return strings.TrimSpace(l.Time.Name + " " + l.Clock.Name) }

// Validate returns an error if no data can have this layout, as when it comes from a damaged file.
func (l *Layout) Validate() error {
	sorted := slices.Compact(slices.Sorted(slices.Values(l.Columns)))
	outside := func(k Key) bool { return k.Column < 0 || k.Column > l.Width }
	var fault string
	switch {
	case l.Width < 1 || l.Width > table.MaxColumns || l.Selected() == 0:
		fault = "its width is impossible"
	case len(sorted) != len(l.Columns) || len(sorted) > 0 && (sorted[0] < 1 || sorted[len(sorted)-1] > l.Width):
		fault = "its columns repeat or lie outside its width"
	case len(l.Names) != 0 && len(l.Names) != l.Selected(), len(l.Channels) != 0 && len(l.Channels) != l.Selected():
		fault = "its names are not as many as its columns"
	case len(l.Shape) != 0 && shapeSize(l.Shape) != l.Selected():
		fault = "its shape does not fit its columns"
	case !l.hasValidAngles():
		fault = "its angles do not fit its columns"
	case slices.ContainsFunc([]Key{l.Labels, l.Sequence, l.Time, l.Clock, l.Weights}, outside):
		fault = "its label, sequence, time or weight column lies outside its width"
	case l.IsWeighted() && l.Weighting != RowWeighting && l.Weighting != LogWeighting:
		fault = "its weights are of an unknown kind"
	case l.Target != "" && l.Target != "class" && l.Target != "value":
		fault = "its target is neither class nor value"
	case slices.ContainsFunc(l.ClassValues, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }):
		fault = "a class value is not finite"
	case !isMaxGap(l.MaxGap) || l.Precision < 0:
		fault = "its longest gap or its precision is impossible"
	default:
		return nil
	}
	return errors.New("the model's record of its data is damaged: " + fault)
}

// indices returns the selected columns, counted from 0.
func (l *Layout) indices() []int {
	indices := table.Iota(l.Selected())
	for i, column := range l.Columns {
		indices[i] = column - 1
	}
	return indices
}
