package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/sfa"
)

func sfaCommand() *cli.Command {
	return &cli.Command{
		Name: "sfa", Usage: "Slow Feature Analysis",
		Subcommands: []*cli.Command{sfaFitCommand(), sfaTuneCommand(), withReport(sfaTimescalesCommand()), sfaFormsCommand()},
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
			lagFlag(),
		}, featureFlags(), ticaFlags(), statsFlags())...),
		Action: action(func(r *run) (result, error) { return fitRowsOrStatistics(r, readSFAFlags) }),
	}
}

func lagFlag() cli.Flag {
	return &cli.IntFlag{Name: "lag", Value: 1, Usage: "pair rows that lie `L` apart"}
}

// featureFlags returns the flags that say among which functions of the rows to look for slow ones.
func featureFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "features", DefaultText: "10, or the rank if that is less", Usage: "keep the `K` slowest features"},
		withExpansions(&cli.StringFlag{Name: "expansion", Value: "identity", Usage: "expand rows by `E`: " + expansionNames}),
		withWords(&cli.StringFlag{Name: "input", Value: string(sfa.Standardized),
			Usage: "make rows `standardized`, whitened or raw before an expansion that is no polynomial"}, sfa.Standardized, sfa.Whitened, sfa.Raw),
		&cli.IntFlag{Name: "pca", DefaultText: "all", Usage: "reduce rows to `D` principal components before the expansion"},
		withWords(&cli.StringFlag{Name: "pca-on", DefaultText: "standardized for tables, given for arrays",
			Usage: "take the components of `standardized` columns, or of the given ones"}, lento.PCAOnStandardized, lento.PCAOnGiven),
		&cli.IntFlag{Name: "delays", Usage: "stack `D` earlier rows onto each row"},
	}
}

// readFeatureFlags reads featureFlags.
func readFeatureFlags(r *run, o *lento.SFA) (err error) {
	take(r, "pca", &o.PCA)
	if r.IsSet("expansion") {
		o.Expansion, err = expansion.Parse(r.String("expansion"))
	}
	return cmp.Or(readInputFlags(r, o), asUsage(err), r.atLeast(1, "pca"))
}

// readInputFlags reads those of featureFlags that tune does not search over.
func readInputFlags(r *run, o *lento.SFA) error {
	take(r, "features", &o.Features)
	takeText(r, "input", &o.Input)
	takeText(r, "pca-on", &o.PCAOn)
	take(r, "delays", &o.Delays)
	return cmp.Or(r.oneOfItsWords("pca-on"), r.atLeast(1, "features"), r.atLeast(0, "delays"))
}

func readSFAFlags(r *run, o *lento.SFA) error {
	return cmp.Or(readFeatureFlags(r, o), readPairingFlags(r, o))
}

// readPairingFlags reads the flags that say how rows pair up: the lag, and those of TICA and of labels.
func readPairingFlags(r *run, o *lento.SFA) error {
	take(r, "lag", &o.Lag)
	isTICA := o.TICA != nil
	take(r, "tica", &isTICA)
	return cmp.Or(readTICAFlags(r, o, isTICA), readLabelFlags(r, &o.Labels), r.atLeast(1, "lag"))
}

func sfaTable(w io.Writer, m *sfa.Model) {
	labelTable(w, m.Options.Labels, m.Decoder)
	line(w, "samples\t%d\npairs\t%d\nexpansion\t%s\nrank\t%d of %d", m.Samples, m.Pairs, m.Expansion.Label(), m.Rank, m.Dim)
	if m.EffectiveRows > 0 {
		line(w, "effective rows\t%.1f", m.EffectiveRows)
	}
	if m.Options.TICA != nil {
		ticaTable(w, m)
	} else {
		deltaTable(w, m.Delta)
	}
}
