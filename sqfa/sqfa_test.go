package sqfa_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/task"
)

// labelled makes each matrix a class.
func labelled(classes ...*mat.Dense) dataset.Source {
	var data []float64
	var labels []string
	for i, x := range classes {
		data = append(data, mat.DenseCopyOf(x).RawMatrix().Data...)
		labels = append(labels, slices.Repeat([]string{"c" + strconv.Itoa(i)}, x.RawMatrix().Rows)...)
	}
	return dataset.FromLabelled(mat.NewDense(len(labels), len(data)/len(labels), data), labels)
}

func fit(t testing.TB, opt sqfa.Options, src dataset.Source) *sqfa.Model {
	t.Helper()
	if opt.Backend == nil {
		opt.Backend = tm.Scope(t)
	}
	m, err := sqfa.Fit(t.Context(), src, opt)
	tm.Must(t, err)
	if !m.Converged {
		t.Errorf("no convergence after %d steps", m.Iterations)
	}
	return m
}

func second(x *mat.Dense, noise float64) *mat.Dense {
	rows, cols := x.Dims()
	c := tm.Product(x.T(), x)
	c.Scale(1/float64(rows), c)
	c.Add(c, tm.Diagonal(cols, func(int) float64 { return noise }))
	return c
}

// squaredLogs returns those of the generalized eigenvalues of two classes' moments, the largest first.
func squaredLogs(t *testing.T, a, b *mat.Dense, noise float64) []float64 {
	values := tm.Generalized(t, second(a, noise), second(b, noise))
	for i, l := range values {
		values[i] = math.Pow(math.Log(l), 2)
	}
	slices.Sort(values)
	slices.Reverse(values)
	return values
}

func scaled(x *mat.Dense, factor func(col int) float64) *mat.Dense {
	rows, cols := x.Dims()
	return tm.Build(rows, cols, func(i, j int) float64 { return x.At(i, j) * factor(j) })
}

func TestTwoClassesWithoutNoise(t *testing.T) {
	for _, c := range []struct{ n, m int }{{1, 1}, {6, 2}, {6, 6}, {30, 5}, {40, 14}, {130, 3}, {380, 16}} {
		units := func(j int) float64 { return math.Pow(10, float64(j%4)) }
		a, b := scaled(tm.Drifting(1, 600, c.n), units), scaled(tm.Product(tm.Noise(2, 500, c.n), tm.Mixing(3, c.n)), units)
		want := floats.Sum(squaredLogs(t, a, b, 0)[:c.m])
		m := fit(t, sqfa.Options{Filters: c.m, Noise: new(0.0)}, labelled(a, b))
		tm.Near(t, "objective", []float64{m.Objective}, []float64{want}, 1e-8*want)
	}
}

func TestScaledCopies(t *testing.T) {
	x := tm.Noise(4, 50, 7)
	src := labelled(x, scaled(x, func(int) float64 { return math.Sqrt2 }), scaled(x, func(int) float64 { return 2 }))
	for _, filters := range []int{1, 3, 7} {
		m := fit(t, sqfa.Options{Filters: filters, Noise: new(0.0)}, src)
		tm.Near(t, "objective", []float64{m.Objective}, []float64{6 * float64(filters) * math.Ln2 * math.Ln2}, 1e-11)
	}
}

func TestObjectiveIsThatOfTheSavedFilters(t *testing.T) {
	var classes []*mat.Dense
	for i := range uint64(4) {
		x := tm.Drifting(10*i, 200+50*int(i), 9)
		x.Apply(func(_, j int, v float64) float64 { return v*float64(1+j) + 40 }, x)
		classes = append(classes, x)
	}
	for _, opt := range []sqfa.Options{{}, {Center: true}, {Standardize: true}} {
		fitted, path := fit(t, opt, labelled(classes...)), filepath.Join(t.TempDir(), "model.npz")
		tm.Must(t, fitted.Save(path))
		m, err := sqfa.Load(path)
		tm.Must(t, err)
		if !reflect.DeepEqual(m, fitted) {
			t.Errorf("the model came back as %+v, not %+v", m, fitted)
		}
		var features []*mat.Dense
		want := 0.0
		for i, x := range classes {
			y, err := m.Apply(x)
			tm.Must(t, err)
			for _, earlier := range features {
				want += floats.Sum(squaredLogs(t, y, earlier, m.Noise))
			}
			features = append(features, y)
			tm.NearMatrix(t, "class moments", m.ClassMoments.Slice(4*i, 4*i+4, 0, 4), second(y, 0), 1e-11*mat.Max(m.ClassMoments))
			tm.Near(t, "class mean", []float64{m.ClassMeans.At(i, 1)}, []float64{floats.Sum(mat.Col(nil, 1, y)) / float64(m.Counts[i])}, 1e-10)
			tm.Near(t, "filter length", []float64{mat.Norm(m.Filters.ColView(i), 2)}, []float64{1}, 1e-14)
		}
		tm.Near(t, "objective", []float64{m.Objective}, []float64{want}, 1e-10*want)
	}
}

func TestUnitsAndOffsets(t *testing.T) {
	a, b := tm.Drifting(1, 300, 120), tm.Drifting(5, 300, 120)
	change := func(factor, offset float64) dataset.Source {
		apply := func(x *mat.Dense) *mat.Dense {
			return tm.Build(300, 120, func(i, j int) float64 { return factor*x.At(i, j) + offset })
		}
		return labelled(apply(a), apply(b))
	}
	want := fit(t, sqfa.Options{Center: true}, change(1, 0)).Objective
	for _, src := range []dataset.Source{change(1e-20, 0), change(1e20, 0), change(1, 1e8)} {
		tm.Near(t, "objective", []float64{fit(t, sqfa.Options{Center: true}, src).Objective}, []float64{want}, 1e-7*want)
	}
}

// quiet returns classes of 300 columns that differ only along the two directions of least variance.
func quiet(deviation float64) (classes []*mat.Dense, rotation *mat.Dense) {
	const n = 300
	var qr mat.QR
	qr.Factorize(tm.Noise(1, n, n))
	rotation = new(mat.Dense)
	qr.QTo(rotation)
	for i := range 3 {
		classes = append(classes, tm.Product(scaled(tm.Noise(uint64(i+2), 3000, n), func(j int) float64 {
			if j < 2 {
				return deviation * math.Pow(2.5, float64((i+j)%3))
			}
			return 1 + float64(j)/20
		}), rotation))
	}
	return classes, rotation
}

func TestCompressionKeepsDirectionsOfLeastVariance(t *testing.T) {
	classes, rotation := quiet(0.01)
	for _, noise := range []float64{0, 1e-6} {
		m := fit(t, sqfa.Options{Filters: 2, Noise: &noise}, labelled(classes...))
		truth, want := rotation.Slice(0, 2, 0, 300).T(), 0.0
		for i := range classes {
			want += floats.Sum(squaredLogs(t, tm.Product(classes[i], truth), tm.Product(classes[(i+1)%3], truth), noise))
		}
		if m.Objective < want || m.Objective > 1.1*want || len(m.Warnings) > 0 {
			t.Errorf("at noise %g the objective is %g, and the true directions give %g; warnings: %q", noise, m.Objective, want, m.Warnings)
		}
	}
}

func TestSpeedTask(t *testing.T) {
	if testing.Short() {
		t.Skip("a full-size fit")
	}
	x, speeds, err := task.Speed(t.Context(), 500, 0, 0)
	tm.Must(t, err)
	labels := make([]string, len(speeds))
	for i, v := range speeds {
		labels[i] = strconv.FormatFloat(v, 'g', -1, 64)
	}
	for filters, want := range map[int]float64{4: 31.2, 8: 45.8} {
		m := fit(t, sqfa.Options{Filters: filters, Noise: new(0.001)}, dataset.FromLabelled(x, labels))
		tm.Near(t, "objective for each pair", []float64{m.Objective / 820}, []float64{want}, 0.02*want)
		if m.Classes != 41 || m.Labels[0] != "-6" || len(m.Warnings) > 0 {
			t.Errorf("the classes are %q and the warnings %q", m.Labels, m.Warnings)
		}
	}
}

func TestSameBytesWithAnyThreadsAndBlocks(t *testing.T) {
	src := labelled(tm.Drifting(1, 700, 300), tm.Drifting(3, 500, 300), tm.Drifting(5, 400, 300))
	var first *sqfa.Model
	for threads := 1; threads < 6; threads += 2 {
		b := cpu.New(cpu.Options{Threads: threads})
		m := fit(t, sqfa.Options{Backend: b, Filters: 2, Restarts: new(1)}, tm.Reblocked(src, 33*threads))
		tm.Must(t, b.Close())
		if first = cmp.Or(first, m); !reflect.DeepEqual(m, first) {
			t.Errorf("%d threads gave another model than one", threads)
		}
	}
}

func TestIdenticalClasses(t *testing.T) {
	x := tm.Noise(1, 100, 5)
	m := fit(t, sqfa.Options{}, labelled(x, x))
	if !(m.Objective < 1e-20) || floats.HasNaN(m.Filters.RawMatrix().Data) {
		t.Errorf("the objective is %g and the filters %v", m.Objective, m.Filters)
	}
}

func TestWarnings(t *testing.T) {
	a, b := tm.Noise(1, 400, 10), scaled(tm.Noise(2, 400, 10), func(j int) float64 { return 1 + float64(j%3) })
	moved := func(x *mat.Dense, by float64) *mat.Dense {
		return tm.Build(400, 10, func(i, j int) float64 { return x.At(i, j) + by })
	}
	firstLarge := func(j int) float64 { return 1 + 999*float64(1-min(j, 1)) }
	quietClasses, _ := quiet(0.01)
	for want, src := range map[string]dataset.Source{
		"":              labelled(a, b),
		"shrinkage":     labelled(tm.Noise(1, 20, 60), tm.Noise(2, 20, 60)),
		"--standardize": labelled(scaled(a, firstLarge), scaled(b, firstLarge)),
		"lower --noise": labelled(quietClasses...),
		"fisher-rao":    labelled(moved(a, 1), moved(tm.Noise(3, 400, 10), -1)),
		"--center":      labelled(moved(a, 1000), moved(b, 1000)),
	} {
		got := fit(t, sqfa.Options{}, src).Warnings
		if len(got) != min(1, len(want)) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("the warnings are %q, want one that says %q", got, want)
		}
	}
	if got := fit(t, sqfa.Options{Distance: sqfa.Mahalanobis}, labelled(a, moved(b, 1))).Warnings; len(got) != 1 ||
		!strings.Contains(got[0], "--filters 1") {
		t.Errorf("four filters for the means of two classes give %q", got)
	}
	if got := fit(t, sqfa.Options{}, labelled(a, tm.Noise(3, 400, 10))).Warnings; len(got) > 0 {
		t.Errorf("classes that differ only by chance give %q", got)
	}
}

func TestWarningOfDifferencesThatTheNoiseErases(t *testing.T) {
	for _, c := range []struct{ first, second [2]float64 }{
		{[2]float64{1e-2, 5}, [2]float64{1e-4, 1}}, // beside a weaker difference that the fit does find
		{[2]float64{1e-6, 1}, [2]float64{1e-7, 1}},
		{[2]float64{0.014, 1}, [2]float64{0.01, 1}},
	} {
		class := func(seed uint64, deviations [2]float64) *mat.Dense {
			return scaled(tm.Noise(seed, 3000, 6), func(j int) float64 { return append(deviations[:], 1, 1, 1, 1)[j] })
		}
		m := fit(t, sqfa.Options{Filters: 1}, labelled(class(1, c.first), class(2, c.second)))
		if len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], "lower --noise") {
			t.Errorf("%v: the warnings are %q", c, m.Warnings)
		}
	}
}

func TestStandardizingFarFromZero(t *testing.T) {
	class := func(seed uint64, deviation, offset float64) *mat.Dense {
		x := tm.Noise(seed, 500, 3)
		x.SetCol(0, tm.Build(1, 500, func(_, i int) float64 { return deviation*x.At(i, 0) + offset }).RawRowView(0))
		return x
	}
	objective := func(offset float64) []float64 {
		return []float64{fit(t, sqfa.Options{Filters: 1, Standardize: true}, labelled(class(1, 0.01, offset), class(2, 0.03, offset))).Objective}
	}
	tm.Near(t, "objective", objective(1e8), objective(0), 1e-5)
}

func TestErrors(t *testing.T) {
	x := tm.Noise(1, 30, 4)
	far := tm.Build(30, 4, func(i, j int) float64 { return x.At(i, j) + 1e8 })
	for _, c := range []struct {
		opt  sqfa.Options
		src  dataset.Source
		want string
	}{
		{sqfa.Options{}, labelled(x), "at least two"},
		{sqfa.Options{}, labelled(x, tm.Noise(2, 1, 4)), `"c1", one of 2, has only one row`},
		{sqfa.Options{}, labelled(mat.NewDense(5, 4, nil), mat.NewDense(5, 4, nil)), "no column varies"},
		{sqfa.Options{}, dataset.FromMatrices(x), "no labels"},
		{sqfa.Options{}, labelled(far, far), "--center"},
		{sqfa.Options{Noise: new(0.0)}, labelled(x, tm.Noise(2, 3, 4)), `"c1" is singular (rank 3 of 4)`},
		{sqfa.Options{Noise: new(1e-30)}, labelled(x, tm.Noise(2, 3, 4)), "--noise"},
		{sqfa.Options{Noise: new(math.NaN())}, labelled(x, x), "finite"},
		{sqfa.Options{Filters: 5}, labelled(x, x), "--filters"},
		{sqfa.Options{Filters: 65}, labelled(x, x), "1 to 64"},
	} {
		c.opt.Backend = tm.Scope(t)
		if _, err := sqfa.Fit(t.Context(), c.src, c.opt); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error that says %q", err, c.want)
		}
	}
	ending, cancel := context.WithCancel(t.Context())
	defer cancel()
	opt := sqfa.Options{Restarts: new(math.MaxInt - 1), Progress: func(float64) { cancel() }}
	if _, err := sqfa.Fit(ending, labelled(x, tm.Noise(2, 30, 4)), opt); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
}
