package sqfa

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

// evidence is what a Gaussian decoder makes of one held-out sequence.
type evidence struct {
	// logLikelihoods holds, for each class, the mean over the sequence's rows.
	logLikelihoods, logPriors []float64
	class                     int // the true one, or -1 if the decoder lacks it
}

// posterior returns the probability of each class at a temperature.
func (e evidence) posterior(temperature float64) []float64 {
	p := floats.AddScaledTo(make([]float64, len(e.logPriors)), e.logPriors, 1/temperature, e.logLikelihoods)
	logSum := floats.LogSumExp(p)
	for i, log := range p {
		p[i] = math.Exp(log - logSum)
	}
	return p
}

// appendEvidence adds that of each sequence of the features.
func appendEvidence(ctx context.Context, all []evidence, b backend.Backend, d *decode.Decoder, features dataset.Source) (
	[]evidence, error,
) {
	logPriors, err := d.Priors.Log(d.Groups.Counts)
	if err != nil {
		return nil, err
	}
	err = d.PredictSequences(ctx, b, features, func(e decode.Estimates) error {
		all = append(all, evidence{slices.Clone(e.LogLikelihoods()), logPriors, d.Groups.Index(e.Labels[0])})
		return nil
	})
	return all, err
}

// fitTemperature returns, to two digits, the temperature with the least cross-entropy on the held-out sequences. It is
// at least 1 / rows, where the rows of a sequence would count as independent.
//
// As in Platt's scaling, each of n sequences is taken to be mislabelled with the chance 1 / (n + 2). Without that, a few
// sequences that are all right would give posteriors of exactly 0 and 1.
func fitTemperature(all []evidence, rows float64) float64 {
	const hottest, steps = 100.0, 1000
	doubt := 1 / float64(len(all)+2)
	at := func(step int) float64 { return hottest * math.Pow(hottest*rows, -float64(step)/steps) }
	// The cross-entropy is convex in 1 / temperature, so its slope changes sign once.
	step := sort.Search(steps, func(step int) bool {
		slope := 0.0
		for _, e := range all {
			if e.class < 0 {
				continue
			}
			own := e.logLikelihoods[e.class]
			others := (floats.Sum(e.logLikelihoods) - own) / float64(len(e.logLikelihoods)-1)
			slope += floats.Dot(e.posterior(at(step)), e.logLikelihoods) - (1-doubt)*own - doubt*others
		}
		return slope >= 0
	})
	return twoDigits(at(step))
}

// mostToCalibrate is the most values that a plain fit holds in memory to find its temperature.
const mostToCalibrate = 1 << 25

// calibrate gives the model of a plain fit the temperature that calibrates its setting on held-out sequences. The model keeps
// the default if there are too few sequences for that, or too many rows.
func (m *Model) calibrate(ctx context.Context, src dataset.Source, opt Options) error {
	isWanted := opt.Temperature == 0 && opt.Decoder != decode.KNN && dataset.LayoutOf(src).HasTrials()
	if !isWanted || m.Samples*src.Columns() > mostToCalibrate {
		return nil
	}
	s := backend.NewScope(opt.Backend)
	defer s.Release()
	t, err := tryAsGiven(ctx, s, src, opt, m)
	if err != nil && ctx.Err() == nil && s.Sync() == nil {
		m.warn("the posteriors of sequences are not calibrated, since the fit failed with some held out; see --temperature")
		return nil
	}
	m.Options.Temperature = t.Temperature
	return err
}
