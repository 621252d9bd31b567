package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/fitting/folds"
	"github.com/lento/lento/internal/test/testenv"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa/baseline"
	"github.com/lento/lento/task"
)

func alternating(rows, classes int) (labels []string) {
	for i := range rows {
		labels = append(labels, strconv.Itoa(i%classes))
	}
	return labels
}

// With nearly as many columns as rows, filters that had seen the test rows would separate them.
func TestCrossValidationOfNoiseGivesChance(t *testing.T) {
	src := dataset.FromLabelled(tm.Noise(1, 200, 60), alternating(200, 2))
	opt := CompareOptions{Options: baseline.Options{Filters: 2, Standardize: true}, Folds: 3}
	c, err := Compare(t.Context(), src, opt)
	tm.Must(t, err)
	for _, o := range c.Methods {
		tm.Must(t, o.Err)
		tm.Near(t, string(o.Method), []float64{o.Gaussian.Accuracy, o.KNN.Accuracy}, []float64{0.5, 0.5}, 0.11) // three deviations
		if o.Gaussian.Rows != 200 || len(o.Fits) != 3 || o.Fits[0].Scale[0] == o.Fits[1].Scale[0] {
			t.Errorf("%s: %d rows were scored by %d fits, or these share their scaling", o.Method, o.Gaussian.Rows, len(o.Fits))
		}
	}
	opt.Test, opt.Methods = src, []baseline.Method{baseline.SQFA}
	c, err = Compare(t.Context(), src, opt)
	tm.Must(t, err)
	if c.Methods[0].Gaussian.Accuracy < 0.7 {
		t.Errorf("the training rows themselves give only %g", c.Methods[0].Gaussian.Accuracy)
	}
}

// relabelled gives each sequence a random one of two labels.
type relabelled struct{ dataset.Source }

func (r relabelled) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	rng, label := rand.New(rand.NewPCG(1, 1)), ""
	return r.Source.Scan(ctx, func(b dataset.Block) error {
		b.Labels = nil
		if b.Start {
			label = strconv.Itoa(rng.IntN(2))
		}
		for range b.Rows {
			b.Labels = append(b.Labels, label)
		}
		return visit(b)
	})
}

func TestNoFoldSplitsAnUtterance(t *testing.T) {
	path := testenv.Shared(t, "labelled/japanesevowels_train.npz")
	set, err := dataset.Open(t.Context(), []string{path}, dataset.Options{Sequence: "seq"})
	tm.Must(t, err)
	rows, err := folds.Load(t.Context(), relabelled{set})
	tm.Must(t, errors.Join(err, set.Close()))
	accuracy := func(src dataset.Source) float64 {
		opt := CompareOptions{Options: baseline.Options{Filters: 10}, Methods: []baseline.Method{baseline.PCA}}
		c, err := Compare(t.Context(), src, opt)
		tm.Must(t, err)
		return c.Methods[0].KNN.Accuracy
	}
	if whole, split := accuracy(rows), accuracy(unbroken(rows)); math.Abs(whole-0.5) > 0.06 || split < 0.7 {
		t.Errorf("nearest neighbours get %.3f with whole utterances, and %.3f with split ones", whole, split)
	}
}

// Forty trials of 50 rows differ a little in variance. The mean log likelihood of a trial's rows would leave every
// posterior near a half, and the NLL near log 2.
func TestPosteriorsOfTrialsAreCalibrated(t *testing.T) {
	x, labels := tm.Noise(1, 2000, 3), make([]string, 2000)
	for i := range labels {
		class := i / 50 % 2
		labels[i] = strconv.Itoa(class)
		x.Set(i, class, 1.4*x.At(i, class))
	}
	opt := CompareOptions{Options: baseline.Options{Filters: 2}, Methods: []baseline.Method{baseline.PCA, baseline.SQFA}, Save: baseline.PCA}
	c, err := Compare(t.Context(), inTrials{x, labels, 50}, opt)
	tm.Must(t, err)
	for _, o := range c.Methods {
		if trials := o.Gaussian.Sequences; trials.Accuracy < 0.9 || trials.NLL > 0.25 {
			t.Errorf("%s: trials have the accuracy %.3f and the NLL %.3f", o.Method, trials.Accuracy, trials.NLL)
		}
	}
	if got := c.Model.Options.Temperature; got < 1.0/50 || got > 0.1 {
		t.Errorf("the saved model has the temperature %g, though a trial's 50 rows are independent", got)
	}
}

// inTrials is labelled rows in sequences of one length.
type inTrials struct {
	x      *mat.Dense
	labels []string
	length int
}

func (s inTrials) Columns() int { return s.x.RawMatrix().Cols }

func (s inTrials) Scan(_ context.Context, visit func(dataset.Block) error) (err error) {
	for from := 0; from < len(s.labels) && err == nil; from += s.length {
		data := s.x.RawMatrix().Data[from*s.Columns():][:s.length*s.Columns()]
		err = visit(dataset.Block{Start: true, Rows: s.length, Data: data, Labels: s.labels[from:][:s.length]})
	}
	return err
}

func TestOneFailureKeepsTheOthers(t *testing.T) {
	src := dataset.FromLabelled(tm.Noise(1, 24, 20), alternating(24, 2))
	opt := CompareOptions{Options: baseline.Options{Noise: new(0.0)}, Methods: []baseline.Method{baseline.SQFA, baseline.PCA}}
	c, err := Compare(t.Context(), src, opt)
	tm.Must(t, err)
	if c.Methods[0].Err == nil || c.Methods[1].Err != nil || c.Methods[1].KNN.Rows != 24 ||
		!strings.Contains(c.Warnings[0], "singular") {
		t.Errorf("%+v", c)
	}
	opt.Methods = opt.Methods[:1]
	if _, err := Compare(t.Context(), src, opt); err == nil {
		t.Error("all methods failed without an error")
	}
	ctx, cancel := context.WithCancel(t.Context())
	opt.Methods, opt.Progress = nil, func(float64) { cancel() }
	if _, err := Compare(ctx, src, opt); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestAQuantityIsCutIntoBins(t *testing.T) {
	x := tm.Noise(1, 300, 5)
	var labels []string
	for i := range 300 {
		labels = append(labels, fmt.Sprint(x.At(i, 0)+x.At(i, 1)))
	}
	opt := CompareOptions{Methods: []baseline.Method{baseline.LDA}, Options: baseline.Options{Filters: 1}}
	_, err := Compare(t.Context(), dataset.FromLabelled(x, labels), opt)
	if err == nil || !strings.Contains(err.Error(), "--target value") {
		t.Errorf("as classes: %v", err)
	}
	opt.Grouping.Target = decode.TargetValue
	c, err := Compare(t.Context(), dataset.FromLabelled(x, labels), opt)
	tm.Must(t, err)
	if c.Methods[0].KNN.Rows != 300 || !(c.Methods[0].KNN.RMSE < 0.2) {
		t.Errorf("%+v", c.Methods[0].KNN)
	}
}

func TestPoolWeighsByRows(t *testing.T) {
	m := pool(decode.Metrics{Rows: 3, Unseen: 2, Accuracy: 1.0 / 3, NLL: 1, MSE: 1},
		decode.Metrics{Rows: 1, Accuracy: 1, NLL: 3, MSE: 13})
	tm.Near(t, "accuracy, NLL and RMSE", []float64{m.Accuracy, m.NLL, m.RMSE}, []float64{0.5, 2, 2}, 1e-15)
}

func TestDisparityOrdersTheMethods(t *testing.T) {
	var sets []dataset.Source
	for _, test := range []bool{false, true} {
		src, err := stimuli(t.Context(), task.DisparityTask(), task.Stimuli{PerClass: 150, Test: test})
		tm.Must(t, err)
		sets = append(sets, src)
	}
	methods := []baseline.Method{baseline.AMA, baseline.SQFA, baseline.PCA, baseline.LDA}
	opt := CompareOptions{Options: baseline.Options{Noise: new(SpeedNoise)}, Test: sets[1], Methods: methods}
	c, err := Compare(t.Context(), sets[0], opt)
	tm.Must(t, err)
	for i, o := range c.Methods[1:] {
		if before := c.Methods[i]; !(0 < before.Gaussian.NLL && before.Gaussian.NLL < o.Gaussian.NLL) {
			t.Errorf("%s has the NLL %g, and %s %g", before.Method, before.Gaussian.NLL, o.Method, o.Gaussian.NLL)
		}
	}
}
