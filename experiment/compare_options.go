package experiment

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa/baseline"
)

// DefaultFolds is the number of folds of a cross-validation.
const DefaultFolds = 5

// CompareOptions configures a comparison. The zero value is the default.
type CompareOptions struct {
	// Options serves every method. Its Progress is told the share of the whole comparison.
	baseline.Options
	// Methods are compared in this order. The default is all.
	Methods []baseline.Method
	// Test holds the labelled rows to score on. Without it the training rows are cross-validated in Folds stratified
	// folds, by default DefaultFolds, none of which splits a sequence.
	Test  dataset.Source
	Folds int
	// Grouping says how labels form classes. Unless its Target says otherwise, each label is a class.
	Grouping decode.Grouping
	// Neighbours is the number of rows that vote. The default is decode.DefaultNeighbours.
	Neighbours int
	// Save, if set, is one of the linear Methods, of which the comparison also gives a model.
	Save baseline.Method
}

func (o CompareOptions) methods() []baseline.Method {
	if len(o.Methods) == 0 {
		return baseline.Methods()
	}
	return o.Methods
}

func (o CompareOptions) knn() decode.Rule {
	return decode.Rule{Method: decode.KNN, Neighbours: o.Neighbours}
}

// Validate returns an error if the options are wrong for any data.
func (o CompareOptions) Validate() error {
	for i, method := range o.Methods {
		if slices.Contains(o.Methods[:i], method) {
			return fmt.Errorf("the method %s is named twice", method)
		} else if err := method.Check(); err != nil {
			return err
		}
	}
	switch {
	case o.Folds < 0 || o.Folds == 1:
		return fmt.Errorf("cross-validation needs at least 2 folds, not %d", o.Folds)
	case o.Save != "" && !slices.Contains(o.methods(), o.Save):
		return fmt.Errorf("the method to save, %q, is not among those compared", string(o.Save))
	case o.Auto && !slices.Contains(o.methods(), baseline.SQFA):
		return option.Errorf("{auto} acts on sqfa, which is not among the methods compared")
	case !o.Save.Linear():
		return fmt.Errorf("%s has no linear filters to save", o.Save)
	}
	return cmp.Or(o.Options.Validate(), o.knn().Validate())
}

// Work estimates the floating-point operations for this many rows and columns.
func (o CompareOptions) Work(rows, columns float64) float64 {
	fits := len(o.methods())
	if o.Test == nil {
		fits *= cmp.Or(o.Folds, DefaultFolds)
	}
	return 3 * rows * columns * columns * float64(fits)
}
