package sfa

import (
	"errors"

	"github.com/lento/lento/moments"
)

var errNoPairWeight = errors.New("the weights of all pairs are 0; a pair has the weight of its earlier row")

// countWeights records the effective number of rows, if they have weights, and objects to none or few.
func (m *Model) countWeights(t *moments.Temporal) error {
	const few, rowsPerDimension, smallShare = 100, 10, 0.01
	const negligible = 1e-290 // of the largest weight
	switch {
	case t.Weights == nil:
		return nil
	case t.Weights.Rows.Sum == 0:
		return moments.ErrNoWeight
	case t.PairWeight() < negligible:
		return errNoPairWeight
	}
	m.EffectiveRows = t.Weights.Rows.Effective()
	share := m.EffectiveRows / float64(m.Samples)
	if share < smallShare || share < 0.5 && m.EffectiveRows < max(few, rowsPerDimension*float64(m.Dim)) {
		m.warn("the weights leave an effective number of only %.1f rows of %d, so a few rows decide the result; "+
			"check that log weights are in units of kT, or leave out the start of a biased run with --rows", m.EffectiveRows, m.Samples)
	}
	return nil
}
