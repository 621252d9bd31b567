package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sqfa"
)

func sqfaFitCommand() *cli.Command {
	return &cli.Command{
		Name:      "fit",
		Usage:     "find the filters whose outputs differ most between classes",
		ArgsUsage: "DATA... --labels L -o MODEL",
		Description: "Maximises the sum, over pairs of classes, of the squared affine-invariant distance between the second\n" +
			"moments of their features.\n\n" +
			"Example:\n  lento generate speed -o speed.npz\n  lento sqfa fit speed.npz --filters 4 --noise 0.001 -o filters.npz",
		Flags: withDataFlags(
			outputFlag("write the model to `MODEL`"),
			&cli.IntFlag{Name: "filters", DefaultText: "4", Usage: "learn `M` filters"},
			&cli.Float64Flag{Name: "noise", DefaultText: "0.3% of the total variance", Usage: "add the variance `V` to each feature"},
			&cli.IntFlag{Name: "restarts", Value: sqfa.DefaultRestarts, Usage: "try `R` random starts besides the two from the data"},
			switchFlag("", "center", "subtract the mean of all rows first"),
			switchFlag("", "standardize", "centre the columns and give them unit variance first"),
		),
		Action: action(runSQFAFit),
	}
}

func runSQFAFit(r *run) (result, error) {
	opt := sqfa.Options{
		Filters: r.Int("filters"), Restarts: new(r.Int("restarts")), Seed: r.Uint64("seed"),
		Center: r.Bool("center"), Standardize: r.Bool("standardize"),
		Progress: func(done float64) { r.progress.set("climbing", done) },
	}
	if r.IsSet("noise") {
		opt.Noise = new(r.Float64("noise"))
	}
	if err := cmp.Or(atLeast(r.Context, 1, "filters"), asUsage(opt.Validate())); err != nil {
		return result{}, err
	}
	d, err := r.openTraining(dataset.Options{NeedLabels: true})
	if err != nil {
		return result{}, err
	}
	n := float64(d.Columns())
	if opt.Backend, err = r.open(3 * n * n * d.size()); err != nil { // solving takes about twice as long as the moments
		return result{}, err
	}
	m, err := sqfa.Fit(r.Context.Context, d, opt)
	if err != nil {
		return result{}, d.explain(err)
	}
	m.Data, m.Warnings = new(d.Layout()), r.warn(m.Warnings...)
	if err := r.commit(m.Save); err != nil {
		return result{}, err
	}
	return sqfaResult(m), nil
}

func sqfaResult(m *sqfa.Model) result {
	keys := map[string]any{
		"classes": m.Classes, "samples": m.Samples, "filters": m.Options.Filters, "noise": m.Noise,
		"objective": m.Objective, "converged": m.Converged, "labels": m.Labels,
	}
	return result{keys, func(w io.Writer) {
		line(w, "classes\t%d\nsamples\t%d\nfilters\t%d\nnoise\t%.6g", m.Classes, m.Samples, m.Options.Filters, m.Noise)
		line(w, "objective\t%.9g\nfor each pair\t%.6g", m.Objective, m.Objective/float64(m.Classes*(m.Classes-1)/2))
		line(w, "converged\t%t", m.Converged)
	}}
}
