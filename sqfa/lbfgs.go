package sqfa

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/sqfa/internal/ascent"
	"github.com/lento/lento/sqfa/internal/filters"
)

var (
	// exploring tells the maxima apart, and finishing fixes the objective to about nine digits.
	exploring = ascent.Options{FirstStep: 0.5, Tolerance: 1e-5}
	finishing = ascent.Options{FirstStep: 0.02, Tolerance: 1e-9}
	// polishing fixes the filters too, whose error is about the square root of the objective's.
	polishing = ascent.Options{FirstStep: 0.02, Tolerance: 1e-13}
)

// A climb that has not converged in plainEvaluations goes on in whitened coordinates, for whitenedEvaluations more.
// Those are slower on most data, but far faster where the columns' scales differ widely.
const plainEvaluations, whitenedEvaluations = 150, 1500

// roughEvaluations replaces both in a trial. The climbs that need more are mostly those that overfit.
const roughEvaluations = 60

// solution is where a climb ended.
type solution struct {
	filters   *mat.Dense // as rows, which obey the problem's constraint
	value     float64
	converged bool
	history   []float64 // the value at the start, and after each step
	whitened  bool      // whether it ever needed whitened coordinates
	// memory holds the curvature that the last climb met, if that was in plain coordinates on one sphere.
	memory ascent.Memory
}

// extend adds the values of a climb that began where the last one ended.
func (s *solution) extend(values []float64) {
	s.history = slices.Concat(s.history, values[min(1, len(s.history)):])
}

// expand takes a solution within the orthonormal rows of basis to the full space.
func (s *solution) expand(basis *mat.Dense) {
	k, _ := basis.Dims()
	expanded := func(rows []float64) []float64 {
		return product(mat.NewDense(len(rows)/k, k, rows), basis).RawMatrix().Data
	}
	s.filters = product(s.filters, basis)
	if s.memory.Moves != nil {
		s.memory = ascent.Memory{Moves: expanded(s.memory.Moves), Falls: expanded(s.memory.Falls)}
	}
}

// problem is the objective on some statistics, with a constraint on the filters.
type problem struct {
	data   *Statistics
	metric metric
	rule   filters.Constraint
	rough  bool // climbs are cut short
}

// newProblem returns the problem in which the first few filters are frozen.
//
// No built-in distance changes when the filters are rotated among themselves, so they climb on one sphere. A custom
// distance may change, and NAdam stays as the paper has it. Where only the span counts, the lengths do not matter at all.
func newProblem(d *Statistics, c metric, frozen int, opt Options) problem {
	oneSphere := c.custom == nil && opt.Optimizer != NAdam && !opt.Orthogonal && !c.spanOnly()
	return problem{d, c, filters.Constraint{Frozen: frozen, Orthogonal: opt.Orthogonal, OneSphere: oneSphere}, opt.Rough}
}

// standardise replaces the filters, given as rows, by the standard ones of length 1 that have the same objective.
func (p problem) standardise(rows *mat.Dense) error {
	if p.metric.custom != nil {
		return nil
	}
	s := backend.NewScope(p.data.s)
	defer s.Release()
	f := s.PutDense(rows)
	second, err := backend.Fetch(s, s.Product(s.Product(f, p.data.Pooled), f.T()))
	if err != nil {
		return err
	}
	whole, err := p.data.span.expand(rows) // since the rule looks at the filters' entries
	if err != nil {
		return err
	}
	if err := p.rule.Standardise(whole, second, p.metric.spanOnly()); err != nil {
		return err
	}
	standard, err := p.data.span.coordinates(whole)
	if err != nil {
		return err
	}
	rows.Copy(standard)
	return nil
}

// objective returns the function that the solutions climb, of any point. It lasts until release and the end of the scope.
func (p problem) objective(ctx context.Context, s *backend.Scope, solutions []solution) (f filters.Objective, release func()) {
	m, n := solutions[0].filters.Dims()
	f, release = p.data.sharedObjective(ctx, s, p.metric, m, len(solutions))
	return p.rule.Impose(f, n), release
}

// runLBFGS takes each of the solutions further, until it converges as opt says.
func (p problem) runLBFGS(ctx context.Context, solutions []solution, opt ascent.Options) ([]solution, error) {
	s := backend.NewScope(p.data.s)
	defer s.Release()
	f, release := p.objective(ctx, s, solutions)
	defer release()
	for i := range solutions {
		solutions[i].converged = false
	}
	first, most := plainEvaluations, whitenedEvaluations
	if p.rough {
		first, most = roughEvaluations, roughEvaluations
	}
	// An objective that no linear map of the data changes gains nothing from plain coordinates, so it starts in whitened ones.
	if !p.metric.spanOnly() {
		if err := p.ascend(ctx, solutions, plain(f), opt, first); err != nil {
			return nil, err
		}
	}
	unfinished := func(s solution) bool { return !s.converged }
	if !slices.ContainsFunc(solutions, unfinished) {
		return solutions, nil
	}
	c, err := p.whitened(s, f)
	round := most
	if p.metric.spanOnly() {
		round = first // each round makes the filters orthogonal again
	}
	for done := 0; done < most && err == nil && slices.ContainsFunc(solutions, unfinished); done += round {
		err = p.ascend(ctx, solutions, c, opt, round)
	}
	return solutions, err
}

// polish takes a solution that has converged as near to the maximum as rounding allows, within a bounded effort.
func (p problem) polish(ctx context.Context, best solution) (_ solution, err error) {
	s := backend.NewScope(p.data.s)
	defer s.Release()
	best.converged = false
	alone := []solution{best}
	f, release := p.objective(ctx, s, alone)
	defer release()
	c := plain(f)
	if best.whitened {
		if c, err = p.whitened(s, f); err != nil {
			return solution{}, err
		}
	}
	err = p.ascend(ctx, alone, c, polishing, plainEvaluations)
	alone[0].converged = true
	return alone[0], err
}

// coordinates is the objective as the optimizers see it.
type coordinates struct {
	evaluate       filters.Objective
	point, filters func([]float64) ([]float64, error) // each undoes the other
	whitened       bool
}

// plain coordinates are the filters themselves.
func plain(f filters.Objective) coordinates {
	same := func(rows []float64) ([]float64, error) { return rows, nil }
	return coordinates{evaluate: f, point: same, filters: same}
}

// whitened returns f in the coordinates in which the pooled moments, with the noise, are the identity.
func (p problem) whitened(s *backend.Scope, f filters.Objective) (coordinates, error) {
	w, err := filters.Whiten(s, p.data.Pooled, p.metric.noise)
	point := func(rows []float64) ([]float64, error) { return w.Point(rows, p.rule, p.metric.spanOnly()) }
	return coordinates{evaluate: w.Impose(f), point: point, filters: w.Filters, whitened: true}, err
}

// start returns an optimizer that goes on from the solution.
func (c coordinates) start(from solution, opt ascent.Options) (*ascent.LBFGS, error) {
	rows := from.filters.RawMatrix().Data
	if from.memory.Moves != nil && !c.whitened {
		return ascent.Resume(from.memory, len(rows), opt), nil
	}
	point, err := c.point(rows)
	return ascent.New(point, opt), err
}

// ascend moves the solutions that have not converged uphill, in step with each other.
func (p problem) ascend(ctx context.Context, solutions []solution, c coordinates, opt ascent.Options, evaluations int) (err error) {
	optimizers := make([]*ascent.LBFGS, len(solutions))
	var active []*ascent.LBFGS
	for i, s := range solutions {
		if s.converged {
			continue
		}
		if optimizers[i], err = c.start(s, opt); err != nil {
			return err
		}
		active = append(active, optimizers[i])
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
		dropDuplicates(optimizers, p.data.Columns(), p.rule.OneSphere && !c.whitened)
		active = slices.DeleteFunc(active, func(a *ascent.LBFGS) bool { return a.Stopped })
	}
	for i, done := range optimizers {
		if done == nil {
			continue
		}
		if err := p.update(&solutions[i], done, c); err != nil {
			return err
		}
	}
	return nil
}

// update moves a solution to where its optimizer ended.
func (p problem) update(s *solution, done *ascent.LBFGS, c coordinates) error {
	s.value, s.converged = done.Value(), done.Converged
	if done.Best == nil {
		return nil
	}
	s.memory, s.whitened = ascent.Memory{}, s.whitened || c.whitened
	if p.rule.OneSphere && !c.whitened {
		s.memory = done.Memory()
	}
	rows, err := c.filters(done.Best)
	if err != nil {
		return err
	}
	m, n := s.filters.Dims()
	p.rule.Apply(rows, n)
	s.filters = mat.NewDense(m, n, rows)
	s.extend(done.Values())
	return nil
}
