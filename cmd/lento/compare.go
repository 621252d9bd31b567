package main

import (
	"cmp"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/experiment"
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
			withWords(&cli.StringSliceFlag{Name: "methods", DefaultText: "all",
				Usage: "compare the methods in `LIST`: pca, fa, kpca, lda, gev, gapca, ama, sqfa"}, baseline.Methods()...),
			&cli.StringSliceFlag{Name: "test", Usage: "score on `DATA`, which is read like the training data; may be repeated"},
			&cli.StringFlag{Name: "test-labels", DefaultText: "where the training data has its own", Usage: "take its labels from `L`"},
			&cli.StringFlag{Name: "test-rows", Usage: "score on its rows in `LIST`, or without --test on those of the same data"},
			&cli.StringFlag{Name: "test-where", Usage: "score on its rows that pass `TEST`, or without --test on those of the same data"},
			&cli.IntFlag{Name: "folds", Value: experiment.DefaultFolds, Usage: "cross-validate in `K` folds, even if there is an X_test"},
			&cli.IntFlag{Name: "filters", DefaultText: "4", Usage: "find `M` features"},
			&cli.Float64Flag{Name: "noise", DefaultText: "0.3% of the total variance", Usage: "add the variance `V` to each feature"},
			switchFlag("", "center", "subtract the mean of the training rows first"),
			switchFlag("", "standardize", "centre the columns and give them unit variance first"),
			withDistances(&cli.StringFlag{Name: "distance", DefaultText: sqfa.AffineInvariant,
				Usage: "let sqfa use the distance `D`, as in 'sqfa fit'"}),
			switchFlag("", "auto", "let sqfa choose its scaling, distance, noise and refinement within each set of training rows"),
			&cli.StringFlag{Name: "shrinkage", Usage: "shrink the classes' covariances by `S` in lda, gev, gapca, sqfa: oas or a share"},
			&cli.IntFlag{Name: "neighbours", Aliases: []string{"neighbors"}, Value: decode.DefaultNeighbours,
				Usage: "let `K` neighbours vote"},
			kernelRowsFlag(),
			withWords(&cli.StringFlag{Name: "save", DefaultText: "the only one", Usage: "write the filters of `METHOD` to -o"},
				baseline.Methods()...),
			outputFlag("write a method's filters, fitted to all training rows, to `MODEL`"),
		),
		Action: action(runCompare),
	}
}

func kernelRowsFlag() cli.Flag {
	return &cli.IntFlag{Name: "kernel-rows", Value: baseline.DefaultKernelRows,
		Usage: "keep kpca exact up to `N` rows, memory permitting"}
}

func compareOptions(r *run) (opt lento.CompareOptions, err error) {
	var fit lento.SQFA // compare takes some of the flags of sqfa fit
	if err := readSQFAFlags(r, &fit); err != nil {
		return opt, err
	}
	opt.Options = baseline.Options{
		Filters: fit.Filters, Noise: fit.Noise, Center: fit.Center, Standardize: fit.Standardize, Seed: fit.Seed,
		Distance: fit.Distance, Auto: fit.Auto, Shrinkage: fit.Shrinkage, OAS: fit.OAS, KernelRows: r.Int("kernel-rows"),
	}
	opt.Neighbours, opt.Save = fit.Neighbours, baseline.Method(strings.ToLower(r.String("save")))
	take(r, "folds", &opt.Folds)
	for _, name := range r.StringSlice("methods") {
		opt.Methods = append(opt.Methods, baseline.Method(strings.ToLower(strings.TrimSpace(name))))
	}
	opt.TestFiles, opt.TestLabels = r.StringSlice("test"), r.String("test-labels")
	opt.TestRows, opt.TestWhere = r.String("test-rows"), r.String("test-where")
	if (opt.Save != "" || r.IsSet("output")) && r.settings.Output == "" {
		return opt, usagef("--save needs -o MODEL")
	}
	return opt, cmp.Or(r.needArgs(1, -1), r.atLeast(2, "folds", "kernel-rows"))
}

func runCompare(r *run) (result, error) {
	opt, err := compareOptions(r)
	if err != nil {
		return result{}, err
	}
	c, err := lento.Compare(r.ctx, r.data(r.Args().Slice()), opt, r.settings)
	if err != nil {
		return result{}, err
	}
	return tabulatedResult(c, c.Outcome), nil
}
