package decode_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
)

var knn = decode.Options{Rule: decode.Rule{Method: decode.KNN}}

// classOf gives the three classes unequal counts.
func classOf(row int) int { return min(row%4, 2) }

// clouds returns rows whose class moves and stretches them, far from 0. A label is 10 times its class.
func clouds(seed uint64, rows, k int) (*mat.Dense, []string) {
	x := tm.Product(tm.Noise(seed, rows, k), tm.Mixing(9, k))
	x.Apply(func(i, j int, v float64) float64 { return 50 + float64(classOf(i)) + v*float64(1+(classOf(i)+j)%3) }, x)
	return x, spell(rows, func(i int) float64 { return float64(10 * classOf(i)) })
}

func fit(t *testing.T, x mat.Matrix, labels []string, opt decode.Options) *decode.Decoder {
	t.Helper()
	src := dataset.FromLabelled(x, labels)
	groups, err := decode.Survey(t.Context(), src, decode.Grouping{})
	tm.Must(t, err)
	d, err := decode.Fit(t.Context(), tm.Scope(t), src, groups, opt)
	tm.Must(t, err)
	return d
}

func predict(t *testing.T, d *decode.Decoder, x mat.Matrix) (all decode.Estimates) {
	t.Helper()
	tm.Must(t, d.Predict(t.Context(), tm.Scope(t), dataset.FromMatrices(x), func(e decode.Estimates) error {
		all.Groups, all.Values = append(all.Groups, e.Groups...), append(all.Values, e.Values...)
		all.Posteriors = append(all.Posteriors, e.Posteriors...)
		return nil
	}))
	return all
}

func evaluate(t *testing.T, d *decode.Decoder, src dataset.Source) decode.Metrics {
	t.Helper()
	m, err := d.Evaluate(t.Context(), tm.Scope(t), src)
	tm.Must(t, err)
	return m
}

func rowsOfClass(x *mat.Dense, class int) *mat.Dense {
	var data []float64
	for i := range x.RawMatrix().Rows {
		if classOf(i) == class {
			data = append(data, x.RawRowView(i)...)
		}
	}
	return mat.NewDense(len(data)/x.RawMatrix().Cols, x.RawMatrix().Cols, data)
}

func meanOf(x *mat.Dense) (mean []float64) {
	for j := range x.RawMatrix().Cols {
		mean = append(mean, stat.Mean(mat.Col(nil, j, x), nil))
	}
	return mean
}

func TestGaussianIsBayesRule(t *testing.T) {
	const k, rows, noise = 3, 6000, 0.4
	train, trainLabels := clouds(1, 80, k+1)
	test, labels := clouds(2, rows, k+1)
	var normals []*distmv.Normal
	means, second := mat.NewDense(3, k+1, nil), mat.NewDense(3*(k+1), k+1, nil)
	for class := range 3 {
		x := rowsOfClass(train, class)
		var covariance mat.SymDense
		stat.CovarianceMatrix(&covariance, x.Slice(0, x.RawMatrix().Rows, 0, k), nil)
		for j := range k {
			covariance.SetSym(j, j, covariance.At(j, j)+noise)
		}
		normal, _ := distmv.NewNormal(meanOf(x)[:k], &covariance, nil)
		normals = append(normals, normal)
		means.SetRow(class, meanOf(x))
		second.Slice(class*(k+1), (class+1)*(k+1), 0, k+1).(*mat.Dense).Scale(1/float64(x.RawMatrix().Rows), tm.Product(x.T(), x))
	}
	for _, c := range []struct {
		priors  decode.Priors
		weights []float64
	}{{decode.Priors{}, []float64{1, 1, 1}}, {decode.Priors{Empirical: true}, []float64{1, 1, 2}},
		{decode.Priors{Given: []float64{5, 1, 2}}, []float64{5, 1, 2}}} {
		var posteriors, misses []float64
		confusion, nll := [][]int{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}}, 0.0
		for i := range rows {
			p := slices.Clone(c.weights)
			for class, normal := range normals {
				p[class] *= normal.Prob(test.RawRowView(i)[:k])
			}
			floats.Scale(1/floats.Sum(p), p)
			confusion[classOf(i)][floats.MaxIdx(p)]++
			posteriors, nll = append(posteriors, p...), nll-math.Log(p[classOf(i)])/rows
			misses = append(misses, 10*math.Abs(float64(floats.MaxIdx(p)-classOf(i))))
		}
		right, mse := float64(confusion[0][0]+confusion[1][1]+confusion[2][2]), floats.Dot(misses, misses)/rows
		opt := decode.Options{Rule: decode.Rule{Priors: c.priors}, Noise: noise, Features: k}
		fromRows := fit(t, train, trainLabels, opt)
		fromMoments, err := decode.FromMoments(fromRows.Groups, means, second, opt)
		tm.Must(t, err)
		for _, d := range []*decode.Decoder{fromRows, fromMoments} {
			tm.Near(t, "the posteriors", predict(t, d, test).Posteriors, posteriors, 1e-9)
			m := evaluate(t, d, dataset.FromLabelled(test, labels))
			tm.Near(t, "the metrics", []float64{m.Accuracy, m.NLL, m.MAE, m.MSE, m.RMSE},
				[]float64{right / rows, nll, stat.Mean(misses, nil), mse, math.Sqrt(mse)}, 1e-10)
			if !slices.EqualFunc(m.Confusion, confusion, slices.Equal) || m.Sequences != nil {
				t.Errorf("got %+v, want the confusion %v", m, confusion)
			}
		}
	}
}

func TestQuantity(t *testing.T) {
	const rows = 1000
	position := func(i int) float64 { return 16*float64(i)/rows - 8 }
	features := func(seed uint64) *mat.Dense {
		x := tm.Noise(seed, rows, 2)
		x.Apply(func(i, j int, v float64) float64 { return math.Cos(float64(j+1)*math.Pi*float64(i)/rows) + 0.03*v }, x)
		return x
	}
	labels, test := spell(rows, position), features(2)
	for _, opt := range []decode.Options{{}, knn} {
		d := fit(t, features(1), labels, opt)
		e, misses := predict(t, d, test), make([]float64, rows)
		for i, v := range e.Values {
			misses[i] = math.Abs(v - position(i))
			if opt.Method == "" {
				mean := floats.Dot(e.Posteriors[25*i:][:25], d.Groups.Values)
				tm.Near(t, "the posterior mean", []float64{v}, []float64{mean}, 1e-14)
			}
		}
		slices.Sort(misses)
		m := evaluate(t, d, dataset.FromLabelled(test, labels))
		tm.Near(t, "the errors", []float64{m.RMSE, m.MedianError},
			[]float64{floats.Norm(misses, 2) / math.Sqrt(rows), (misses[rows/2-1] + misses[rows/2]) / 2}, 1e-12)
		if m.RMSE > 0.25 || !math.IsNaN(m.Accuracy) { // a bin is 0.64 wide
			t.Errorf("%q: got %+v", opt.Method, m)
		}
	}
}

func TestFarRowsGoToTheWidestClass(t *testing.T) {
	train := mat.NewDense(8, 2, []float64{1, 0, -1, 0, 0, 9, 0, -9, 9, 0, -9, 0, 0, 1, 0, -1})
	train.Scale(1e-3, train)
	labels := strings.Fields("1 1 1 1 2 2 2 2")
	test := mat.NewDense(4, 2, []float64{1e150, 3, -1e300, 1e200, 1, math.MaxFloat64, 1e160, -1e170})
	d := fit(t, train, labels, knn)
	if e := predict(t, d, test); math.IsNaN(floats.Sum(e.Posteriors) + floats.Sum(e.Values)) {
		t.Errorf("nearest neighbours give %+v", e)
	}
	d, err := d.With(decode.Rule{})
	tm.Must(t, err)
	tm.Near(t, "the posteriors", predict(t, d, test).Posteriors, []float64{0, 1, 0, 1, 1, 0, 1, 0}, 0)
	if m := evaluate(t, d, dataset.FromLabelled(test, labels[:4])); !(m.NLL > 1e100 && m.NLL < math.MaxFloat64) {
		t.Errorf("the loss is %g", m.NLL)
	}
}

// The features are the class itself, a copy of that, a constant, and noise. One class has a single row.
func TestSingularClasses(t *testing.T) {
	labels := strings.Fields("0 0 0 1 1 1 2")
	x := tm.Build(7, 4, func(i, j int) float64 { return []float64{float64(i / 3), float64(i / 3), 0.1, math.Sin(float64(i))}[j] })
	m := evaluate(t, fit(t, x, labels, decode.Options{}), dataset.FromLabelled(x, labels))
	if m.Accuracy != 1 || !(m.NLL < 1e-9) {
		t.Errorf("got %+v", m)
	}
}

func TestUnseenLabels(t *testing.T) {
	x := mat.NewDense(4, 1, []float64{-1, -2, 1, 2})
	d := fit(t, x, strings.Fields("1 1 2 2"), decode.Options{})
	m := evaluate(t, d, dataset.FromLabelled(x, strings.Fields("1.0 5 cat 2")))
	tm.Near(t, "the metrics", []float64{m.Accuracy, m.MAE, m.NLL},
		[]float64{0.5, 4.0 / 3, (math.Log1p(math.Exp(-6)) + math.Log1p(math.Exp(-12))) / 2}, 1e-12)
	if m.Unseen != 2 || len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], `2 of 4 rows`) {
		t.Errorf("got %+v", m)
	}
}

// trials is a source of sequences.
type trials []dataset.Source

func (trials) Columns() int { return 1 }

func (s trials) Scan(ctx context.Context, visit func(dataset.Block) error) (err error) {
	for _, src := range s {
		err = cmp.Or(err, tm.Reblocked(src, 2).Scan(ctx, visit))
	}
	return err
}

func TestSequencesAddTheirEvidence(t *testing.T) {
	trial := func(labels string, values ...float64) dataset.Source {
		return dataset.FromLabelled(mat.NewDense(len(values), 1, values), strings.Fields(labels))
	}
	// The classes are N(-1, 2) and N(1, 2), so a row's log likelihood ratio is its value.
	d := fit(t, mat.NewDense(4, 1, []float64{-2, 0, 0, 2}), strings.Fields("a a b b"),
		decode.Options{Rule: decode.Rule{Priors: decode.Priors{Given: []float64{1, math.Exp(0.5)}}}})
	src := trials{trial("a a a", 1, 1, -5), trial("b b b", -1, 4, -1)}
	// The trials' ratios sum to -3 and 2. A trial counts as 1 / temperature rows, and never as more than its three.
	for temperature, share := range map[float64]float64{0: 1.0 / 3, 0.5: 2.0 / 3, 0.01: 1} {
		d.Temperature = temperature
		m := evaluate(t, d, src)
		nll := (math.Log1p(math.Exp(0.5-3*share)) + math.Log1p(math.Exp(-0.5-2*share))) / 2
		tm.Near(t, "the metrics", []float64{m.Accuracy, m.Sequences.Accuracy, m.Sequences.NLL}, []float64{1.0 / 3, 1, nll}, 1e-12)
	}
	if m := evaluate(t, d, append(src, trial("a a b", 1, 2, 3))); m.Sequences != nil {
		t.Errorf("a sequence with two labels gives %+v", m.Sequences)
	}
}

// The features are small whole numbers, so that many distances and many votes tie.
func TestRulesThatCannotBeFollowed(t *testing.T) {
	x, labels := clouds(1, 12, 2)
	if _, err := fit(t, x, labels, decode.Options{}).With(knn.Rule); !errors.Is(err, decode.ErrNoExamples) {
		t.Errorf("neighbours without the training rows: %v", err)
	}
	d := fit(t, x, labels, knn)
	for want, rule := range map[string]decode.Rule{
		"too few for 13": {Method: decode.KNN, Neighbours: 13},
		"2 priors for 3": {Priors: decode.Priors{Given: []float64{1, 2}}},
		"positive":       {Priors: decode.Priors{Given: []float64{1, 0, 2}}},
		"pooled or knn":  {Method: "forest"},
	} {
		if _, err := d.With(rule); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
