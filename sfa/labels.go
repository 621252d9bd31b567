package sfa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/internal/slowness"
)

// Graph is a way to pair rows by their labels, in place of time order.
type Graph string

// The graphs of graph-based SFA. See [moments.Graph].
const (
	Serial    Graph = "serial"    // all pairs between neighbouring groups of a quantity
	Clustered Graph = "clustered" // all pairs within a class
)

// DefaultDecoded is the number of features from which a quantity is estimated by default. Classes use all.
const DefaultDecoded = 5

// Labels makes a fit learn from the labels of the rows: it stores a decoder, and may train on a graph. The zero value
// trains in time order, and has a Gaussian decoder.
type Labels struct {
	Graph Graph `json:"graph,omitempty"`
	// Target is decode.TargetClass or decode.TargetValue. By default labels are a value for a serial graph and classes
	// for a clustered one, and otherwise as [decode.Grouping] says.
	Target string `json:"target,omitempty"`
	// Groups is the most groups into which a quantity is sorted, for the graph and the decoder.
	Groups int `json:"groups,omitempty"`
	// ClassValues holds the value of each class, where the labels are indices.
	ClassValues []float64 `json:"class_values,omitempty"`
	// Decoded is the number of slowest features that the decoder uses, and Rule is how it estimates.
	Decoded int         `json:"decoded,omitempty"`
	Rule    decode.Rule `json:"-"`
}

// HasGraph reports whether the labels pair the rows, in place of time. The options may be nil.
func (l *Labels) HasGraph() bool { return l != nil && l.Graph != "" }

// Validate returns an error if the options are wrong for any data at this lag. They may be nil.
func (l *Labels) Validate(lag int) error {
	switch {
	case l == nil:
		return nil
	case l.Graph != "" && l.Graph != Serial && l.Graph != Clustered:
		return fmt.Errorf("unknown graph %q: use %s or %s", l.Graph, Serial, Clustered)
	case l.Graph != "" && lag > 1:
		return errors.New("a graph pairs rows by their labels, so it takes no lag")
	case l.Groups < 0 || l.Groups == 1 || l.Decoded < 0:
		return errors.New("a quantity needs at least 2 groups, and a decoder at least 1 feature")
	}
	return l.Rule.Validate()
}

// Survey reads the labels of src, and returns their groups and the graph, if there is one. Nil options give neither.
//
// Deprecated: plumbing between lento's own packages. Set [Options.Labels], and call [Fit].
func (l *Labels) Survey(ctx context.Context, src dataset.Source) (*decode.Groups, *moments.Graph, error) {
	if l == nil {
		return nil, nil, nil
	}
	how := decode.Grouping{Target: l.Target, ClassValues: l.ClassValues, Bins: l.Groups}
	switch {
	case l.Target != "" || l.ClassValues != nil:
	case l.Graph == Serial || l.Groups > 0:
		how.Target = decode.TargetValue
	case l.Graph == Clustered:
		how.Target = decode.TargetClass
	}
	groups, err := decode.Survey(ctx, src, how)
	if err != nil || l.Graph == "" {
		return groups, nil, err
	}
	graph := &moments.Graph{Sizes: groups.Counts, Group: groups.Index}
	if l.Graph == Serial {
		graph, err = serial(groups)
	}
	if err == nil && graph.Pairs() == 0 {
		err = option.Errorf("no two rows have the same label, so a clustered graph has no pairs; for a quantity use {graph} serial")
	}
	return groups, graph, err
}

// Warnings says if the graph, or time order, does not suit the groups that Survey found and the deltas that came of it. The
// options may be nil.
//
// Deprecated: plumbing between lento's own packages. Set [Options.Labels], and call [Fit].
func (l *Labels) Warnings(groups *decode.Groups, delta []float64) []string {
	if l == nil {
		return nil
	}
	rows := 0
	for _, count := range groups.Counts {
		rows += count
	}
	switch n := groups.Len(); {
	case l.Graph == "" && delta[0] > 1: // halfway to white noise
		return []string{fmt.Sprintf("the slowest delta is %.2g, where noise has 2; if the rows are in no order of time, "+
			"pair them by their labels with --graph clustered or --graph serial", delta[0])}
	case l.Graph == Serial && n < 4:
		return []string{fmt.Sprintf("on a serial graph of %d groups the labels are no slower than noise, so the slowest features "+
			"miss them; use --graph clustered, or at least 4 groups", n)}
	case l.Graph == Clustered && rows < 2*n:
		return []string{fmt.Sprintf("%d rows have %d different labels, so a clustered graph has few pairs; "+
			"for a quantity use --graph serial", rows, n)}
	}
	return nil
}

// warnOfLabels says if the pairs or the features do not suit the labels that the decoder, if there is one, was fitted to.
func (m *Model) warnOfLabels(watch *slowness.LabelWatch) {
	if m.Decoder != nil {
		l := m.Options.Labels
		m.Warnings = append(m.Warnings, watch.Warnings(slowness.ClassFit{
			Decoder: m.Decoder, InTime: l.Graph == "", Serial: l.Graph == Serial, Features: m.Outputs(), Available: m.Rank,
			General: l.Warnings(m.Decoder.Groups, m.Delta),
		})...)
	}
}

// serial puts the groups in the order of their values.
func serial(groups *decode.Groups) (*moments.Graph, error) {
	if groups.Values == nil {
		return nil, option.Errorf("a serial graph sorts rows by their labels, and %q is no number; for classes use {graph} clustered",
			groups.Labels[groups.Len()-1])
	}
	order, places := make([]int, groups.Len()), map[int]int{-1: -1}
	floats.ArgsortStable(slices.Clone(groups.Values), order)
	graph := &moments.Graph{Serial: true, Group: func(label string) int { return places[groups.Index(label)] }}
	for place, group := range order {
		places[group], graph.Sizes = place, append(graph.Sizes, groups.Counts[group])
	}
	return graph, nil
}

// FitDecoder reads src again, and returns the decoder of the features that t gives it. Nil options give none.
//
// Deprecated: plumbing between lento's own packages. Set [Options.Labels], and call [Fit].
func (l *Labels) FitDecoder(ctx context.Context, b backend.Backend, t decode.Transformer, src dataset.Source, groups *decode.Groups) (
	*decode.Decoder, error,
) {
	if l == nil {
		return nil, nil
	}
	opt := decode.Options{Rule: l.Rule, Features: l.Decoded}
	if groups.Quantity {
		opt.Features = cmp.Or(l.Decoded, DefaultDecoded)
	}
	opt.Features = min(cmp.Or(opt.Features, backend.MaxSPD), t.Outputs())
	return decode.Fit(ctx, b, decode.Features(t, b, src), groups, opt)
}
