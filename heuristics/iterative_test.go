package heuristics

import (
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/task"
)

// quadraticProblem returns a design on noisy cosines, and a centred target.
func quadraticProblem(t *testing.T, s *backend.Scope, name string, rows, inputs int, sigma float64) (quadratic, []float64) {
	e := parse(t, name)[0]
	plan, train := e.Plan(inputs), s.PutDense(task.Noisy(task.Harmonics(rows, inputs), sigma, 1, 0))
	y := task.Noisy(mat.NewDense(rows, 1, nil), 1, 1, 1).RawMatrix().Data
	floats.AddConst(-stat.Mean(y, nil), y)
	return quadratic{blocks{ctx: t.Context(), s: s, expand: plan.Apply, dim: e.Dim(inputs), train: train}, plan}, y
}

func checkAgainstQR(t *testing.T, s *backend.Scope) {
	const rows, inputs = 1203, 9
	for _, name := range []string{"qexp", "qexp/q2", "qexp*0.4"} {
		d, y := quadraticProblem(t, s, name, rows, inputs, 0.25)
		mean, weights, err := d.solveIteratively(s.Put(rows, 1, y), 100)
		tm.Must(t, err)

		z := s.New(rows, d.dim+1)
		d.plan.Apply(s, z.ColRange(0, d.dim), d.train)
		backend.Copy(s, z.ColRange(d.dim, d.dim+1), s.PutRow(1).Repeat(rows, 1))
		withConstant, err := backend.Fetch(s, z)
		tm.Must(t, err)
		var want mat.VecDense
		tm.Must(t, want.SolveVec(withConstant, mat.NewVecDense(rows, y)))
		if weights == nil {
			t.Fatalf("%s did not converge", name)
		}
		tm.Near(t, name, append(weights, -floats.Dot(mean, weights)), want.RawVector().Data, 1e-8)
	}
}

func TestConjugateGradientsGiveTheLeastSquaresWeights(t *testing.T) {
	t.Run("CPU", func(t *testing.T) { checkAgainstQR(t, tm.Scope(t)) })
	t.Run("emulator", func(t *testing.T) {
		emulator.Load(t)
		b, err := gpu.Open(0)
		tm.Must(t, err)
		checkAgainstQR(t, backend.NewScope(b))
		tm.Must(t, b.Close())
	})
}

// A diagonal preconditioner alone would need 130 steps or more.
func TestThePapersSizeTakesFewSteps(t *testing.T) {
	s := tm.Scope(t)
	for _, c := range []struct {
		name  string
		sigma float64
		steps int
	}{{"qexp", 0.25, 30}, {"qexp/q2", 0.5, 30}, {"qexp*0.4", 0.25, 70}} {
		d, y := quadraticProblem(t, s, c.name, DefaultSamples, DefaultDim, c.sigma)
		_, weights, err := d.solveIteratively(s.Put(len(y), 1, y), c.steps)
		if err != nil || weights == nil || d.affordableSteps() < c.steps {
			t.Errorf("%+v did not converge, or is not tried: %v", c, err)
		}
	}
}

func TestWhatConjugateGradientsCannotSolveIsLeftToCholesky(t *testing.T) {
	s := tm.Scope(t)
	for name, steps := range map[string]int{"qexp": 3, "qexp*0.0001": 100} {
		d, y := quadraticProblem(t, s, name, 1000, 9, 0.25)
		if _, weights, err := d.solveIteratively(s.Put(len(y), 1, y), steps); err != nil || weights != nil {
			t.Errorf("%s in %d steps gave weights, or the error %v", name, steps, err)
		}
	}
}
