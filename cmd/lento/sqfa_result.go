package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/sqfa"
)

// mostUnasked is the most classes whose distances the JSON holds without --show-distances.
const mostUnasked = 100

func sqfaResult(m *sqfa.Model) result { return sqfaReport(m, false) }

func sqfaReport(m *sqfa.Model, showDistances bool) result {
	keys := map[string]any{
		"classes": m.Classes, "samples": m.Samples, "filters": m.Options.Filters, "noise": m.Noise,
		"objective": m.Objective, "converged": m.Converged, "labels": m.Labels, "distance": m.Distance, "squared": m.Squared,
	}
	if m.Distances != nil && (showDistances || m.Classes <= mostUnasked) {
		keys["distances"] = slices.Collect(slices.Chunk(m.Distances.RawMatrix().Data, m.Classes))
	}
	if m.Samples == 0 {
		keys["samples"] = nil
	}
	if m.Method != "" {
		keys["method"] = m.Method
	}
	if m.Priors != nil {
		keys["priors"] = m.Priors
	}
	if r := m.Refinement; r != nil {
		keys["refinement"] = sqfa.Refinement{Steps: r.Steps, LossBefore: r.LossBefore, LossAfter: r.LossAfter}
	}
	if m.Choice != nil {
		keys["auto"] = m.Choice
	}
	return result{keys, func(w io.Writer) {
		if m.Choice != nil {
			choiceTable(w, m.Choice)
		}
		if m.Method != "" {
			line(w, "method\t%s", m.Method)
		}
		line(w, "classes\t%d\nsamples\t%v", m.Classes, cmp.Or(keys["samples"], "unknown"))
		line(w, "filters\t%d\nnoise\t%.6g", m.Options.Filters, m.Noise)
		line(w, "distance\t%s%s", m.Distance, map[bool]string{true: ", squared"}[m.Squared])
		line(w, "objective\t%.9g\nfor each pair\t%.6g", m.Objective, m.Objective/float64(m.Classes*(m.Classes-1)/2))
		line(w, "converged\t%t", m.Converged)
		if r := m.Refinement; r != nil {
			line(w, "refined\t%s took the training NLL from %.4f to %.4f",
				plural.Count(r.Steps, "step"), r.LossBefore, r.LossAfter)
		}
		if showDistances && m.Distances != nil {
			distanceTable(w, m)
		}
	}}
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

// checkDistances is checkOutput for --save-distances.
func (r *run) checkDistances(inputs []string) error {
	path := r.String("save-distances")
	if !r.IsSet("save-distances") {
		return nil
	}
	if filepath.Clean(path) == filepath.Clean(r.String("output")) {
		return usagef("--save-distances and -o name the same file")
	}
	if err := safefile.Distinct(path, inputs); err != nil {
		return asUsage(err)
	}
	out, err := dataset.Create(path, []string{"class"})
	if err == nil {
		out.Abort()
	}
	return err
}

// saveWithDistances writes the model, and on request its distances, which appear only once the model has.
func (r *run) saveWithDistances(m *sqfa.Model, path string) error {
	if !r.IsSet("save-distances") || m.Distances == nil {
		return m.Save(path)
	}
	out, err := dataset.Create(r.String("save-distances"), m.Labels)
	if err != nil {
		return err
	}
	defer out.Abort()
	if err := out.Write(m.Distances.RawMatrix().Data, m.Classes, nil); err != nil {
		return err
	}
	if err := m.Save(path); err != nil {
		return err
	}
	return out.Commit()
}
