package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/sqfa"
)

func sqfaTable(w io.Writer, m *sqfa.Model, showDistances bool) {
	if m.Choice != nil {
		choiceTable(w, m.Choice)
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
	line(w, "converged\t%t", m.Converged)
	if r := m.Refinement; r != nil {
		line(w, "refined\t%s took the training NLL from %.4f to %.4f", plural.Count(r.Steps, "step"), r.LossBefore, r.LossAfter)
	}
	if showDistances && m.Distances != nil {
		distanceTable(w, m)
	}
}

func choiceTable(w io.Writer, c *sqfa.Choice) {
	line(w, "Tried on %d held-out rows (folds: %d), in %s:", c.HeldOut, c.Folds, plural.Count(c.Directions, "direction"))
	line(w, "scaling\tdistance\tnoise\trefine steps\taccuracy\tBrier score")
	for _, t := range c.Trials {
		scores := fmt.Sprintf("%.4f\t%.4f", t.Accuracy, t.Brier)
		if t.Failure != "" {
			cause, _, _ := strings.Cut(t.Failure, ";")
			scores = "-\t" + cause
		} else if t == c.Chosen {
			scores += "  <- chosen"
		}
		line(w, "%s\t%s\t%g\t%d\t%s", t.Scaling, t.Distance, t.Noise, t.RefineSteps, scores)
	}
	line(w, "\nheld-out accuracy\t%.4f\nscaling\t%s", c.Chosen.Accuracy, c.Chosen.Scaling)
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
