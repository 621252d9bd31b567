package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/baseline"
)

func compareCommand() *cli.Command {
	return &cli.Command{
		Name:      "compare",
		Usage:     "score SQFA and other methods by how well their features decode the labels",
		ArgsUsage: "DATA... --labels L",
		Description: "Fits each method, then a Gaussian and a nearest-neighbour decoder of its features, and scores them on other\n" +
			"rows: those of --test, or else an archive's X_test and y_test, or else by stratified cross-validation.\n\n" +
			"Example:\n  lento generate disparity -o disparity.npz\n  lento compare disparity.npz --filters 4 --noise 0.001\n" +
			"  lento compare disparity.npz --methods pca,gev --folds 3 --save gev -o gev.npz",
		Flags: withDataFlags(
			&cli.StringSliceFlag{Name: "methods", DefaultText: "all",
				Usage: "compare the methods in `LIST`: pca, fa, kpca, lda, gev, gapca, ama, sqfa"},
			&cli.StringSliceFlag{Name: "test", Usage: "score on `DATA`, which is read like the training data; may be repeated"},
			&cli.StringFlag{Name: "test-labels", DefaultText: "where the training data has its own", Usage: "take its labels from `L`"},
			&cli.StringFlag{Name: "test-rows", Usage: "score on its rows in `LIST`, or without --test on those of the same data"},
			&cli.StringFlag{Name: "test-where", Usage: "score on its rows that pass `TEST`, or without --test on those of the same data"},
			&cli.IntFlag{Name: "folds", Value: experiment.DefaultFolds, Usage: "cross-validate in `K` folds, even if there is an X_test"},
			&cli.IntFlag{Name: "filters", DefaultText: "4", Usage: "find `M` features"},
			&cli.Float64Flag{Name: "noise", DefaultText: "0.3% of the total variance", Usage: "add the variance `V` to each feature"},
			switchFlag("", "center", "subtract the mean of the training rows first"),
			switchFlag("", "standardize", "centre the columns and give them unit variance first"),
			&cli.StringFlag{Name: "distance", DefaultText: sqfa.AffineInvariant, Usage: "let sqfa use the distance `D`, as in 'sqfa fit'"},
			switchFlag("", "auto", "let sqfa choose its scaling, distance, noise and refinement within each set of training rows"),
			&cli.StringFlag{Name: "shrinkage", Usage: "shrink the classes' covariances by `S` in lda, gev, gapca, sqfa: oas or a share"},
			&cli.IntFlag{Name: "neighbours", Aliases: []string{"neighbors"}, Value: decode.DefaultNeighbours,
				Usage: "let `K` neighbours vote"},
			kernelRowsFlag(),
			&cli.StringFlag{Name: "save", DefaultText: "the only one", Usage: "write the filters of `METHOD` to -o"},
			outputFlag("write a method's filters, fitted to all training rows, to `MODEL`"),
		),
		Action: action(runCompare),
	}
}

func kernelRowsFlag() cli.Flag {
	return &cli.IntFlag{Name: "kernel-rows", Value: baseline.DefaultKernelRows,
		Usage: "keep kpca exact up to `N` rows, memory permitting"}
}

func compareOptions(r *run) (opt experiment.CompareOptions, err error) {
	fit, err := r.sqfaOptions()
	if err != nil {
		return opt, err
	}
	opt = experiment.CompareOptions{
		Options: baseline.Options{
			Filters: fit.Filters, Noise: fit.Noise, Center: fit.Center, Standardize: fit.Standardize, Seed: fit.Seed,
			Distance: fit.Distance, Auto: fit.Auto, Shrinkage: fit.Shrinkage, OAS: fit.OAS, KernelRows: r.Int("kernel-rows"),
			Progress: func(done float64) { r.progress.set("comparing", done) },
		},
		Folds: r.Int("folds"), Neighbours: fit.Neighbours, Save: baseline.Method(strings.ToLower(r.String("save"))),
	}
	for _, name := range r.StringSlice("methods") {
		opt.Methods = append(opt.Methods, baseline.Method(strings.ToLower(strings.TrimSpace(name))))
	}
	if r.IsSet("output") && opt.Save == "" {
		if len(opt.Methods) != 1 {
			return opt, usagef("-o holds one method's filters: name it with --save")
		}
		opt.Save = opt.Methods[0]
	}
	if opt.Save != "" && r.String("output") == "" {
		return opt, usagef("--save needs -o MODEL")
	}
	return opt, cmp.Or(needArgs(r.Context, 1, -1), atLeast(r.Context, 2, "folds", "kernel-rows"), checkTestFlags(r),
		asUsage(opt.Validate()))
}

func runCompare(r *run) (result, error) {
	opt, err := compareOptions(r)
	if err != nil {
		return result{}, err
	}
	d, err := r.openData(r.Args().Slice(), dataset.Options{NeedLabels: true})
	if err != nil {
		return result{}, err
	}
	test, err := r.openTest(d)
	if err != nil {
		return result{}, err
	}
	files := d.Files()
	if test != nil {
		opt.Test, files = test, slices.Concat(files, test.Files())
	}
	if opt.Save != "" {
		if err := r.checkOutput(files); err != nil {
			return result{}, err
		}
	}
	opt.Grouping = decode.GroupingOf(new(d.Layout()))
	if opt.Backend, err = r.open(opt.Work(d.size(), float64(d.Columns()))); err != nil {
		return result{}, err
	}
	if r.mentionAxes(d); test == nil || opt.Auto {
		d.undivided = foldsSplit
	}
	c, err := experiment.Compare(r.Context.Context, d, opt)
	if err != nil {
		return result{}, d.explain(err)
	}
	if r.warn(c.Warnings...); c.Model != nil {
		c.Model.Data = new(d.Layout())
		if _, err := c.Model.Decoder(); err != nil {
			return result{}, fmt.Errorf("%s cannot be saved: %w", opt.Save, err)
		}
		if err := r.commit(c.Model.Save); err != nil {
			return result{}, err
		}
		if opt.Grouping.Target == decode.TargetValue {
			r.warn("the saved model takes each bin for a class, so of what evaluate reports only the errors mean anything")
		}
		r.notes = append(r.notes, fmt.Sprintf("wrote the filters of %s to %s", opt.Save, r.String("output")))
	}
	r.page = func() (*report.Page, error) { return report.Comparison(c, new(d.Layout()), r.picture()) }
	return result{comparisonKeys(c), func(w io.Writer) { comparisonTable(w, c) }}, nil
}

// comparisonKeys gives a method that failed an error, and null for its results.
func comparisonKeys(c *experiment.Comparison) map[string]any {
	var methods []map[string]any
	for _, o := range c.Methods {
		keys := map[string]any{"name": o.Method, "seconds": nil, "gaussian": nil, "knn": nil}
		if o.Err != nil {
			keys["error"] = o.Err.Error()
		} else {
			o.Gaussian.Confusion, o.KNN.Confusion = nil, nil
			keys["seconds"], keys["gaussian"], keys["knn"] = o.Seconds, metricKeys(o.Gaussian), metricKeys(o.KNN)
			keys["filters"], keys["noise"] = o.Fits[0].Outputs(), o.Fits[0].Noise
			if choice := o.Fits[0].Choice; choice != nil {
				keys["auto"] = choice.Chosen.Setting
			}
		}
		methods = append(methods, keys)
	}
	return map[string]any{"methods": methods, "classes": c.Classes, "samples": c.Samples, "folds": c.Folds}
}

func comparisonTable(w io.Writer, c *experiment.Comparison) {
	type column struct {
		decoder, name string
		value         func(experiment.Outcome) float64
	}
	columns := []column{
		{"Gaussian", "accuracy", func(o experiment.Outcome) float64 { return o.Gaussian.Accuracy }},
		{"Gaussian", "by sequence", func(o experiment.Outcome) float64 { return sequenceAccuracy(o.Gaussian) }},
		{"Gaussian", "NLL", func(o experiment.Outcome) float64 { return o.Gaussian.NLL }},
		{"Gaussian", "MSE", func(o experiment.Outcome) float64 { return o.Gaussian.MSE }},
		{"Gaussian", "MAE", func(o experiment.Outcome) float64 { return o.Gaussian.MAE }},
		{"kNN", "accuracy", func(o experiment.Outcome) float64 { return o.KNN.Accuracy }},
		{"kNN", "by sequence", func(o experiment.Outcome) float64 { return sequenceAccuracy(o.KNN) }},
		{"kNN", "MSE", func(o experiment.Outcome) float64 { return o.KNN.MSE }},
		{"kNN", "MAE", func(o experiment.Outcome) float64 { return o.KNN.MAE }},
	}
	done := c.Methods[slices.IndexFunc(c.Methods, func(o experiment.Outcome) bool { return o.Err == nil })]
	columns = slices.DeleteFunc(columns, func(c column) bool { return number(c.value(done)).undefined() })
	last := ""
	tableRow(w, "\t\t", columns, func(c column) any {
		if c.decoder == last {
			return ""
		}
		last = c.decoder
		return last
	})
	tableRow(w, "method\tfeatures\tseconds", columns, func(c column) any { return c.name })
	for _, o := range c.Methods {
		if o.Err != nil {
			line(w, "%s%s\tfailed: %v", o.Method, strings.Repeat("\t-", 2+len(columns)), o.Err)
			continue
		}
		name := fmt.Sprintf("%s\t%d\t%.3f", o.Method, o.Fits[0].Outputs(), o.Seconds)
		tableRow(w, name, columns, func(c column) any { return number(c.value(o)) })
	}
	if c.Folds > 0 {
		line(w, "\nScored on %d rows in %s, at a noise of %.3g in the first. Seconds are those of one fit.",
			done.Gaussian.Rows, plural.Count(c.Folds, "fold"), done.Fits[0].Noise)
	} else {
		line(w, "\nFitted to %d rows and scored on %s, at a noise of %.3g.",
			c.Samples, plural.Count(done.Gaussian.Rows, "other"), done.Fits[0].Noise)
	}
	for _, o := range c.Methods {
		if o.Err == nil && o.Fits[0].Choice != nil {
			t := o.Fits[0].Choice.Chosen
			line(w, "%s chose%s: scaling %s, distance %s, noise %g, refine steps %d.",
				o.Method, map[bool]string{true: " in the first"}[c.Folds > 0], t.Scaling, t.Distance, t.Noise, t.RefineSteps)
		}
	}
}

func sequenceAccuracy(m decode.Metrics) float64 {
	if m.Sequences == nil {
		return math.NaN()
	}
	return m.Sequences.Accuracy
}
