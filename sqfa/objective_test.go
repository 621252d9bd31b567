package sqfa

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa/internal/filters"
)

// skewed is a custom distance that no rotation of the features leaves alone, with a gradient that is not symmetric.
type skewed struct{}

func (skewed) Name() string { return "skewed" }

func (skewed) Between(a, b, byA, byB Class) float64 {
	last := a.Mean.Len() - 1
	means, corners := a.Mean.AtVec(last)-b.Mean.AtVec(last), a.Covariance.At(0, last)-b.Covariance.At(0, last)
	byA.Mean.SetVec(last, 2*means)
	byB.Mean.SetVec(last, -2*means)
	byA.Covariance.Set(0, last, 2*corners)
	byB.Covariance.Set(0, last, -2*corners)
	return means*means + corners*corners
}

// features returns the mean and the second moments, with noise, of the rows of y.
func features(y *mat.Dense, noise float64) (mean *mat.VecDense, psi *mat.Dense) {
	rows, m := y.Dims()
	mean, psi = mat.NewVecDense(m, nil), mat.NewDense(m, m, nil)
	for i := range rows {
		mean.AddScaledVec(mean, 1/float64(rows), y.RowView(i))
		psi.RankOne(psi, 1/float64(rows), y.RowView(i), y.RowView(i))
	}
	psi.Add(psi, tm.Diagonal(m, func(int) float64 { return noise }))
	return mean, psi
}

// defined computes a distance between two classes' features from its definition.
func defined(t *testing.T, name string, x, y *mat.Dense, noise float64) float64 {
	affine := func(a, b mat.Matrix) (norm float64) {
		for _, l := range tm.Generalized(t, a, b) {
			norm = math.Hypot(norm, math.Log(l))
		}
		return norm
	}
	m := x.RawMatrix().Cols
	var classes [2]Class
	var psi, logs, bordered [2]*mat.Dense
	for i, rows := range []*mat.Dense{x, y} {
		c := Class{Covariance: new(mat.Dense)}
		c.Mean, psi[i] = features(rows, noise)
		c.Covariance.RankOne(psi[i], -1, c.Mean, c.Mean)
		var eigen mat.EigenSym
		eigen.Factorize(tm.Symmetric(psi[i]), true)
		values := tm.Diagonal(m, func(j int) float64 { return math.Log(eigen.RawValues()[j]) })
		logs[i] = tm.Product(eigen.RawQ(), values, eigen.RawQ().T())
		last := append(slices.Clone(c.Mean.RawVector().Data), 1)
		classes[i], bordered[i] = c, mat.NewDense(m+1, m+1, nil)
		bordered[i].Copy(psi[i])
		bordered[i].SetRow(m, last)
		bordered[i].SetCol(m, last)
	}
	a, b := classes[0], classes[1]
	s := tm.Build(m, m, func(i, j int) float64 { return (a.Covariance.At(i, j) + b.Covariance.At(i, j)) / 2 })
	var apart, solved mat.VecDense
	apart.SubVec(a.Mean, b.Mean)
	tm.Must(t, solved.SolveVec(s, &apart))
	bhattacharyya := mat.Dot(&apart, &solved)/8 + math.Log(mat.Det(s)/math.Sqrt(mat.Det(a.Covariance)*mat.Det(b.Covariance)))/2
	return map[string]float64{
		AffineInvariant: affine(psi[0], psi[1]),
		LogEuclidean:    floats.Distance(logs[0].RawMatrix().Data, logs[1].RawMatrix().Data, 2),
		FisherRao:       affine(bordered[0], bordered[1]) / math.Sqrt2,
		Bhattacharyya:   bhattacharyya,
		Hellinger:       math.Sqrt(1 - math.Exp(-bhattacharyya)),
		Mahalanobis:     math.Sqrt(mat.Dot(&apart, &solved)),
		"":              math.Pow(apart.AtVec(m-1), 2) + math.Pow(s.At(0, m-1)-b.Covariance.At(0, m-1), 2)*4,
	}[name]
}

func TestObjectiveMatchesItsDefinitionAndFiniteDifferences(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		names := []string{AffineInvariant, LogEuclidean, FisherRao, Bhattacharyya, Hellinger, Mahalanobis, ""}
		for _, name := range rapid.Permutation(names).Draw(rt, "distances")[:2] {
			checkObjective(t, rt, name)
			if t.Failed() {
				rt.FailNow()
			}
		}
	})
}

func checkObjective(t *testing.T, rt *rapid.T, name string) {
	const n, rows = 7, 20
	seed := rapid.Uint64Range(0, 1000).Draw(rt, "seed")
	q, m := rapid.IntRange(2, 5).Draw(rt, "classes"), rapid.IntRange(1, 4).Draw(rt, "filters")
	opt := Options{
		Distance: name, Squared: new(rapid.Bool().Draw(rt, "squared")),
		Noise:  new(rapid.SampledFrom([]float64{0, 0.1, 3}).Draw(rt, "noise")),
		Priors: decode.Priors{Given: []float64{1, 2, 3, 4, 5}[:q]},
	}
	if name == "" {
		opt.Custom = skewed{}
	}
	rule := filters.Constraint{Frozen: rapid.IntRange(0, m-1).Draw(rt, "frozen"), Orthogonal: rapid.Bool().Draw(rt, "orthogonal")}
	rule.OneSphere = !rule.Orthogonal && rapid.Bool().Draw(rt, "one sphere")
	x, labels := tm.Noise(seed, q*rows, n), make([]string, q*rows)
	for i := range labels {
		labels[i] = strconv.Itoa(i / rows)
		floats.AddConst(0.2*float64(i/rows), x.RawRowView(i))
	}
	s := tm.Scope(t)
	d, err := Gather(t.Context(), s, dataset.FromLabelled(x, labels), opt)
	tm.Must(t, err)
	defer d.Release()
	_, c, err := d.newModel(opt)
	tm.Must(t, err)
	f := rule.Impose(d.objectiveFunction(t.Context(), s, c, m, 2), n)
	points := [][]float64{tm.Noise(seed+20, m, n).RawMatrix().Data, tm.Noise(seed+21, m, n).RawMatrix().Data}
	values, gradients, err := f(points)
	tm.Must(t, err)

	filters, sum, mean := slices.Clone(points[1]), 0.0, float64(q+1)/2
	rule.Apply(filters, n)
	model, err := d.Model(t.Context(), "given", mat.NewDense(m, n, filters).T(), opt)
	tm.Must(t, err)
	class := func(i int) *mat.Dense {
		return tm.Product(x.Slice(i*rows, (i+1)*rows, 0, n), mat.NewDense(m, n, filters).T())
	}
	for i := range q {
		for j := range i {
			term := defined(t, name, class(i), class(j), *opt.Noise)
			if !rule.OneSphere { // a model gives each filter the length 1
				tm.Near(t, name+" distances", []float64{model.Distances.At(i, j), model.Distances.At(j, i)}, []float64{term, term}, 1e-9)
			}
			if *opt.Squared {
				term *= term
			}
			sum += float64((i+1)*(j+1)) / (mean * mean) * term
		}
	}
	tm.Near(t, name+" objective", values[1:], []float64{sum}, 1e-9)
	want := fd.Gradient(nil, func(x []float64) float64 {
		values, _, err := f([][]float64{x})
		tm.Must(t, err)
		return values[0]
	}, points[1], &fd.Settings{Formula: fd.Central})
	clear(want[:rule.Frozen*n])
	tm.Near(t, name+" gradient", gradients[1], want, 1e-5)
}
