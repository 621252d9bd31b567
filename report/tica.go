package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa"
)

// inUnits adds to a label the unit of a time, given that from one row to the next.
func inUnits(label string, step float64) string {
	if cmp.Or(step, 1) == 1 {
		return label + ", in rows"
	}
	return label + ", where a row is " + number(step)
}

// Timescales shows the implied timescales against the lag.
func Timescales(t *sfa.Timescales) *Page {
	p := &Page{Title: "Implied timescales"}
	p.fact("Fit", "TICA at %s, on %s in %s", count(len(t.Lags), "lag"), count(t.Samples, "row"), count(t.Dim, "dimension"))
	p.Warn(t.Warnings...)
	p.lags(t, 0)
	return p
}

// lags marks a model's own lag, unless that is 0.
func (p *Page) lags(t *sfa.Timescales, own int) {
	const most = 8
	order := series(len(t.Lags), func(i int) int { return i })
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(t.Lags[i], t.Lags[j]) })
	lags := each(order, func(i int) float64 { return float64(t.Lags[i]) * t.Step })
	marks, all := []chart.Mark{chart.Line{X: lags, Y: lags, Style: guide}}, len(t.Timescales[0])
	legend := []chart.Key{{Text: "timescale = lag", Style: guide, Line: true}}
	style := chart.Style{Color: chart.Grey}
	if own > 0 {
		marks = append(marks, chart.Rule{At: float64(own) * t.Step, Vertical: true, Style: style})
		legend = append(legend, chart.Key{Text: "the model's lag", Style: style, Line: true})
	}
	for j, name := range numbered("feature", min(most, all)) {
		style := chart.Series(j)
		style.Shape = chart.Shape(j % 3)
		times := each(order, func(i int) float64 { return t.Timescales[i][j] })
		marks = append(marks, chart.Line{X: lags, Y: times, Style: style, Dots: len(lags) <= 60})
		legend = append(legend, chart.Key{Text: name, Style: style, Line: true, Dot: true})
	}
	f := single(620, 340, chart.Axis{Label: inUnits("lag", t.Step), Log: true},
		chart.Axis{Label: inUnits("implied timescale", t.Step), Log: true}, marks...)
	f.Legend = legend
	p.add("lags", "Timescales against lag", "Choose a lag beyond which the slow curves level off. A process below the dashed "+
		"line is faster than the lag, and is not resolved. A curve has a gap where its eigenvalue is not positive."+
		firstOf(most, all, "feature"), f)
}

// kinetics adds the timescales of TICA and, from data, the free energy.
func (s *slowPage) kinetics(m *sfa.Model, found *inspect.Kinetics) {
	times, step := m.Timescales(), cmp.Or(m.Options.TICA.Step, 1)
	s.Tables[0].Header = append(s.Tables[0].Header, "eigenvalue", inUnits("timescale", step))
	for i, value := range m.Eigenvalues() {
		s.Tables[0].Rows[i] = append(s.Tables[0].Rows[i], chart.Format(value, 8), chart.Format(times[i], 6))
	}
	s.add("timescales", "Implied timescales", "How long each feature takes to forget its value. The dashed line is the lag, "+
		"and a feature below it is not resolved. One whose eigenvalue is not positive has no timescale.",
		single(560, 240, counting("feature", len(times)), chart.Axis{Label: inUnits("timescale", step), Log: true},
			chart.Rule{At: step * float64(m.Options.Lag), Style: guide}, chart.Dots{X: ordinals(len(times)), Y: times}))
	const seeCommand = "; see 'lento sfa timescales --report'."
	switch {
	case found == nil:
		s.note("The free energy and the timescales against lag need data.")
		return
	case found.Lags != nil:
		s.lags(found.Lags, m.Options.Lag)
	case found.LagsError != nil:
		s.note("Timescales against lag cannot be fitted to this data: %v"+seeCommand, found.LagsError)
	default:
		s.note("Timescales against lag would take long in this many dimensions" + seeCommand)
	}
	counted := "number of rows"
	if found.Histogram.IsWeighted {
		counted = "rows' total weight"
	}
	s.add("free-energy", "Free energy", fmt.Sprintf("Minus the logarithm of the %s in each of %s, from the "+
		"fullest. Basins are states that last, and the ridges between them are crossed rarely. No row lies where it is blank.",
		counted, count(len(found.Histogram.Counts), "bin")), freeEnergy(found.Histogram))
}

func freeEnergy(h *inspect.Histogram) chart.Figure {
	const label = "free energy / kT"
	energy, names := h.FreeEnergy(), numbered("feature", len(h.Low))
	axes := series(len(names), func(i int) chart.Axis { return chart.Axis{Label: names[i], Min: h.Low[i], Max: h.High[i]} })
	if len(axes) == 1 {
		x := axes[0]
		centres := series(h.Side, func(i int) float64 { return x.Min + (x.Max-x.Min)*(float64(i)+0.5)/float64(h.Side) })
		return single(560, 260, x, chart.Axis{Label: label}, chart.Line{X: centres, Y: energy})
	}
	scale := &chart.Scale{Label: label, Ramp: chart.Viridis, Max: peak(energy), Undefined: chart.White}
	f := single(480, 400, axes[0], axes[1], chart.Image{Values: energy, Columns: h.Side, Scale: scale})
	f.Scale = scale
	return f
}
