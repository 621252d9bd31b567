package sqfa

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/geometry"
)

// The values of [Options.Distance]. The first two compare the classes' second moments, and the others their means and
// covariances. docs/reference/sqfa.md defines them.
const (
	AffineInvariant = string(geometry.AffineInvariant)
	LogEuclidean    = string(geometry.LogEuclidean)
	FisherRao       = string(geometry.FisherRao)
	Bhattacharyya   = string(geometry.Bhattacharyya)
	Hellinger       = string(geometry.Hellinger)
	Mahalanobis     = string(geometry.Mahalanobis)
)

// Distances lists the names of the built-in distances.
func Distances() []string {
	return []string{AffineInvariant, LogEuclidean, FisherRao, Bhattacharyya, Hellinger, Mahalanobis}
}

// Distance is a user's own measure of how two classes differ. It runs on the host, whatever the backend.
type Distance interface {
	// Name is recorded in the model.
	Name() string
	// Between returns the distance, which is symmetric and not negative, or NaN where it is undefined. It sets byA and byB,
	// which arrive as zeros, to the derivatives by each entry of a and of b.
	Between(a, b, byA, byB Class) float64
}

// Class describes the features of one class. The covariance includes the noise.
type Class struct {
	Mean       *mat.VecDense
	Covariance *mat.Dense
}

// metric is the sum, over the pairs of classes, that a fit maximises.
type metric struct {
	name    string
	custom  Distance
	squared bool
	noise   float64
	weights []float64         // for each class, with a mean of 1, or nil
	extra   []backend.Backend // that take some of the starts
}

func newMetric(opt Options, noise float64, priors []float64) metric {
	c := metric{name: cmp.Or(opt.Distance, AffineInvariant), custom: opt.Custom, noise: noise, weights: slices.Clone(priors)}
	c.squared = c.name == AffineInvariant
	if c.custom != nil {
		c.name, c.squared = c.custom.Name(), false
	}
	c.extra = opt.Extra
	if opt.Squared != nil {
		c.squared = *opt.Squared
	}
	floats.Scale(float64(len(priors)), c.weights)
	return c
}

// priors returns those that the options ask for, with a sum of 1, or nil if they are flat.
func (d *Statistics) priors(opt Options) ([]float64, error) {
	if !opt.Priors.Empirical && opt.Priors.Given == nil {
		return nil, nil
	}
	priors, err := opt.Priors.Log(d.Counts)
	for i, log := range priors {
		priors[i] = math.Exp(log)
	}
	return priors, err
}

func (c metric) usesMeans() bool { return c.custom != nil || geometry.Distance(c.name).UsesMeans() }

// spanOnly reports whether the sum stays the same under every invertible map of the features.
func (c metric) spanOnly() bool { return c.noise == 0 && c.custom == nil && c.name != LogEuclidean }

// pairs returns the operands of the sum for a batch of classes' second moments and means, with room for the results.
func (c metric) pairs(s *backend.Scope, q, m, count int) backend.Pairs {
	batch := func(cols int) backend.Matrix { return s.New(count*m, cols).Stacked(count) }
	p := backend.Pairs{Noise: c.noise, Squared: c.squared}
	p.Psi, p.Grad, p.Means, p.MeansGrad = batch(q*m), batch(q*m), batch(q), batch(q)
	if c.weights != nil {
		p.Weights = s.PutRow(c.weights...)
	}
	return p
}

// sum is [geometry.Sum] for a custom distance too.
func (c metric) sum(ctx context.Context, b backend.Backend, p backend.Pairs) error {
	p.Done = ctx.Done()
	if c.custom == nil {
		geometry.Sum(b, geometry.Distance(c.name), p)
		return ctx.Err()
	}
	for k := range p.Psi.Count {
		if err := c.sumOnHost(ctx, b, p, k); err != nil {
			return err
		}
	}
	return nil
}

// sumOnHost sums the custom distance for member k of the batch.
func (c metric) sumOnHost(ctx context.Context, b backend.Backend, p backend.Pairs, k int) error {
	m, q := p.Means.Rows, p.Means.Cols
	second, errSecond := backend.Values(b, p.Psi.Member(k).Abreast(q))
	means, err := backend.Values(b, p.Means.Member(k).Abreast(q))
	if err := cmp.Or(errSecond, err); err != nil {
		return err
	}
	class := func(means, matrices []float64, i int) Class {
		return Class{mat.NewVecDense(m, means[i*m:][:m]), mat.NewDense(m, m, matrices[i*m*m:][:m*m])}
	}
	classes := make([]Class, q)
	for i := range classes {
		a := class(means, second, i)
		a.Covariance.RankOne(a.Covariance, -1, a.Mean, a.Mean)
		for j := range m {
			a.Covariance.Set(j, j, a.Covariance.At(j, j)+c.noise)
		}
		classes[i] = a
	}
	byMeans, bySecond, table := make([]float64, q*m), make([]float64, q*m*m), make([]float64, q*q)
	pairMeans, pairSecond, total := make([]float64, 2*m), make([]float64, 2*m*m), 0.0
	byA, byB := class(pairMeans, pairSecond, 0), class(pairMeans, pairSecond, 1)
	for i := range q {
		for j := range i {
			if err := ctx.Err(); err != nil {
				return err
			}
			clear(pairMeans)
			clear(pairSecond)
			term, slope, weight := c.custom.Between(classes[i], classes[j], byA, byB), 1.0, 1.0
			if c.squared {
				term, slope = term*term, 2*term
			}
			if c.weights != nil {
				weight = c.weights[i] * c.weights[j]
			}
			total, table[i*q+j], table[j*q+i] = total+weight*term, term, term
			for side, to := range []int{i, j} {
				floats.AddScaled(byMeans[to*m:][:m], weight*slope, pairMeans[side*m:][:m])
				floats.AddScaled(bySecond[to*m*m:][:m*m], weight*slope, pairSecond[side*m*m:][:m*m])
			}
		}
	}
	s := backend.NewScope(b)
	defer s.Release()
	g, grad, meansGrad := s.Put(q*m, m, bySecond).Stacked(q), p.Grad.Member(k).Abreast(q), p.MeansGrad.Member(k).Abreast(q)
	s.Combine(grad, 0.5, g, 0.5, g.T())
	backend.Copy(s, p.MeansGrad.Member(k), s.Put(q, m, byMeans).T())
	s.Gemm(-2, grad, p.Means.Member(k).Abreast(q), 1, meansGrad) // a mean also acts through its covariance
	s.Upload(p.Sums.RowRange(k, k+1), []float64{total})
	if p.Table.Count > 0 {
		s.Upload(p.Table.Member(k), table)
	}
	return nil
}

// measure returns the sum for the model's classes, and the distance of each pair, not squared. The sum is NaN if it is
// undefined.
func (c metric) measure(ctx context.Context, b backend.Backend, model *Model) (sum float64, distances *mat.Dense, err error) {
	s := backend.NewScope(b)
	defer s.Release()
	q, m := model.ClassMeans.Dims()
	p := c.pairs(s, q, m, 1)
	p.Sums, p.Table = s.New(1, 1), s.New(q, q)
	backend.Copy(s, p.Psi.Abreast(q), s.PutDense(model.ClassMoments).Stacked(q))
	backend.Copy(s, p.Means, s.PutDense(model.ClassMeans).T())
	if err := c.sum(ctx, s, p); err != nil {
		return 0, nil, err
	}
	sums, errSums := backend.Values(s, p.Sums)
	if distances, err = backend.Fetch(s, p.Table); err == nil && c.squared {
		distances.Apply(func(_, _ int, v float64) float64 { return math.Sqrt(v) }, distances)
	}
	return sums[0], distances, cmp.Or(errSums, err)
}
