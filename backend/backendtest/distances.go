package backendtest

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/geometry"
)

// This file tests PairSums through package geometry, so that each distance meets its own definition.

// classes is one member of a sum over pairs.
type classes struct{ psi, means *mat.Dense }

// pairProblem is a sum over pairs, without its classes.
type pairProblem struct {
	distance geometry.Distance
	squared  bool
	noise    float64
	weights  *mat.Dense // or nil
}

// define returns the distance of classes i and j.
func (p pairProblem) define(c classes, i, j int) float64 {
	m, _ := c.psi.Dims()
	moments := func(k int) *mat.Dense { return combination(1, c.psi.Slice(0, m, k*m, (k+1)*m), p.noise, identity(m)) }
	mean := c.means.ColView
	affine := func(a, b mat.Matrix) float64 {
		root := spectral(a, func(l float64) float64 { return 1 / math.Sqrt(l) })
		return mat.Norm(spectral(product(root, b, root), math.Log), 2)
	}
	bordered := func(k int) *mat.Dense {
		a := filled(m+1, m+1, 1)
		a.Copy(moments(k))
		a.Slice(0, m, m, m+1).(*mat.Dense).Copy(mean(k))
		a.Slice(m, m+1, 0, m).(*mat.Dense).Copy(mean(k).T())
		return a
	}
	switch p.distance {
	case geometry.AffineInvariant:
		return affine(moments(i), moments(j))
	case geometry.LogEuclidean:
		return mat.Norm(combination(1, spectral(moments(i), math.Log), -1, spectral(moments(j), math.Log)), 2)
	case geometry.FisherRao:
		return affine(bordered(i), bordered(j)) / math.Sqrt2
	}
	covariance := func(k int) *mat.Dense { return combination(1, moments(k), -1, product(mean(k), mean(k).T())) }
	logDet := func(a mat.Matrix) float64 { log, _ := mat.LogDet(a); return log }
	a, b, d := covariance(i), covariance(j), combination(1, mean(i), -1, mean(j))
	s := combination(0.5, a, 0.5, b)
	var z mat.Dense
	if z.Solve(s, d) != nil {
		return math.NaN()
	}
	square := product(d.T(), &z).At(0, 0)
	bhattacharyya := square/8 + (logDet(s)-(logDet(a)+logDet(b))/2)/2
	switch p.distance {
	case geometry.Mahalanobis:
		return math.Sqrt(square)
	case geometry.Bhattacharyya:
		return bhattacharyya
	}
	return math.Sqrt(1 - math.Exp(-bhattacharyya))
}

// reference returns the weighted sum and the table.
func (p pairProblem) reference(c classes) (sum float64, table *mat.Dense) {
	_, q := c.means.Dims()
	table = filled(q, q, 0)
	for j := range q {
		for i := range j {
			d := p.define(c, i, j)
			if p.squared {
				d *= d
			}
			table.Set(i, j, d)
			table.Set(j, i, d)
			if p.weights != nil {
				d *= p.weights.At(0, i) * p.weights.At(0, j)
			}
			sum += d
		}
	}
	return sum, table
}

// pairResult is what the backend made of one member.
type pairResult struct {
	sum   float64
	table mat.Matrix
	grad  classes
}

func (t *trial) sumPairs(p pairProblem, members ...classes) []pairResult {
	count := len(members)
	m, q := members[0].means.Dims()
	member := func(whole *mat.Dense, s int) *mat.Dense {
		rows, cols := whole.Dims()
		return whole.Slice(s*rows/count, (s+1)*rows/count, 0, cols).(*mat.Dense)
	}
	psi, means := filled(count*m, q*m, 0), filled(count*m, q, 0)
	for s, c := range members {
		member(psi, s).Copy(c.psi)
		member(means, s).Copy(c.means)
	}
	batch := func(rows, cols int) backend.Matrix { return t.output(count*rows, cols).Stacked(count) }
	op := backend.Pairs{
		Psi: t.put(psi).Stacked(count), Noise: p.noise, Squared: p.squared,
		Sums: t.output(count, 1), Grad: batch(m, q*m), Table: batch(q, q),
	}
	if p.weights != nil {
		op.Weights = t.put(p.weights)
	}
	if p.distance.UsesMeans() {
		op.Means, op.MeansGrad = t.put(means).Stacked(count), batch(m, q)
	}
	geometry.Sum(t.Scope, p.distance, op)
	sums, table, grad, meansGrad := t.get(op.Sums), t.get(op.Table), t.get(op.Grad), filled(count*m, q, 0)
	if p.distance.UsesMeans() {
		meansGrad = t.get(op.MeansGrad)
	}
	results := make([]pairResult, count)
	for s := range results {
		results[s] = pairResult{sums.At(s, 0), member(table, s), classes{member(grad, s), member(meansGrad, s)}}
	}
	return results
}

// symmetricBlocks returns q random symmetric matrices of order m, side by side, with norms near 1.
func (t *trial) symmetricBlocks(m, q int) *mat.Dense {
	x := t.random(m, q*m)
	return build(m, q*m, func(i, j int) float64 { return x.At(min(i, j%m), j/m*m+max(i, j%m)) / (2 * math.Sqrt(float64(m))) })
}

// gaussians returns classes that overlap enough for the Hellinger distance to stay clear of 1.
func (t *trial) gaussians(m, q int) classes {
	common, spread := t.definite(m), 1/math.Sqrt(float64(m))
	c := classes{filled(m, q*m, 0), t.random(m, q)}
	c.means.Scale(spread, c.means)
	for k := range q {
		mean := c.means.ColView(k)
		covariance := combination(1, common, 2*spread, t.definite(m))
		c.psi.Slice(0, m, k*m, (k+1)*m).(*mat.Dense).Copy(symmetric(combination(1, covariance, 1, product(mean, mean.T()))))
	}
	return c
}

func (t *trial) nearNumber(what string, got, want, bound float64) {
	t.within(what, filled(1, 1, got), filled(1, 1, want), func(float64) float64 { return bound })
}

// checkPairs holds the results against the definition, and each gradient against its differences in a random direction.
func (t *trial) checkPairs(p pairProblem, members ...classes) {
	for s, got := range t.sumPairs(p, members...) {
		c := members[s]
		m, q := c.means.Dims()
		sum, table := p.reference(c)
		t.nearNumber("sum", got.sum, sum, 1e-11*sum)
		t.near("table", got.table, table, 1e-11)
		transposed := build(m, q*m, func(i, j int) float64 { return got.grad.psi.At(j%m, j/m*m+i) })
		t.near("gradient's transpose", got.grad.psi, transposed, 1e-12)

		along := func(what string, grad, direction *mat.Dense, moved func(h float64) classes) {
			const h = 1e-5
			above, _ := p.reference(moved(h))
			below, _ := p.reference(moved(-h))
			bound := 1e-7*mat.Norm(grad, 2) + 1e-9*sum
			t.nearNumber(what, mat.Sum(rowDots(grad, direction)), (above-below)/(2*h), bound)
		}
		dPsi, dMeans := t.symmetricBlocks(m, q), t.random(m, q)
		along("derivative by the matrices", got.grad.psi, dPsi, func(h float64) classes {
			return classes{combination(1, c.psi, h, dPsi), c.means}
		})
		if p.distance.UsesMeans() {
			along("derivative by the means", got.grad.means, dMeans, func(h float64) classes {
				return classes{c.psi, combination(1, c.means, h, dMeans)}
			})
		}
	}
}

func (s *suite) pairSums() {
	type size struct {
		count, m, q       int
		squared, weighted bool
	}
	small := []size{
		{1, 2, 1, false, false}, {2, 1, 2, true, false}, {3, 3, 4, false, true}, {1, 4, 9, true, true}, {1, 8, 5, false, false},
		{1, 15, 3, true, false}, {1, 16, 2, false, true},
	}
	full := []size{{1, 2, 38, false, true}, {1, 32, 3, true, true}, {1, backend.MaxSPD, 2, false, false}}
	for _, distance := range geometry.Distances() {
		for _, c := range sized(s, small, full) {
			s.add(func(t *trial) {
				p, members := pairProblem{distance: distance, squared: c.squared, noise: 0.1}, make([]classes, c.count)
				if c.weighted {
					p.weights = build(1, c.q, func(_, k int) float64 { return float64((k+1)%4) * t.rng.Float64() })
				}
				for k := range members {
					members[k] = t.gaussians(c.m, c.q)
				}
				t.checkPairs(p, members...)
			}, "PairSums/order %d, %d of %d classes, %s, squared=%t", c.m, c.count, c.q, distance, c.squared)
		}
	}
}
