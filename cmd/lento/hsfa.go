package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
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
			Flags: withLabelFlags(append(slices.Concat(networkFlags(), statsFlags()),
				outputFlag("write the model to `MODEL`"),
				&cli.IntFlag{Name: "lag", Value: 1, Usage: "pair frames that lie `L` apart"},
				&cli.IntFlag{Name: "cache", Value: hierarchy.DefaultCache >> 20, Usage: "keep up to `MB` of one layer's outputs for the next"},
			)...),
			Action: action(orFromStatistics(runHSFAFit, runHSFAFromStatistics)),
		},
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
		&cli.StringFlag{Name: "network", Value: "auto", Usage: "use the file or the preset `NAME`: " + strings.Join(hierarchy.Presets(), ", ")},
		&cli.StringFlag{Name: "expansion", DefaultText: own, Usage: "expand by `E` in every layer: " + expansionNames},
		&cli.IntFlag{Name: "features", DefaultText: own, Usage: "give the top node `K` outputs"},
		&cli.Float64Flag{Name: "clip", DefaultText: own, Usage: "limit every layer's outputs to the magnitude `V`; 0 for no limit"},
		&cli.Float64Flag{Name: "noise", DefaultText: own, Usage: "train with noise of deviation `S` after every expansion"},
		&cli.StringFlag{Name: "weights", DefaultText: own, Usage: "give the nodes of each layer `shared` or separate weights"},
		&cli.StringFlag{Name: "channels", DefaultText: "none of two axes, the shorter end of three",
			Usage: "take the `first` or the last axis of a frame as its channels"},
	}
}

// network returns the network that the flags describe, for frames that are laid out so.
func (r *run) network(frames dataset.Layout) (hierarchy.Shape, hierarchy.Network, error) {
	return r.networkOver(hierarchy.Options{}, frames)
}

// frameShape returns the shape of frames that are laid out so.
func (r *run) frameShape(frames dataset.Layout) (hierarchy.Shape, error) {
	if err := oneOf(r.Context, "channels", "first", "last"); err != nil {
		return hierarchy.Shape{}, err
	}
	axes, channels := shapeOr(frames.Shape, frames.Selected()), hierarchy.Channels(r.String("channels"))
	if channels == "" && frames.Colour && len(axes) == 3 && axes[2] == 3 {
		channels = hierarchy.ChannelsLast // even if the pictures are less high than that
	}
	return hierarchy.ShapeOf(axes, channels)
}

// adjustNetwork applies the flags that change a network.
func (r *run) adjustNetwork(n hierarchy.Network) (hierarchy.Network, error) {
	if err := cmp.Or(oneOf(r.Context, "weights", "shared", "separate"), atLeast(r.Context, 1, "features")); err != nil {
		return nil, err
	}
	if r.IsSet("expansion") {
		e, err := expansion.Parse(r.String("expansion"))
		if err != nil {
			return nil, asUsage(err)
		}
		if !slices.ContainsFunc(n, func(l hierarchy.Layer) bool { return l.Outputs > 0 }) {
			return nil, usagef("--expansion has no place in this network, whose layers only reduce; give one of them outputs")
		}
		n = n.WithExpansion(e)
	}
	if r.IsSet("features") {
		n = n.WithFeatures(r.Int("features"))
	}
	for i := range n {
		if r.IsSet("clip") {
			n[i].Clip = r.Float64("clip")
		}
		if r.IsSet("noise") && n[i].Outputs > 0 {
			n[i].Noise = r.Float64("noise")
		}
		if r.IsSet("weights") {
			n[i].Shared = r.String("weights") == "shared"
		}
	}
	return n, asUsage(n.Validate())
}

func readNetwork(name string, shape hierarchy.Shape) (hierarchy.Network, error) {
	n, unknown := hierarchy.Preset(name, shape)
	if unknown == nil {
		return n, nil
	}
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return nil, usagef("%v, and no file has that name", unknown)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	text, err := io.ReadAll(io.LimitReader(file, 1<<20))
	if err == nil {
		n, err = hierarchy.Parse(string(text), filepath.Dir(name))
	}
	if err != nil {
		return nil, fmt.Errorf("the network %s: %w", name, err)
	}
	return n, nil
}

func runHSFANetwork(r *run) (result, error) {
	if !r.IsSet("shape") {
		return result{}, usagef("give the size of a frame, as in --shape 32x32, 48x64x3 or 1000")
	}
	axes, err := dataset.ParseShape(r.String("shape"))
	if err := cmp.Or(needArgs(r.Context, 0, 0), err, r.onHost()); err != nil {
		return result{}, err
	}
	shape, n, err := r.network(dataset.Layout{Shape: axes})
	if err != nil {
		return result{}, err
	}
	sizes, err := n.Sizes(shape)
	if err != nil {
		return result{}, err
	}
	return result{map[string]any{"input": shape, "network": n, "layers": sizes}, func(w io.Writer) {
		line(w, "# For frames of %s", shape)
		for i, text := range slices.Collect(strings.Lines(n.String())) {
			line(w, "%s\t# %d x %d x %d", strings.TrimSpace(text), sizes[i].Grid[0], sizes[i].Grid[1], sizes[i].Outputs)
		}
	}}, nil
}

func runHSFAFit(r *run) (result, error) {
	labels, err := r.labelOptions()
	opt := hierarchy.Options{
		Lag: r.Int("lag"), Labels: labels, Cache: cmp.Or(min(int64(r.Int("cache")), 1<<40)<<20, -1),
		Progress: func(layer int, done float64) { r.progress.set(fmt.Sprintf("layer %d", layer), done) },
	}
	if err := cmp.Or(err, atLeast(r.Context, 1, "lag"), atLeast(r.Context, 0, "cache"), asUsage(opt.Validate())); err != nil {
		return result{}, err
	}
	d, err := r.openSequences(labels)
	if err != nil {
		return result{}, err
	}
	d.silent = true
	if opt.Shape, opt.Network, err = r.network(d.Layout()); err != nil {
		return result{}, err
	}
	if opt.Backend, opt.Extra, err = r.openAll(opt.Network.Work(opt.Shape, d.size())); err != nil {
		return result{}, err
	}
	m, err := hierarchy.Fit(r.Context.Context, d, opt)
	if err != nil {
		return result{}, d.explain(err)
	}
	m.Data, m.Warnings = new(d.Layout()), r.warn(m.Warnings...)
	if err := r.commit(m.Save); err != nil {
		return result{}, err
	}
	return networkResult(m), nil
}

func networkResult(m *hierarchy.Model) result {
	keys := map[string]any{"samples": m.Samples, "pairs": m.Pairs, "input": m.Options.Shape, "delta": m.Delta, "layers": m.Layers}
	return describeLabels(result{keys, func(w io.Writer) {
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
	}}, m.Options.Labels, m.Decoder)
}

func loadNetwork(path string) (loaded, error) {
	m, err := hierarchy.Load(path)
	if err != nil {
		return loaded{}, err
	}
	l := loaded{features: m, data: m.Data, decoder: m.Decoder, warnings: m.Warnings, result: networkResult(m)}
	for _, layer := range m.Layers {
		l.rowWork += 2 * float64(layer.Nodes()) * float64(layer.Inputs*layer.Reduced+layer.Dim*layer.Outputs)
	}
	l.slowness = func(r *run, b backend.Backend, src dataset.Source, decoder *decode.Decoder) (result, *decode.Metrics, error) {
		m.Decoder = decoder
		e, err := m.Evaluate(r.Context.Context, b, src)
		return withLayers(r.slownessResult(e.Evaluation, m.Delta), m, e), e.Metrics, err
	}
	return l, nil
}

// withLayers adds each layer's evaluation to a result.
func withLayers(res result, m *hierarchy.Model, e hierarchy.Evaluation) result {
	var layers []map[string]any
	for i, l := range e.Layers {
		layers = append(layers, map[string]any{
			"delta": numbers(l.Delta), "delta_train": m.Layers[i].Delta, "amplified": l.Amplified, "largest": number(l.Largest),
		})
	}
	if res.keys["layers"], res.keys["exploded_layer"] = layers, nil; e.Exploded > 0 {
		res.keys["exploded_layer"] = e.Exploded
	}
	return result{res.keys, func(w io.Writer) {
		line(w, "layer\tfirst delta\tin training\tamplified outliers\tlargest size")
		for i, l := range e.Layers {
			mark := ""
			if i+1 == e.Exploded {
				mark = "  <- values explode here"
			}
			line(w, "%d\t%s\t%.4g\t%.2f%%\t%s%s", i+1, number(l.Delta[0]).digits(4), m.Layers[i].Delta[0], 100*l.Amplified,
				number(l.Largest).digits(3), mark)
		}
		line(w, "")
		res.table(w)
	}}
}
