package ascent_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa/internal/ascent"
)

// valley is the negated Rosenbrock function with the given top, and undefined beyond a wall near the path there.
func valley(top float64) ascent.Function {
	return func(p []float64) (float64, []float64, error) {
		x, y := p[0], p[1]
		value := top - (1-x)*(1-x) - 100*(y-x*x)*(y-x*x)
		if x > 1.1 {
			value = math.NaN()
		}
		return value, []float64{2*(1-x) + 400*x*(y-x*x), -200 * (y - x*x)}, nil
	}
}

func TestClimberBacksOffFromUndefinedPoints(t *testing.T) {
	for _, top := range []float64{100, 24.2, 0, -100} { // at 24.2 the run starts from 0
		c, err := ascent.Maximize(t.Context(), valley(top), []float64{-1.2, 1}, 100, ascent.Options{FirstStep: 5, Tolerance: 1e-14, Scale: 1})
		tm.Must(t, err)
		tm.Near(t, "the maximum", c.Best, []float64{1, 1}, 1e-5)
		if !c.Converged {
			t.Errorf("with the top at %g it did not report convergence", top)
		}
	}
}

func TestUndefinedStart(t *testing.T) {
	if _, err := ascent.Maximize(t.Context(), valley(0), []float64{2, 0}, 100, ascent.Options{}); !errors.Is(err, ascent.ErrUndefined) {
		t.Errorf("got %v", err)
	}
}

// A bowl whose curvatures span three decades is climbed in fewer steps by one who knows them, either way.
func TestKnownCurvatureSavesSteps(t *testing.T) {
	curvatures, start := []float64{1, 4, 15, 60, 250, 1000}, make([]float64, 6)
	climb := func(c *ascent.LBFGS, top float64) *ascent.LBFGS {
		tm.Must(t, c.Run(t.Context(), func(p []float64) (value float64, gradient []float64, _ error) {
			for i, v := range p {
				value, gradient = value-curvatures[i]*(v-top)*(v-top)/2, append(gradient, curvatures[i]*(top-v))
			}
			return value, gradient, nil
		}, 200))
		tm.Near(t, "the top", c.Best, slices.Repeat([]float64{top}, len(start)), 1e-4)
		return c
	}
	opt := ascent.Options{Scale: 1}
	first := climb(ascent.New(start, opt), 0.3)
	afresh, resumed := climb(ascent.New(first.Best, opt), 0.6), climb(ascent.Resume(first.Memory(), len(start), opt), 0.6)
	opt.Stretch = func(v, _ []float64) { floats.Div(v, curvatures) }
	if stretched := climb(ascent.New(start, opt), 0.3); resumed.Steps() >= afresh.Steps() || stretched.Steps() > 5 {
		t.Errorf("%d steps afresh, %d resumed and %d stretched", afresh.Steps(), resumed.Steps(), stretched.Steps())
	}
}
