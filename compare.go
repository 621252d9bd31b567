package lento

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/baseline"
)

// CompareOptions configures [Compare]. The zero value compares all methods.
type CompareOptions struct {
	// CompareOptions has the methods and their options. Folds asks for cross-validation even if the data has an X_test.
	// Test takes test rows in memory. Save may be left out if there is an output and only one method.
	experiment.CompareOptions
	// TestFiles names the data to score on, which is read like the training data.
	TestFiles []string
	// TestLabels names its labels. By default they are found as those of the training data were.
	TestLabels string
	// TestRows and TestWhere select its rows. Without TestFiles they select from the files of the training data.
	TestRows, TestWhere string
}

// Comparison is the result of [Compare].
type Comparison struct {
	// Details holds each method's fits and decoders.
	Details *experiment.Comparison `json:"-"`
	// Model holds the filters of the method to save, fitted to all training rows. It is nil if there is none.
	Model   Model          `json:"-"`
	Methods []MethodScores `json:"methods"`
	Classes int            `json:"classes"`
	Samples int            `json:"samples"`
	// Folds is 0 if there was test data.
	Folds int `json:"folds"`
	Outcome

	layout *dataset.Layout
}

// MethodScores says how one method did. If it failed, only Name and Error are set.
type MethodScores struct {
	// Auto is what SQFA chose in its first fit, if it was to choose.
	Auto     *sqfa.Setting `json:"auto,omitempty"`
	Error    string        `json:"error,omitempty"`
	Filters  int           `json:"filters,omitempty"`
	Gaussian *Scores       `json:"gaussian"`
	KNN      *Scores       `json:"knn"`
	// GaussianDetails and KNNDetails hold the scores by fold and by sequence.
	GaussianDetails *ScoreDetails   `json:"-"`
	KNNDetails      *ScoreDetails   `json:"-"`
	Name            baseline.Method `json:"name"`
	Noise           *float64        `json:"noise,omitempty"`
	// Paper is set by [ReproduceSpeed].
	Paper *PaperScores `json:"paper,omitempty"`
	// Seconds is the mean time of one fit.
	Seconds *float64 `json:"seconds"`
}

// Compare fits SQFA and other methods to labelled data, and scores a Gaussian and a nearest-neighbour decoder of each one's
// features on other rows. Those are the test data of the options, or else an archive's X_test, or else the folds of a
// stratified cross-validation. The output of the settings gets the filters of the method to save.
func Compare(ctx context.Context, data Data, opt CompareOptions, s Settings) (*Comparison, error) {
	return runJob(ctx, s, func(j *job) (*Comparison, error) {
		if j.Output != "" && opt.Save == "" {
			if len(opt.Methods) != 1 {
				return nil, option.Invalidf("{output} holds one method's filters: name it with {save}")
			}
			opt.Save = opt.Methods[0]
		}
		if err := cmp.Or(opt.checkTest(data), invalid(opt.Validate())); err != nil {
			return nil, err
		}
		j.warn(opt.idleOptions()...)
		data.NeedLabels = true
		train, err := j.openTraining(data)
		if err != nil {
			return nil, err
		}
		test, err := j.openTest(train, opt)
		if err != nil {
			return nil, err
		}
		if test != nil {
			opt.Test = test.rows
			if data.GroupBy != "" {
				j.warn("--group-by only forms folds, so make sure that the test data holds no group of the training data")
			}
			if err := j.checkOutput(test.files()...); err != nil {
				return nil, err
			}
		}
		details, err := j.compare(train, test, opt.CompareOptions)
		if err != nil {
			return nil, err
		}
		result := newComparison(details)
		result.layout = train.recordedLayout()
		if details.Model != nil {
			result.Model = &SQFAModel{Model: details.Model}
			err = j.saveCompared(result.Model, opt.Save)
		}
		return result, err
	})
}

// idleOptions returns a warning for each option that is given, and that none of the methods takes.
func (o CompareOptions) idleOptions() (warnings []string) {
	isCompared := func(m baseline.Method) bool { return len(o.Methods) == 0 || slices.Contains(o.Methods, m) }
	for _, given := range []struct {
		isSet   bool
		flag    string
		methods []baseline.Method
	}{
		{o.Distance != "", "--distance", []baseline.Method{baseline.SQFA}},
		{o.Auto, "--auto", []baseline.Method{baseline.SQFA}},
		{o.Shrinkage > 0 || o.OAS, "--shrinkage", []baseline.Method{baseline.LDA, baseline.GEV, baseline.GAPCA, baseline.SQFA}},
		{o.KernelRows != 0 && o.KernelRows != baseline.DefaultKernelRows, "--kernel-rows", []baseline.Method{baseline.KPCA}},
	} {
		if given.isSet && !slices.ContainsFunc(given.methods, isCompared) {
			warnings = append(warnings, given.flag+" changes nothing here, since none of the --methods takes it")
		}
	}
	return warnings
}

// compare runs the comparison. test is nil unless the test data is in files.
func (j *job) compare(train, test *input, opt experiment.CompareOptions) (c *experiment.Comparison, err error) {
	stated := decode.GroupingOf(train.recordedLayout())
	opt.Grouping.Target = cmp.Or(stated.Target, opt.Grouping.Target)
	if stated.ClassValues != nil {
		opt.Grouping.ClassValues = stated.ClassValues
	}
	opt.Progress = j.stage("comparing")
	train.mentionAxes()
	if opt.Test == nil || opt.Auto {
		train.ifUndivided = foldsSplit
	}
	estimate := Estimate{Operations: opt.Work(train.size(), float64(train.columns())), Entries: train.entries() + test.entries()}
	err = j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
		opt.Backend = b
		c, err = experiment.Compare(j.ctx, train.rows, opt)
		return train.explain(err)
	})
	if err != nil {
		return nil, err
	}
	j.warn(c.Warnings...)
	return c, nil
}

func (j *job) saveCompared(m Model, method baseline.Method) error {
	if _, err := m.decoder(); err != nil {
		return fmt.Errorf("%s cannot be saved: %w", method, err)
	}
	if decode.GroupingOf(m.Layout()).Target == decode.TargetValue {
		j.warn("the saved model takes each bin for a class, so of what evaluate reports only the errors mean anything")
	}
	return j.commit(func(path string) error {
		j.note(fmt.Sprintf("wrote the filters of %s to %s", method, path))
		return m.Save(path)
	})
}

func newComparison(c *experiment.Comparison) *Comparison {
	result := &Comparison{Details: c, Classes: c.Classes, Samples: c.Samples, Folds: c.Folds}
	for _, o := range c.Methods {
		scores := MethodScores{Name: o.Method}
		if o.Err != nil {
			scores.Error = o.Err.Error()
		} else {
			first := o.Fits[0]
			scores.Gaussian, scores.KNN = new(newScores(o.Gaussian)), new(newScores(o.KNN))
			scores.GaussianDetails, scores.KNNDetails = newScoreDetails(o.Gaussian, o.GaussianFolds), newScoreDetails(o.KNN, o.KNNFolds)
			scores.Seconds, scores.Filters, scores.Noise = &o.Seconds, first.Outputs(), new(first.Noise)
			if first.Choice != nil {
				scores.Auto = &first.Choice.Chosen.Setting
			}
		}
		result.Methods = append(result.Methods, scores)
	}
	return result
}

// Tables returns the scores for people to read.
func (c *Comparison) Tables() []report.Table { return report.ComparisonTables(c.Details) }

// Page draws the methods side by side.
func (c *Comparison) Page() (*report.Page, error) {
	page, err := report.Comparison(c.Details, c.layout, report.Picture{})
	return withTables(page, c.Tables()), err
}
