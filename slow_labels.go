package lento

import (
	"cmp"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/stats"
)

// LabelSummary says what slow features learnt from labels. It is zero if they had none.
type LabelSummary struct {
	// Classes counts the classes, or Groups the groups into which a quantity was sorted.
	Classes int       `json:"classes,omitempty"`
	Groups  int       `json:"groups,omitempty"`
	Graph   sfa.Graph `json:"graph,omitempty"`
}

func summarizeLabels(labels *sfa.Labels, d *decode.Decoder) LabelSummary {
	switch {
	case labels == nil || d == nil:
		return LabelSummary{}
	case d.Groups.Quantity:
		return LabelSummary{Groups: d.Groups.Len(), Graph: labels.Graph}
	}
	return LabelSummary{Classes: d.Groups.Len(), Graph: labels.Graph}
}

// completeLabels returns the options for learning from labels, with what the data says about its labels. Data whose labels
// are named implies the default options. The result is nil if neither asks for labels.
func (in *input) completeLabels(given *sfa.Labels) *sfa.Labels {
	if given == nil && !in.data.hasLabels() {
		return nil
	}
	var labels sfa.Labels
	if given != nil {
		labels = *given
	}
	layout := in.layout()
	if layout.Target != "" {
		labels.Target = layout.Target
	}
	if layout.ClassValues != nil {
		labels.ClassValues = layout.ClassValues
	}
	return &labels
}

// trainingLabels is completeLabels for the data of a fit, whose rows pair up in time unless the labels give a graph.
func (in *input) trainingLabels(given *sfa.Labels) *sfa.Labels {
	labels := in.completeLabels(given)
	if labels != nil && labels.Graph == "" {
		in.ifUndivided = pairsCross
	}
	return labels
}

// canSpread reports whether several devices can share the moments. labels may be nil.
func (j *job) canSpread(labels *sfa.Labels) bool {
	if labels.HasGraph() && j.Devices != "" {
		j.note("the moments of a graph are gathered on one device")
	}
	return !labels.HasGraph()
}

// refuseGraph returns an error if the labels, which may be nil, need a graph. Statistics files cannot hold one.
func refuseGraph(labels *sfa.Labels) error {
	if labels.HasGraph() {
		return option.Invalid(sfa.ErrGraph)
	}
	return nil
}

// decoderRows is the data from which a fit from statistics learns its decoder. Without a decoder only layout is set.
type decoderRows struct {
	in     *input
	rows   dataset.Source
	labels *sfa.Labels
	layout *dataset.Layout // for the model to record
}

func (j *job) openDecoderRows(f *stats.File, data Data, labels *sfa.Labels) (decoderRows, error) {
	if data.isEmpty() && labels == nil {
		return decoderRows{layout: f.Data}, nil
	}
	if data.isEmpty() {
		return decoderRows{}, option.Invalidf("{labels} asks for a decoder, which needs the rows; name DATA after the statistics, " +
			"or leave it out")
	}
	data.NeedLabels, data.Like = true, f.Data
	in, err := j.openTraining(data)
	if err != nil {
		return decoderRows{}, err
	}
	return decoderRows{in, in.rows, in.completeLabels(cmp.Or(labels, new(sfa.Labels))), cmp.Or(in.recordedLayout(), f.Data)}, nil
}
