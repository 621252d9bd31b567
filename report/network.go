package report

import (
	"fmt"
	"slices"

	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa/hierarchy"
)

// DrawNetwork shows the layers of a network, and what [DrawSFA] shows of its top node. Data adds where values grow.
func DrawNetwork(m *hierarchy.Model, found *inspect.Layered, picture Picture) (*Page, error) {
	p := &Page{Title: "Hierarchical Slow Feature Analysis"}
	in, err := newInputs(m.Data, m.Inputs(), 0, picture)
	if err != nil {
		return nil, err
	}
	if picture.Shape == nil && m.Options.Shape.Height > 1 {
		in.frame = m.Options.Shape
	}
	p.fact("Fit", "%s on frames of %s, giving %s from %s of frames", count(len(m.Layers), "layer"), m.Options.Shape,
		count(m.Outputs(), "feature"), count(m.Pairs, "pair"))
	p.Tables = append(p.Tables, layerTable(m))
	in.describe(p, m.Samples)
	p.settings(m.Options, "shape", "network")
	p.Warn(m.Warnings...)

	s := newSlowPage(p, in, m.Delta, &found.Slow)
	if found.Evaluation != nil && found.Traces == nil {
		p.note("Traces, correlations and estimates need features that do not overflow.")
	}
	p.layers(m, found.Layers, found.IsTraining)
	p.receptiveFields(m)
	s.deltas()
	s.classes()
	s.traces()
	s.correlations()
	s.decoding()
	return p, nil
}

func layerTable(m *hierarchy.Model) Table {
	header := []string{"layer", "nodes", "field", "stride", "inputs", "reduced", "expansion", "expanded", "outputs", "least delta"}
	return Table{"Layers", header, series(len(m.Layers), func(i int) []string {
		l, pair := m.Layers[i], func(extent [2]int) string { return fmt.Sprintf("%d × %d", extent[0], extent[1]) }
		return []string{
			fmt.Sprint(i + 1), pair(l.Grid), pair(l.Field), pair(l.Stride), fmt.Sprint(l.Inputs), fmt.Sprint(l.Reduced),
			m.Options.Network[i].Expansion.Label(), fmt.Sprint(l.Dim), fmt.Sprint(l.Outputs), number(slices.Min(l.Delta)),
		}
	})}
}

// layers adds each layer's deltas and, if there is a test, how large its values grew.
func (p *Page) layers(m *hierarchy.Model, test []hierarchy.LayerEvaluation, isTraining bool) {
	n := len(m.Layers)
	least := each(m.Layers, func(l hierarchy.LayerResult) float64 { return slices.Min(l.Delta) })
	leastTested := each(test, func(l hierarchy.LayerEvaluation) float64 { return slices.Min(l.Delta) })
	if isTraining {
		leastTested = nil
	}
	slowest := chart.Panel{
		Title: "the slowest output", X: counting("layer", n), Y: chart.Axis{Label: "delta", Log: spansDecades(least, leastTested)},
		Marks: []chart.Mark{spectrum(least, trained), spectrum(leastTested, tested)},
	}
	scale := &chart.Scale{Label: "delta in training", Ramp: chart.Viridis}
	all := chart.Image{Scale: scale, Columns: slices.Max(each(m.Layers, func(l hierarchy.LayerResult) int { return len(l.Delta) }))}
	for _, l := range m.Layers {
		all.Values = append(append(all.Values, l.Delta...), nans(all.Columns-len(l.Delta))...)
	}
	scale.Max = peak(all.Values)
	if spansDecades(all.Values) && slices.Min(least) > 0 {
		scale.Min, scale.Log = slices.Min(least), true
	}
	names := series(n, func(i int) string { return fmt.Sprintf("%d (%d × %d)", i+1, m.Layers[i].Grid[0], m.Layers[i].Grid[1]) })
	f := chart.Figure{Columns: 2, Width: 330, Height: max(220, 14*float64(n)), Scale: scale, Panels: []chart.Panel{slowest, {
		Title: "all outputs", X: chart.Axis{Label: "output", Min: 0.5, Max: float64(all.Columns) + 0.5, Whole: true},
		Y: chart.Axis{Label: "layer (nodes)", Names: names}, Marks: []chart.Mark{all},
	}}}
	if len(leastTested) > 0 {
		f.Legend = bothKeys
	}
	p.add("layers", "Layers", "The deltas of each layer's outputs, as the mean over its nodes. They should fall from layer to "+
		"layer, as the nodes see more of the frame.", f)
	if test == nil {
		return
	}
	largest := each(test, func(l hierarchy.LayerEvaluation) float64 { return l.Largest })
	amplified := each(test, func(l hierarchy.LayerEvaluation) float64 { return 100 * l.Amplified })
	p.add("outliers", "Outliers through the layers",
		fmt.Sprintf("A frame's size is the largest root mean square of a node's outputs, about 1 in training. Beyond %d, the "+
			"dashed line, it is an outlier. An expansion that amplifies outliers makes them grow from layer to layer.",
			hierarchy.OutlierSize), chart.Figure{Columns: 2, Width: 360, Height: 200, Panels: []chart.Panel{
			{X: counting("layer", n), Y: chart.Axis{Label: "size of the largest frame", Log: true},
				Marks: []chart.Mark{chart.Rule{At: hierarchy.OutlierSize, Style: guide}, spectrum(largest, trained)}},
			{X: counting("layer", n), Y: chart.Axis{Label: "% of frames amplified", Max: 1.05 * peak(amplified)},
				Marks: []chart.Mark{spectrum(amplified, trained)}},
		}})
}

// receptiveFields adds the linear step of the first layer's middle node.
func (p *Page) receptiveFields(m *hierarchy.Model) {
	const most = 16
	l, projection := m.Layers[0], m.Weights[0].Projection
	if projection == nil {
		return
	}
	node := l.Grid[0]/2*l.Grid[1] + l.Grid[1]/2
	if m.Options.Network[0].Shared {
		node = 0
	}
	in, err := newInputs(nil, l.Inputs, 0, Picture{})
	if err != nil {
		return
	}
	if l.Field[0] > 1 {
		in.frame = hierarchy.Shape{Height: l.Field[0], Width: l.Field[1], Channels: m.Options.Shape.Channels}
	}
	f, remark := in.draw(profilesOf(projection.Slice(node*l.Inputs, (node+1)*l.Inputs, 0, l.Reduced), "filter", most), "weight", 0)
	p.add("fields", "Filters of the first layer", "The filters with which the middle node of the first layer reduces its field."+
		firstOf(most, l.Reduced, "filter")+remark, f)
}
