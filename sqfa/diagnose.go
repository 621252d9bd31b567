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
	"github.com/lento/lento/internal/base/plural"
)

func (m *Model) warn(format string, args ...any) {
	m.Warnings = append(m.Warnings, fmt.Sprintf(format, args...))
}

// diagnose warns of what makes a fit worth less than its objective suggests.
func (m *Model) diagnose(ctx context.Context, data *Statistics) error {
	m.warnOfNoConvergence()
	shrunk := m.Options.OAS || m.Options.Shrinkage > 0
	if fewest := slices.Min(data.Counts); data.counted() && fewest <= data.inputs() && !shrunk {
		m.warn("the class %q has only %s for %d columns, so its moments are singular and the filters overfit; "+
			"use --shrinkage oas, a larger --noise or more rows",
			data.Labels[slices.Index(data.Counts, fewest)], plural.Count(fewest, "row"), data.inputs())
	}
	if m.Distance == AffineInvariant || m.Distance == LogEuclidean {
		m.warnOfOffset(data)
		m.warnOfOppositeMeans(data)
	}
	if o := m.Options; m.Distance == Mahalanobis && o.Filters >= m.Classes && !o.Orthogonal && !o.Refine {
		m.warn("the mahalanobis distance sees only the means, so with %d classes some filters tend to repeat others; "+
			"use --filters %d, --orthogonal or another --distance", m.Classes, m.Classes-1)
	}
	if m.warnOfScales(data) || !data.counted() {
		return nil
	}
	return m.warnOfQuietDifferences(ctx, data)
}

func (m *Model) warnOfNoConvergence() {
	switch {
	case !m.Converged && m.Options.Optimizer == NAdam:
		m.warn("NAdam had not converged after %s; raise --steps, change --rate, or use --optimizer lbfgs",
			plural.Count(m.Iterations, "step"))
	case !m.Converged && !m.Options.Rough:
		m.warn("the filters had not converged after %s; a larger --noise, or --standardize, makes the problem easier",
			plural.Count(m.Iterations, "step"))
	}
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
			chance := 0.0
			if data.counted() {
				chance = total * (1/float64(data.Counts[i]) + 1/float64(data.Counts[j]))
			}
			if difference > 25*chance && sum < min(difference/8, difference/100+4*chance) && m.muchAlike(i, j) {
				m.warn("the means of the classes %q and %q differ only in sign, which equation 5 cannot see; "+
					"that takes a distance that uses the means, such as --distance fisher-rao", data.Labels[j], data.Labels[i])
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
	warned = largest > 200*median && m.Noise > median
	if warned {
		m.warn("one column has %.3g times the variance of the typical one, and a noise of %.3g drowns the others; use --standardize",
			largest/median, m.Noise)
	}
	return warned
}

// warnOfQuietDifferences looks again without the noise, for a direction that alone would give half of equation 5. On
// large moments it looks only if the fit found the classes much alike.
func (m *Model) warnOfQuietDifferences(ctx context.Context, data *Statistics) (err error) {
	objective := m.Objective
	if m.Distance != AffineInvariant || !m.Squared || m.Priors != nil {
		if objective, _, err = newMetric(Options{}, m.Noise, nil).measure(ctx, data.s, m); err != nil {
			return err
		}
	}
	// The measure is the mean squared log ratio of a feature's variance in two classes.
	alike := objective/float64(m.Classes*(m.Classes-1)/2*m.Options.Filters) < 2
	// With fewer rows than columns no difference is beyond chance.
	if m.Noise == 0 || data.span != nil || !alike && !data.cheap() {
		return nil
	}
	s := backend.NewScope(data.s)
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
		if beyondChance && (alike || !singular) && powers[i] < m.Noise && float64(m.Classes-1)*d.strength() > objective/2 {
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
