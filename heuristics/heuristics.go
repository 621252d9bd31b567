// Package heuristics ranks expansions for Slow Feature Analysis without real data, by the seven problems and two metrics
// of Escalante and Wiskott (Table II).
//
// A node's inputs are modelled as noisy cosines o_i (see package task). Each problem asks how well a linear regression
// on the expansion of a few of them gives another signal. Ov measures overfitting, and Oamp the amplification of
// outliers. Smaller is better throughout.
//
// [Result.Score] joins the measures into one number. [Tune] minimises it over the parameters of a family, and [Design]
// chooses a few functions of a cubic expansion.
package heuristics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/fitting/spread"
	"github.com/lento/lento/option"
)

// The size of the paper's experiment.
const (
	DefaultSamples = 10000
	DefaultDim     = 60
)

// MinSamples is the least number of samples whose top 5% holds one.
const MinSamples = 20

// maxUnasked is the largest dimension at which the default expansions get Ov and Oamp. With enough samples those are
// defined for the cubic expansions too, but would take hours and tens of gigabytes.
const maxUnasked = 10000

// Options configures an evaluation. The zero value is the paper's experiment, on the CPU.
type Options struct {
	// Expansions are those to evaluate. The default is the paper's nine.
	Expansions []expansion.Expansion
	// Samples and Dim are the rows and the columns of the simulated input.
	Samples, Dim int
	Seed         uint64
	// Backend does the work. The default is the CPU.
	Backend backend.Backend
	// Extra backends take some of the three levels of noise in [Evaluate].
	Extra []backend.Backend
	// Progress, if set, is told the share of the work that is done.
	Progress func(done float64)

	maxDim int // the largest dimension that gets Ov and Oamp
}

// Result is a column of Table II. A value is NaN, for undefined, where its regression has as many dimensions as there
// are samples, or more.
type Result struct {
	Expansion expansion.Expansion
	// Dim is the expanded size, without a constant, or math.MaxInt if it is beyond counting.
	Dim int
	// P holds the root mean square error on the problems P1 to P7, as the mean over three levels of noise.
	P [7]float64
	// Ov is equation 5: the root mean square, on test data, of a regression on shuffled labels. OvLabels is that
	// regression's error against the same labels, which is what the paper prints as Ov.
	Ov, OvLabels float64
	// Oamp is equation 6, at the highest level of noise.
	Oamp float64
	// Skipped is set if Ov and Oamp are NaN only because they would take too long. Naming the expansion computes them.
	Skipped bool
}

// Score joins the measures into one number: sqrt(mean of P^2 + Ov^2) (1 + 5 Ov max(0, Oamp - 1)).
func (r Result) Score() float64 {
	richness := floats.Dot(r.P[:], r.P[:]) / float64(len(r.P))
	return math.Sqrt(richness+r.Ov*r.Ov) * (1 + 5*r.Ov*max(0, r.Oamp-1))
}

// Ranking returns the results that have a score, the best first.
func Ranking(results []Result) []Result {
	ranked := slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return math.IsNaN(r.Score()) })
	slices.SortStableFunc(ranked, func(a, b Result) int { return cmp.Compare(a.Score(), b.Score()) })
	return ranked
}

func (o Options) withDefaults() Options {
	o.Samples, o.Dim = cmp.Or(o.Samples, DefaultSamples), cmp.Or(o.Dim, DefaultDim)
	o.maxDim = cmp.Or(o.maxDim, o.Samples-1)
	if len(o.Expansions) == 0 {
		o.Expansions, o.maxDim = expansion.Paper(), min(o.maxDim, maxUnasked)
	}
	return o
}

// Validate returns an error if the options are out of range.
func (o Options) Validate() error {
	if o = o.withDefaults(); o.Samples < MinSamples || o.Dim < 1 {
		return fmt.Errorf("the heuristics need at least %d samples and 1 dimension", MinSamples)
	}
	return nil
}

// Work estimates the floating-point operations of the evaluation.
func (o Options) Work() float64 {
	o = o.withDefaults()
	work := 0.0
	for _, e := range o.Expansions {
		work += float64(len(sigmas)) * o.cost(e)
	}
	return work
}

// Order returns that of the largest covariance matrix of the evaluation.
func (o Options) Order() (order int) {
	o = o.withDefaults()
	for _, e := range o.Expansions {
		if dim := e.Dim(o.Dim); dim <= o.maxDim {
			order = max(order, dim)
		}
		_, sideBySide := layOut(e, o.Samples, o.Dim)
		order = max(order, sideBySide)
	}
	return order
}

// cost estimates the work on one expansion at one level of noise.
func (o Options) cost(e expansion.Expansion) float64 {
	const problems = 1e4 // for each sample
	dim := float64(e.Dim(o.Dim))
	if dim > float64(o.maxDim) {
		dim = 0
	}
	return float64(o.Samples) * (problems + dim*dim)
}

// Evaluate returns a result for each expansion. All see the same data.
func Evaluate(ctx context.Context, opt Options) (results []Result, err error) {
	err = opt.simulate(1, func(opt Options, signals *signals) (err error) {
		results, err = evaluate(ctx, opt, signals)
		return err
	})
	return results, err
}

// simulate checks the options, and passes f them with their defaults, and their signals. f may hold the data of so many
// levels of noise at once.
func (o Options) simulate(levels int, f func(Options, *signals) error) (err error) {
	if err := o.Validate(); err != nil {
		return err
	}
	o = o.withDefaults()
	host := cpu.New(cpu.Options{})
	defer func() { err = errors.Join(err, host.Close()) }()
	if o.Backend == nil {
		o.Backend = host
	}
	if err := o.checkMemory(levels); err != nil {
		return err
	}
	signals := newSignals(o, host)
	allLevels := 8 * 2 * float64(len(sigmas)) * float64(o.Samples) * float64(o.Dim)
	room := float64(hostmem.Available()) / 4
	if o.Backend.Info().Kind == backend.CPU {
		room = min(room, 64<<20) // there a longer job spends too little of its time on the noise to repay the memory
	}
	if allLevels < room {
		defer signals.drawAhead().Wait()
	}
	return f(o, signals)
}

func evaluate(ctx context.Context, opt Options, signals *signals) (results []Result, err error) {
	for _, e := range opt.Expansions {
		dim := e.Dim(opt.Dim)
		results = append(results, Result{Expansion: e, Dim: dim, Skipped: dim > opt.maxDim && dim < opt.Samples})
	}
	var levels [len(sigmas)][]Result // each one's share of the means
	var reporting sync.Mutex
	done := 0.0
	backends := append([]backend.Backend{opt.Backend}, opt.Extra...)
	err = spread.Each(ctx, min(len(backends), len(sigmas)), func(ctx context.Context, device int) (err error) {
		own := *signals
		if device > 0 {
			own.host = cpu.New(cpu.Options{})
			defer func() { err = errors.Join(err, own.host.Close()) }()
		}
		for level := device; level < len(sigmas) && err == nil; level += len(backends) {
			levels[level] = slices.Clone(results)
			err = own.at(backends[device], level, func(t *trial) error {
				return t.measureAll(ctx, levels[level], func(e expansion.Expansion) {
					reporting.Lock()
					defer reporting.Unlock()
					done += opt.cost(e)
					if opt.Progress != nil {
						opt.Progress(done / opt.Work())
					}
				})
			})
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, level := range levels {
		for i, part := range level {
			r := &results[i]
			floats.Add(r.P[:], part.P[:])
			r.Ov, r.OvLabels, r.Oamp = r.Ov+part.Ov, r.OvLabels+part.OvLabels, part.Oamp
		}
	}
	return results, nil
}

func (t *trial) measureAll(ctx context.Context, results []Result, measured func(expansion.Expansion)) error {
	for i := range results {
		if err := t.measure(ctx, &results[i]); err != nil {
			return fmt.Errorf("%s: %w", results[i].Expansion.Label(), err)
		}
		measured(results[i].Expansion)
	}
	return nil
}

// checkMemory refuses a job that cannot fit, before anything is made.
func (o Options) checkMemory(levels int) error {
	const matrices = 5 // at most, at once
	copies := float64(3 + 2*levels)
	data := 8 * copies * float64(o.Samples) * (float64(o.Dim) + named + 1)
	dim := o.Order()
	host, need := float64(hostmem.Available()), data+8*matrices*float64(dim)*float64(dim)
	memory := float64(o.Backend.Info().Memory)
	if data > host {
		need, memory = data, host
	}
	if need > memory {
		return option.Errorf("%w: %d samples of %d inputs, expanded to dimension %d, need %s where %s is available; "+
			"lower {samples} or {dim}", backend.ErrMemory, o.Samples, o.Dim, dim, hostmem.Format(need), hostmem.Format(memory))
	}
	return nil
}

// measure adds this level's share to each of the result's means.
func (t *trial) measure(ctx context.Context, r *Result) error {
	const levels = float64(len(sigmas))
	errs, err := t.richness(ctx, r.Expansion)
	if err != nil {
		return err
	}
	floats.AddScaled(r.P[:], 1/levels, errs)
	if r.Skipped {
		r.Ov, r.OvLabels, r.Oamp = math.NaN(), math.NaN(), math.NaN()
		return nil
	}
	noisiest := t.level == len(sigmas)-1
	fit, err := regress(ctx, t.s, r.Expansion, t.train.ColRange(0, t.dim), t.test.ColRange(0, t.dim), t.labels, noisiest)
	if err != nil {
		return err
	}
	r.Ov += rmse(fit.predictions, make([]float64, len(t.labels))) / levels
	r.OvLabels += rmse(fit.predictions, t.labels) / levels
	if !noisiest {
		return nil
	}
	if t.inputOutliers == 0 {
		x := t.train.ColRange(0, t.dim)
		input, err := regress(ctx, t.s, expansion.Expansion{}, x, x, t.labels, true)
		if err != nil {
			return err
		}
		t.inputOutliers = outliers(input.norms)
	}
	r.Oamp = outliers(fit.norms) / t.inputOutliers
	return nil
}

// rmse is NaN if there are no predictions.
func rmse(predictions, target []float64) float64 {
	if predictions == nil {
		return math.NaN()
	}
	sum := 0.0
	for i, v := range predictions {
		sum += (v - target[i]) * (v - target[i])
	}
	return math.Sqrt(sum / float64(len(target)))
}

// outliers returns the mean of the top 5% of the norms, or NaN if there are none.
func outliers(norms []float64) float64 {
	if norms == nil {
		return math.NaN()
	}
	slices.Sort(norms)
	return stat.Mean(norms[len(norms)-len(norms)/20:], nil)
}
