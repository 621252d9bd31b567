package report

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa"
)

// SFA shows a model's deltas, which inputs drive its features and, if they are quadratic, their optimal stimuli. Data adds
// their traces and their deltas on it, and with labels what the decoder makes of it. TICA also gets its timescales, and
// from data the free energy.
func SFA(ctx context.Context, m *sfa.Model, opt Options) (*Page, error) {
	title := "Slow Feature Analysis"
	if m.Options.TICA != nil {
		title = "Time-lagged independent component analysis"
	}
	return build(title, opt, func(p *Page, opt Options) error {
		in, err := newInputs(m.Data, m.Inputs(), m.Delays, opt.Picture)
		if err != nil {
			return err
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

		s := &slow{Page: p, opt: opt, in: in, delta: m.Delta, decoder: m.Decoder, features: m, stacked: undelayed(m.Map)}
		if opt.Data != nil {
			e, err := m.Evaluate(ctx, opt.Backend, opt.Data)
			s.test = &e
			if err != nil {
				return err
			}
			if err := s.read(ctx); err != nil {
				return err
			}
		}
		s.deltas()
		if m.Options.TICA != nil {
			if err := s.kinetics(ctx, m); err != nil {
				return err
			}
		}
		s.traces()
		if err := s.drivers(ctx, &m.Map, isUnitless(m)); err != nil {
			return err
		}
		if err := s.correlations(ctx); err != nil {
			return err
		}
		if err := s.stimuli(ctx, m); err != nil {
			return err
		}
		return s.decoding(ctx)
	})
}

// isUnitless reports whether the expansion of m takes values that had unit variance in training.
func isUnitless(m *sfa.Model) bool {
	return !m.Expansion.IsIdentity() && (m.Options.Input != sfa.Raw || m.Expansion.IsPolynomial())
}

// stimuli adds the optimal stimuli of quadratic features.
func (s *slow) stimuli(ctx context.Context, m *sfa.Model) error {
	const most = 5
	if m.Expansion.IsIdentity() {
		return nil // they are the weights
	}
	quantity, remark := "offset", ""
	if s.in.layout.Table && !s.in.isPicture() { // whose columns are in different units
		spread := trainingSpreads(&m.Map, isUnitless(m)) // so that they belong to the model, whatever the data
		if spread == nil {
			spread = s.spreads(&m.Map, false)
		}
		if spread != nil && !slices.ContainsFunc(spread, func(v float64) bool { return !finite(v) }) {
			m, quantity = inStandardUnits(m, spread), "standard deviations"
		} else {
			remark = " Distances are in the columns' own units; with data they are in standard deviations."
		}
	}
	q, err := m.Quadratic(ctx)
	switch {
	case errors.Is(err, sfa.ErrNotQuadratic):
		s.note("Optimal stimuli need a quadratic expansion, such as qexp, of at most 1,000 inputs.")
		return nil
	case err != nil:
		return err
	case q.Norm == 0:
		s.note("Optimal stimuli need the size of a typical row, which a model of raw input lacks: see 'lento sfa forms --norm'.")
		return nil
	}
	k := min(most, m.Outputs())
	profiles := make([]profile, 2*k)
	for i := range k {
		best, err := q.Stimuli(i, q.Norm)
		if err != nil {
			return err
		}
		profiles[i] = profile{fmt.Sprintf("feature %d: %s", i+1, chart.Format(best.Highest, 2)), best.Excitatory}
		profiles[k+i] = profile{fmt.Sprintf("feature %d: %s", i+1, chart.Format(best.Lowest, 2)), best.Inhibitory}
	}
	f, more := s.in.draw(profiles, quantity, k)
	s.add("stimuli", "Optimal stimuli", fmt.Sprintf("Of all rows as far from the mean as a typical one (%s), those above "+
		"excite each feature most and those below inhibit it most. They are drawn less the mean, and the titles give the response.",
		number(q.Norm))+firstOf(k, m.Outputs(), "feature")+remark+more, f)
	return nil
}

// inStandardUnits returns the model of rows whose distances from the mean are divided by the spread.
func inStandardUnits(m *sfa.Model, spread []float64) *sfa.Model {
	scaled := *m
	if m.Projection != nil {
		scaled.Projection = new(mat.Dense)
		scaled.Projection.Mul(mat.NewDiagDense(len(spread), spread), m.Projection)
	} else if m.Scale != nil {
		scaled.Scale = floats.MulTo(make([]float64, len(spread)), m.Scale, spread)
	}
	return &scaled
}
