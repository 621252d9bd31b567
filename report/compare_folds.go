package report

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/internal/base/digits"
	"github.com/lento/lento/report/internal/chart"
)

// measure takes one score from a decoder's metrics.
type measure func(decode.Metrics) float64

// bySequence returns the same score of whole sequences, which is NaN if there are none.
func (of measure) bySequence(m decode.Metrics) float64 {
	if m.Sequences == nil {
		return math.NaN()
	}
	return of(*m.Sequences)
}

// standardError returns that of the mean of the folds' scores, or NaN without folds.
func (of measure) standardError(folds []decode.Metrics) float64 {
	scores := slices.DeleteFunc(each(folds, of), math.IsNaN)
	if len(scores) < 2 {
		return math.NaN()
	}
	return stat.StdErr(stat.StdDev(scores, nil), float64(len(scores)))
}

// panel sets the two decoders' scores side by side, with error bars if there were folds.
func (of measure) panel(done []outcome, x, y chart.Axis) chart.Panel {
	p := barPanel(x, y,
		group{values: each(done, func(o outcome) float64 { return of(o.Gaussian) })},
		group{values: each(done, func(o outcome) float64 { return of(o.KNN) })})
	for i, mark := range p.Marks {
		bars := mark.(chart.Bars)
		bars.Errors = each(done, func(o outcome) float64 { return of.standardError([][]decode.Metrics{o.GaussianFolds, o.KNNFolds}[i]) })
		p.Marks[i] = bars
	}
	return p
}

func accuracyOf(m decode.Metrics) float64 { return m.Accuracy }

// foldsTable lists each method's accuracy in each fold, by sequence where the rows are trials.
func foldsTable(done []outcome) Table {
	t := Table{Title: "Accuracy in each fold"}
	of := measure(accuracyOf)
	if done[0].Gaussian.Trials() != nil {
		t.Title, of = "Accuracy by sequence in each fold", of.bySequence
	}
	t.Header = slices.Concat([]string{"method", "decoder"}, numbered("fold", len(done[0].GaussianFolds)), []string{"standard error"})
	for _, o := range done {
		for i, folds := range [][]decode.Metrics{o.GaussianFolds, o.KNNFolds} {
			row := fixed(folds, of, string(o.Method), []string{"Gaussian", "kNN"}[i])
			t.addRow(append(row, digits.Fixed(of.standardError(folds)))...)
		}
	}
	return t
}
