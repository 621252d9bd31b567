package sqfa_test

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa"
)

// gaussians returns q classes of n columns that differ in their sizes, means and covariances.
func gaussians(q, n int) (classes []*mat.Dense) {
	for i := range q {
		seed := uint64(10 * i)
		x, mean := tm.Product(tm.Noise(seed, 60+10*i, n), tm.Mixing(seed+1, n)), tm.Noise(seed+2, 1, n)
		x.Apply(func(_, j int, v float64) float64 { return v + mean.At(0, j) }, x)
		classes = append(classes, x)
	}
	return classes
}

func gather(t *testing.T, opt sqfa.Options, classes ...*mat.Dense) *sqfa.Statistics {
	t.Helper()
	d, err := sqfa.Gather(t.Context(), tm.Scope(t), labelled(classes...), opt)
	tm.Must(t, err)
	t.Cleanup(d.Release)
	return d
}

func meanOf(x *mat.Dense) *mat.Dense {
	return tm.Build(1, x.RawMatrix().Cols, func(_, j int) float64 { return stat.Mean(mat.Col(nil, j, x), nil) })
}

// covariance divides by the number of rows.
func covariance(x *mat.Dense, noise float64) *mat.Dense {
	c := second(x, noise)
	c.Sub(c, tm.Product(meanOf(x).T(), meanOf(x)))
	return c
}

// classMoments returns those that the statistics hold for class i.
func classMoments(t *testing.T, d *sqfa.Statistics, i int) mat.Matrix {
	n := d.Columns()
	m, err := d.Model(t.Context(), "identity", tm.Identity(n), sqfa.Options{})
	tm.Must(t, err)
	return m.ClassMoments.Slice(i*n, (i+1)*n, 0, n)
}

func TestLDA(t *testing.T) {
	for _, c := range []struct{ q, n, want int }{{4, 7, 3}, {9, 3, 3}, {2, 5, 1}} {
		classes, ridge := gaussians(c.q, c.n), 0.3
		var all mat.Dense
		within := mat.NewDense(c.n, c.n, nil)
		for _, x := range classes {
			own := covariance(x, ridge)
			own.Scale(float64(x.RawMatrix().Rows), own)
			within.Add(within, own)
			all = *mat.NewDense(all.RawMatrix().Rows+x.RawMatrix().Rows, c.n, slices.Concat(all.RawMatrix().Data, x.RawMatrix().Data))
		}
		within.Scale(1/float64(all.RawMatrix().Rows), within)
		total := covariance(&all, ridge)
		want := tm.Generalized(t, total, within)
		w, err := gather(t, sqfa.Options{}, classes...).LDA(5, ridge)
		tm.Must(t, err)
		if w.RawMatrix().Cols != c.want {
			t.Fatalf("%v: %d directions", c, w.RawMatrix().Cols)
		}
		for j := range c.want {
			v := w.ColView(j)
			tm.Near(t, "ratio and length", []float64{mat.Inner(v, total, v) / mat.Inner(v, within, v), mat.Norm(v, 2)},
				[]float64{want[c.n-1-j], 1}, 1e-10)
		}
	}
	x := tm.Noise(1, 30, 4)
	if _, err := gather(t, sqfa.Options{}, x, x).LDA(1, 0); err == nil || !strings.Contains(err.Error(), "means do not differ") {
		t.Errorf("equal classes gave %v", err)
	}
}

func TestShrinkage(t *testing.T) {
	const n = 6
	classes := gaussians(2, n)
	x := classes[1]
	c := covariance(x, 0)
	trace, square := mat.Trace(c), mat.Trace(tm.Product(c, c))
	oas := ((1-2.0/n)*square + trace*trace) / ((70 + 1 - 2.0/n) * (square - trace*trace/n))
	for share, opt := range map[float64]sqfa.Options{0.25: {Shrinkage: 0.25}, oas: {OAS: true}} {
		want := second(x, share*trace/n)
		want.Apply(func(i, j int, v float64) float64 { return v - share*c.At(i, j) }, want)
		tm.NearMatrix(t, "shrunk moments", classMoments(t, gather(t, opt, classes...), 1), want, 1e-12)
	}
}

func TestContrast(t *testing.T) {
	classes := gaussians(3, 5)
	for _, opt := range []sqfa.Options{{Contrast: 2}, {Contrast: 2, Standardize: true}} {
		path := filepath.Join(t.TempDir(), "model.npz")
		tm.Must(t, fit(t, opt, labelled(classes...)).Save(path))
		m, err := sqfa.Load(path)
		tm.Must(t, err)
		x := mat.DenseCopyOf(classes[0])
		for row := range slices.Chunk(x.RawMatrix().Data, 5) {
			if opt.Standardize {
				floats.Sub(row, m.Mean)
				floats.Mul(row, m.Scale)
			}
			floats.Scale(1/math.Sqrt(floats.Dot(row, row)+2), row)
		}
		got, err := m.Apply(classes[0])
		tm.Must(t, err)
		tm.NearMatrix(t, "features", got, tm.Product(x, m.Filters), 1e-13)
		tm.NearMatrix(t, "class moments", m.ClassMoments.Slice(0, 4, 0, 4), second(got, 0), 1e-13)
	}
}

func TestArraysFitLikeTheirRows(t *testing.T) {
	classes := gaussians(3, 6)
	for _, opt := range []sqfa.Options{{}, {Standardize: true, OAS: true}} {
		a := sqfa.Arrays{Covariances: opt.OAS, Means: mat.NewDense(3, 6, nil), Counts: []int{60, 70, 80}}
		for i, x := range classes {
			a.Means.SetRow(i, meanOf(x).RawRowView(0))
			a.Matrices = append(a.Matrices, second(x, 0))
			if a.Covariances {
				a.Matrices[i] = covariance(x, 0)
			}
		}
		d, err := sqfa.FromArrays(tm.Scope(t), a, opt)
		tm.Must(t, err)
		got, err := d.Fit(t.Context(), opt)
		d.Release()
		tm.Must(t, err)
		want := fit(t, opt, labelled(classes...))
		tm.Near(t, "noise and objective", []float64{got.Noise, got.Objective}, []float64{want.Noise, want.Objective}, 1e-7)
	}
}

func TestBadArrays(t *testing.T) {
	with := func(entries ...float64) []mat.Matrix {
		return []mat.Matrix{tm.Identity(2), mat.NewDense(2, 2, entries)}
	}
	good := with(2, 1, 1, 2)
	for want, a := range map[string]sqfa.Arrays{
		"at least two":                      {Matrices: good[:1]},
		"of one size":                       {Matrices: append(good, tm.Identity(3))},
		`"1" is not symmetric`:              {Matrices: with(2, 1, 0, 2)},
		`"1" is not positive semidefinite,`: {Matrices: with(1, 2, 2, 1)},
		"of its diagonal is -1":             {Matrices: with(1, 0, 0, -1)},
		"is not finite":                     {Matrices: with(1, 0, 0, math.NaN())},
		"--covariances":                     {Matrices: good, Means: mat.NewDense(2, 2, []float64{3, 0, 0, 0})},
		"the means are 2 x 3":               {Matrices: good, Means: mat.NewDense(2, 3, nil)},
		"different labels":                  {Matrices: good, Labels: []string{"a", "a"}},
		"as many counts":                    {Matrices: good, Counts: []int{5}},
	} {
		if _, err := sqfa.FromArrays(tm.Scope(t), a, sqfa.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
	}
}
