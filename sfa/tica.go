package sfa

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/lento/lento/option"
)

// TICA configures time-lagged independent component analysis. That is SFA with the mean and the covariance taken over
// both ends of every pair, and the covariance divided by the number of ends.
type TICA struct {
	// Step is the time from one row to the next, and so sets the unit of the timescales. The default is 1.
	Step float64 `json:"dt,omitempty"`
	// KineticMap scales each feature by the size of its eigenvalue, so that distances between rows are kinetic ones.
	KineticMap bool `json:"kinetic_map,omitempty"`
}

// validate takes the options that t, which may be nil, is part of.
func (t *TICA) validate(o Options) error {
	switch {
	case t == nil:
	case o.Labels.HasGraph():
		return errors.New("TICA pairs rows in time, so it takes no graph")
	case !(t.Step >= 0 && t.Step <= math.MaxFloat64):
		return option.Errorf("the time step {dt} must be positive and finite, not %v", t.Step)
	}
	return nil
}

// Eigenvalues returns 1 - delta / 2 for each feature. For TICA that is its autocorrelation at the lag.
func (m *Model) Eigenvalues() []float64 {
	values := make([]float64, len(m.Delta))
	for i, delta := range m.Delta {
		values[i] = max(-1, 1-delta/2)
	}
	return values
}

// Timescales returns each feature's implied timescale, -lag step / log(eigenvalue). It is NaN unless the eigenvalue is
// positive, and infinite for a feature that never changes within a sequence.
func (m *Model) Timescales() []float64 {
	const rounding = 1e-14 // of a delta
	lag := float64(m.Options.Lag)
	if m.Options.TICA != nil {
		lag *= cmp.Or(m.Options.TICA.Step, 1)
	}
	times := make([]float64, len(m.Delta))
	for i, delta := range m.Delta {
		switch {
		case delta < rounding:
			times[i] = math.Inf(1)
		case delta < 2-rounding:
			times[i] = -lag / math.Log1p(-delta/2)
		default:
			times[i] = math.NaN()
		}
	}
	return times
}

// TimescaleUnit says in words what the timescales are measured in. If that is rows, and the data had times, it also says
// how to get their unit.
func (m *Model) TimescaleUnit() string {
	switch {
	case m.Options.TICA != nil && m.Options.TICA.Step != 0:
		return fmt.Sprintf("the unit of --dt, in which a row is %v", m.Options.TICA.Step)
	case m.Data != nil && m.Data.Step != 0:
		return fmt.Sprintf("rows, which lie %.6g apart in time; --dt %.6[1]g gives that unit", math.Abs(m.Data.Step))
	}
	return "rows; see --dt"
}

// scaleKinetically applies the kinetic map, if the options ask for it.
func (m *Model) scaleKinetically() {
	if t := m.Options.TICA; t != nil && t.KineticMap {
		values := m.Eigenvalues()
		m.Weights.Apply(func(_, j int, w float64) float64 { return w * math.Abs(values[j]) }, m.Weights)
		if m.Patterns != nil {
			m.Patterns.Apply(func(_, j int, p float64) float64 { return p / cmp.Or(math.Abs(values[j]), 1) }, m.Patterns)
		}
	}
}
