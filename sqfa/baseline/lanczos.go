package baseline

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/linalg"
	"github.com/lento/lento/internal/tridiagonal"
)

// lanczosRuns holds Lanczos's method for many operators.
type lanczosRuns struct {
	basis           backend.Matrix // a member for each run, with its vectors as rows
	values, weights [][]float64    // each run's Ritz values, the largest first, and their vectors within its basis
}

// runLanczos takes the steps. apply replaces each row by its run's operator times that row. A run that has exhausted its
// space goes on with zeros.
func runLanczos(ctx context.Context, s *backend.Scope, runs, n, steps int, apply func(backend.Matrix)) (*lanczosRuns, error) {
	l := &lanczosRuns{basis: s.New(runs*steps, n).Stacked(runs)}
	v, overlaps, column := s.New(runs, n), s.New(runs, steps), s.New(runs, 1)
	backend.Copy(s, v, linalg.Random(s, rand.New(rand.NewPCG(1, 2)), 1, n).Repeat(runs, n))
	diagonal, lengths := mat.NewDense(runs, steps, nil), mat.NewDense(runs, steps, nil)
	for step := range steps {
		s.RowDots(column, v, v)
		factors, err := backend.Values(s, column)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for run, square := range factors {
			if factors[run] = 0; math.Sqrt(square) > 1e-12*floats.Max(diagonal.RawRowView(run)) {
				lengths.Set(run, step, math.Sqrt(square))
				factors[run] = 1 / math.Sqrt(square)
			}
		}
		s.Upload(column, factors)
		s.Multiply(v, v, column.Repeat(runs, n))
		backend.Copy(s, l.basis.RowRange(step, step+1), v.Stacked(runs))
		apply(v)
		known, parts := l.basis.RowRange(0, step+1), overlaps.Stacked(runs).Reshape(step+1, 1)
		for pass := range 2 {
			s.Gemm(1, known, v.Stacked(runs).T(), 0, parts)
			s.Gemm(-1, parts.T(), known, 1, v.Stacked(runs))
			if pass == 0 {
				backend.Copy(s, column, overlaps.ColRange(step, step+1))
			}
		}
		if err := s.Download(factors, column); err != nil {
			return nil, err
		}
		diagonal.SetCol(step, factors)
	}
	for run := range runs {
		values, weights, err := tridiagonal.Largest(diagonal.RawRowView(run), lengths.RawRowView(run)[1:], steps)
		if err != nil {
			return nil, err
		}
		l.values, l.weights = append(l.values, values), append(l.weights, weights)
	}
	return l, nil
}

// ritzVectors sets each row of dst to its run's Ritz vector k.
func (l *lanczosRuns) ritzVectors(b backend.Backend, dst backend.Matrix, k int) {
	s := backend.NewScope(b)
	defer s.Release()
	runs, steps := l.basis.Count, l.basis.Rows
	weights := make([]float64, 0, runs*steps)
	for _, all := range l.weights {
		weights = append(weights, all[k*steps:][:steps]...)
	}
	s.Gemm(1, s.Put(runs, steps, weights).Stacked(runs), l.basis, 0, dst.Stacked(runs))
}
