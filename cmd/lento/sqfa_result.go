package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lento/lento"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sqfa"
)

func sqfaTable(w io.Writer, m *lento.SQFAModel, showDistances bool) {
	if m.Choice != nil {
		choiceTable(w, m.Choice, m.Options.Tune)
	}
	if m.Method != "" {
		line(w, "method\t%s", m.Method)
	}
	samples, distance := "unknown", m.Distance
	if m.Samples > 0 {
		samples = fmt.Sprint(m.Samples)
	}
	if m.Squared {
		distance += ", squared"
	}
	line(w, "classes\t%d\nsamples\t%s", m.Classes, samples)
	line(w, "filters\t%d\nnoise\t%.6g\ndistance\t%s", m.Options.Filters, m.Noise, distance)
	line(w, "objective\t%.9g\nfor each pair\t%.6g", m.Objective, m.Objective/float64(m.Classes*(m.Classes-1)/2))
	line(w, "converged\t%s", convergence(m.Model))
	if o := m.Options; o.Tune && o.Decoder == decode.KNN {
		line(w, "decoder\t%s, with %s", o.Decoder, plural.Count(o.Neighbours, "neighbour"))
	} else if o.Tune && m.Choice != nil {
		priors := cmp.Or(m.Choice.Chosen.Priors, "as given")
		line(w, "decoder\t%s\npriors\t%s", o.Decoder, priors)
	}
	if m.Options.Temperature > 0 {
		line(w, "temperature\t%g", m.Options.Temperature)
	}
	if r := m.Refinement; r != nil {
		line(w, "refined\t%s took the training NLL from %.4f to %.4f", plural.Count(r.Steps, "step"), r.LossBefore, r.LossAfter)
	}
	if m.Choice != nil {
		line(w, "\nTo fit this setting again, give 'lento sqfa fit' the same data and:\n%s", strings.Join(m.FitFlags(), " "))
	}
	if showDistances && m.Distances != nil {
		distanceTable(w, m.Model)
	}
}

func convergence(m *sqfa.Model) string {
	switch {
	case m.Converged || !m.Options.Rough:
		return fmt.Sprint(m.Converged)
	case m.Choice != nil:
		return "false, as intended: the fit stops as early as the trials that were scored"
	}
	return "false, since --rough stops early"
}

func choiceTable(w io.Writer, c *sqfa.Choice, isTuned bool) {
	cases, bySequence := fmt.Sprint(c.HeldOut, " held-out rows"), ""
	if c.HeldOutSequences > 0 {
		cases, bySequence = fmt.Sprint(c.HeldOutSequences, " held-out sequences, each scored as a whole"), ", by sequence"
	}
	line(w, "Tried on %s (folds: %d), in %s:", cases, c.Folds, plural.Count(c.Directions, "direction"))
	table := report.ChoiceTable(c)
	printTables(w, []report.Table{table})
	if len(table.Rows) < len(c.Trials) {
		line(w, "These are the best of their kinds, among %d settings.", len(c.Trials))
	}
	if isTuned && slices.ContainsFunc(c.Trials, func(t sqfa.Trial) bool { return t.Accuracy > c.Chosen.Accuracy }) {
		line(w, "The highest accuracy is not chosen: a lead that could be chance does not beat a simpler or a standard setting.")
	}
	line(w, "\nheld-out accuracy\t%.4f%s", c.Chosen.Accuracy, bySequence)
	if c.Chosen.StandardError > 0 {
		line(w, "standard error\t%.4f", c.Chosen.StandardError)
	}
	line(w, "scaling\t%s", c.Chosen.Scaling)
}

func distanceTable(w io.Writer, m *sqfa.Model) {
	line(w, "\ndistances\t%s", strings.Join(m.Labels, "\t"))
	for i, label := range m.Labels {
		cells := []string{label}
		for _, distance := range m.Distances.RawRowView(i) {
			cells = append(cells, fmt.Sprintf("%.4g", distance))
		}
		line(w, "%s", strings.Join(cells, "\t"))
	}
}
