// Package calibration finds the temperature at which a decoder's posteriors of whole sequences match held-out ones.
package calibration

import (
	"context"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
)

// Evidence is what a Gaussian decoder makes of one held-out sequence.
type Evidence struct {
	// logLikelihoods holds, for each class, the mean over the sequence's rows.
	logLikelihoods, logPriors []float64
	// Class is the true one, or -1 if the decoder lacks it.
	Class int
}

// Posterior returns the probability of each class at a temperature.
func (e Evidence) Posterior(temperature float64) []float64 {
	p := floats.AddScaledTo(make([]float64, len(e.logPriors)), e.logPriors, 1/temperature, e.logLikelihoods)
	logSum := floats.LogSumExp(p)
	for i, log := range p {
		p[i] = math.Exp(log - logSum)
	}
	return p
}

// Append adds the evidence of each sequence of the features.
func Append(ctx context.Context, all []Evidence, b backend.Backend, d *decode.Decoder, features dataset.Source) (
	[]Evidence, error,
) {
	logPriors, err := d.Priors.Log(d.Groups.Counts)
	if err != nil {
		return nil, err
	}
	err = d.PredictSequences(ctx, b, features, func(e decode.Estimates) error {
		all = append(all, Evidence{slices.Clone(e.LogLikelihoods()), logPriors, d.Groups.Index(e.Labels[0])})
		return nil
	})
	return all, err
}

// Temperature returns the temperature with the least cross-entropy on the held-out sequences. It is
// at least 1 / rows, where the rows of a sequence would count as independent.
//
// As in Platt's scaling, each of n sequences is taken to be mislabelled with the chance 1 / (n + 2). Without that, a few
// sequences that are all right would give posteriors of exactly 0 and 1.
func Temperature(all []Evidence, rows float64) float64 {
	const hottest, steps = 100.0, 1000
	doubt := 1 / float64(len(all)+2)
	at := func(step int) float64 { return hottest * math.Pow(hottest*rows, -float64(step)/steps) }
	// The cross-entropy is convex in 1 / temperature, so its slope changes sign once.
	step := sort.Search(steps, func(step int) bool {
		slope := 0.0
		for _, e := range all {
			if e.Class < 0 {
				continue
			}
			own := e.logLikelihoods[e.Class]
			others := (floats.Sum(e.logLikelihoods) - own) / float64(len(e.logLikelihoods)-1)
			slope += floats.Dot(e.Posterior(at(step)), e.logLikelihoods) - (1-doubt)*own - doubt*others
		}
		return slope >= 0
	})
	return at(step)
}
