package sqfa_test

import (
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/internal/ama"
)

func firstFilters(m *sqfa.Model, k int) mat.Matrix {
	return m.Filters.Slice(0, m.Filters.RawMatrix().Rows, 0, k)
}

func evaluate(t *testing.T, m *sqfa.Model, src dataset.Source) decode.Metrics {
	t.Helper()
	d, err := m.Decoder()
	tm.Must(t, err)
	s := tm.Scope(t)
	metrics, err := d.Evaluate(t.Context(), s, decode.Features(m.Map(), s, src))
	tm.Must(t, err)
	return metrics
}

// With equal covariances the best filter is LDA's, and the Mahalanobis distance is known. The means differ only where the
// variance is least, which the compressed space must not lose.
func TestMeansAlongTheQuietestDirection(t *testing.T) {
	const n = 370
	a := sqfa.Arrays{Covariances: true, Means: mat.NewDense(2, n, nil)}
	a.Matrices = slices.Repeat([]mat.Matrix{tm.Diagonal(n, func(j int) float64 { return 0.01 + float64(j) })}, 2)
	a.Means.Set(0, 0, 0.1)
	a.Means.Set(1, 0, -0.1)
	d, err := sqfa.FromArrays(tm.Scope(t), a, sqfa.Options{})
	tm.Must(t, err)
	defer d.Release()
	for distance, want := range map[string]float64{sqfa.Mahalanobis: 2, sqfa.Hellinger: math.Sqrt(1 - math.Exp(-0.5))} {
		m, err := d.Fit(t.Context(), sqfa.Options{Filters: 1, Distance: distance, Noise: new(0.0), Restarts: new(0)})
		tm.Must(t, err)
		tm.Near(t, distance, []float64{m.Objective, m.Filters.At(0, 0)}, []float64{want, 1}, 1e-6)
	}
}

func TestFrozenFiltersStay(t *testing.T) {
	classes := gaussians(4, 9)
	src := labelled(classes...)
	for _, noise := range []float64{0, 0.1} {
		pair := fit(t, sqfa.Options{Filters: 2, Pairwise: true, Noise: &noise}, src)
		five := fit(t, sqfa.Options{Filters: 5, Pairwise: true, Noise: &noise}, src)
		tm.NearMatrix(t, "the first pair", firstFilters(five, 2), pair.Filters, 1e-9)
		if together := fit(t, sqfa.Options{Filters: 5, Noise: &noise}, src); five.Objective > together.Objective*(1+1e-8) ||
			five.Objective < 0.8*together.Objective {
			t.Errorf("pairs reach %g, and all filters together %g", five.Objective, together.Objective)
		}
		lda, err := gather(t, sqfa.Options{}, classes...).LDA(2, noise)
		tm.Must(t, err)
		for _, opt := range []sqfa.Options{{}, {Filters: 2}, {Refine: true}, {Optimizer: sqfa.NAdam, Rate: 0.05, Restarts: new(0)}} {
			opt.LDA, opt.Noise = 2, &noise
			tm.NearMatrix(t, "the filters of LDA", firstFilters(fit(t, opt, src), 2), lda, 1e-9)
		}
	}
}

// Without noise only the span counts, so the constraint costs nothing.
func TestOrthogonal(t *testing.T) {
	src := labelled(gaussians(3, 8)...)
	for _, opt := range []sqfa.Options{{Noise: new(0.0)}, {Refine: true}, {Pairwise: true, LDA: 1, Filters: 4}} {
		opt.Orthogonal = true
		m := fit(t, opt, src)
		tm.NearMatrix(t, "F'F", tm.Product(m.Filters.T(), m.Filters), tm.Identity(4), 1e-12)
		if m.Noise == 0 {
			tm.Near(t, "objective", []float64{m.Objective}, []float64{fit(t, sqfa.Options{Noise: new(0.0)}, src).Objective}, 1e-6)
		}
	}
}

// One filter has a maximum at each end of two classes' spectrum, and a start near the lower one must end there.
func TestStart(t *testing.T) {
	x := tm.Noise(1, 200, 3)
	a, b := x, scaled(x, func(j int) float64 { return []float64{4, 1, 0.5}[j] })
	opt := sqfa.Options{Noise: new(0.0), Start: mat.NewDense(3, 1, []float64{0.01, 0.1, 5})}
	tm.Near(t, "objective", []float64{fit(t, opt, labelled(a, b)).Objective}, squaredLogs(t, a, b, 0)[1:2], 1e-7)
	opt.Restarts = new(4)
	tm.Near(t, "objective", []float64{fit(t, opt, labelled(a, b)).Objective}, squaredLogs(t, a, b, 0)[:1], 1e-7)
}

func TestNAdamReachesTheSameMaximum(t *testing.T) {
	src := labelled(gaussians(3, 6)...)
	plain := fit(t, sqfa.Options{Filters: 2}, src)
	want := plain.Objective
	tm.Near(t, "the end of the history", plain.History[plain.Iterations:], []float64{want}, 1e-9)
	m := fit(t, sqfa.Options{Filters: 2, Optimizer: sqfa.NAdam, Steps: 500}, src)
	tm.Near(t, "objective", []float64{m.Objective}, []float64{want}, 1e-3*want)
	m, err := sqfa.Fit(t.Context(), src, sqfa.Options{Filters: 2, Optimizer: sqfa.NAdam, Steps: 3})
	tm.Must(t, err)
	if m.Converged || m.Iterations != 3 || !strings.Contains(strings.Join(m.Warnings, ""), "--steps") {
		t.Errorf("three steps gave %+v", m.Results)
	}
}

func TestRefiningLowersTheDecodersLoss(t *testing.T) {
	src := labelled(gaussians(4, 8)...)
	opt := sqfa.Options{Filters: 2, Standardize: true, Contrast: 5, Priors: decode.Priors{Empirical: true}}
	before := evaluate(t, fit(t, opt, src), src).NLL
	opt.Refine = true
	m := fit(t, opt, src)
	after := evaluate(t, m, src).NLL
	tm.Near(t, "losses", []float64{m.Refinement.LossBefore, m.Refinement.LossAfter}, []float64{before, after}, 1e-9)

	history := m.Refinement.History
	tm.Near(t, "the history", []float64{history[0], history[m.Refinement.Steps]}, []float64{before, after}, 1e-9)

	s, rows := tm.Scope(t), m.Map().Prepared(tm.Scope(t), src)
	groups, err := decode.Classes(m.Labels, m.Counts, nil)
	tm.Must(t, err)
	loaded, err := ama.Load(t.Context(), s, rows, groups)
	tm.Must(t, err)
	space, err := loaded.Whitening(s, m.Noise)
	tm.Must(t, err)
	descent, err := ama.NewDescent(s, loaded, space, m.Filters, ama.Options{Noise: m.Noise, Priors: opt.Priors})
	tm.Must(t, err)
	further, err := descent.Run(t.Context(), 500, nil)
	tm.Must(t, err)
	if after >= before || further.Loss < after-1e-4 {
		t.Errorf("the loss went from %g to %g, and can go on to %g", before, after, further.Loss)
	}
}

func TestStartThatRepeatsItself(t *testing.T) {
	src, one := labelled(gaussians(3, 5)...), tm.Noise(1, 5, 1)
	twice := tm.Build(5, 2, func(i, _ int) float64 { return one.At(i, 0) })
	want := fit(t, sqfa.Options{Filters: 2, Start: one, Noise: new(0.0)}, src)
	tm.NearMatrix(t, "filters", fit(t, sqfa.Options{Start: twice, Noise: new(0.0)}, src).Filters, want.Filters, 0)
}

func TestNeighboursAreSaved(t *testing.T) {
	src, path := labelled(gaussians(3, 5)...), filepath.Join(t.TempDir(), "model.npz")
	tm.Must(t, fit(t, sqfa.Options{Decoder: decode.KNN, Neighbours: 1}, src).Save(path))
	m, err := sqfa.Load(path)
	tm.Must(t, err)
	if accuracy := evaluate(t, m, src).Accuracy; accuracy != 1 {
		t.Errorf("each row is its own nearest neighbour, yet the accuracy is %g", accuracy)
	}
}

func TestMostFiltersAndManyClasses(t *testing.T) {
	for _, c := range []struct{ q, n, m int }{{2, 64, 64}, {1000, 1, 1}} {
		// The classes are N(0, e^(i/q) I), which Fisher and Rao's distance puts |i - j| sqrt(m / 2) / q apart.
		var a sqfa.Arrays
		for i := range c.q {
			a.Matrices = append(a.Matrices, tm.Diagonal(c.n, func(int) float64 { return math.Exp(float64(i) / float64(c.q)) }))
		}
		d, err := sqfa.FromArrays(tm.Scope(t), a, sqfa.Options{})
		tm.Must(t, err)
		m, err := d.Fit(t.Context(), sqfa.Options{Filters: c.m, Distance: sqfa.FisherRao, Noise: new(0.0), Restarts: new(0)})
		d.Release()
		tm.Must(t, err)
		want := float64(c.q*c.q-1) / 6 * math.Sqrt(float64(c.m)/2)
		tm.Near(t, strconv.Itoa(c.q)+" classes", []float64{m.Objective}, []float64{want}, 1e-9*want)
	}
}

// opposed returns two classes that differ only in the sign of their means, in a column that the default noise drowns.
func opposed(seed uint64, rows, n int) dataset.Source {
	class := func(seed uint64, mean float64) *mat.Dense {
		x := tm.Noise(seed, rows, n)
		x.Apply(func(_, j int, v float64) float64 { return []float64{1e-3 * (v + mean), v}[min(j, 1)] }, x)
		return x
	}
	return labelled(class(seed, 2), class(seed+1, -2))
}

func TestAutoFindsWhatTheDefaultsMiss(t *testing.T) {
	for _, c := range []struct {
		opt     sqfa.Options
		rows, n int
	}{{sqfa.Options{}, 60, 4}, {sqfa.Options{NoScaling: true, NoRefine: true, Distance: sqfa.Mahalanobis}, 5000, 180}} {
		c.opt.Filters, c.opt.Auto = 1, true
		src, path := opposed(1, c.rows, c.n), filepath.Join(t.TempDir(), "model.npz")
		m := fit(t, c.opt, src)
		// The best possible accuracy is 97.7%.
		if accuracy := evaluate(t, m, opposed(3, 1000, c.n)).Accuracy; accuracy < 0.96 {
			t.Errorf("%+v has an accuracy of %g", m.Choice.Chosen, accuracy)
		}
		if m.Noise != m.Choice.Chosen.Noise || m.Samples != 2*c.rows || (m.Choice.Directions < c.n) != (c.n > 100) {
			t.Errorf("the choice is %+v, and the model %+v", m.Choice, m.Results)
		}
		tm.Must(t, m.Save(path))
		if loaded, err := sqfa.Load(path); err != nil || !reflect.DeepEqual(loaded, m) {
			t.Errorf("the model came back as %+v, %v", loaded, err)
		}
		direct, err := sqfa.Gather(t.Context(), tm.Scope(t), src, m.Options)
		tm.Must(t, err)
		want, err := direct.Model(t.Context(), "given", m.Filters, m.Options)
		direct.Release()
		tm.Must(t, err)
		tm.NearMatrix(t, "the merged moments", m.ClassMoments, want.ClassMoments, 1e-9*mat.Max(want.ClassMoments))
	}
}

func TestAutoKeepsWhatIsFixed(t *testing.T) {
	opt := sqfa.Options{
		Auto: true, Center: true, Contrast: 3, Distance: sqfa.LogEuclidean, Noise: new(0.25), Refine: true, RefineSteps: 3,
	}
	m := fit(t, opt, labelled(gaussians(3, 5)...))
	want := sqfa.Setting{Scaling: sqfa.Centered, Distance: sqfa.LogEuclidean, Noise: 0.25, RefineSteps: 3}
	if m.Choice.Chosen.Setting != want || len(m.Choice.Trials) != 2 || m.Refinement.Steps != 3 || m.Map().Contrast != 3 {
		t.Errorf("the choice is %+v", m.Choice)
	}
}

func TestAutoScoresNoiseAsChance(t *testing.T) {
	m := fit(t, sqfa.Options{Auto: true, Filters: 1, Distance: sqfa.Hellinger}, labelled(tm.Noise(1, 60, 30), tm.Noise(2, 60, 30)))
	for _, trial := range m.Choice.Trials {
		if trial.Accuracy > 0.66 {
			t.Errorf("%+v has seen its held-out rows", trial)
		}
	}
}
