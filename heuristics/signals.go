package heuristics

import (
	"math"
	"math/rand/v2"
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

// The signals that the problems ask for, as the columns of a matrix.
const (
	c1 = iota
	c2
	c3
	sine
	o1 // of the training data
	targets
)

// signals holds what does not depend on the noise.
type signals struct {
	dim       int
	seed      uint64
	host      backend.Backend // for the small regressions of P1 to P7
	harmonics *mat.Dense
	targets   *mat.Dense // without o1
}

func newSignals(opt Options, host backend.Backend) *signals {
	s := &signals{dim: opt.Dim, seed: opt.Seed, host: host, harmonics: task.Harmonics(opt.Samples, max(opt.Dim, named))}
	s.targets = mat.DenseCopyOf(s.harmonics.Slice(0, opt.Samples, 0, targets))
	sin := task.Time(opt.Samples)
	for i, t := range sin {
		sin[i] = math.Sin(t)
	}
	mean, deviation := stat.PopMeanStdDev(sin, nil)
	floats.AddConst(-mean, sin)
	floats.Scale(1/deviation, sin)
	s.targets.SetCol(sine, sin)
	return s
}

// trial is the data at one level of noise. Test data has the same times and fresh noise.
type trial struct {
	*signals
	s             *backend.Scope
	level         int
	train, test   backend.Matrix
	wanted        backend.Matrix // all targets
	labels        []float64      // c_1, shuffled
	inputOutliers float64        // the denominator of Oamp, once it is known
}

// at runs f on the data of one level.
func (s *signals) at(b backend.Backend, level int, f func(*trial) error) error {
	scope := backend.NewScope(b)
	defer scope.Release()
	return f(s.trial(scope, level))
}

// trial puts the data of one level in a scope.
func (s *signals) trial(scope *backend.Scope, level int) *trial {
	t := &trial{signals: s, s: scope, level: level, labels: mat.Col(nil, c1, s.targets)}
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
	t.train, t.test, t.wanted = t.s.PutDense(data[0]), t.s.PutDense(data[1]), t.s.PutDense(s.targets)
	backend.Copy(scope, t.wanted.ColRange(o1, o1+1), t.train.ColRange(0, 1))
	return t
}
