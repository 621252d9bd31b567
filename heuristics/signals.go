package heuristics

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/task"
)

// sigmas are the levels of noise at the top, the middle and the bottom of a network.
var sigmas = [...]float64{0.25, 0.5, 0.75}

// named is the number of inputs that the problems name.
const named = 5

// signals holds what does not depend on the noise.
type signals struct {
	dim       int
	seed      uint64
	harmonics *mat.Dense
	c         [4][]float64 // c[i] is c_i
	sine      []float64    // sin t, with zero mean and unit variance
}

func newSignals(opt Options) *signals {
	s := &signals{dim: opt.Dim, seed: opt.Seed, harmonics: task.Harmonics(opt.Samples, max(opt.Dim, named)), sine: task.Time(opt.Samples)}
	for i := 1; i < len(s.c); i++ {
		s.c[i] = mat.Col(nil, i-1, s.harmonics)
	}
	for i, t := range s.sine {
		s.sine[i] = math.Sin(t)
	}
	mean, deviation := stat.PopMeanStdDev(s.sine, nil)
	floats.AddConst(-mean, s.sine)
	floats.Scale(1/deviation, s.sine)
	return s
}

// trial is the data at one level of noise. Test data has the same times and fresh noise.
type trial struct {
	*signals
	s             *backend.Scope
	level         int
	train, test   backend.Matrix
	o1            []float64 // of the training data
	labels        []float64 // c_1, shuffled
	inputOutliers float64   // the denominator of Oamp, once it is known
}

// at runs f on the data of one level.
func (s *signals) at(b backend.Backend, level int, f func(*trial) error) error {
	t := &trial{signals: s, s: backend.NewScope(b), level: level, labels: slices.Clone(s.c[1])}
	defer t.s.Release()
	stream := uint64(3 * level)
	var data [2]*mat.Dense
	var generating sync.WaitGroup
	for i := range data {
		generating.Go(func() { data[i] = task.Noisy(s.harmonics, sigmas[level], s.seed, stream+uint64(i)) })
	}
	rand.New(rand.NewPCG(s.seed, stream+2)).Shuffle(len(t.labels), func(i, j int) {
		t.labels[i], t.labels[j] = t.labels[j], t.labels[i]
	})
	generating.Wait()
	t.train, t.test, t.o1 = t.s.PutDense(data[0]), t.s.PutDense(data[1]), mat.Col(nil, 0, data[0])
	return f(t)
}

// problem is a signal to be approximated from some inputs.
type problem struct {
	train, test backend.Matrix
	target      []float64
}

// problems returns P1 to P7.
func (t *trial) problems() [7]problem {
	from := func(first, last int, target []float64) problem {
		return problem{t.train.ColRange(first-1, last), t.test.ColRange(first-1, last), target}
	}
	identity := from(1, 1, t.o1)
	identity.test = identity.train
	return [7]problem{
		identity,           // o1 -> o1, on the training data
		from(1, 1, t.c[2]), // o1 -> c2, the frequency doubler
		from(1, 2, t.c[3]), // o1, o2 -> c3
		from(1, 1, t.sine), // o1 -> sin t
		from(2, 3, t.c[1]), // o2, o3 -> c1
		from(2, 4, t.c[1]), // o2, o3, o4 -> c1
		from(3, 5, t.c[1]), // o3, o4, o5 -> c1
	}
}
