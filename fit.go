package lento

import (
	"context"
	"slices"

	"github.com/lento/lento/internal/base/jsonobject"
	"github.com/lento/lento/option"
)

// Method is a way to fit a model, with its options: an [SFA], [HSFA], [SQFA] or [Monitor].
type Method interface {
	// Validate returns an error if the options are wrong for any data.
	Validate() error

	needsLabels() bool
	// pairsRows reports whether the method compares each row with those before it in time.
	pairsRows() bool
	// fit returns a model that records the layout of the input.
	fit(j *job, in *input) (Model, error)
}

// Fitted is the result of a fit. Its JSON holds the keys of the model's Summary, and those of the outcome.
type Fitted struct {
	Model Model
	Outcome
}

// MarshalJSON implements json.Marshaler.
func (f Fitted) MarshalJSON() ([]byte, error) { return jsonobject.Join(f.Model.Summary(), f.Outcome) }

var errNoMethod = option.Invalidf("no method was given, such as lento.SFA{}")

// Fit fits a model to the data, and saves it if the settings name an output.
func Fit(ctx context.Context, data Data, method Method, s Settings) (*Fitted, error) {
	return runJob(ctx, s, func(j *job) (*Fitted, error) {
		if method == nil {
			return nil, errNoMethod
		}
		if err := method.Validate(); err != nil {
			return nil, err
		}
		in, err := j.openForMethod(data, method)
		if err != nil {
			return nil, err
		}
		m, err := method.fit(j, in)
		if err != nil {
			return nil, err
		}
		return j.finishFit(method, m)
	})
}

// openForMethod opens training data with the labels, the weights and the order of rows that the method needs.
func (j *job) openForMethod(data Data, method Method) (*input, error) {
	data.NeedLabels = method.needsLabels()
	data.pairAndWeighFor(method)
	return j.openTraining(data)
}

// pairAndWeighFor sets the options that say whether a method pairs the rows in time, and whether it takes their weights.
func (d *Data) pairAndWeighFor(method Method) {
	d.Paired, d.Regroup, d.WantWeights = method.pairsRows(), method.pairsRows(), canFitWeighted(method)
}

// savesMore is a method that writes other files beside its model.
type savesMore interface {
	// save writes the model to path, unless that is empty, and the other files once that has succeeded.
	save(m Model, path string) error
}

// finishFit gives the model and the job the same warnings, and saves the model.
func (j *job) finishFit(method Method, m Model) (*Fitted, error) {
	if _, err := m.decoder(); err != nil {
		return nil, err
	}
	j.warn(*m.warnings()...)
	*m.warnings() = slices.Clone(j.Warnings)
	if more, ok := method.(savesMore); ok {
		if err := j.checkAlive(); err != nil {
			return nil, err
		}
		return &Fitted{Model: m}, more.save(m, j.Output)
	}
	return &Fitted{Model: m}, j.commit(m.Save)
}
