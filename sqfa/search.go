package sqfa

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa/internal/filters"
)

const (
	// startsPerBatch bounds the starts that climb in one batch.
	startsPerBatch = 16
	// Up to finalists different maxima, within the share nearlyBest of the best, are finished.
	finalists, nearlyBest = 3, 0.005
)

// search returns the best maximum that the starts lead to.
func (d *Statistics) search(ctx context.Context, c metric, opt Options) (solution, error) {
	m, principal, others := opt.Filters, max(minPrincipal, 3*opt.Filters), max(minDifferences, opt.Filters)
	several := opt.Start == nil || opt.restarts() > 0
	compress := !d.cheap() && 3*(principal+others) < 2*d.Columns() && opt.Optimizer != NAdam && !opt.Rough && several
	var found candidates
	var err error
	if compress {
		found, err = d.candidatesToCompress(ctx, c, principal, others)
	} else {
		found, err = d.candidates(ctx, c.noise, c.usesMeans(), m, m)
	}
	if err != nil {
		return solution{}, err
	}
	defer found.release()
	frozen, given, err := d.prescribed(c.noise, opt)
	if err != nil {
		return solution{}, err
	}
	lists := found.starts(opt.LDA)
	if given != nil {
		lists = [][][]float64{independent(slices.Concat(given, found.components))}
	}
	all := solution{converged: true}
	for from := opt.LDA; all.filters == nil || from < m; from = len(frozen) {
		p, to := newProblem(d, c, from, opt), m
		if opt.Pairwise {
			to = min(from+2, m)
		}
		var starts []*mat.Dense
		for _, list := range lists {
			starts = append(starts, stack(slices.Concat(frozen, list[from-opt.LDA:to-opt.LDA])))
		}
		var space *subspace
		if compress {
			if space, err = found.subspace(d, slices.Concat(frozen, given)); err != nil {
				return solution{}, err
			}
		}
		best, err := p.maximize(ctx, space, starts, opt.during(float64(from)/float64(m), float64(to)/float64(m)))
		if err != nil {
			return solution{}, err
		}
		if err := p.standardise(best.filters); err != nil {
			return solution{}, err
		}
		all.filters, all.value, all.converged = best.filters, best.value, all.converged && best.converged
		all.extend(best.history)
		frozen = rowsOf(best.filters)
	}
	return all, nil
}

// prescribed returns the filters of LDA and of the start that the options ask for.
func (d *Statistics) prescribed(noise float64, opt Options) (lda, start [][]float64, err error) {
	if opt.LDA > 0 {
		if lda, err = d.discriminants(opt.LDA, noise); err == nil && len(lda) < opt.LDA {
			err = option.Errorf("the means of the %d classes differ in only %s; lower {lda}",
				len(d.Labels), plural.Count(len(lda), "direction"))
		}
	}
	if err != nil || opt.Start == nil {
		return lda, nil, err
	}
	given, err := d.span.coordinates(opt.Start.T())
	if err == nil {
		start, err = unitRows(given.T(), "{start}")
	}
	return lda, start, err
}

// maximize returns the best solution from the starts and from random points. It first looks within the subspace, if any.
func (p problem) maximize(ctx context.Context, space *subspace, starts []*mat.Dense, opt Options) (solution, error) {
	if space != nil {
		best, faithful, err := p.viaSubspace(ctx, space, starts, opt)
		if err != nil || faithful {
			return best, err
		}
		starts = append(starts, best.filters)
	}
	leaders, err := p.bestMaxima(ctx, starts, opt)
	if err != nil {
		return solution{}, err
	}
	if best := leaders[0]; best.converged && p.data.cheap() && !p.rough && opt.Optimizer != NAdam {
		return p.polish(ctx, best)
	}
	return leaders[0], nil
}

// viaSubspace finds the leading maxima within the subspace, and takes them on to maxima of p. If they had far to go, the
// compression has lost too much to say which maximum is the highest, and is not faithful.
func (p problem) viaSubspace(ctx context.Context, space *subspace, starts []*mat.Dense, opt Options) (
	best solution, faithful bool, err error,
) {
	small := p
	small.data = space.data
	var inside []*mat.Dense
	for _, start := range starts {
		inside = append(inside, product(start, space.basis.T()))
	}
	leaders, err := small.bestMaxima(ctx, inside, opt)
	if err != nil {
		return solution{}, false, err
	}
	before := leaders[0].value
	for i := range leaders {
		leaders[i].expand(space.basis)
	}
	if leaders, err = p.finish(ctx, leaders); err != nil {
		return solution{}, false, err
	}
	return leaders[0], leaders[0].value <= before*(1+nearlyBest), nil
}

// bestMaxima returns the best maximum from the starts and from random points, and its close rivals.
//
// A problem that needs whitened coordinates is ill-conditioned, and the maximum that a start reaches then depends on its
// path. Where evaluations are cheap, all starts therefore climb once more, with a sphere for each filter.
func (p problem) bestMaxima(ctx context.Context, starts []*mat.Dense, opt Options) ([]solution, error) {
	leaders, err := p.explore(ctx, starts, opt)
	if err != nil || !leaders[0].whitened || !p.rule.OneSphere || p.rough || !p.data.cheap() {
		return leaders, err
	}
	p.rule.OneSphere = false
	others, err := p.explore(ctx, starts, opt.during(1, 1))
	return bestDistinct(append(leaders, others...)), err
}

// explore climbs from the given starts and from random ones, and returns at least one leading maximum.
func (p problem) explore(ctx context.Context, starts []*mat.Dense, opt Options) (leaders []solution, err error) {
	rng, restarts := rand.New(rand.NewPCG(opt.Seed, 3)), opt.restarts()
	m, n := starts[0].Dims()
	frozen := slices.Clone(starts[0].RawMatrix().Data[:p.rule.Frozen*n])
	for left := restarts; left > 0 || len(starts) > 0; starts = nil {
		for ; left > 0 && len(starts) < startsPerBatch; left-- {
			rows := linalg.Normal(rng, m*n)
			filters.Normalise(rows, n)
			copy(rows, frozen)
			starts = append(starts, mat.NewDense(m, n, rows))
		}
		solutions := make([]solution, len(starts))
		for i, start := range starts {
			solutions[i].filters = start
		}
		if opt.Optimizer == NAdam {
			err = p.runNAdam(ctx, solutions, opt)
		} else {
			solutions, err = p.runLBFGS(ctx, solutions, exploring)
		}
		if err != nil {
			return nil, err
		}
		leaders = bestDistinct(append(leaders, solutions...))
		opt.report(1 - float64(left)/float64(restarts+1))
	}
	if (opt.Optimizer == NAdam || opt.Rough) && len(leaders) > 0 {
		return leaders, nil
	}
	return p.finish(ctx, leaders)
}

// finish takes the leaders to their maxima, and returns at least one.
func (p problem) finish(ctx context.Context, leaders []solution) ([]solution, error) {
	if len(leaders) == 0 {
		return nil, errUndefined
	}
	solutions, err := p.runLBFGS(ctx, leaders, finishing)
	solutions = bestDistinct(solutions)
	if len(solutions) == 0 {
		return nil, cmp.Or(err, errUndefined)
	}
	return solutions, err
}

var errUndefined = option.Errorf("the features of a class are singular at every start; raise {noise}")

// bestDistinct returns the best of the solutions and its close rivals. Solutions of nearly one value count as the same.
func bestDistinct(solutions []solution) (leaders []solution) {
	slices.SortStableFunc(solutions, func(a, b solution) int { return cmp.Compare(b.value, a.value) })
	for _, s := range solutions {
		if math.IsInf(s.value, -1) || len(leaders) == finalists || s.value < solutions[0].value*(1-nearlyBest) {
			break
		}
		if len(leaders) == 0 || s.value < leaders[len(leaders)-1].value*(1-20*exploring.Tolerance) {
			leaders = append(leaders, s)
		}
	}
	return leaders
}
