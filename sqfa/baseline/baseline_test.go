package baseline

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/internal/filters"
)

// classes returns rows of q classes with different covariances and means, and each class's second moments.
func classes(q, perClass, n int) (x *mat.Dense, labels []string, second []*mat.Dense) {
	x = mat.NewDense(q*perClass, n, nil)
	for i := range q {
		seed := uint64(10 * i)
		rows := tm.Noise(seed, perClass, n)
		rows.Add(rows, tm.Product(tm.Noise(seed+1, perClass, 3), tm.Noise(seed+2, 3, n)))
		rows.Apply(func(_, j int, v float64) float64 { return v + 0.5*math.Sin(float64(i*j+i)) }, rows)
		x.Slice(i*perClass, (i+1)*perClass, 0, n).(*mat.Dense).Copy(rows)
		c := tm.Product(rows.T(), rows)
		c.Scale(1/float64(perClass), c)
		labels, second = append(labels, slices.Repeat([]string{strconv.Itoa(i)}, perClass)...), append(second, c)
	}
	return x, labels, second
}

func mustFit(t *testing.T, method Method, src dataset.Source, opt Options) *Features {
	t.Helper()
	opt.Backend = tm.Scope(t).Backend
	f, err := Fit(t.Context(), method, src, opt)
	tm.Must(t, err)
	return f
}

func featuresOf(t *testing.T, f *Features, x mat.Matrix) *mat.Dense {
	t.Helper()
	var data []float64
	tm.Must(t, f.Transform(t.Context(), tm.Scope(t), dataset.FromMatrices(x), func(b dataset.Block) error {
		data = append(data, b.Data...)
		return nil
	}))
	return mat.NewDense(len(data)/f.Outputs(), f.Outputs(), data)
}

// parallel checks that each column of got is a multiple of that of want.
func parallel(t *testing.T, what string, got, want mat.Matrix, tol float64) {
	t.Helper()
	_, k := got.Dims()
	for j := range k {
		a, b := mat.Col(nil, j, got), mat.Col(nil, j, want)
		floats.Scale(1/floats.Norm(a, 2), a)
		floats.Scale(math.Copysign(1/floats.Norm(b, 2), floats.Dot(a, b)), b)
		tm.Near(t, what+" "+strconv.Itoa(j+1), a, b, tol)
	}
}

// eigen returns the eigenpairs of a symmetric matrix, the largest first.
func eigen(a mat.Matrix) ([]float64, *mat.Dense) {
	var eig mat.EigenSym
	var v mat.Dense
	eig.Factorize(tm.Symmetric(a), true)
	eig.VectorsTo(&v)
	values := eig.Values(nil)
	slices.Reverse(values)
	return values, tm.Build(len(values), len(values), func(i, j int) float64 { return v.At(i, len(values)-1-j) })
}

func function(a mat.Matrix, fn func(float64) float64) *mat.Dense {
	values, v := eigen(a)
	return tm.Product(v, tm.Diagonal(len(values), func(i int) float64 { return fn(values[i]) }), v.T())
}

func inverseRoot(l float64) float64 { return 1 / math.Sqrt(l) }

func plus(a mat.Matrix, noise float64) *mat.Dense {
	return function(a, func(l float64) float64 { return l + noise })
}

func TestPCA(t *testing.T) {
	x, _, _ := classes(3, 40, 8)
	var pc stat.PC
	var want mat.Dense
	pc.PrincipalComponents(x, nil)
	pc.VectorsTo(&want)
	parallel(t, "component", mustFit(t, PCA, dataset.FromMatrices(x), Options{}).Filters, &want, 1e-10)

	var correlation mat.SymDense
	stat.CorrelationMatrix(&correlation, x, nil)
	_, standardized := eigen(&correlation)
	parallel(t, "standardized", mustFit(t, PCA, dataset.FromMatrices(x), Options{Standardize: true}).Filters, standardized, 1e-10)
}

// The reference is Rubin and Thayer's EM algorithm, which shares nothing with the profile likelihood.
func TestFAMatchesEM(t *testing.T) {
	const rows, n, k = 300, 9, 2
	x := tm.Product(tm.Noise(1, rows, n), tm.Diagonal(n, func(j int) float64 { return 0.5 + float64(j%3) }))
	x.Add(x, tm.Product(tm.Noise(2, rows, k), tm.Noise(3, k, n)))
	var c mat.SymDense
	stat.CovarianceMatrix(&c, x, nil)
	_, components := eigen(&c)
	loadings, psi := mat.DenseCopyOf(components.Slice(0, n, 0, k)), tm.Diagonal(n, func(j int) float64 { return c.At(j, j) })
	for range 3000 {
		var model, beta, second, next mat.Dense
		model.Add(tm.Product(loadings, loadings.T()), psi)
		tm.Must(t, beta.Solve(&model, loadings))
		cross := tm.Product(&c, &beta)
		second.Sub(tm.Product(beta.T(), cross), tm.Product(beta.T(), loadings))
		second.Add(&second, tm.Identity(k))
		tm.Must(t, next.Solve(&second, cross.T()))
		loadings = mat.DenseCopyOf(next.T())
		psi = tm.Diagonal(n, func(j int) float64 { return c.At(j, j) - floats.Dot(loadings.RawRowView(j), cross.RawRowView(j)) })
	}
	weights := tm.Product(tm.Diagonal(n, func(j int) float64 { return 1 / psi.At(j, j) }), loadings)
	_, rotation := eigen(tm.Product(loadings.T(), weights))
	parallel(t, "factor", mustFit(t, FA, dataset.FromMatrices(x), Options{Filters: k}).Filters, tm.Product(loadings, rotation), 1e-4)
}

func TestKPCA(t *testing.T) {
	const rows, n, k = 300, 3, 3
	all := tm.Product(tm.Noise(1, rows+20, n), tm.Diagonal(n, func(j int) float64 { return 1.2 - 0.4*float64(j) }))
	kernel := tm.Build(rows+20, rows, func(i, j int) float64 {
		return math.Exp(-math.Pow(floats.Distance(all.RawRowView(i), all.RawRowView(j), 2), 2) / n)
	})
	shares := tm.Build(rows+20, rows, func(_, _ int) float64 { return 1.0 / rows })
	kernel.Sub(kernel, tm.Product(shares, kernel.Slice(0, rows, 0, rows)))
	kernel.Sub(kernel, tm.Product(kernel, shares.Slice(0, rows, 0, rows)))
	values, vectors := eigen(kernel.Slice(0, rows, 0, rows))
	scale := tm.Diagonal(k, func(j int) float64 { return math.Sqrt(n / 2.0 / values[j]) })
	want := tm.Product(kernel, vectors.Slice(0, rows, 0, k), scale)

	all.Apply(func(_, _ int, v float64) float64 { return v + 1e5 }, all) // which changes no distance
	for limit, tol := range map[int]float64{rows: 1e-9, rows / 2: 0.03} {
		f := mustFit(t, KPCA, dataset.FromMatrices(all.Slice(0, rows, 0, n)), Options{Filters: k, KernelRows: limit})
		if said := strings.Contains(strings.Join(f.Warnings, ""), "Nyström"); said != (limit < rows) {
			t.Errorf("exact up to %d rows: warnings %q", limit, f.Warnings)
		}
		got := featuresOf(t, f, all)
		signs := tm.Product(got.T(), want)
		got = tm.Product(got, tm.Diagonal(k, func(j int) float64 { return math.Copysign(1, signs.At(j, j)) }))
		tm.NearMatrix(t, "features", got, want, tol)
	}
}

func TestKPCAOfCloseRowsIsPCA(t *testing.T) {
	x, _, _ := classes(2, 30, 5)
	x.Scale(1e-6, x)
	want := featuresOf(t, mustFit(t, PCA, dataset.FromMatrices(x), Options{Center: true}), x)
	for _, limit := range []int{60, 20} {
		got := featuresOf(t, mustFit(t, KPCA, dataset.FromMatrices(x), Options{KernelRows: limit}), x)
		parallel(t, "feature", got, want, 1e-8)
		tm.Near(t, "size", []float64{mat.Norm(got, 2) / mat.Norm(want, 2)}, []float64{1}, 1e-8)
	}
}

func TestGEVMatchesEveryPairSolvedInFull(t *testing.T) {
	const q, n, m, noise = 5, 30, 5, 0.3
	x, labels, second := classes(q, 80, n)
	var all []candidate
	pool := mat.NewDense(n, n, nil)
	for i, c := range second {
		pool.Add(pool, plus(c, noise))
		for _, other := range second[:i] {
			w := function(plus(other, noise), inverseRoot)
			values, vectors := eigen(tm.Product(w, plus(c, noise), w))
			for k, l := range values {
				all = append(all, candidate{ratio: math.Abs(math.Log(l)), vector: mat.Col(nil, k, tm.Product(w, vectors))})
			}
		}
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Compare(b.ratio, a.ratio) })
	var chosen []candidate
	volume, skipped := 1.0, 0
	for _, c := range all {
		v := mat.NewVecDense(n, c.vector)
		rows := vectorsOf(append(slices.Clone(chosen), c))
		if grown := mat.Det(tm.Product(rows, pool, rows.T())); grown/volume > newShare*mat.Inner(v, pool, v) {
			chosen, volume = append(chosen, c), grown
		} else {
			skipped++
		}
		if len(chosen) == m {
			break
		}
	}
	if skipped == 0 {
		t.Error("the data has no eigenvector that repeats another")
	}
	f := mustFit(t, GEV, dataset.FromLabelled(x, labels), Options{Filters: m, Noise: new(noise)})
	parallel(t, "filter", f.Filters, vectorsOf(chosen).T(), 1e-9)
}

// plainSpread finds the Fréchet mean by short steps on the host.
func plainSpread(second []*mat.Dense, point []float64, noise float64) (sum float64) {
	n, _ := second[0].Dims()
	f := mat.NewDense(len(point)/n, n, slices.Clone(point))
	filters.Normalise(f.RawMatrix().Data, f.RawMatrix().Cols)
	mean := mat.DenseCopyOf(tm.Identity(len(point) / n))
	for range 60 {
		w, drift := function(mean, inverseRoot), mat.NewDense(len(point)/n, len(point)/n, nil)
		sum = 0
		for _, c := range second {
			log := function(tm.Product(w, plus(tm.Product(f, c, f.T()), noise), w), math.Log)
			drift.Add(drift, log)
			sum += math.Pow(mat.Norm(log, 2), 2)
		}
		root := function(mean, math.Sqrt)
		mean = tm.Product(root, function(drift, func(l float64) float64 { return math.Exp(0.5 * l / float64(len(second))) }), root)
	}
	return sum
}

func TestGAPCA(t *testing.T) {
	const q, n, m, noise = 4, 5, 2, 0.1
	x, labels, second := classes(q, 50, n)
	s := tm.Scope(t)
	stacked := tm.Build(q*n, n, func(i, j int) float64 { return second[i/n].At(i%n, j) })
	objective := spread{b: s, second: s.PutDense(stacked), noise: noise}
	plain := func(point []float64) float64 { return plainSpread(second, point, noise) }
	slope := func(point []float64) []float64 {
		return fd.Gradient(nil, plain, point, &fd.Settings{Formula: fd.Central, Step: 1e-5})
	}
	point := tm.Noise(1, m, n).RawMatrix().Data
	value, gradient, err := objective.evaluate(point)
	tm.Must(t, err)
	tm.Near(t, "value", []float64{value}, []float64{plain(point)}, 1e-10)
	tm.Near(t, "gradient", gradient, slope(point), 1e-7)

	f := mustFit(t, GAPCA, dataset.FromLabelled(x, labels), Options{Filters: m, Noise: new(noise)})
	tm.Near(t, "slope at the top", slope(mat.DenseCopyOf(f.Filters.T()).RawMatrix().Data), make([]float64, m*n), 1e-3)
}

func TestLDAOfTwoClassesIsFishers(t *testing.T) {
	const n, noise = 6, 0.5
	x, labels, second := classes(2, 50, n)
	means := tm.Build(2, n, func(i, j int) float64 { return stat.Mean(mat.Col(nil, j, x)[50*i:][:50], nil) })
	var within, want mat.Dense
	within.Add(second[0], second[1])
	within.Sub(&within, tm.Product(means.T(), means))
	tm.Must(t, want.Solve(plus(&within, 2*noise), tm.Product(means.T(), mat.NewVecDense(2, []float64{1, -1}))))
	f := mustFit(t, LDA, dataset.FromLabelled(x, labels), Options{Noise: new(noise)})
	parallel(t, "direction", f.Filters, &want, 1e-10)
	if f.Outputs() != 1 || len(f.Warnings) != 1 || !strings.Contains(f.Warnings[0], "1 of the 4") {
		t.Errorf("%d filters, warnings %q", f.Outputs(), f.Warnings)
	}
}

// The data has a constant column and a repeated one.
func TestMethodsShareTheirConventions(t *testing.T) {
	plain, labels, _ := classes(4, 30, 5)
	x := tm.Build(120, 7, func(i, j int) float64 { return slices.Concat(plain.RawRowView(i), []float64{3, plain.At(i, 0)})[j] })
	src, opt := dataset.FromLabelled(x, labels), Options{Filters: 3, Standardize: true}
	for _, method := range Methods() {
		f := mustFit(t, method, src, opt)
		tm.Near(t, string(method)+": noise and features", []float64{f.Noise, float64(f.Outputs())},
			[]float64{6 * sqfa.DefaultNoiseShare, 3}, 1e-12)
		m, err := f.Model(t.Context(), tm.Scope(t), src)
		if (err == nil) != method.Linear() {
			t.Fatalf("%s: model: %v", method, err)
		} else if err != nil {
			continue
		}
		for j := range 3 {
			tm.Near(t, string(method)+": length", []float64{mat.Norm(f.Filters.ColView(j), 2)}, []float64{1}, 1e-12)
		}
		features, err := m.Apply(x)
		tm.Must(t, err)
		tm.NearMatrix(t, string(method)+": the model's features", features, featuresOf(t, f, x), 1e-12)
	}
	for _, method := range []Method{GEV, GAPCA, SQFA} {
		_, err := Fit(t.Context(), method, src, Options{Noise: new(0.0)})
		if err == nil || !strings.Contains(err.Error(), `class "0"`) {
			t.Errorf("%s without noise: %v", method, err)
		}
	}
	for _, method := range []Method{PCA, FA} {
		if f := mustFit(t, method, src, Options{Filters: 7}); f.Outputs() != 5 || len(f.Warnings) == 0 {
			t.Errorf("%s gives %d filters for data of rank 5, warnings %q", method, f.Outputs(), f.Warnings)
		}
	}
}

// plainLoss is the Gaussian decoder's mean negative log posterior, for classes of equal size that follow each other.
func plainLoss(x *mat.Dense, q int, point []float64, noise float64) (loss float64) {
	rows, n := x.Dims()
	f, perClass := mat.NewDense(len(point)/n, n, slices.Clone(point)), rows/q
	filters.Normalise(f.RawMatrix().Data, f.RawMatrix().Cols)
	z, m := tm.Product(x, f.T()), len(point)/n
	var gaussians []*distmv.Normal
	for i := range q {
		var c mat.SymDense
		class, mean := z.Slice(i*perClass, (i+1)*perClass, 0, m), make([]float64, m)
		for j := range mean {
			mean[j] = stat.Mean(mat.Col(nil, j, class), nil)
		}
		stat.CovarianceMatrix(&c, class, nil)
		g, _ := distmv.NewNormal(mean, tm.Symmetric(plus(&c, noise)), nil)
		gaussians = append(gaussians, g)
	}
	for row, logs := 0, make([]float64, q); row < rows; row++ {
		for i, g := range gaussians {
			logs[i] = g.LogProb(z.RawRowView(row))
		}
		loss += (floats.LogSumExp(logs) - logs[row/perClass]) / float64(rows)
	}
	return loss
}

func TestAMAHasTheLeastLoss(t *testing.T) {
	const q, n, m, noise = 4, 6, 2, 0.1
	x, labels, _ := classes(q, 60, n)
	loss := func(point []float64) float64 { return plainLoss(x, q, point, noise) }
	fit := func(method Method) []float64 {
		f := mustFit(t, method, dataset.FromLabelled(x, labels), Options{Filters: m, Noise: new(noise)})
		return mat.DenseCopyOf(f.Filters.T()).RawMatrix().Data
	}
	best := fit(AMA)
	tm.Near(t, "slope", fd.Gradient(nil, loss, best, nil), make([]float64, m*n), 5e-3)
	for _, method := range []Method{PCA, LDA, GEV, SQFA} {
		if other := loss(fit(method)); other <= loss(best) {
			t.Errorf("%s has the loss %g, and AMA-Gauss %g", method, other, loss(best))
		}
	}
}
