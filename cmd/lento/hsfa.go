package main

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/sfa/hierarchy"
)

func hsfaCommand() *cli.Command {
	return &cli.Command{Name: "hsfa", Usage: "hierarchical Slow Feature Analysis, for pictures and wide signals", Subcommands: []*cli.Command{
		{
			Name:      "fit",
			Usage:     "train a network of SFA nodes, layer by layer",
			ArgsUsage: "DATA... -o MODEL",
			Description: "Each file or folder is a sequence of frames; without --colour, pictures are read as grey. A network\n" +
				"is a preset, or a file with a line for each layer, as 'lento hsfa network' prints it.\n\n" +
				"Example:\n  lento generate position -o position.npz\n" +
				"  lento hsfa fit position.npz --labels y -o network.npz\n  lento evaluate network.npz position.npz:X_test --labels y_test",
			Flags:  withLabelFlags(slices.Concat(networkFlags(), statsFlags(), networkTrainingFlags())...),
			Action: action(func(r *run) (result, error) { return fitRowsOrStatistics(r, readHSFAFlags) }),
		},
		hsfaTuneCommand(),
		{
			Name:      "network",
			Usage:     "print a network as a file to edit, with the size of each layer",
			ArgsUsage: "--shape HxW",
			Description: "A layer is a line such as\n" +
				"  field=8x8 stride=4 pca=20 expansion=qexp/q2 outputs=16 clip=4 noise=0.05 weights=shared\n" +
				"with overlap=N in place of the stride, or sfa=N in place of the pca, if you like. It needs a field, and pca,\n" +
				"sfa or outputs. The last has one node: field=all.\n\n" +
				"Example:\n  lento hsfa network --shape 64x48x3 > network.txt",
			Flags:  append(networkFlags(), &cli.StringFlag{Name: "shape", Usage: "take frames of `HxW`, HxWxC or a length"}),
			Action: action(runHSFANetwork),
		},
	}}
}

func networkFlags() []cli.Flag {
	const own = "the network's"
	return []cli.Flag{
		withWords(&cli.StringFlag{Name: "network", Value: "auto",
			Usage: "use the file or the preset `NAME`: " + strings.Join(hierarchy.Presets(), ", ")}, hierarchy.Presets()...),
		withExpansions(&cli.StringFlag{Name: "expansion", DefaultText: own, Usage: "expand by `E` in every layer: " + expansionNames}),
		&cli.IntFlag{Name: "features", DefaultText: own, Usage: "give the top node `K` outputs"},
		&cli.Float64Flag{Name: "clip", DefaultText: own, Usage: "limit every layer's outputs to the magnitude `V`; 0 for no limit"},
		&cli.Float64Flag{Name: "noise", DefaultText: own, Usage: "train with noise of deviation `S` after every expansion"},
		withWords(&cli.StringFlag{Name: "weights", DefaultText: own, Usage: "give the nodes of each layer `shared` or separate weights"},
			"shared", "separate"),
		withWords(&cli.StringFlag{Name: "channels", DefaultText: "none of two axes, the shorter end of three",
			Usage: "take the `first` or the last axis of a frame as its channels"}, hierarchy.ChannelsFirst, hierarchy.ChannelsLast),
	}
}

// readNetworkFlags reads networkFlags.
func readNetworkFlags(r *run, o *lento.HSFA) error {
	if r.IsSet("expansion") {
		e, err := expansion.Parse(r.String("expansion"))
		if err != nil {
			return asUsage(err)
		}
		o.Expansion = &e
	}
	return readLayerFlags(r, o)
}

// readLayerFlags reads networkFlags, but for the expansion.
func readLayerFlags(r *run, o *lento.HSFA) error {
	takeText(r, "network", &o.NetworkName)
	take(r, "features", &o.Features)
	takeOptional(r, "clip", &o.Clip)
	takeOptional(r, "noise", &o.Noise)
	takeText(r, "channels", &o.Channels)
	if r.IsSet("weights") {
		o.Shared = new(r.String("weights") == "shared")
	}
	return cmp.Or(r.oneOfItsWords("channels", "weights"), r.notEmpty("network"), r.atLeast(1, "features"))
}

func networkTrainingFlags() []cli.Flag {
	return []cli.Flag{
		outputFlag("write the model to `MODEL`"),
		&cli.IntFlag{Name: "lag", Value: 1, Usage: "pair frames that lie `L` apart"},
		&cli.IntFlag{Name: "cache", Value: hierarchy.DefaultCache >> 20, Usage: "keep up to `MB` of one layer's outputs for the next"},
	}
}

// readNetworkTrainingFlags reads networkTrainingFlags, and the flags of labels.
func readNetworkTrainingFlags(r *run, o *lento.HSFA) error {
	take(r, "lag", &o.Lag)
	if r.IsSet("cache") {
		const maxMegabytes, noCache = 1 << 40, -1
		o.Cache = cmp.Or(min(int64(r.Int("cache")), maxMegabytes)<<20, noCache)
	}
	return cmp.Or(readLabelFlags(r, &o.Labels), r.atLeast(1, "lag"), r.atLeast(0, "cache"))
}

func readHSFAFlags(r *run, o *lento.HSFA) error {
	return cmp.Or(readNetworkTrainingFlags(r, o), readNetworkFlags(r, o))
}

func runHSFANetwork(r *run) (result, error) {
	if !r.IsSet("shape") {
		return result{}, usagef("give the size of a frame, as in --shape 32x32, 48x64x3 or 1000")
	}
	var method lento.HSFA
	axes, err := dataset.ParseShape(r.String("shape"))
	if err := cmp.Or(r.needArgs(0, 0), err, readNetworkFlags(r, &method)); err != nil {
		return result{}, err
	}
	plan, err := lento.PlanNetwork(r.ctx, axes, method, r.settings)
	if err != nil {
		return result{}, err
	}
	return result{value: plan, outcome: plan.Outcome, table: func(w io.Writer) {
		line(w, "# For frames of %s", plan.Input)
		for i, text := range slices.Collect(strings.Lines(plan.Network.String())) {
			size := plan.Layers[i]
			line(w, "%s\t# %d x %d x %d", strings.TrimSpace(text), size.Grid[0], size.Grid[1], size.Outputs)
		}
	}}, nil
}

func networkTable(w io.Writer, m *hierarchy.Model) {
	labelTable(w, m.Options.Labels, m.Decoder)
	line(w, "samples\t%d\npairs\t%d\ninput\t%s", m.Samples, m.Pairs, m.Options.Shape)
	line(w, "\nlayer\tnodes\tfield\tstride\tinputs\treduced\texpanded\toutputs\tweights\texpansion\tfirst delta\tlast")
	for i, l := range m.Layers {
		weights := "separate"
		if m.Options.Network[i].Shared {
			weights = "shared"
		}
		line(w, "%d\t%dx%d\t%dx%d\t%dx%d\t%d\t%d\t%d\t%d\t%s\t%s\t%.4g\t%.4g", i+1, l.Grid[0], l.Grid[1], l.Field[0], l.Field[1],
			l.Stride[0], l.Stride[1], l.Inputs, l.Reduced, l.Dim, l.Outputs, weights, m.Options.Network[i].Expansion.Label(),
			l.Delta[0], l.Delta[len(l.Delta)-1])
	}
	deltaTable(w, m.Delta)
}
