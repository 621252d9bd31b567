package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/sfa"
)

func sfaCommand() *cli.Command {
	return &cli.Command{
		Name: "sfa", Usage: "Slow Feature Analysis",
		Subcommands: []*cli.Command{sfaFitCommand(), withReport(sfaTimescalesCommand()), sfaFormsCommand()},
	}
}

func sfaFitCommand() *cli.Command {
	return &cli.Command{
		Name:      "fit",
		Usage:     "find the slowest features of one or more sequences",
		ArgsUsage: "DATA... -o MODEL",
		Description: "Each file is a sequence of rows in time order. No pair of rows crosses a file or a missing row.\n" +
			"With --labels the model also gets a decoder, for predict and evaluate.\n\n" +
			"Example:\n  lento generate cosines -o cosines.npz\n  lento sfa fit cosines.npz --pca 10 --expansion qexp -o slow.npz",
		Flags: withLabelFlags(slices.Concat([]cli.Flag{
			outputFlag("write the model to `MODEL`"),
			&cli.IntFlag{Name: "lag", Value: 1, Usage: "pair rows that lie `L` apart"},
		}, featureFlags(), ticaFlags(), statsFlags())...),
		Action: action(orFromStatistics(runSFAFit, runSFAFromStatistics)),
	}
}

// featureFlags returns the flags that say among which functions of the rows to look for slow ones.
func featureFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "features", DefaultText: "10, or the rank if that is less", Usage: "keep the `K` slowest features"},
		&cli.StringFlag{Name: "expansion", Value: "identity", Usage: "expand rows by `E`: " + expansionNames},
		&cli.StringFlag{Name: "input", Value: string(sfa.Standardized),
			Usage: "make rows `standardized`, whitened or raw before an expansion that is no polynomial"},
		&cli.IntFlag{Name: "pca", DefaultText: "all", Usage: "reduce rows to `D` principal components before the expansion"},
		&cli.StringFlag{Name: "pca-on", DefaultText: "standardized for tables, given for arrays",
			Usage: "take the components of `standardized` columns, or of the given ones"},
		&cli.IntFlag{Name: "delays", Usage: "stack `D` earlier rows onto each row"},
	}
}

// featureOptions reads featureFlags and those of TICA.
func (r *run) featureOptions(tica bool) (sfa.Options, error) {
	c := r.Context
	e, err := expansion.Parse(c.String("expansion"))
	opt := sfa.Options{
		Features: c.Int("features"), Expansion: e, Input: sfa.Input(c.String("input")), PCA: c.Int("pca"), Delays: c.Int("delays"),
	}
	var errTICA error
	opt.TICA, errTICA = ticaOptions(c, tica)
	return opt, cmp.Or(oneOf(c, "pca-on", "standardized", "given"), asUsage(err), errTICA,
		atLeast(c, 1, "features", "pca"), atLeast(c, 0, "delays"), asUsage(opt.Validate()))
}

func (r *run) sfaOptions() (sfa.Options, error) {
	opt, err := r.featureOptions(r.Bool("tica"))
	labels, errLabels := r.labelOptions()
	opt.Lag, opt.Labels = r.Int("lag"), labels
	return opt, cmp.Or(err, errLabels, atLeast(r.Context, 1, "lag"), asUsage(opt.Validate()))
}

func (r *run) pcaStandardized(layout dataset.Layout) bool {
	return r.String("pca-on") == "standardized" || r.String("pca-on") == "" && layout.Table
}

// prepareSFA completes the options from the data, with a backend for fits at so many lags.
func (r *run) prepareSFA(opt *sfa.Options, d *data, lags int) (err error) {
	opt.PCAStandardized = r.pcaStandardized(d.Layout())
	dim := float64(opt.Dim(d.Columns()))
	if work := float64(lags) * dim * dim * (d.size() + dim); r.Command.Name == "fit" {
		opt.Backend, opt.Extra, err = r.openAll(work)
	} else {
		opt.Backend, err = r.open(work)
	}
	return err
}

func runSFAFit(r *run) (result, error) {
	opt, err := r.sfaOptions()
	if err != nil {
		return result{}, err
	}
	d, err := r.openSequences(opt.Labels)
	if err != nil {
		return result{}, err
	}
	if err := r.prepareSFA(&opt, d, 1); err != nil {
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
	if m.Options.TICA != nil {
		keys["eigenvalues"], keys["timescales"] = m.Eigenvalues(), numbers(m.Timescales())
	}
	return describeLabels(result{keys, func(w io.Writer) {
		line(w, "samples\t%d\npairs\t%d\nexpansion\t%s\nrank\t%d of %d", m.Samples, m.Pairs, m.Expansion.Label(), m.Rank, m.Dim)
		if m.Options.TICA != nil {
			ticaTable(w, m)
		} else {
			deltaTable(w, m.Delta)
		}
	}}, m.Options.Labels, m.Decoder)
}

func loadSFA(path string) (loaded, error) {
	m, err := sfa.Load(path)
	if err != nil {
		return loaded{}, err
	}
	l := loaded{features: m, rowWork: mapWork(&m.Map), data: m.Data, decoder: m.Decoder, warnings: m.Warnings, result: sfaResult(m)}
	l.slowness = func(r *run, b backend.Backend, src dataset.Source, decoder *decode.Decoder) (result, *decode.Metrics, error) {
		m.Decoder = decoder
		e, err := m.Evaluate(r.Context.Context, b, src)
		return r.slownessResult(e, m.Delta), e.Metrics, err
	}
	return l, nil
}
