package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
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
			"second moments of their features. For the best classifier, use --auto. Then 'predict' and 'evaluate'\n" +
			"apply the model to new rows, and 'compare' cross-validates it beside other methods.\n\n" +
			"Example:\n  lento generate speed -o speed.npz\n  lento sqfa fit speed.npz --filters 4 --noise 0.001 -o filters.npz\n" +
			"  lento sqfa fit speed.npz --auto -o best.npz\n  lento evaluate best.npz speed.npz:X_test --labels y_test",
		Flags: withDataFlags(append(slices.Concat(decoderFlags(), statsFlags()),
			outputFlag("write the model to `MODEL`"),
			&cli.IntFlag{Name: "filters", DefaultText: "4", Usage: "learn `M` filters"},
			switchFlag("", "auto", "choose on held-out rows the scaling, distance, noise and refinement that no flag fixes"),
			switchFlag("", "no-scaling", "with --auto, neither centre nor standardise"),
			switchFlag("", "no-refine", "with --auto, do not refine"),
			switchFlag("", "refine", "go on from SQFA's filters on AMA-Gauss's loss"),
			&cli.IntFlag{Name: "refine-steps", DefaultText: strconv.Itoa(sqfa.DefaultRefineSteps), Usage: "refine for at most `N` steps"},
			switchFlag("", "center", "subtract the mean of all rows first"),
			switchFlag("", "standardize", "centre the columns and give them unit variance first"),
			&cli.Float64Flag{Name: "contrast", DefaultText: "none", Usage: "then divide each row x by sqrt(|x|^2 + `C`)"},
			switchFlag("", "show-distances", "print the distance between each two classes"),
			&cli.StringFlag{Name: "save-distances", Usage: "write those distances to `FILE`, a .npy or .csv file"},

			&cli.Float64Flag{Category: objective, Name: "noise", DefaultText: "0.3% of the total variance",
				Usage: "add the variance `V` to each feature"},
			&cli.StringFlag{Category: objective, Name: "distance", DefaultText: sqfa.AffineInvariant,
				Usage: "sum the distance `D`: affine-invariant, log-euclidean, fisher-rao, bhattacharyya, hellinger or mahalanobis"},
			switchFlag(objective, "squared", "sum the squares of the distances; the default for affine-invariant"),
			switchFlag(objective, "unsquared", "sum the distances themselves; the default for the others"),
			&cli.StringFlag{Category: objective, Name: "shrinkage",
				Usage: "shrink each class's covariance towards a sphere by `S`: oas, or a share from 0 to 1"},

			&cli.IntFlag{Category: search, Name: "restarts", DefaultText: fmt.Sprintf("%d, or 0 with --start", sqfa.DefaultRestarts),
				Usage: "try `R` random starts besides those from the data"},
			&cli.StringFlag{Category: search, Name: "start", Usage: "start from the filters in `FILE`: a model, or a matrix"},
			switchFlag(search, "pairwise", "learn the filters two at a time, with the earlier ones frozen"),
			switchFlag(search, "orthogonal", "keep the filters orthogonal"),
			&cli.IntFlag{Category: search, Name: "lda", Usage: "take the first `K` filters from linear discriminant analysis"},
			&cli.StringFlag{Category: search, Name: "optimizer", DefaultText: sqfa.LBFGS, Usage: "climb by `lbfgs` or nadam"},
			&cli.IntFlag{Category: search, Name: "steps", DefaultText: strconv.Itoa(sqfa.DefaultSteps), Usage: "take `N` steps of nadam"},
			&cli.Float64Flag{Category: search, Name: "rate", DefaultText: fmt.Sprint(sqfa.DefaultRate),
				Usage: "give nadam the learning rate `R`"},

			&cli.StringFlag{Category: statistics, Name: "moments", Usage: "read second moments, classes x n x n, from `DATA`"},
			&cli.StringFlag{Category: statistics, Name: "covariances", Usage: "or covariances, from `DATA`"},
			&cli.StringFlag{Category: statistics, Name: "means", Usage: "read the means, classes x n, from `DATA`"},
			&cli.StringFlag{Category: statistics, Name: "counts", Usage: "read each class's number of rows from `DATA`"},
		)...),
		Action: action(orFromStatistics(runSQFAFit, runSQFAFromStatistics)),
	}
}

func (r *run) sqfaOptions() (opt sqfa.Options, err error) {
	opt = sqfa.Options{
		Filters: r.Int("filters"), Seed: r.Uint64("seed"), Distance: r.String("distance"),
		Center: r.Bool("center"), Standardize: r.Bool("standardize"), Contrast: r.Float64("contrast"),
		LDA: r.Int("lda"), Pairwise: r.Bool("pairwise"), Orthogonal: r.Bool("orthogonal"),
		Optimizer: r.String("optimizer"), Steps: r.Int("steps"), Rate: r.Float64("rate"),
		Refine: r.Bool("refine") || r.IsSet("refine-steps"), RefineSteps: r.Int("refine-steps"),
		Auto: r.Bool("auto"), NoScaling: r.Bool("no-scaling"), NoRefine: r.Bool("no-refine"),
		Progress: func(done float64) { r.progress.set("climbing", done) },
	}
	if r.IsSet("noise") {
		opt.Noise = new(r.Float64("noise"))
	}
	if r.IsSet("restarts") {
		opt.Restarts = new(r.Int("restarts"))
	}
	if r.Bool("squared") && r.Bool("unsquared") {
		return opt, usagef("--squared and --unsquared exclude each other")
	} else if r.IsSet("squared") || r.Bool("unsquared") {
		opt.Squared = new(r.Bool("squared"))
	}
	if opt.OAS = r.String("shrinkage") == "oas"; r.IsSet("shrinkage") && !opt.OAS {
		if opt.Shrinkage, err = strconv.ParseFloat(r.String("shrinkage"), 64); err != nil {
			return opt, usagef("--shrinkage must be oas, or a share from 0 to 1, not %q", r.String("shrinkage"))
		}
	}
	for _, name := range []string{"contrast", "rate"} {
		if r.IsSet(name) && r.Float64(name) == 0 {
			return opt, usagef("--%s must be above 0, if only a little", name)
		}
	}
	if err := cmp.Or(atLeast(r.Context, 1, "filters", "steps", "refine-steps"), asUsage(opt.Validate())); err != nil {
		return opt, err
	}
	rule, err := r.decoderRule(decode.Rule{})
	opt.Decoder, opt.Neighbours, opt.Priors = rule.Method, rule.Neighbours, rule.Priors
	return opt, err
}

func runSQFAFit(r *run) (result, error) {
	if slices.ContainsFunc(statisticsFlags, r.IsSet) {
		return r.fitSQFA(r.sqfaFromArrays)
	}
	return r.fitSQFA(r.sqfaFromRows)
}

func (r *run) fitSQFA(fit func(sqfa.Options) (*sqfa.Model, error)) (result, error) {
	opt, err := r.sqfaOptions()
	if err != nil {
		return result{}, err
	}
	m, err := fit(opt)
	if err != nil {
		return result{}, err
	}
	if _, err := m.Decoder(); err != nil {
		return result{}, err
	}
	m.Warnings = r.warn(m.Warnings...)
	if err := r.commit(func(path string) error { return r.saveWithDistances(m, path) }); err != nil {
		return result{}, err
	}
	return sqfaReport(m, r.Bool("show-distances")), nil
}

func (r *run) sqfaFromRows(opt sqfa.Options) (*sqfa.Model, error) {
	d, err := r.openTraining(dataset.Options{NeedLabels: true})
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.readStart(&opt, d.Columns()), r.checkDistances(d.Files())); err != nil {
		return nil, err
	}
	n, effort := float64(d.Columns()), 3.0 // solving takes about twice as long as the moments
	if opt.Auto || opt.Refine {
		effort *= 5
	}
	if opt.Backend, opt.Extra, err = r.openAll(effort * n * n * d.size()); err != nil {
		return nil, err
	}
	if r.mentionAxes(d); opt.Auto {
		d.undivided = foldsSplit
	}
	m, err := sqfa.Fit(r.Context.Context, d, opt)
	if err != nil {
		return nil, d.explain(err)
	}
	m.Data = new(d.Layout())
	return m, nil
}

// mentionAxes speaks up for an array that was read as pictures and may hold trials. Square ones seldom do.
func (r *run) mentionAxes(d *data) {
	shape := d.Layout().Shape
	if info, err := os.Stat(r.Args().First()); err == nil && info.IsDir() {
		return
	}
	if len(shape) != 2 || shape[0] == shape[1] || r.IsSet("axes") || r.IsSet("shape") {
		return
	}
	text := fmt.Sprintf("each %d x %d slice of the array was read as one row, like a picture; for trials whose time steps are "+
		"the rows, give --axes trial,channel,time or --axes trial,time,channel", shape[0], shape[1])
	if d.Rows() < d.Columns() {
		r.warn(text)
	} else {
		r.notes = append(r.notes, text)
	}
}
