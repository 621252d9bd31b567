package experiment

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/fitting/backends"
	"github.com/lento/lento/internal/fitting/folds"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/baseline"
)

// Comparison is the result of [Compare].
type Comparison struct {
	Methods []Outcome
	// Classes and Samples describe the training data. Folds is 0 if there was a test set.
	Classes, Samples, Folds int
	// Model holds the filters of the method to save, fitted to all training rows.
	Model *sqfa.Model
	// Warnings holds those of the split, and those of the methods, each after its name.
	Warnings []string
}

// Seconds returns the mean time of a method's fit, or NaN if the method failed or was not compared.
func (c *Comparison) Seconds(method baseline.Method) float64 {
	for _, o := range c.Methods {
		if o.Method == method && o.Err == nil {
			return o.Seconds
		}
	}
	return math.NaN()
}

// Outcome is how one method did.
type Outcome struct {
	Method baseline.Method
	// Err is why the method failed on this data. The other fields are then undefined.
	Err error
	// Fits holds the features that were fitted in each fold, or the one fit for a test set.
	Fits []*baseline.Features
	// Seconds is the mean time of a fit, from rows in memory to filters. It includes the moments that the method needs,
	// and no decoding.
	Seconds float64
	// Gaussian and KNN score the two decoders over all tested rows. Over folds, MedianError is the mean of their medians,
	// AUC compares only rows of the same fold, and there is no Confusion.
	Gaussian, KNN decode.Metrics
	// GaussianFolds and KNNFolds hold the scores in each fold. They are nil for a test set.
	GaussianFolds, KNNFolds []decode.Metrics
	// Decoder holds the Gaussians of the classes in the first of the Fits.
	Decoder *decode.Decoder
}

// Compare fits each method to the labelled rows of src, and scores decoders of its features on other rows. Everything is
// fitted within each fold: the preprocessing, the default noise, the filters and the decoders. The rows are held in memory.
//
// A method that fails has an Err, and the others go on. It is an error if all fail.
func Compare(ctx context.Context, src dataset.Source, opt CompareOptions) (_ *Comparison, err error) {
	if err := opt.Validate(); err != nil {
		return nil, err
	}
	if opt.Test != nil && opt.Test.Columns() != src.Columns() {
		return nil, fmt.Errorf("the test data has %s, and the training data %d",
			plural.Count(opt.Test.Columns(), "column"), src.Columns())
	}
	if opt.Filters > src.Columns() && slices.ContainsFunc(opt.methods(), baseline.Method.Linear) {
		return nil, option.Errorf("the data has %s, too few for {filters} %d", plural.Count(src.Columns(), "column"), opt.Filters)
	}
	b, closeBackend := backends.OrCPU(opt.Backend)
	defer closeBackend(&err)
	opt.Backend = b
	opt.Grouping.Target = cmp.Or(opt.Grouping.Target, decode.TargetClass)
	c := &comparer{Comparison: new(Comparison), opt: opt, told: map[string]bool{}}
	for _, method := range opt.methods() {
		c.Methods = append(c.Methods, Outcome{Method: method})
	}
	all, err := folds.Load(ctx, src)
	if err != nil {
		return nil, err
	}
	groups, err := decode.Survey(ctx, all, opt.Grouping)
	if err != nil {
		return nil, err
	}
	if c.Classes, c.Samples = groups.Len(), all.Rows(); 2*c.Classes > c.Samples {
		return nil, option.Errorf("%d rows have %d different labels, too many for classes; check {labels}, or give {target} value "+
			"to cut a quantity into bins", c.Samples, c.Classes)
	}
	if opt.Test != nil {
		err = c.round(ctx, all, opt.Test, 0)
	} else {
		err = c.crossValidate(ctx, all.Stratified(groups.Index))
	}
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(c.Methods, func(o Outcome) bool { return o.Err == nil }) {
		return nil, fmt.Errorf("%s: %w", c.Methods[0].Method, c.Methods[0].Err)
	}
	if err := c.keepModel(ctx, all, groups); err != nil {
		return nil, fmt.Errorf("%s cannot be saved: %w", opt.Save, err)
	}
	if c.Model != nil {
		c.Model.Data = dataset.LayoutOf(src)
	}
	return c.Comparison, nil
}

type comparer struct {
	*Comparison
	opt  CompareOptions
	told map[string]bool
}

func (c *comparer) crossValidate(ctx context.Context, all *folds.Rows) error {
	splits, warnings, err := all.Folds(cmp.Or(c.opt.Folds, DefaultFolds), c.opt.Seed)
	if err != nil {
		return option.Errorf("%w; give {test}", err)
	}
	c.Folds, c.Warnings = len(splits), warnings
	for i, split := range splits {
		if err := c.round(ctx, split.Train, split.Test, i); err != nil {
			return err
		}
	}
	return nil
}

// round runs every method that has not failed yet. It first gathers each side's scattered rows, which no method is timed for.
func (c *comparer) round(ctx context.Context, trainSide, testSide dataset.Source, fold int) error {
	train, err := folds.Load(ctx, trainSide)
	if err != nil {
		return err
	}
	test, err := folds.Load(ctx, testSide)
	if err != nil {
		return err
	}
	groups, err := decode.Survey(ctx, train, c.opt.Grouping)
	if err != nil {
		return err
	}
	for i := range c.Methods {
		o, opt := &c.Methods[i], c.opt.Options
		if o.Err != nil {
			continue
		}
		if report := opt.Progress; report != nil {
			opt.Progress = func(done float64) {
				report((float64(fold*len(c.Methods)+i) + done) / float64(max(1, c.Folds)*len(c.Methods)))
			}
			opt.Progress(0)
		}
		o.Err = c.score(ctx, o, opt, train, test, groups)
		if err := cmp.Or(ctx.Err(), opt.Backend.Sync()); err != nil { // not the method's fault
			return err
		}
		if o.Err != nil {
			if c.Folds > 0 {
				o.Err = fmt.Errorf("in fold %d: %w", fold+1, o.Err)
			}
			c.warn(string(o.Method)+" failed: ", o.Err.Error())
		}
	}
	return nil
}

// unbroken returns the rows in long blocks, whatever their sequences.
func unbroken(rows *folds.Rows) dataset.Source { return dataset.FromLabelled(rows.X, rows.Labels) }

// training returns the rows to fit a method to. Only the folds of Auto need their sequences.
func (c *comparer) training(method baseline.Method, rows *folds.Rows, groups *decode.Groups) dataset.Source {
	if c.opt.Auto && method == baseline.SQFA {
		return groups.Relabel(rows)
	}
	return groups.Relabel(unbroken(rows))
}

func (c *comparer) score(ctx context.Context, o *Outcome, opt baseline.Options, train, test *folds.Rows, groups *decode.Groups,
) error {
	b, start := opt.Backend, time.Now()
	fit, err := baseline.Fit(ctx, o.Method, c.training(o.Method, train, groups), opt)
	if err != nil {
		return err
	}
	o.Fits = append(o.Fits, fit)
	o.Seconds += (time.Since(start).Seconds() - o.Seconds) / float64(len(o.Fits))
	c.warn(string(o.Method)+": ", fit.Warnings...)

	decoding := decode.Options{Rule: c.opt.knn(), Noise: fit.Noise}
	knn, err := decode.Fit(ctx, b, decode.Features(fit, b, unbroken(train)), groups, decoding)
	if err != nil {
		return err
	}
	temperature, err := c.temperature(ctx, fit, train, groups)
	if err != nil {
		return err
	}
	gaussian, err := knn.With(decode.Rule{Temperature: temperature})
	if err != nil {
		return err
	}
	if o.Decoder == nil {
		o.Decoder = new(*gaussian)
		o.Decoder.Examples, o.Decoder.Targets = nil, nil
	}
	features, err := folds.Load(ctx, decode.Features(fit, b, test))
	if err != nil {
		return err
	}
	for _, use := range []struct {
		decoder *decode.Decoder
		sum     *decode.Metrics
		folds   *[]decode.Metrics
	}{{gaussian, &o.Gaussian, &o.GaussianFolds}, {knn, &o.KNN, &o.KNNFolds}} {
		evaluate := use.decoder.Evaluate
		if c.Folds > 0 && train.Sequences() > 1 {
			evaluate = use.decoder.EvaluateFold
		}
		metrics, err := evaluate(ctx, b, features)
		if err != nil {
			return err
		}
		c.warn("", metrics.Warnings...)
		*use.sum = metrics
		if c.Folds > 0 {
			*use.folds = append(*use.folds, metrics)
			*use.sum = poolFolds(*use.folds)
		}
	}
	return nil
}

// warn adds the warnings that differ from the earlier ones in more than their numbers, as those of other folds do not.
func (c *comparer) warn(prefix string, warnings ...string) {
	for _, warning := range warnings {
		words := strings.FieldsFunc(prefix+warning, func(r rune) bool { return !unicode.IsLetter(r) })
		if key := strings.Join(words, ""); !c.told[key] {
			c.told[key], c.Warnings = true, append(c.Warnings, prefix+warning)
		}
	}
}

func (c *comparer) keepModel(ctx context.Context, all *folds.Rows, groups *decode.Groups) (err error) {
	i := slices.IndexFunc(c.Methods, func(o Outcome) bool { return o.Method == c.opt.Save })
	if i < 0 {
		return nil
	} else if c.Methods[i].Err != nil {
		return c.Methods[i].Err
	}
	fit, src := c.Methods[i].Fits[0], c.training(c.opt.Save, all, groups)
	if c.Folds > 0 {
		if fit, err = baseline.Fit(ctx, c.opt.Save, src, c.opt.Options); err != nil {
			return err
		}
	}
	if c.Model, err = fit.Model(ctx, c.opt.Backend, src); err != nil {
		return err
	}
	c.Model.Options.Temperature, err = c.temperature(ctx, fit, all, groups)
	return err
}
