package sqfa

import (
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	tm "github.com/lento/lento/internal/testmath"
)

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		s, seed := tm.Scope(t), rapid.Uint64Range(0, 1000).Draw(rt, "seed")
		q, m, n := rapid.IntRange(2, 6).Draw(rt, "classes"), rapid.IntRange(1, 5).Draw(rt, "filters"), rapid.IntRange(8, 12).Draw(rt, "columns")
		stack := mat.NewDense(q*n, n, nil)
		for i := range q {
			x := tm.Noise(seed+uint64(i), 2*n, n)
			stack.Slice(i*n, (i+1)*n, 0, n).(*mat.Dense).Mul(x.T(), x)
		}
		o := newObjective(s, s.PutDense(stack), m, 2, rapid.SampledFrom([]float64{0, 0.1, 30}).Draw(rt, "noise"))
		points := [][]float64{tm.Noise(seed+20, m, n).RawMatrix().Data, tm.Noise(seed+21, m, n).RawMatrix().Data}
		_, gradients, err := o.evaluate(points)
		tm.Must(t, err)
		for i, point := range points {
			want := fd.Gradient(nil, func(x []float64) float64 {
				values, _, err := o.evaluate([][]float64{x})
				tm.Must(t, err)
				return values[0]
			}, point, &fd.Settings{Formula: fd.Central})
			tm.Near(t, "gradient", gradients[i], want, 1e-6)
		}
		if t.Failed() {
			rt.FailNow()
		}
	})
}
