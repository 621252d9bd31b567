package heuristics

import (
	"math"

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

// signals holds what all levels of noise share.
type signals struct {
	dim       int
	seed      uint64
	host      backend.Backend // for the small regressions of P1 to P7
	harmonics *mat.Dense
	targets   *mat.Dense              // without o1
	ahead     [len(sigmas)]chan noise // each level's, if it was drawn ahead and is not yet used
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
	n := s.noiseAt(level)
	t := &trial{signals: s, s: scope, level: level, labels: n.labels}
	t.train, t.test, t.wanted = scope.PutDense(n.train), scope.PutDense(n.test), scope.PutDense(s.targets)
	backend.Copy(scope, t.wanted.ColRange(o1, o1+1), t.train.ColRange(0, 1))
	return t
}
