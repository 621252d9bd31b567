package sqfa

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sqfa/internal/ascent"
	"github.com/lento/lento/sqfa/internal/filters"
)

var (
	// exploring tells the maxima apart, and finishing fixes the objective to about nine digits.
	exploring = ascent.Options{FirstStep: 0.5, Tolerance: 1e-5}
	finishing = ascent.Options{FirstStep: 0.02, Tolerance: 1e-9}
)

// A climb that has not converged in plainEvaluations goes on in whitened coordinates, for whitenedEvaluations more.
// Those are slower on most data, but far faster where the columns' scales differ widely.
const plainEvaluations, whitenedEvaluations = 150, 1500

// roughEvaluations replaces both in a trial. The climbs that need more are mostly those that overfit.
const roughEvaluations = 60

// peak is where a climb ended.
type peak struct {
	filters   *mat.Dense // as rows of length 1
	value     float64
	converged bool
	history   []float64 // the value at the start, and after each step
}

// extend adds the values of a climb that began where the last one ended.
func (p *peak) extend(values []float64) {
	p.history = slices.Concat(p.history, values[min(1, len(p.history)):])
}

// landscape is the objective in some space.
type landscape struct {
	data   *Statistics
	metric metric
	rule   filters.Constraint
	rough  bool // climbs are cut short
}

// climb takes each of the peaks further, as far as st says.
func (l landscape) climb(ctx context.Context, peaks []peak, st ascent.Options) ([]peak, error) {
	s := backend.NewScope(l.data.s)
	defer s.Release()
	m, n := peaks[0].filters.Dims()
	shared, release := l.data.sharedObjective(ctx, s, l.metric, m, len(peaks))
	defer release()
	f := l.rule.Impose(shared, n)
	for i := range peaks {
		peaks[i].converged = false
	}
	first, most := plainEvaluations, whitenedEvaluations
	if l.rough {
		first, most = roughEvaluations, roughEvaluations
	}
	// Where the objective is the same after any linear map of the data, only whitening's merits are left.
	if !l.metric.spanOnly() {
		if err := l.ascend(ctx, peaks, plain(f), st, first); err != nil {
			return nil, err
		}
	}
	unfinished := func(p peak) bool { return !p.converged }
	if !slices.ContainsFunc(peaks, unfinished) {
		return peaks, nil
	}
	c, err := l.whitened(s, f)
	round := most
	if l.metric.spanOnly() {
		round = first // each round makes the filters orthogonal again
	}
	for done := 0; done < most && err == nil && slices.ContainsFunc(peaks, unfinished); done += round {
		err = l.ascend(ctx, peaks, c, st, round)
	}
	return peaks, err
}

// coordinates is the objective as the climbers see it.
type coordinates struct {
	evaluate       filters.Surface
	point, filters func([]float64) ([]float64, error) // each undoes the other
}

// ascend moves the peaks that have not converged uphill, in step with each other.
func (l landscape) ascend(ctx context.Context, peaks []peak, c coordinates, st ascent.Options, evaluations int) error {
	climbers := make([]*ascent.Climber, len(peaks))
	var active []*ascent.Climber
	for i, p := range peaks {
		if !p.converged {
			start, err := c.point(p.filters.RawMatrix().Data)
			if err != nil {
				return err
			}
			climbers[i] = ascent.New(start, st)
			active = append(active, climbers[i])
		}
	}
	for ; len(active) > 0 && evaluations > 0; evaluations-- {
		points := make([][]float64, len(active))
		for i, a := range active {
			points[i] = a.Point
		}
		values, gradients, err := c.evaluate(points)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, a := range active {
			a.Advance(values[i], gradients[i])
		}
		dropFollowers(climbers, peaks[0].filters.RawMatrix().Cols)
		active = slices.DeleteFunc(active, func(a *ascent.Climber) bool { return a.Stopped })
	}
	for i, done := range climbers {
		if done == nil {
			continue
		}
		p := &peaks[i]
		if p.value, p.converged = done.Value(), done.Converged; done.Best == nil {
			continue
		}
		rows, err := c.filters(done.Best)
		if err != nil {
			return err
		}
		m, n := p.filters.Dims()
		l.rule.Apply(rows, n)
		p.filters = mat.NewDense(m, n, rows)
		p.extend(done.Values())
	}
	return nil
}

// dropFollowers ends each climb that is close behind another, both in height and in the span of its filters of n
// entries, since it would only repeat the other's work. It is left without a value.
func dropFollowers(climbers []*ascent.Climber, n int) {
	const closeHeight, closeSpan = 0.02, 0.05
	spans := make([][][]float64, len(climbers))
	span := func(i int) [][]float64 {
		if spans[i] == nil {
			for row := range slices.Chunk(slices.Clone(climbers[i].Best), n) {
				filters.Orthonormalise(row, spans[i])
				spans[i] = append(spans[i], row)
			}
		}
		return spans[i]
	}
	for i, c := range climbers {
		for j, leader := range climbers {
			if c == nil || c.Stopped || leader == nil || !(c.Value() < leader.Value() && c.Value() > (1-closeHeight)*leader.Value()) {
				continue
			}
			apart := float64(len(span(i))) // the sum of the squared sines of the angles between the spans
			for _, u := range span(i) {
				for _, v := range span(j) {
					apart -= math.Pow(floats.Dot(u, v), 2)
				}
			}
			if apart < closeSpan {
				c.Abandon()
			}
		}
	}
}

// plain coordinates are the filters themselves.
func plain(f filters.Surface) coordinates {
	same := func(rows []float64) ([]float64, error) { return rows, nil }
	return coordinates{f, same, same}
}

// whitened returns f in the coordinates in which the pooled moments, with the noise, are the identity.
func (l landscape) whitened(s *backend.Scope, f filters.Surface) (coordinates, error) {
	w, err := filters.Whiten(s, l.data.Pooled, l.metric.noise)
	point := func(rows []float64) ([]float64, error) { return w.Point(rows, l.rule, l.metric.spanOnly()) }
	return coordinates{w.Impose(f), point, w.Filters}, err
}
