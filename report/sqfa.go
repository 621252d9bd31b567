package report

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sqfa"
)

// DrawSQFA shows a model's filters, its classes over the features, their distances and the course of the fit. Labelled data
// adds its rows among the classes, and what the decoder makes of them.
func DrawSQFA(m *sqfa.Model, found *inspect.Filters, picture Picture) (*Page, error) {
	p := &Page{Title: "Supervised Quadratic Feature Analysis"}
	if m.Method != "" {
		p.Title = "Filters found by " + printedName(m.Method)
	}
	columns, k := m.Filters.Dims()
	in, err := newInputs(m.Data, columns, 0, picture)
	if err != nil {
		return nil, err
	}
	groups := found.Decoder.Groups
	p.describeFilters(m, in, groups)
	f, remark := in.draw(profilesOf(m.Filters, "filter", mostProfiles), "weight", 0)
	p.add("filters", "Filters", "A feature is the sum of a row's "+preprocessed(m)+"values, each times its weight in a "+
		"filter. The filters' signs are arbitrary."+firstOf(mostProfiles, k, "filter")+remark, f)
	p.patterns(m, in)
	if found.Trials != nil {
		p.trials(newClasses(groups), found.Trials)
		p.ellipses(newClasses(groups), found.Decoder, nil)
	} else {
		p.ellipses(newClasses(groups), found.Decoder, found.Features)
	}
	p.distances(m, found.Distances, groupNames(groups))
	if found.Metrics == nil {
		p.note("The confusion matrix needs data with labels.")
	} else {
		p.decoded(groups, found.Metrics)
		p.estimates(found.Estimates)
	}
	p.convergence(m)
	return p, nil
}

// preprocessed says what is done to values before they meet the filters, ending in a blank if it is anything.
func preprocessed(m *sqfa.Model) (words string) {
	if m.Scale != nil {
		words = "standardised "
	} else if m.Mean != nil {
		words = "centred "
	}
	if m.Map().Contrast != 0 {
		words = strings.Replace(words, " ", " and ", 1) + "contrast-normalised "
	}
	return words
}

func (p *Page) describeFilters(m *sqfa.Model, in *inputs, g *decode.Groups) {
	p.fact("Fit", "%s for %s, at a noise of %s", count(m.Filters.RawMatrix().Cols, "filter"), count(m.Classes, "class"),
		number(m.Noise))
	rows := series(m.Classes, func(i int) []string { return []string{m.Labels[i], fmt.Sprint(m.Counts[i])} })
	p.Tables = append(p.Tables, Table{"Classes", []string{"label", "training rows"}, rows})
	if g.ClassValues != nil {
		p.Tables[0].Header = append(p.Tables[0].Header, "value")
		for i, name := range groupNames(g) {
			rows[i] = append(rows[i], name)
		}
	}
	in.describe(p, m.Samples)
	outcome := ""
	if m.Method == "" {
		outcome = map[bool]string{true: "; converged", false: "; not converged"}[m.Converged] + " after " + count(m.Iterations, "step")
	}
	if m.Method == "" && !m.Converged && m.Options.Rough {
		outcome = "; stopped on purpose after " + count(m.Iterations, "step")
	}
	if r := m.Refinement; r != nil && m.Method == "" {
		outcome += ", and then refined for " + count(r.Steps, "step")
	}
	p.fact("Objective", "%s, the sum of the %s%s distances between classes%s", chart.Format(m.Objective, 7),
		map[bool]string{true: "squared "}[m.Squared], m.Distance, outcome)
	p.settings(m.Options, "filters", "noise")
	p.Warn(m.Warnings...)
}

func (p *Page) distances(m *sqfa.Model, table *mat.Dense, names []string) {
	if table == nil {
		p.note("The model holds no distances between its classes.")
		return
	}
	values := mat.DenseCopyOf(table).RawMatrix().Data
	for i := range m.Classes {
		values[i*m.Classes+i] = math.NaN()
	}
	scale := &chart.Scale{Label: m.Distance + " distance", Ramp: chart.Viridis}
	if scale.Min, scale.Max = extent(values); scale.Min > 0.99*scale.Max {
		scale.Min = 0
	}
	image := chart.Image{Values: values, Columns: m.Classes, Scale: scale, Least: true, Text: func(i, j int) string {
		return map[bool]string{true: chart.Format(table.At(i, j), 3-min(1, m.Classes/16))}[i != j]
	}}
	caption, nearest := "The distance between each two classes' features. Dark pairs are hard to tell apart", math.Inf(1)
	pair := ""
	for i, v := range values {
		if row, column := i/m.Classes, i%m.Classes; row < column && v < nearest {
			nearest, pair = v, fmt.Sprintf(": the nearest are %s and %s, at %s", names[row], names[column], number(v))
		}
	}
	p.add("distances", "Distances between classes", caption+pair+".", matrixOfClasses(names, "class", "class", image))
}

// convergence adds the course of the fit, and of any refinement and automatic choice.
func (p *Page) convergence(m *sqfa.Model) {
	var panels []chart.Panel
	course := func(title, label string, steps, values []float64) {
		if len(values) > 1 {
			panels = append(panels, chart.Panel{Title: title, X: chart.Axis{Label: "step", Whole: true}, Y: chart.Axis{Label: label},
				Marks: []chart.Mark{chart.Line{X: steps, Y: values, Dots: len(values) <= 40}}})
		}
	}
	course("the best start", "objective", each(m.HistorySteps, func(step int) float64 { return float64(step) }), m.History)
	if r := m.Refinement; r != nil {
		course("refinement", "training NLL", series(len(r.History), func(step int) float64 { return float64(step) }), r.History)
	}
	switch {
	case panels != nil:
		caption := "A curve that has levelled off has converged. One that still moves at its end was cut short."
		if m.Refinement != nil {
			caption += " Refinement gives up some of the objective for a lower NLL, and stopping it early guards against overfitting."
		}
		p.add("convergence", "Convergence", caption, grid(panels, 2, 560-190*float64(len(panels)-1), 220))
	case len(m.History) == 1:
		p.note("The fit took no step from its best start, so there is no course of it to show.")
	case m.Method == "":
		p.note("This model file does not record the course of its fit; a new fit does.")
	}
	if m.Choice == nil || len(m.Choice.Trials) == 0 {
		return
	}
	t := ChoiceTable(m.Choice)
	t.Title = "Settings tried on held-out rows"
	if m.Choice.HeldOutSequences > 0 {
		t.Title = "Settings tried on held-out trials"
	}
	p.fact("Held out", "accuracy %s for the chosen setting, which the choice flatters a little", percent(m.Choice.Chosen.Accuracy))
	p.Tables = append(p.Tables, t)
}
