package sfa_test

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"

	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

func named(t testing.TB, name string) expansion.Expansion {
	e, err := expansion.Parse(name)
	tm.Must(t, err)
	return e
}

func fit(t testing.TB, opt sfa.Options, sequences ...mat.Matrix) *sfa.Model {
	t.Helper()
	return fitSource(t, opt, dataset.FromMatrices(sequences...))
}

func fitSource(t testing.TB, opt sfa.Options, src dataset.Source) *sfa.Model {
	t.Helper()
	if opt.Backend == nil {
		opt.Backend = tm.Scope(t)
	}
	m, err := sfa.Fit(t.Context(), src, opt)
	tm.Must(t, err)
	return m
}

// moments returns C and D of one sequence by their definitions.
func moments(z *mat.Dense, lag int) (c *mat.SymDense, d *mat.Dense) {
	rows, cols := z.Dims()
	c = new(mat.SymDense)
	stat.CovarianceMatrix(c, z, nil)
	changes := tm.Build(rows-lag, cols, func(i, j int) float64 { return (z.At(i+lag, j) - z.At(i, j)) / math.Sqrt(float64(rows-lag)) })
	return c, tm.Product(changes.T(), changes)
}

// deltas is plain SFA.
func deltas(t *testing.T, z *mat.Dense, lag int) []float64 {
	c, d := moments(z, lag)
	return tm.Generalized(t, d, c)
}

func mapRows(x *mat.Dense, f func(row []float64) []float64) *mat.Dense {
	rows, _ := x.Dims()
	var all []float64
	for i := range rows {
		all = append(all, f(slices.Clone(x.RawRowView(i)))...)
	}
	return mat.NewDense(rows, len(all)/rows, all)
}

func quadratic(row []float64) []float64 {
	z := row
	for i, a := range row {
		for _, b := range row[i:] {
			z = append(z, a*b)
		}
	}
	return z
}

func magnitudes(row []float64) []float64 {
	for _, v := range row {
		row = append(row, math.Pow(math.Abs(v), 0.8))
	}
	return row
}

func standardized(x *mat.Dense) *mat.Dense {
	rows, cols := x.Dims()
	out := mat.NewDense(rows, cols, nil)
	for j := range cols {
		column := mat.Col(nil, j, x)
		mean, deviation := stat.MeanStdDev(column, nil)
		for i, v := range column {
			out.Set(i, j, (v-mean)/deviation)
		}
	}
	return out
}

func components(t *testing.T, x *mat.Dense, k int) *mat.Dense {
	var pc stat.PC
	var vectors mat.Dense
	if !pc.PrincipalComponents(x, nil) {
		t.Fatal("no principal components")
	}
	pc.VectorsTo(&vectors)
	return standardized(tm.Product(x, vectors.Slice(0, vectors.RawMatrix().Rows, 0, k)))
}

// checkFeatures holds the features of the training rows to equations 1 to 4 of the paper.
func checkFeatures(t *testing.T, m *sfa.Model, x *mat.Dense) {
	t.Helper()
	const tol = 1e-10
	all, err := m.Apply(x)
	tm.Must(t, err)
	rows, k := all.Dims()
	if m.Delays > 0 && !math.IsNaN(all.At(m.Delays-1, 0)) {
		t.Error("a row without its delays has a feature")
	}
	y := mat.DenseCopyOf(all.Slice(m.Delays, rows, 0, k))
	for j := range k {
		tm.Near(t, "mean", []float64{stat.Mean(mat.Col(nil, j, y), nil)}, []float64{0}, tol)
	}
	c, d := moments(y, m.Options.Lag)
	tm.NearMatrix(t, "covariance", c, tm.Identity(k), tol)
	tm.NearMatrix(t, "changes", d, mat.NewDiagDense(k, m.Delta), tol)
}

func TestAgainstPlainSFA(t *testing.T) {
	x := tm.Product(tm.Drifting(1, 1500, 6), tm.Diagonal(6, func(i int) float64 { return float64(1+i) / 30 }))
	delayed := tm.Build(1498, 18, func(i, j int) float64 { return x.At(i+2-j/6, j%6) })
	for name, c := range map[string]struct {
		opt sfa.Options
		z   *mat.Dense
	}{
		"linear":           {sfa.Options{}, x},
		"lag":              {sfa.Options{Lag: 7}, x},
		"delays":           {sfa.Options{Delays: 2, Features: 18}, delayed},
		"pca":              {sfa.Options{PCA: 3}, components(t, x, 3)},
		"standardized pca": {sfa.Options{PCA: 3, PCAStandardized: true}, components(t, standardized(x), 3)},
		"qexp":             {sfa.Options{Expansion: named(t, "qexp"), Lag: 2}, mapRows(x, quadratic)},
		"redundant join":   {sfa.Options{Expansion: named(t, "identity+qexp")}, mapRows(x, quadratic)},
		"pca, qexp":        {sfa.Options{Expansion: named(t, "qexp"), PCA: 4}, mapRows(components(t, x, 4), quadratic)},
		"0.8exp":           {sfa.Options{Expansion: named(t, "0.8exp")}, mapRows(standardized(x), magnitudes)},
		"raw 0.8exp":       {sfa.Options{Expansion: named(t, "0.8exp"), Input: sfa.Raw}, mapRows(x, magnitudes)},
		"pca, 0.8exp":      {sfa.Options{Expansion: named(t, "0.8exp"), PCA: 4}, mapRows(components(t, x, 4), magnitudes)},
		"whitened 0.8exp": {
			sfa.Options{Expansion: named(t, "0.8exp"), Input: sfa.Whitened}, mapRows(components(t, standardized(x), 6), magnitudes),
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, want := fit(t, c.opt, x), deltas(t, c.z, max(1, c.opt.Lag))
			if m.Rank != len(want) || len(m.Warnings) > 0 {
				t.Errorf("the rank is %d, want %d; the warnings are %q", m.Rank, len(want), m.Warnings)
			}
			tm.Near(t, "deltas", m.Delta, want[:min(len(want), max(10, c.opt.Features))], 1e-10)
			checkFeatures(t, m, x)

			path := filepath.Join(t.TempDir(), "model.npz")
			tm.Must(t, m.Save(path))
			loaded, err := sfa.Load(path)
			tm.Must(t, err)
			if !reflect.DeepEqual(loaded.Results, m.Results) || loaded.Options.Expansion.String() != m.Expansion.String() {
				t.Errorf("the model came back as %+v", loaded.Results)
			}
			checkFeatures(t, loaded, x)
		})
	}
}

// A few features of many dimensions come from Lanczos's method, and many from the dense solver.
func TestFewFeaturesEqualTheFirstOfMany(t *testing.T) {
	x := tm.Drifting(2, 3000, 38)
	few, many := fit(t, sfa.Options{Expansion: named(t, "qexp")}, x), fit(t, sfa.Options{Expansion: named(t, "qexp"), Features: 100}, x)
	tm.Near(t, "deltas", few.Delta, many.Delta[:10], 1e-12)
	tm.NearMatrix(t, "weights", few.Weights, many.Weights.Slice(0, many.Dim, 0, 10), 1e-7)
	checkFeatures(t, few, x)
}

// With few features, full rank is judged without a factor of the covariance. A sum of two columns must still count once.
func TestFewFeaturesOfDependentColumns(t *testing.T) {
	const cols = 720
	x := tm.Drifting(4, 2000, cols)
	want := fit(t, sfa.Options{}, x)
	got := fit(t, sfa.Options{}, tm.Build(2000, cols+1, func(i, j int) float64 {
		if j == cols {
			return x.At(i, 3) + x.At(i, 500)
		}
		return x.At(i, j)
	}))
	if want.Rank != cols || got.Rank != cols {
		t.Errorf("the ranks are %d without the sum and %d with it, not %d", want.Rank, got.Rank, cols)
	}
	tm.Near(t, "deltas", got.Delta, want.Delta, 1e-10)
}

func TestClipsAreNeverJoined(t *testing.T) {
	for _, c := range []struct{ clips, cols, constant int }{{200, 3, 1}, {600, 760, 14}} {
		var clips []mat.Matrix
		for clip := range c.clips {
			x := tm.Noise(uint64(clip), 5, c.cols)
			clips = append(clips, tm.Build(5, c.cols, func(i, j int) float64 {
				if j < c.constant {
					return x.At(0, j)
				}
				return x.At(i, j)
			}))
		}
		m := fit(t, sfa.Options{Features: c.constant + 1}, clips...)
		tm.Near(t, "deltas", m.Delta[:c.constant], make([]float64, c.constant), 1e-12)
		if m.Pairs != 4*c.clips || m.Delta[c.constant] < 0.3 {
			t.Errorf("there are %d pairs, and the first delta after the zeros is %g", m.Pairs, m.Delta[c.constant])
		}
	}
}

func TestRankDeficientInput(t *testing.T) {
	five := tm.Drifting(3, 800, 5)
	seven := mapRows(five, func(row []float64) []float64 { return append(row, row[0], row[1]+row[2]) })
	for name, sizes := range map[string][2]int{"identity": {5, 7}, "qexp": {20, 35}} {
		m := fit(t, sfa.Options{Expansion: named(t, name)}, seven)
		if m.Rank != sizes[0] || m.Dim != sizes[1] {
			t.Errorf("%s: the rank is %d of %d, want %v", name, m.Rank, m.Dim, sizes)
		}
		tm.Near(t, name, m.Delta, fit(t, sfa.Options{Expansion: named(t, name)}, five).Delta, 1e-11)
		checkFeatures(t, m, seven)
	}

	circle := tm.Build(1000, 2, func(i, j int) float64 { return math.Sin(float64(i)/50 + float64(j)*math.Pi/2) })
	m := fit(t, sfa.Options{Expansion: named(t, "qexp")}, circle)
	if m.Rank != 4 || m.Dim != 5 {
		t.Errorf("a circle has rank %d of %d, want 4 of 5", m.Rank, m.Dim)
	}
	checkFeatures(t, m, circle)

	// The square of a balanced switch is constant, but for rounding.
	switched := tm.Build(1000, 3, func(i, j int) float64 { return []float64{0.1 + 0.6*float64(i/100%2), 0.3, five.At(i%800, 0)}[j] })
	for name, rank := range map[string]int{"identity": 2, "qexp": 4, "sexp": 3, "0.8exp": 3} {
		if m := fit(t, sfa.Options{Expansion: named(t, name)}, switched); m.Rank != rank {
			t.Errorf("%s of a switch, a constant and a signal has rank %d, want %d", name, m.Rank, rank)
		}
	}
}

func TestColumnThatIsConstantButForRounding(t *testing.T) {
	x := tm.Drifting(1, 2000, 3)
	with := tm.Build(2000, 4, func(i, j int) float64 {
		if j < 3 {
			return x.At(i, j)
		}
		return math.Nextafter(0.3, 0.3+float64(i/1000))
	})
	for _, name := range []string{"identity", "qexp", "0.8exp", "qexp*0.4"} {
		opt := sfa.Options{Expansion: named(t, name)}
		tm.Near(t, name, fit(t, opt, with).Delta, fit(t, opt, x).Delta, 1e-11)
	}
}

func TestUnitsAndOffsetsDoNotMatter(t *testing.T) {
	x := mapRows(tm.Drifting(4, 1000, 4), func(row []float64) []float64 { return append(row, row[0]-row[1]) })
	x.Apply(func(_, j int, v float64) float64 { return v / float64(20+10*j) }, x)
	for name, opt := range map[string]sfa.Options{
		"identity": {}, "qexp": {Expansion: named(t, "qexp")}, "standardized pca": {PCA: 3, PCAStandardized: true},
		"qexp/q2": {Expansion: named(t, "qexp/q2")}, "0.8exp": {Expansion: named(t, "0.8exp")},
	} {
		tol := 1e-8
		if !opt.Expansion.IsPolynomial() { // it feels the rounding of a mean of 1e8, against a deviation of 0.1
			tol = 0x1p-26 / 0.1
		}
		want := fit(t, opt, x)
		for _, other := range []*mat.Dense{
			tm.Build(1000, 5, func(i, j int) float64 { return x.At(i, j) * math.Pow(1e12, float64(j-2)) }),
			tm.Build(1000, 5, func(i, j int) float64 { return x.At(i, j) + 1e8 }),
		} {
			got := fit(t, opt, other)
			if got.Rank != want.Rank {
				t.Errorf("%s: the rank is %d, want %d", name, got.Rank, want.Rank)
			}
			tm.Near(t, name, got.Delta, want.Delta, tol)
		}
	}
}

func TestProperties(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		seed, cols := rapid.Uint64Range(0, 1000).Draw(rt, "seed"), rapid.IntRange(1, 5).Draw(rt, "columns")
		opt := sfa.Options{
			Expansion: named(t, rapid.SampledFrom([]string{"identity", "qexp", "cexp"}).Draw(rt, "expansion")),
			Lag:       rapid.IntRange(1, 12).Draw(rt, "lag"),
		}
		a, b := tm.Drifting(seed, 400, cols), tm.Noise(seed, rapid.IntRange(1, 300).Draw(rt, "rows"), cols)
		want := fit(t, opt, a, b)
		tm.Near(t, "in the other order", fit(t, opt, b, a).Delta, want.Delta, 1e-9)

		affine := func(x *mat.Dense) *mat.Dense {
			y := tm.Product(x, tm.Mixing(seed+7, cols))
			y.Apply(func(_, j int, v float64) float64 { return v + 1000*float64(j+1) }, y)
			return y
		}
		tm.Near(t, "after an affine map", fit(t, opt, affine(a), affine(b)).Delta, want.Delta, 1e-9)

		opt.Backend = cpu.New(cpu.Options{Threads: rapid.IntRange(1, 7).Draw(rt, "threads")})
		pieces := fitSource(t, opt, tm.Reblocked(dataset.FromMatrices(a, b), rapid.IntRange(1, 101).Draw(rt, "block")))
		tm.Must(t, opt.Backend.Close())
		tm.NearMatrix(t, "with other blocks and threads", pieces.Weights, want.Weights, 0)
		if t.Failed() {
			rt.FailNow()
		}
	})
}

func TestWarnings(t *testing.T) {
	two := tm.Drifting(5, 300, 2)
	rankTwo := mapRows(two, func(row []float64) []float64 { return append(row, row[0]+row[1]) })
	spiked, loud := tm.Noise(1, 300, 5), tm.Product(tm.Noise(1, 300, 3), mat.NewDiagDense(3, []float64{1e9, 1e8, 1}))
	spiked.SetRow(70, []float64{1e9, 1e9, 1e9, 1e9, 0})
	for want, m := range map[string]*sfa.Model{
		"2 features and not the 3":    fit(t, sfa.Options{Features: 3}, rankTwo),
		"2 principal components":      fit(t, sfa.Options{PCA: 3}, rankTwo),
		"perfect slow cosine":         fit(t, sfa.Options{Features: 2}, tm.Noise(6, 100, 99)),
		"100 rows give only 10 pairs": fit(t, sfa.Options{Lag: 90}, tm.Noise(7, 100, 2)),
		"a row of extreme values":     fit(t, sfa.Options{}, spiked),
		"--pca-on standardized":       fit(t, sfa.Options{PCA: 3}, loud),
		"too short":                   fit(t, sfa.Options{Lag: 10}, tm.Noise(7, 8, 2), tm.Noise(8, 16, 2)),
	} {
		if len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], want) || len(m.Delta) != 2 {
			t.Errorf("got %d features and %q, want 2 and a warning that says %q", len(m.Delta), m.Warnings, want)
		}
	}
}

func TestAlternatingColumnComesLast(t *testing.T) {
	x := tm.Drifting(9, 500, 3)
	x.SetCol(0, tm.Build(1, 500, func(_, i int) float64 { return float64(1 - 2*(i%2)) }).RawRowView(0))
	tm.Near(t, "the last delta", fit(t, sfa.Options{}, x).Delta[2:], []float64{4}, 0.01)
}

func TestErrors(t *testing.T) {
	x := tm.Noise(1, 50, 3)
	for _, c := range []struct {
		opt  sfa.Options
		x    *mat.Dense
		want string
	}{
		{sfa.Options{}, mat.NewDense(50, 3, nil), "no column varies"},
		{sfa.Options{Expansion: named(t, "qexp")}, tm.Build(50, 3, func(int, int) float64 { return 0.1 }), "no column varies"},
		{sfa.Options{Expansion: named(t, "0.8exp")}, mat.NewDense(50, 3, nil), "no column varies"},
		{sfa.Options{PCA: 2}, mat.NewDense(50, 3, nil), "no column varies"},
		{sfa.Options{}, tm.Build(50, 3, func(i, j int) float64 { return 1e-161 * x.At(i, j) }), "underflow"},
		{sfa.Options{}, tm.Build(50, 3, func(i, j int) float64 { return 1e-200 * x.At(i, j) }), "underflow"},
		{sfa.Options{Lag: 50}, x, "--lag 50"},
		{sfa.Options{Lag: math.MaxInt}, x, "no sequence"},
		{sfa.Options{Delays: 49}, x, "--delays 49"},
		{sfa.Options{Delays: math.MaxInt}, x, "out of memory"},
		{sfa.Options{Lag: -1}, x, "negative"},
		{sfa.Options{Input: "white"}, x, `"white"`},
		{sfa.Options{Expansion: named(t, "900exp")}, x, "overflow"},
		{sfa.Options{Expansion: named(t, "qexp")}, tm.Noise(1, 3, 1000), "dimension 501500, so each matrix takes 2.01 TB"},
		{sfa.Options{Expansion: named(t, "pexp50")}, tm.Noise(1, 3, 1000), "--pca"},
	} {
		c.opt.Backend = tm.Scope(t)
		if _, err := sfa.Fit(t.Context(), dataset.FromMatrices(c.x), c.opt); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want an error that says %q", err, c.want)
		}
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := sfa.Fit(ended, dataset.FromMatrices(x), sfa.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
	m := fit(t, sfa.Options{Expansion: named(t, "qexp")}, x)
	if _, err := m.Apply(tm.Noise(1, 5, 4)); err == nil || !strings.Contains(err.Error(), "4 columns, and the model takes 3") {
		t.Errorf("rows of another width gave %v", err)
	}
	if _, err := m.Apply(mat.NewDense(2, 3, []float64{1, 2, 3, 1e200, 1e200, 0})); err == nil || !strings.Contains(err.Error(), "row 2") {
		t.Errorf("a row that overflows gave %v", err)
	}
}
