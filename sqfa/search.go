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
	// together bounds the starts that climb in one batch.
	together = 16
	// Up to finalists different maxima, within the share closeRace of the best, are finished.
	finalists, closeRace = 3, 0.005
)

// search returns the best maximum that the starts lead to.
func (d *Statistics) search(ctx context.Context, c metric, opt Options) (peak, error) {
	m, principal, others := opt.Filters, max(minPrincipal, 3*opt.Filters), max(minDifferences, opt.Filters)
	several := opt.Start == nil || opt.restarts() > 0
	compress := !d.cheap() && 3*(principal+others) < 2*d.Columns() && opt.Optimizer != NAdam && !opt.rough && several
	if !compress {
		principal, others = m, m
	}
	found, err := d.leads(ctx, c.noise, c.usesMeans(), principal, others)
	if err != nil {
		return peak{}, err
	}
	frozen, given, err := d.prescribed(c.noise, opt)
	if err != nil {
		return peak{}, err
	}
	lists := found.starts(opt.LDA)
	if given != nil {
		lists = [][][]float64{independent(slices.Concat(given, found.components))}
	}
	all := peak{converged: true}
	for from := opt.LDA; all.filters == nil || from < m; from = len(frozen) {
		l, to := landscape{d, c, filters.Constraint{Frozen: from, Orthogonal: opt.Orthogonal}, opt.rough}, m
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
		best, err := l.summit(ctx, basis, starts, opt.during(float64(from)/float64(m), float64(to)/float64(m)))
		if err != nil {
			return peak{}, err
		}
		all.filters, all.value, all.converged, frozen = best.filters, best.value, all.converged && best.converged, rowsOf(best.filters)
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

// summit returns the highest peak above the starts and random points. It first looks within the rows of basis, if any.
func (l landscape) summit(ctx context.Context, basis *mat.Dense, starts []*mat.Dense, opt Options) (peak, error) {
	if basis != nil {
		best, faithful, err := l.viaCompressed(ctx, basis, starts, opt)
		if err != nil || faithful {
			return best, err
		}
		starts = append(starts, best.filters)
	}
	leaders, err := l.explore(ctx, starts, opt)
	if err != nil {
		return peak{}, err
	}
	return leaders[0], nil
}

// viaCompressed explores the landscape within the rows of basis, and takes the leaders there on to the top of l. If they
// had far to go, the compression has lost too much to say which maximum is the highest, and is not faithful.
func (l landscape) viaCompressed(ctx context.Context, basis *mat.Dense, starts []*mat.Dense, opt Options) (
	best peak, faithful bool, err error,
) {
	small := l
	if small.data, err = l.data.compressed(basis); err != nil {
		return peak{}, false, err
	}
	defer small.data.Release()
	var inside []*mat.Dense
	for _, start := range starts {
		inside = append(inside, product(start, basis.T()))
	}
	leaders, err := small.explore(ctx, inside, opt)
	if err != nil {
		return peak{}, false, err
	}
	before := leaders[0].value
	for i := range leaders {
		leaders[i].filters = product(leaders[i].filters, basis)
	}
	if leaders, err = l.finish(ctx, leaders); err != nil {
		return peak{}, false, err
	}
	return leaders[0], leaders[0].value <= before*(1+closeRace), nil
}

// finish takes the leaders to the very top, and returns at least one.
func (l landscape) finish(ctx context.Context, leaders []peak) ([]peak, error) {
	if len(leaders) == 0 {
		return nil, errUndefined
	}
	peaks, err := l.climb(ctx, leaders, finishing)
	if peaks = leading(peaks); len(peaks) == 0 {
		return nil, cmp.Or(err, errUndefined)
	}
	return peaks, err
}

var errUndefined = option.Errorf("the features of a class are singular at every start; raise {noise}")

// explore climbs from the given starts and from random ones, and returns the leading maxima.
func (l landscape) explore(ctx context.Context, starts []*mat.Dense, opt Options) (leaders []peak, err error) {
	rng, restarts := rand.New(rand.NewPCG(opt.Seed, 3)), opt.restarts()
	m, n := starts[0].Dims()
	frozen := slices.Clone(starts[0].RawMatrix().Data[:l.rule.Frozen*n])
	for left := restarts; left > 0 || len(starts) > 0; starts = nil {
		for ; left > 0 && len(starts) < together; left-- {
			rows := linalg.Normal(rng, m*n)
			filters.Normalise(rows, n)
			copy(rows, frozen)
			starts = append(starts, mat.NewDense(m, n, rows))
		}
		peaks := make([]peak, len(starts))
		for i, start := range starts {
			peaks[i].filters = start
		}
		if opt.Optimizer == NAdam {
			err = l.stride(ctx, peaks, opt)
		} else {
			peaks, err = l.climb(ctx, peaks, exploring)
		}
		if err != nil {
			return nil, err
		}
		leaders = leading(append(leaders, peaks...))
		opt.report(1 - float64(left)/float64(restarts+1))
	}
	if (opt.Optimizer == NAdam || opt.rough) && len(leaders) > 0 {
		return leaders, nil
	}
	return l.finish(ctx, leaders)
}

// leading returns the best of the peaks and its close rivals. Peaks of nearly one height count as the same.
func leading(peaks []peak) (leaders []peak) {
	slices.SortStableFunc(peaks, func(a, b peak) int { return cmp.Compare(b.value, a.value) })
	for _, p := range peaks {
		if math.IsInf(p.value, -1) || len(leaders) == finalists || p.value < peaks[0].value*(1-closeRace) {
			break
		}
		if len(leaders) == 0 || p.value < leaders[len(leaders)-1].value*(1-20*exploring.Tolerance) {
			leaders = append(leaders, p)
		}
	}
	return leaders
}
