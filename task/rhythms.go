package task

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// The sizes of a run of [Rhythms]. A trial is one second.
const (
	RhythmTrials   = 20
	RhythmChannels = 12
	RhythmSamples  = 128
)

// Rhythms returns one run of trials that imitate band-passed EEG during imagined movement. The trials lie one below
// another in x, each as channels x time, and their classes in y are 0 and 1 in turn.
//
// Sources oscillate at about 10 Hz, and lie evenly along a row of channels. Each spreads over its neighbours, and its
// amplitude varies from run to run and from trial to trial. Class 0 weakens the source under the fourth channel, and class 1
// that under the ninth. No class has a mean.
func Rhythms(seed uint64, run int) (x *mat.Dense, y []float64) {
	const (
		weakened    = 0.7
		sensorNoise = 0.1
	)
	rng := rand.New(rand.NewPCG(seed, uint64(run)))
	mixing := mat.NewDense(RhythmChannels, RhythmChannels, nil)
	for source := range RhythmChannels {
		gain := math.Exp(0.1 * rng.NormFloat64())
		for channel := range RhythmChannels {
			mixing.Set(channel, source, gain*math.Exp(-math.Abs(float64(channel-source))/2))
		}
	}

	x, y = mat.NewDense(RhythmTrials*RhythmChannels, RhythmSamples, nil), make([]float64, RhythmTrials)
	sources := mat.NewDense(RhythmChannels, RhythmSamples, nil)
	for trial := range RhythmTrials {
		class := trial % 2
		y[trial] = float64(class)
		for source := range RhythmChannels {
			amplitude := math.Exp(0.1 * rng.NormFloat64())
			if source == [2]int{3, 8}[class] {
				amplitude *= weakened
			}
			oscillate(sources.RawRowView(source), amplitude, rng)
		}
		channels := x.Slice(trial*RhythmChannels, (trial+1)*RhythmChannels, 0, RhythmSamples).(*mat.Dense)
		channels.Mul(mixing, sources)
		channels.Apply(func(_, _ int, v float64) float64 { return v + sensorNoise*rng.NormFloat64() }, channels)
	}
	return x, y
}

// oscillate fills a second of signal with a damped rotation at 10 Hz that is driven by noise, and has the given deviation.
func oscillate(signal []float64, deviation float64, rng *rand.Rand) {
	const damping = 0.9
	noise := func() complex128 { return complex(rng.NormFloat64(), rng.NormFloat64()) }
	sin, cos := math.Sincos(2 * math.Pi * 10 / float64(len(signal)))
	z := noise()
	for t := range signal {
		z = z*complex(damping*cos, damping*sin) + noise()*complex(math.Sqrt(1-damping*damping), 0)
		signal[t] = deviation * real(z)
	}
}
