package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/sfa"
)

// withLabelFlags adds the flags of slow features that learn from labels, and those that name data.
func withLabelFlags(flags ...cli.Flag) []cli.Flag {
	const group = "Learning from labels"
	return withDataFlags(append(append(flags, decoderFlags()...),
		withWords(&cli.StringFlag{Category: group, Name: "graph", DefaultText: "time order",
			Usage: "pair rows by their labels: `serial` for a quantity, clustered for classes"}, sfa.Serial, sfa.Clustered),
		&cli.IntFlag{Category: group, Name: "groups", DefaultText: "25", Usage: "sort a quantity into `N` groups of equal size"},
		&cli.IntFlag{Category: group, Name: "decoded", DefaultText: "5 for a quantity, all for classes",
			Usage: "estimate labels from the `K` slowest features"},
	)...)
}

// readLabelFlags reads withLabelFlags. It sets the options to nil if the flags ask for no labels.
func readLabelFlags(r *run, labels **sfa.Labels) error {
	*labels = nil
	if r.String("labels") == "" && r.String("graph") == "" {
		for _, name := range []string{"groups", "decoded", "decoder", "neighbours", "priors", "temperature"} {
			if r.IsSet(name) {
				return usagef("--%s needs --labels", name)
			}
		}
		return nil
	}
	rule, err := r.decoderRule(decode.Rule{})
	*labels = &sfa.Labels{Graph: sfa.Graph(r.String("graph")), Groups: r.Int("groups"), Decoded: r.Int("decoded"), Rule: rule}
	return cmp.Or(err, r.atLeast(2, "groups"), r.atLeast(1, "decoded"))
}

// labelTable writes what a fit learnt from labels, if it had any.
func labelTable(w io.Writer, labels *sfa.Labels, decoder *decode.Decoder) {
	if labels == nil || decoder == nil {
		return
	}
	if labels.Graph != "" {
		line(w, "graph\t%s", labels.Graph)
	}
	group := "class"
	if decoder.Groups.Quantity {
		group = "group"
	}
	line(w, "decoder\t%s, from %s", plural.Count(decoder.Groups.Len(), group), plural.Count(decoder.Features(), "feature"))
}

func deltaTable(w io.Writer, deltas []float64) {
	line(w, "\nfeature\tdelta")
	for i, delta := range deltas {
		line(w, "%d\t%.10g", i+1, delta)
	}
}
