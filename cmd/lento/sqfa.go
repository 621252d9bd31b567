package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/sqfa"
)

func sqfaFitCommand() *cli.Command {
	const objective, search, statistics = "Objective", "Search", "From class statistics, in place of DATA"
	return &cli.Command{
		Name:      "fit",
		Usage:     "find the filters whose outputs differ most between classes",
		ArgsUsage: "DATA... --labels L -o MODEL",
		Description: "By default maximises the sum, over pairs of classes, of the squared affine-invariant distance between the\n" +
			"second moments of their features. For the best classifier, use 'tune'. Then 'predict' and 'evaluate'\n" +
			"apply the model to new rows, and 'compare' cross-validates it beside other methods.\n\n" +
			"Example:\n  lento generate speed -o speed.npz\n  lento sqfa fit speed.npz --filters 4 --noise 0.001 -o filters.npz\n" +
			"  lento sqfa fit speed.npz --auto -o best.npz\n  lento evaluate best.npz speed.npz:X_test --labels y_test",
		Flags: withDataFlags(append(slices.Concat(decoderFlags(), statsFlags()),
			outputFlag("write the model to `MODEL`"),
			&cli.IntFlag{Name: "filters", DefaultText: "4", Usage: "learn `M` filters"},
			switchFlag("", "auto", "choose on held-out rows the scaling, distance, noise and refinement that no flag fixes"),
			switchFlag("", "no-scaling", "in an automatic choice, neither centre nor standardise"),
			switchFlag("", "no-refine", "in an automatic choice, do not refine"),
			switchFlag("", "refine", "go on from SQFA's filters on AMA-Gauss's loss"),
			&cli.IntFlag{Name: "refine-steps", DefaultText: strconv.Itoa(sqfa.DefaultRefineSteps), Usage: "refine for at most `N` steps"},
			switchFlag("", "center", "subtract the mean of all rows first"),
			switchFlag("", "standardize", "centre the columns and give them unit variance first"),
			&cli.Float64Flag{Name: "contrast", DefaultText: "none", Usage: "then divide each row x by sqrt(|x|^2 + `C`)"},
			switchFlag("", "show-distances", "print the distance between each two classes"),
			&cli.StringFlag{Name: "save-distances", Usage: "write those distances to `FILE`, a .npy or .csv file"},

			&cli.Float64Flag{Category: objective, Name: "noise", DefaultText: "0.3% of the total variance",
				Usage: "add the variance `V` to each feature"},
			withDistances(&cli.StringFlag{Category: objective, Name: "distance", DefaultText: sqfa.AffineInvariant,
				Usage: "sum the distance `D`: affine-invariant, log-euclidean, fisher-rao, bhattacharyya, hellinger or mahalanobis"}),
			switchFlag(objective, "squared", "sum the squares of the distances; the default for affine-invariant"),
			switchFlag(objective, "unsquared", "sum the distances themselves; the default for the others"),
			&cli.StringFlag{Category: objective, Name: "shrinkage",
				Usage: "shrink each class's covariance towards a sphere by `S`: oas, or a share from 0 to 1"},

			&cli.IntFlag{Category: search, Name: "restarts", DefaultText: fmt.Sprintf("%d, or 0 with --start", sqfa.DefaultRestarts),
				Usage: "try `R` random starts besides those from the data"},
			&cli.StringFlag{Category: search, Name: "start", Usage: "start from the filters in `FILE`: a model, or a matrix"},
			switchFlag(search, "rough", "end each climb early and make no random starts, as the trials of 'sqfa tune' do"),
			switchFlag(search, "pairwise", "learn the filters two at a time, with the earlier ones frozen"),
			switchFlag(search, "unmix", "end with the common spatial patterns in the filters' span, for 'transform --by-sequence'"),
			switchFlag(search, "orthogonal", "keep the filters orthogonal"),
			&cli.IntFlag{Category: search, Name: "lda", Usage: "take the first `K` filters from linear discriminant analysis"},
			withWords(&cli.StringFlag{Category: search, Name: "optimizer", DefaultText: sqfa.LBFGS, Usage: "climb by `lbfgs` or nadam"},
				sqfa.LBFGS, sqfa.NAdam),
			&cli.IntFlag{Category: search, Name: "steps", DefaultText: strconv.Itoa(sqfa.DefaultSteps), Usage: "take `N` steps of nadam"},
			&cli.Float64Flag{Category: search, Name: "rate", DefaultText: fmt.Sprint(sqfa.DefaultRate),
				Usage: "give nadam the learning rate `R`"},

			&cli.StringFlag{Category: statistics, Name: "moments", Usage: "read second moments, classes x n x n, from `DATA`"},
			&cli.StringFlag{Category: statistics, Name: "covariances", Usage: "or covariances, from `DATA`"},
			&cli.StringFlag{Category: statistics, Name: "means", Usage: "read the means, classes x n, from `DATA`"},
			&cli.StringFlag{Category: statistics, Name: "counts", Usage: "read each class's number of rows from `DATA`"},
		)...),
		Action: action(runSQFAFit),
	}
}

func withDistances(flag documentedFlag) cli.Flag { return withWords(flag, sqfa.Distances()...) }

func readSQFAFlags(r *run, o *lento.SQFA) error {
	take(r, "filters", &o.Filters)
	take(r, "seed", &o.Seed)
	take(r, "auto", &o.Auto)
	take(r, "no-scaling", &o.NoScaling)
	take(r, "no-refine", &o.NoRefine)
	take(r, "refine-steps", &o.RefineSteps)
	o.Refine = r.Bool("refine") || r.IsSet("refine-steps")
	take(r, "center", &o.Center)
	take(r, "standardize", &o.Standardize)
	take(r, "contrast", &o.Contrast)
	takeText(r, "save-distances", &o.SaveDistances)
	for _, name := range []string{"contrast", "rate"} {
		if r.IsSet(name) && r.Float64(name) == 0 {
			return usagef("--%s must be above 0, if only a little", name)
		}
	}
	readSearchFlags(r, o)
	rule, errRule := r.decoderRule(decode.Rule{Method: o.Decoder, Neighbours: o.Neighbours, Priors: o.Priors, Temperature: o.Temperature})
	o.Decoder, o.Neighbours, o.Priors, o.Temperature = rule.Method, rule.Neighbours, rule.Priors, rule.Temperature
	return cmp.Or(readObjectiveFlags(r, o), r.atLeast(1, "filters", "steps", "refine-steps"),
		r.notEmpty("start", "save-distances"), errRule)
}

func readObjectiveFlags(r *run, o *lento.SQFA) (err error) {
	takeOptional(r, "noise", &o.Noise)
	takeText(r, "distance", &o.Distance)
	takeOptional(r, "squared", &o.Squared)
	if r.Bool("unsquared") {
		if r.Bool("squared") {
			return usagef("--squared and --unsquared exclude each other")
		}
		o.Squared = new(false)
	}
	switch text := r.String("shrinkage"); {
	case !r.IsSet("shrinkage"):
	case text == "oas":
		o.OAS, o.Shrinkage = true, 0
	default:
		o.OAS = false
		if o.Shrinkage, err = strconv.ParseFloat(text, 64); err != nil {
			return usagef("--shrinkage must be oas, or a share from 0 to 1, not %q", text)
		}
	}
	return nil
}

func readSearchFlags(r *run, o *lento.SQFA) {
	takeOptional(r, "restarts", &o.Restarts)
	takeText(r, "start", &o.StartFile)
	take(r, "rough", &o.Rough)
	take(r, "unmix", &o.Unmix)
	take(r, "pairwise", &o.Pairwise)
	take(r, "orthogonal", &o.Orthogonal)
	take(r, "lda", &o.LDA)
	takeText(r, "optimizer", &o.Optimizer)
	if o.Optimizer != sqfa.NAdam {
		o.Steps, o.Rate = 0, 0 // any that a statistics file records were for nadam
	}
	take(r, "steps", &o.Steps)
	take(r, "rate", &o.Rate)
}

// classFileFlags name the files of class statistics, which take the place of the data.
var classFileFlags = []string{"moments", "covariances", "means", "counts"}

func runSQFAFit(r *run) (result, error) {
	i := slices.IndexFunc(classFileFlags, r.IsSet)
	switch {
	case i < 0 || r.IsSet("complete") && !r.IsSet("stats"):
		return fitRowsOrStatistics(r, readSQFAFlags)
	case r.IsSet("stats"):
		return result{}, usagef("--stats and --%s exclude each other", classFileFlags[i])
	case r.NArg() > 0:
		return result{}, usagef("class statistics take the place of the data, so %q is too much", r.Args().First())
	}
	for _, name := range []string{
		"sequence", "group-by", "time", "columns", "rows", "where", "missing", "max-gap", "shape", "transpose", "colour",
		"row-weights", "log-weights", "angles", "degrees",
	} {
		if r.IsSet(name) {
			return result{}, usagef("--%s needs the rows, which class statistics do not hold", name)
		}
	}
	var method lento.SQFA
	if err := cmp.Or(readSQFAFlags(r, &method), r.notEmpty(classFileFlags...), r.needOutput()); err != nil {
		return result{}, err
	}
	files := lento.ClassFiles{
		Moments: r.String("moments"), Covariances: r.String("covariances"), Means: r.String("means"), Counts: r.String("counts"),
		Labels: r.String("labels"), ClassValues: r.String("class-values"), Axes: r.String("axes"), Virtual: virtualFiles(r.ctx),
	}
	return r.fitResult(lento.FitClasses(r.ctx, files, method, r.settings))
}
