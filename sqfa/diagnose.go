package sqfa

import (
	"cmp"
	"context"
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
func (m *Model) diagnose(ctx context.Context, b backend.Backend, data *Statistics) error {
	if !m.Converged {
		m.warn("the filters had not converged after %d steps; a larger --noise, or --standardize, makes the problem easier",
			m.Iterations)
	}
	if fewest := slices.Min(data.Counts); data.counted() && fewest <= data.Columns() {
		m.warn("the class %q has only %d rows for %d columns, so its moments are singular and the filters overfit; "+
			"use more shrinkage (a larger --noise) or more rows",
			data.Labels[slices.Index(data.Counts, fewest)], fewest, data.Columns())
	}
	m.warnOfOffset(data)
	m.warnOfOppositeMeans(data)
	if m.warnOfScales(data) {
		return nil
	}
	return m.warnOfQuietDifferences(ctx, b, data)
}

func (m *Model) warnOfOffset(data *Statistics) {
	mean := data.Means.RawRowView(0)
	if ratio := floats.Norm(mean, 2) / math.Sqrt(floats.Sum(data.variance)); ratio > 100 {
		m.warn("the means are %.0f times the deviations, and dominate the second moments; consider --center", ratio)
	}
}

// warnOfOppositeMeans looks for two classes that the filters do not tell apart, though their means are far apart and
// nearly each other's negative.
func (m *Model) warnOfOppositeMeans(data *Statistics) {
	total := floats.Sum(data.variance)
	for i := range data.Labels {
		for j := range i {
			a, b := data.Means.RawRowView(i), data.Means.RawRowView(j)
			lengths, cross := floats.Dot(a, a)+floats.Dot(b, b), 2*floats.Dot(a, b)
			sum, difference := lengths+cross, lengths-cross
			chance := total * (1/float64(data.Counts[i]) + 1/float64(data.Counts[j]))
			if difference > 25*chance && sum < min(difference/8, difference/100+4*chance) && m.muchAlike(i, j) {
				m.warn("the means of the classes %q and %q differ only in sign, which equation 5 cannot see; "+
					"that takes a distance that uses the means, such as fisher-rao", data.Labels[j], data.Labels[i])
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
func (m *Model) warnOfScales(data *Statistics) (warned bool) {
	varying := slices.DeleteFunc(slices.Sorted(slices.Values(data.variance)), func(v float64) bool { return v == 0 })
	median, largest := varying[(len(varying)-1)/2], varying[len(varying)-1]
	if warned = largest > 200*median && m.Noise > median; warned {
		m.warn("one column has %.3g times the variance of the typical one, and a noise of %.3g drowns the others; use --standardize",
			largest/median, m.Noise)
	}
	return warned
}

// warnOfQuietDifferences looks again without the noise, for a direction that alone would give half the objective. On
// large moments it looks only if the fit found the classes much alike.
func (m *Model) warnOfQuietDifferences(ctx context.Context, b backend.Backend, data *Statistics) error {
	// The measure is the mean squared log ratio of a feature's variance in two classes.
	alike := m.Objective/float64(m.Classes*(m.Classes-1)/2*m.Options.Filters) < 2
	if m.Noise == 0 || !alike && !data.cheap() {
		return nil
	}
	s := backend.NewScope(b)
	defer s.Release()
	ridge, err := backend.Values(s, data.Pooled.Diagonal())
	if err != nil {
		return err
	}
	for j, square := range ridge {
		ridge[j] = cmp.Or(1e-11*square, m.Noise)
	}
	differences, filters, err := data.differences(ctx, s, ridge, minDifferences)
	if err != nil {
		return err
	}
	powers, err := data.powers(s, filters)
	if err != nil {
		return err
	}
	for i, d := range differences {
		own := data.Counts[d.class]
		rest, n := data.samples()-own, data.Columns()
		beyondChance := d.ratio > byChance(n, own, rest) || 1/d.ratio > byChance(n, rest, own)
		// Less noise is no remedy where a class is singular, as at the edges of pictures, unless there is nothing else.
		singular := min(d.ratio, 1/d.ratio) < 1e-6
		if beyondChance && (alike || !singular) && powers[i] < m.Noise && float64(m.Classes-1)*d.strength() > m.Objective/2 {
			m.warn("the class %q differs from the others along a direction of variance %.2g, "+
				"which a noise of %.3g erases; lower --noise", data.Labels[d.class], powers[i], m.Noise)
			break
		}
	}
	return nil
}

// byChance returns the largest ratio of variances that sampling alone gives two sets of rows of n columns. It is the
// edge of Wachter's law, with a margin.
func byChance(n, rows, otherRows int) float64 {
	padded := (math.Sqrt(float64(n)) + 2) * (math.Sqrt(float64(n)) + 2)
	a, b := padded/float64(rows), padded/float64(otherRows)
	if b >= 1 {
		return math.Inf(1)
	}
	root := (1 + math.Sqrt(a+b-a*b)) / (1 - b)
	return root * root
}
