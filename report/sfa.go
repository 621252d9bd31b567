package report

import (
	"fmt"

	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa"
)

// DrawSFA shows a model's deltas, which inputs drive its features and, if they are quadratic, their optimal stimuli. Data
// adds their traces and their deltas on it, and with labels what the decoder makes of it. TICA also gets its timescales, and
// from data the free energy.
func DrawSFA(m *sfa.Model, found *inspect.Node, picture Picture) (*Page, error) {
	p := &Page{Title: "Slow Feature Analysis"}
	if m.Options.TICA != nil {
		p.Title = "Time-lagged independent component analysis"
	}
	in, err := newInputs(m.Data, m.Inputs(), m.Delays, picture)
	if err != nil {
		return nil, err
	}
	p.fact("Fit", "%s, from the expansion %s of %s (rank %d) and %s of rows", count(m.Outputs(), "feature"), m.Expansion.Label(),
		count(m.Dim, "dimension"), m.Rank, count(m.Pairs, "pair"))
	in.describe(p, m.Samples)
	shown := m.Options
	shown.PCAStandardized = shown.PCAStandardized && shown.PCA > 0
	if m.Expansion.IsPolynomial() || m.Expansion.IsIdentity() {
		shown.Input = "" // which then has no effect
	}
	p.settings(shown, "features", "expansion")
	p.Warn(m.Warnings...)

	s := newSlowPage(p, in, m.Delta, &found.Slow)
	s.deltas()
	if m.Options.TICA != nil {
		s.kinetics(m, found.Kinetics)
	}
	s.classes()
	s.traces()
	s.sensitivity(found.Sensitivity, m.Expansion.IsIdentity())
	s.correlations()
	s.stimuli(found.Stimuli)
	s.decoding()
	return p, nil
}

// stimuli adds the optimal stimuli of quadratic features.
func (s *slowPage) stimuli(found *inspect.Stimuli) {
	switch {
	case found == nil:
		return
	case !found.Quadratic:
		s.note("Optimal stimuli need a quadratic expansion, such as qexp, of at most 1,000 inputs.")
		return
	case found.Norm == 0:
		s.note("Optimal stimuli need the size of a typical row, which a model of raw input lacks: see 'lento sfa forms --norm'.")
		return
	}
	quantity, remark := "offset", ""
	if found.Standardized {
		quantity = "standard deviations"
	} else if found.MixedUnits {
		remark = " Distances are in the columns' own units; with data they are in standard deviations."
	}
	// Each row of excitatory stimuli has its inhibitory ones below it.
	const mostColumns = 5
	k := len(found.Features)
	columns := min(k, mostColumns)
	profiles := make([]profile, 2*columns*((k+columns-1)/columns))
	for i, best := range found.Features {
		at := i + i/columns*columns
		profiles[at] = profile{fmt.Sprintf("feature %d: %s", i+1, chart.Format(best.Highest, 2)), best.Excitatory}
		profiles[at+columns] = profile{fmt.Sprintf("feature %d: %s", i+1, chart.Format(best.Lowest, 2)), best.Inhibitory}
	}
	shown := firstOf(k, len(s.delta), "feature")
	if shown != "" {
		shown += " --stimuli asks for more."
	}
	f, more := s.in.draw(profiles, quantity, columns)
	s.add("stimuli", "Optimal stimuli", fmt.Sprintf("Of all rows as far from the mean as a typical one (%s), the upper of a pair "+
		"excites its feature most and the lower inhibits it most. They are drawn less the mean, and the titles give the response.",
		number(found.Norm))+shown+remark+more, f)
}
