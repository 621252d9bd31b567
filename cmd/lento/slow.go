package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/sfa"
)

// withLabelFlags adds the flags of slow features that learn from labels, and those that name data.
func withLabelFlags(flags ...cli.Flag) []cli.Flag {
	const group = "Learning from labels"
	return withDataFlags(append(append(flags, decoderFlags()...),
		&cli.StringFlag{Category: group, Name: "graph", DefaultText: "time order",
			Usage: "pair rows by their labels: `serial` for a quantity, clustered for classes"},
		&cli.IntFlag{Category: group, Name: "groups", DefaultText: "25", Usage: "sort a quantity into `N` groups of equal size"},
		&cli.IntFlag{Category: group, Name: "decoded", DefaultText: "5 for a quantity, all for classes",
			Usage: "estimate labels from the `K` slowest features"},
	)...)
}

// labelOptions returns nil if the flags ask for no labels.
func (r *run) labelOptions() (*sfa.Labels, error) {
	if r.String("labels") == "" && r.String("graph") == "" {
		for _, name := range []string{"groups", "decoded", "decoder", "neighbours", "priors"} {
			if r.IsSet(name) {
				return nil, usagef("--%s needs --labels", name)
			}
		}
		return nil, nil
	}
	rule, err := r.decoderRule(decode.Rule{})
	l := &sfa.Labels{Graph: sfa.Graph(r.String("graph")), Groups: r.Int("groups"), Decoded: r.Int("decoded"), Rule: rule}
	return l, cmp.Or(err, atLeast(r.Context, 2, "groups"), atLeast(r.Context, 1, "decoded"))
}

// openSequences opens the training data of slow features, and completes the labels, which may be nil, from it.
func (r *run) openSequences(labels *sfa.Labels) (*data, error) {
	d, err := r.openTraining(dataset.Options{NeedLabels: labels != nil})
	if err == nil && labels != nil {
		labels.Target, labels.ClassValues = d.Layout().Target, d.Layout().ClassValues
		if labels.Graph == "" {
			d.undivided = pairsCross
		}
	}
	return d, err
}

// describeLabels adds to the result of a fit what it learnt from labels.
func describeLabels(res result, labels *sfa.Labels, decoder *decode.Decoder) result {
	if labels == nil || decoder == nil {
		return res
	}
	group, table := "class", res.table
	if decoder.Groups.Quantity {
		group = "group"
	}
	if res.keys[plural.Noun(2, group)] = decoder.Groups.Len(); labels.Graph != "" {
		res.keys["graph"] = labels.Graph
	}
	res.table = func(w io.Writer) {
		if labels.Graph != "" {
			line(w, "graph\t%s", labels.Graph)
		}
		line(w, "decoder\t%s, from %s", plural.Count(decoder.Groups.Len(), group), plural.Count(decoder.Features(), "feature"))
		table(w)
	}
	return res
}

func deltaTable(w io.Writer, deltas []float64) {
	line(w, "\nfeature\tdelta")
	for i, delta := range deltas {
		line(w, "%d\t%.10g", i+1, delta)
	}
}

func numbers(values []float64) []number {
	all := make([]number, len(values))
	for i, v := range values {
		all[i] = number(v)
	}
	return all
}

// slownessResult sets the deltas on new data beside those of training.
func (r *run) slownessResult(e sfa.Evaluation, training []float64) result {
	r.warn(e.Warnings...)
	keys := map[string]any{"delta": numbers(e.Delta), "delta_train": training, "variance": numbers(e.Variance), "pairs": e.Pairs}
	return result{keys, func(w io.Writer) {
		line(w, "feature\tdelta\tin training\tvariance\tdelta / variance")
		for i, delta := range e.Delta {
			line(w, "%d\t%s\t%s\t%s\t%s", i+1, number(delta).digits(6), number(training[i]).digits(6),
				number(e.Variance[i]).digits(4), number(delta/e.Variance[i]).digits(4))
		}
	}}
}
