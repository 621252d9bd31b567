package decode_test

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
)

func TestPooledDecoderAndItsScores(t *testing.T) {
	// The means are -1 and 1, and the pooled variance is (2 + 8) / (1 + 2). So a row's log likelihood ratio is 0.6 x.
	x, labels := mat.NewDense(5, 1, []float64{-2, 0, -1, 1, 3}), strings.Fields("a a b b b")
	d := fit(t, x, labels, decode.Options{Rule: decode.Rule{Method: decode.Pooled}})
	second := 1 / (1 + math.Exp(-1.2))
	tm.Near(t, "the posteriors", predict(t, d, mat.NewDense(1, 1, []float64{2})).Posteriors, []float64{1 - second, second}, 1e-9)

	// Of the six pairs of an a and a b, four are in order and one ties.
	m := evaluate(t, d, dataset.FromLabelled(mat.NewDense(5, 1, []float64{-3, 1, -1, 1, 2}), labels))
	tm.Near(t, "the scores", []float64{m.Accuracy, m.BalancedAccuracy, m.AUC}, []float64{0.6, (0.5 + 2.0/3) / 2, 4.5 / 6}, 1e-12)
	if m.OnTraining || !evaluate(t, d, dataset.FromLabelled(x, labels)).OnTraining {
		t.Error("the training rows are not told from others of the same labels")
	}
}
