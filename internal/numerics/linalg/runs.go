package linalg

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/tridiagonal"
)

// Runs is a few steps of Lanczos's method for each of many operators. It estimates their outstanding eigenpairs, where
// [Lanczos] solves for those of one.
type Runs struct {
	// Basis has a member for each run, with its orthonormal vectors as rows.
	Basis backend.Matrix
	// Values holds each run's Ritz values, the largest first, and Weights their vectors within its basis.
	Values, Weights [][]float64
}

// RunLanczos takes no more steps than v has columns, from each of its rows, and leaves v undefined. apply replaces each
// row by its run's positive semidefinite operator times that row. A run that has exhausted its space goes on at random.
func RunLanczos(ctx context.Context, s *backend.Scope, v backend.Matrix, steps int, apply func(backend.Matrix)) (*Runs, error) {
	runs, n, rng := v.Rows, v.Cols, rand.New(rand.NewPCG(1, 3))
	l := &Runs{Basis: s.New(runs*steps, n).Stacked(runs)}
	overlaps, column := s.New(runs, steps), s.New(runs, 1)
	project := func(known, rows, parts backend.Matrix) {
		s.Gemm(1, known, rows.T(), 0, parts)
		s.Gemm(-1, parts.T(), known, 1, rows)
	}
	squares := func() ([]float64, error) {
		s.RowDots(column, v, v)
		return backend.Values(s, column)
	}
	diagonal, lengths := mat.NewDense(runs, steps, nil), mat.NewDense(runs, steps, nil)
	for step := range steps {
		factors, err := squares()
		restarted := false
		for run, square := range factors {
			if step == 0 || math.Sqrt(square) > 1e-10*floats.Max(diagonal.RawRowView(run)) {
				lengths.Set(run, step, math.Sqrt(square))
				continue
			}
			row := v.RowRange(run, run+1)
			s.Upload(row, Normal(rng, n))
			for range 2 {
				project(l.Basis.Member(run).RowRange(0, step), row, overlaps.Reshape(step, 1))
			}
			restarted = true
		}
		if restarted {
			factors, err = squares()
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for run, square := range factors {
			factors[run] = 1 / math.Sqrt(square)
		}
		s.Upload(column, factors)
		s.Multiply(v, v, column.Repeat(runs, n))
		backend.Copy(s, l.Basis.RowRange(step, step+1), v.Stacked(runs))
		apply(v)
		known, parts := l.Basis.RowRange(0, step+1), overlaps.Stacked(runs).Reshape(step+1, 1)
		project(known, v.Stacked(runs), parts)
		if err := s.Download(factors, overlaps.ColRange(step, step+1)); err != nil {
			return nil, err
		}
		diagonal.SetCol(step, factors)
		project(known, v.Stacked(runs), parts)
	}
	for run := range runs {
		values, weights, err := tridiagonal.Largest(diagonal.RawRowView(run), lengths.RawRowView(run)[1:], steps)
		if err != nil {
			return nil, err
		}
		l.Values, l.Weights = append(l.Values, values), append(l.Weights, weights)
	}
	return l, nil
}

// RitzVectors sets each row of dst to its run's Ritz vector k.
func (l *Runs) RitzVectors(b backend.Backend, dst backend.Matrix, k int) {
	s := backend.NewScope(b)
	defer s.Release()
	runs, steps := l.Basis.Count, l.Basis.Rows
	weights := make([]float64, 0, runs*steps)
	for _, all := range l.Weights {
		weights = append(weights, all[k*steps:][:steps]...)
	}
	s.Gemm(1, s.Put(runs, steps, weights).Stacked(runs), l.Basis, 0, dst.Stacked(runs))
}
