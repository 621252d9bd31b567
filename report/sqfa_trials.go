package report

import (
	"fmt"
	"slices"

	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sqfa"
)

// patterns adds the pattern of each filter.
func (p *Page) patterns(m *sqfa.Model, in *inputs) {
	if m.Patterns == nil {
		p.note("This model file does not hold its filters' patterns; a new fit does.")
		return
	}
	f, remark := in.draw(profilesOf(m.Patterns, "pattern", mostProfiles), "amplitude", 0)
	p.add("patterns", "Patterns", "How each filter's feature shows in the "+preprocessed(m)+"values. Read a feature's source from "+
		"its pattern: a filter also weighs inputs that only cancel noise."+firstOf(mostProfiles, m.Map().Outputs(), "pattern")+remark, f)
}

// trials adds a dot for each trial, over pairs of its features' log powers. The sample may be nil.
func (p *Page) trials(c *classes, sample *inspect.Sample) {
	if sample == nil || len(sample.Rows) == 0 {
		return
	}
	k := len(sample.Rows[0]) - 1 // the last value is the place of the trial's class
	axis := func(j int) chart.Axis { return chart.Axis{Label: fmt.Sprint("log mean square of feature ", j+1)} }
	panels := series((k+1)/2, func(pair int) chart.Panel {
		i := max(0, min(2*pair, k-2))
		panel := chart.Panel{X: axis(i), Y: axis(i + 1)}
		if k == 1 {
			panel.Y = chart.Axis{Label: "class", Names: each(c.shown, func(group int) string { return groupNames(c.groups)[group] })}
		}
		for place := range c.shown {
			own := inspect.Sample{Rows: slices.DeleteFunc(slices.Clone(sample.Rows), func(row []float64) bool { return int(row[k]) != place })}
			style := c.style(place)
			style.Color = chart.Faint(style.Color, 0.7)
			panel.Marks = append(panel.Marks, chart.Dots{X: own.Column(i), Y: own.Column(i + 1), Style: style, Radius: 3})
		}
		return panel
	})
	f := pairsFigure(panels)
	remark := c.explain(&f)
	for i := range f.Legend {
		f.Legend[i].Line, f.Legend[i].Dot = false, true
	}
	p.add("trials", "Trials over the features", "The dots are "+count(len(sample.Rows), "trial")+" of the data, each at the "+
		"logarithms of its features' mean squares, as transform --by-sequence gives them."+remark, f)
}
