package sqfa

import (
	"math"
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

// The climber gets the negated Rosenbrock function, lifted above 0, and undefined beyond a wall near its path.
func TestClimberBacksOffFromUndefinedPoints(t *testing.T) {
	c := newClimber([]float64{-1.2, 1}, 5, 1e-14)
	for evaluations := 0; !c.stopped; evaluations++ {
		x, y := c.point[0], c.point[1]
		value := 100 - (1-x)*(1-x) - 100*(y-x*x)*(y-x*x)
		if x > 1.1 {
			value = math.NaN()
		}
		if c.advance(value, []float64{2*(1-x) + 400*x*(y-x*x), -200 * (y - x*x)}); evaluations > 100 {
			t.Fatalf("still at %v", c.best)
		}
	}
	if tm.Near(t, "the maximum", c.best, []float64{1, 1}, 1e-5); !c.converged {
		t.Error("it did not report convergence")
	}
}
