package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/sfa"
)

func sfaFitCommand() *cli.Command {
	return &cli.Command{
		Name:      "fit",
		Usage:     "find the slowest features of one or more sequences",
		ArgsUsage: "DATA... -o MODEL",
		Description: "Each file is a sequence of rows in time order. No pair of rows crosses a file or a missing row.\n\n" +
			"Example:\n  lento generate cosines -o cosines.npz\n  lento sfa fit cosines.npz --pca 10 --expansion qexp -o slow.npz",
		Flags: withDataFlags(
			outputFlag("write the model to `MODEL`"),
			&cli.IntFlag{Name: "features", DefaultText: "10, or the rank if that is less", Usage: "keep the `K` slowest features"},
			&cli.StringFlag{Name: "expansion", Value: "identity", Usage: "expand rows by `E`: " + expansionNames},
			&cli.StringFlag{Name: "input", Value: string(sfa.Standardized),
				Usage: "make rows `standardized`, whitened or raw before an expansion that is no polynomial"},
			&cli.IntFlag{Name: "pca", DefaultText: "all", Usage: "reduce rows to `D` principal components before the expansion"},
			&cli.StringFlag{Name: "pca-on", DefaultText: "standardized for tables, given for arrays",
				Usage: "take the components of `standardized` columns, or of the given ones"},
			&cli.IntFlag{Name: "lag", Value: 1, Usage: "pair rows that lie `L` apart"},
			&cli.IntFlag{Name: "delays", Usage: "stack `D` earlier rows onto each row"},
		),
		Action: action(runSFAFit),
	}
}

func sfaOptions(c *cli.Context) (sfa.Options, error) {
	e, err := expansion.Parse(c.String("expansion"))
	opt := sfa.Options{
		Features: c.Int("features"), Expansion: e, Input: sfa.Input(c.String("input")),
		PCA: c.Int("pca"), Lag: c.Int("lag"), Delays: c.Int("delays"),
	}
	if on := c.String("pca-on"); on != "" && on != "standardized" && on != "given" {
		return opt, usagef("--pca-on takes standardized or given, not %q", on)
	}
	return opt, cmp.Or(asUsage(err), atLeast(c, 1, "features", "pca", "lag"), atLeast(c, 0, "delays"), asUsage(opt.Validate()))
}

func runSFAFit(r *run) (result, error) {
	opt, err := sfaOptions(r.Context)
	if err != nil {
		return result{}, err
	}
	d, err := r.openTraining(dataset.Options{})
	if err != nil {
		return result{}, err
	}
	opt.PCAStandardized = r.String("pca-on") == "standardized" || r.String("pca-on") == "" && d.Layout().Table
	dim := float64(opt.Dim(d.Columns()))
	if opt.Backend, err = r.open(dim * dim * (d.size() + dim)); err != nil {
		return result{}, err
	}
	m, err := sfa.Fit(r.Context.Context, d, opt)
	if err != nil {
		return result{}, d.explain(err)
	}
	m.Data, m.Warnings = new(d.Layout()), r.warn(m.Warnings...)
	if err := r.commit(m.Save); err != nil {
		return result{}, err
	}
	return sfaResult(m), nil
}

func sfaResult(m *sfa.Model) result {
	keys := map[string]any{"samples": m.Samples, "pairs": m.Pairs, "dim": m.Dim, "rank": m.Rank, "delta": m.Delta}
	return result{keys, func(w io.Writer) {
		line(w, "samples\t%d\npairs\t%d\nexpansion\t%s\nrank\t%d of %d", m.Samples, m.Pairs, m.Expansion, m.Rank, m.Dim)
		line(w, "\nfeature\tdelta")
		for i, delta := range m.Delta {
			line(w, "%d\t%.10g", i+1, delta)
		}
	}}
}
