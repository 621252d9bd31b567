package sqfa

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

func (m *Model) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

// diagnose warns of what makes a fit worth less than its objective suggests.
func (m *Model) diagnose(b backend.Backend, data *statistics) error {
	if !m.Converged {
		m.warn("the filters had not converged after %d steps; a larger --noise, or --standardize, makes the problem easier",
			m.Iterations)
	}
	if fewest := slices.Min(data.counts); fewest <= data.columns() {
		m.warn("the class %q has only %d rows for %d columns, so its moments are singular and the filters overfit; "+
			"use more shrinkage (a larger --noise) or more rows",
			data.labels[slices.Index(data.counts, fewest)], fewest, data.columns())
	}
	m.warnOfOffset(data)
	m.warnOfOppositeMeans(data)
	if m.warnOfScales(data) {
		return nil
	}
	return m.warnOfQuietDifferences(b, data)
}

func (m *Model) warnOfOffset(data *statistics) {
	mean := data.means.RawRowView(0)
	if ratio := floats.Norm(mean, 2) / math.Sqrt(floats.Sum(data.variance)); ratio > 100 {
		m.warn("the means are %.0f times the deviations, and dominate the second moments; consider --center", ratio)
	}
}

// warnOfOppositeMeans looks for two classes that the filters do not tell apart, though their means are far apart and
// nearly each other's negative.
func (m *Model) warnOfOppositeMeans(data *statistics) {
	total := floats.Sum(data.variance)
	for i := range data.labels {
		for j := range i {
			a, b := data.means.RawRowView(i), data.means.RawRowView(j)
			lengths, cross := floats.Dot(a, a)+floats.Dot(b, b), 2*floats.Dot(a, b)
			sum, difference := lengths+cross, lengths-cross
			chance := total * (1/float64(data.counts[i]) + 1/float64(data.counts[j]))
			if difference > 25*chance && sum < min(difference/8, difference/100+4*chance) && m.muchAlike(i, j) {
				m.warn("the means of the classes %q and %q differ only in sign, which equation 5 cannot see; "+
					"that takes a distance that uses the means, such as fisher-rao", data.labels[j], data.labels[i])
				return
			}
		}
	}
}

// muchAlike reports whether two classes have nearly the same second moments of the features.
func (m *Model) muchAlike(i, j int) bool {
	k := m.Options.Filters
	a, b := m.ClassMoments.Slice(i*k, (i+1)*k, 0, k), m.ClassMoments.Slice(j*k, (j+1)*k, 0, k)
	var difference mat.Dense
	difference.Sub(a, b)
	return mat.Norm(&difference, 2) < 0.25*(mat.Norm(a, 2)+mat.Norm(b, 2))
}

// warnOfScales looks for columns in such different units that the noise exceeds the variance of the typical one. The
// pixels of an image may all be quieter than the noise, but do not differ that much among themselves.
func (m *Model) warnOfScales(data *statistics) (warned bool) {
	varying := slices.DeleteFunc(slices.Sorted(slices.Values(data.variance)), func(v float64) bool { return v == 0 })
	median, largest := varying[(len(varying)-1)/2], varying[len(varying)-1]
	if warned = largest > 200*median && m.Noise > median; warned {
		m.warn("one column has %.3g times the variance of the typical one, and a noise of %.3g drowns the others; use --standardize",
			largest/median, m.Noise)
	}
	return warned
}

// warnOfQuietDifferences looks again, with far less noise, when the fit found the classes much alike.
func (m *Model) warnOfQuietDifferences(b backend.Backend, data *statistics) error {
	const alike = 2 // the mean squared log ratio of a feature's variance in two classes
	found := m.Objective / float64(m.Classes*(m.Classes-1)/2*m.Options.Filters)
	s := backend.NewScope(b)
	defer s.Release()
	squares, err := backend.Values(s, data.pooled.Diagonal())
	if err != nil {
		return err
	}
	faint := 1e-11 * floats.Sum(squares)
	if found > alike || m.Noise <= faint {
		return nil
	}
	differences, filters, err := data.differences(s, faint, minDifferences)
	if err != nil {
		return err
	}
	f, power := s.PutDense(filters), s.New(len(differences), 1)
	s.RowDots(power, s.Product(f, data.pooled), f)
	powers, err := backend.Values(s, power)
	if err != nil {
		return err
	}
	for i, d := range differences {
		// Sampling alone spreads the ratios between the Marchenko-Pastur edges.
		spread := math.Sqrt(float64(data.columns()) / float64(data.counts[d.class]))
		beyondChance := math.Sqrt(1.5*d.ratio) < 1-spread || math.Sqrt(d.ratio/1.5) > 1+spread
		if beyondChance && powers[i] < m.Noise && d.strength() > found*float64(m.Options.Filters)/2 {
			m.warn("the class %q differs from the others along a direction of variance %.2g, "+
				"which a noise of %.3g erases; lower --noise", data.labels[d.class], powers[i], m.Noise)
			break
		}
	}
	return nil
}
