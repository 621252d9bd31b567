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
	// startsPerBatch bounds the starts that are optimised together.
	startsPerBatch = 16
	// Up to finalists different maxima, within the share nearlyBest of the best, are optimised to full precision.
	finalists, nearlyBest = 3, 0.005
)

// search returns the best maximum that the starts lead to.
func (d *Statistics) search(ctx context.Context, c metric, opt Options) (solution, error) {
	m, principal, others := opt.Filters, max(minPrincipal, 3*opt.Filters), max(minDifferences, opt.Filters)
	several := opt.Start == nil || opt.restarts() > 0
	compress := !d.cheap() && 3*(principal+others) < 2*d.Columns() && opt.Optimizer != NAdam && !opt.rough && several
	if !compress {
		principal, others = m, m
	}
	found, err := d.candidates(ctx, c.noise, c.usesMeans(), principal, others)
	if err != nil {
		return solution{}, err
	}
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
		o := objective{d, c, filters.Constraint{Frozen: from, Orthogonal: opt.Orthogonal}, opt.rough}
		to := m
		if opt.Pairwise {
			to = min(from+2, m)
		}
		var starts []*mat.Dense
		for _, list := range lists {
			starts = append(starts, stack(slices.Concat(frozen, list[from-opt.LDA:to-opt.LDA])))
		}
		var basis *mat.Dense
		if compress {
			basis = found.basis(slices.Concat(frozen, given))
		}
		best, err := o.maximize(ctx, basis, starts, opt.during(float64(from)/float64(m), float64(to)/float64(m)))
		if err != nil {
			return solution{}, err
		}
		all.filters, all.value = best.filters, best.value
		all.converged = all.converged && best.converged
		frozen = rowsOf(best.filters)
		all.extend(best.history)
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
	if err == nil && opt.Start != nil {
		start, err = unitRows(opt.Start, "{start}")
	}
	return lda, start, err
}

// maximize returns the best local maximum that it finds from the starts and from random points. If basis is not nil, it
// first searches within the span of its rows, which is cheaper.
func (o objective) maximize(ctx context.Context, basis *mat.Dense, starts []*mat.Dense, opt Options) (solution, error) {
	if basis != nil {
		found, faithful, err := o.viaCompressed(ctx, basis, starts, opt)
		if err != nil || faithful {
			return found, err
		}
		starts = append(starts, found.filters)
	}
	best, err := o.explore(ctx, starts, opt)
	if err != nil {
		return solution{}, err
	}
	return best[0], nil
}

// viaCompressed searches within the span of the rows of basis, and then optimises the best solutions in all columns.
// If that raises their value much, the compression has lost too much to rank the maxima, and faithful is false.
func (o objective) viaCompressed(ctx context.Context, basis *mat.Dense, starts []*mat.Dense, opt Options) (
	_ solution, faithful bool, err error,
) {
	small := o
	if small.data, err = o.data.compressed(basis); err != nil {
		return solution{}, false, err
	}
	defer small.data.Release()
	var inside []*mat.Dense
	for _, start := range starts {
		inside = append(inside, product(start, basis.T()))
	}
	best, err := small.explore(ctx, inside, opt)
	if err != nil {
		return solution{}, false, err
	}
	before := best[0].value
	for i := range best {
		best[i].filters = product(best[i].filters, basis)
	}
	if best, err = o.finish(ctx, best); err != nil {
		return solution{}, false, err
	}
	return best[0], best[0].value <= before*(1+nearlyBest), nil
}

// finish optimises the best solutions to full precision, and returns at least one.
func (o objective) finish(ctx context.Context, best []solution) ([]solution, error) {
	if len(best) == 0 {
		return nil, errUndefined
	}
	solutions, err := o.runLBFGS(ctx, best, finishing)
	solutions = bestDistinct(solutions)
	if len(solutions) == 0 {
		return nil, cmp.Or(err, errUndefined)
	}
	return solutions, err
}

var errUndefined = option.Errorf("the features of a class are singular at every start; raise {noise}")

// explore optimises from the given starts and from random ones, and returns the best distinct maxima.
func (o objective) explore(ctx context.Context, starts []*mat.Dense, opt Options) (best []solution, err error) {
	rng, restarts := rand.New(rand.NewPCG(opt.Seed, 3)), opt.restarts()
	m, n := starts[0].Dims()
	frozen := slices.Clone(starts[0].RawMatrix().Data[:o.rule.Frozen*n])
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
			err = o.runNAdam(ctx, solutions, opt)
		} else {
			solutions, err = o.runLBFGS(ctx, solutions, exploring)
		}
		if err != nil {
			return nil, err
		}
		best = bestDistinct(append(best, solutions...))
		opt.report(1 - float64(left)/float64(restarts+1))
	}
	if (opt.Optimizer == NAdam || opt.rough) && len(best) > 0 {
		return best, nil
	}
	return o.finish(ctx, best)
}

// bestDistinct returns the best solution and those that are nearly as good. Solutions of almost one value count as one.
func bestDistinct(solutions []solution) (best []solution) {
	slices.SortStableFunc(solutions, func(a, b solution) int { return cmp.Compare(b.value, a.value) })
	for _, p := range solutions {
		if math.IsInf(p.value, -1) || len(best) == finalists || p.value < solutions[0].value*(1-nearlyBest) {
			break
		}
		if len(best) == 0 || p.value < best[len(best)-1].value*(1-20*exploring.Tolerance) {
			best = append(best, p)
		}
	}
	return best
}
