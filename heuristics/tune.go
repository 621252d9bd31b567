package heuristics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// DefaultTrials is the most members of a family that are evaluated in full.
const DefaultTrials = 12

// TuneOptions configures [Tune]. The zero value searches each parameter's usual range on the paper's simulated data.
type TuneOptions struct {
	// Options gives the simulated data. Its Expansions are not used.
	Options
	// Ranges replaces the ranges of some of the family's parameters. One that ends where it begins fixes its letter.
	Ranges []expansion.Parameter
	// Trials is the most members to evaluate in full.
	Trials int
}

// Member is a family's expansion for some values of its letters.
type Member struct {
	Result
	Values map[string]float64
}

// Tuned is the outcome of [Tune].
type Tuned struct {
	Best Member
	// Trials holds the members that were evaluated in full, in order, but for those that overflow.
	Trials []Member
	// Screened is the number of members whose P1 to P7 were computed.
	Screened int
	// Ranges holds the parameters as they were searched.
	Ranges []expansion.Parameter
	// Settled is set if the search ended before its trials did.
	Settled bool
}

func (o TuneOptions) ranges(f expansion.Family) ([]expansion.Parameter, error) {
	ranges := f.Parameters()
	for _, r := range o.Ranges {
		i := slices.IndexFunc(ranges, func(p expansion.Parameter) bool { return p.Letter == r.Letter })
		if i < 0 {
			return nil, fmt.Errorf("the family has no letter %q to give a range", r.Letter)
		} else if !(0 < r.Low && r.Low <= r.High && r.High/r.Low <= math.MaxFloat64) {
			return nil, fmt.Errorf("the range of %s must be positive and finite, with its lower end first", r.Letter)
		}
		ranges[i] = r
	}
	return ranges, nil
}

// Validate returns an error if the options are out of range, or do not suit the family.
func (o TuneOptions) Validate(f expansion.Family) error {
	if o.Trials < 0 || f.Parameters() == nil {
		return errors.New("tuning needs a family with a letter, and at least one trial")
	}
	_, err := o.ranges(f)
	return cmp.Or(err, o.Options.Validate())
}

// Work estimates the floating-point operations of the search.
func (o TuneOptions) Work(f expansion.Family) float64 {
	ranges := f.Parameters()
	first, _ := (&tuner{family: f, ranges: ranges}).member(make([]float64, len(ranges)))
	o.Expansions = []expansion.Expansion{first.Expansion}
	return float64(cmp.Or(o.Trials, DefaultTrials)) * o.Options.Work()
}

// Tune searches a family for its member of the lowest score. All members see the same data, so that the differences
// between them hold little noise. Where the family has too many dimensions for a score, it minimises mean(P^2).
//
// P1 to P7 are cheap, while Ov and Oamp are dear, but smooth. So those two are interpolated between the trials so far,
// and the next trial is the member whose exact P and interpolated Ov and Oamp score best. The search starts in the middle
// of the ranges and to each side of it, and ends when no member promises a gain.
func Tune(ctx context.Context, f expansion.Family, opt TuneOptions) (*Tuned, error) {
	if err := opt.Validate(f); err != nil {
		return nil, err
	}
	t := &tuner{
		ctx: ctx, family: f, budget: cmp.Or(opt.Trials, DefaultTrials),
		screened: map[string]Result{}, tried: map[string]bool{},
	}
	t.ranges, _ = opt.ranges(f)
	first, err := t.member(make([]float64, len(t.ranges)))
	if err != nil {
		return nil, err
	}
	opt.Expansions = []expansion.Expansion{first.Expansion}
	out := &Tuned{Ranges: t.ranges}
	err = opt.simulate(len(sigmas), func(o Options, signals *signals) error {
		s := backend.NewScope(o.Backend)
		defer s.Release()
		for level := range sigmas {
			t.levels = append(t.levels, signals.trial(s, level))
		}
		t.progress = o.Progress
		out.Settled = t.search()
		return t.err
	})
	if err != nil {
		return nil, err
	} else if t.trials == nil || math.IsInf(objective(t.best().Result), 1) {
		return nil, option.Errorf("every trial overflows or has too many dimensions; narrow the ranges, or raise {samples}")
	}
	out.Best, out.Trials, out.Screened = t.best(), t.trials, len(t.screened)
	return out, nil
}

// objective is the score, or its first term where Ov and Oamp are undefined. It is never NaN.
func objective(r Result) float64 {
	if math.IsNaN(r.Ov) {
		r.Ov, r.Oamp = 0, 1
	}
	if score := r.Score(); !math.IsNaN(score) {
		return score
	}
	return math.Inf(1)
}

// tuner works on points of the unit cube, whose axes are the logarithms of the ranges.
type tuner struct {
	ctx      context.Context
	family   expansion.Family
	ranges   []expansion.Parameter
	levels   []*trial
	budget   int
	progress func(float64)

	screened map[string]Result // by name; P is NaN for a member that failed
	tried    map[string]bool
	trials   []Member
	points   [][]float64 // of the trials
	err      error       // the first that is not one member's fault
}

// member rounds to three digits, or more in a narrow range, which gives short names and lets near points share a result.
func (t *tuner) member(point []float64) (m Member, err error) {
	m.Values = map[string]float64{}
	for i, r := range t.ranges {
		span := math.Log(r.High / r.Low)
		digits := int(min(17, max(3, 3-math.Floor(math.Log10(span)))))
		v, _ := strconv.ParseFloat(strconv.FormatFloat(r.Low*math.Exp(point[i]*span), 'g', digits, 64), 64)
		m.Values[r.Letter] = min(r.High, max(r.Low, v))
	}
	m.Expansion, err = t.family.At(m.Values)
	return m, err
}

// failed reports whether err is not nil, and keeps it unless it only rules out one member.
func (t *tuner) failed(err error) bool {
	if !errors.Is(err, errOverflow) && !errors.Is(err, moments.ErrUnderflow) && !errors.Is(err, moments.ErrConstant) {
		t.err = cmp.Or(t.err, err)
	}
	return err != nil
}

// screen returns the result at a point with only its P.
func (t *tuner) screen(point []float64) Result {
	m, err := t.member(point)
	name := m.Expansion.String()
	if r, ok := t.screened[name]; ok {
		return r
	}
	for _, level := range t.levels {
		var errs []float64
		if err = cmp.Or(err, t.err); err == nil {
			errs, err = level.richness(t.ctx, m.Expansion)
		}
		if t.failed(err) {
			m.P[0] = math.NaN()
			break
		}
		floats.AddScaled(m.P[:], 1/float64(len(t.levels)), errs)
	}
	t.screened[name] = m.Result
	return m.Result
}

// try evaluates the member at a point in full, unless that has been done.
func (t *tuner) try(point []float64) {
	m, err := t.member(point)
	name := m.Expansion.String()
	if t.failed(err) || t.err != nil || t.tried[name] {
		return
	}
	t.tried[name], m.Dim = true, m.Expansion.Dim(t.levels[0].dim)
	if t.progress != nil {
		defer t.progress(float64(len(t.tried)) / float64(t.budget))
	}
	for _, level := range t.levels {
		if t.failed(level.measure(t.ctx, &m.Result)) {
			m.P[0] = math.NaN()
			t.screened[name] = m.Result
			return
		}
	}
	t.screened[name], t.trials, t.points = m.Result, append(t.trials, m), append(t.points, point)
}

func (t *tuner) best() Member {
	return slices.MinFunc(t.trials, func(a, b Member) int { return cmp.Compare(objective(a.Result), objective(b.Result)) })
}

// search reports whether it settled.
func (t *tuner) search() bool {
	const worthwhile = 1e-5 // far below the score's spread over seeds
	middle := slices.Repeat([]float64{0.5}, len(t.ranges))
	for _, point := range append([][]float64{middle}, neighbours(middle, 0.25)...) {
		if len(t.tried) < t.budget-1 {
			t.try(point)
		}
	}
	for t.err == nil {
		measures := make([][]float64, len(t.trials))
		for i, m := range t.trials {
			measures[i] = []float64{m.Ov, math.Log(m.Oamp)}
		}
		guess := interpolate(t.points, measures, []float64{0, 0})
		point, promise := minimize(len(t.ranges), t.points, func(point []float64) float64 {
			r, measures := t.screen(point), guess(point)
			if !t.tried[r.Expansion.String()] {
				r.Ov, r.Oamp = measures[0], math.Exp(measures[1])
			}
			return objective(r)
		})
		if math.IsInf(promise, 1) || t.trials != nil && promise > objective(t.best().Result)-worthwhile {
			return true
		} else if len(t.tried) == t.budget {
			break
		}
		t.try(point)
	}
	return false
}
