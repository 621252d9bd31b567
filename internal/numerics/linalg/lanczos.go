package linalg

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
)

const (
	// denseOrder is the order up to which a dense eigensolver beats Lanczos's method.
	denseOrder = 700
	// residualTolerance bounds |A v - l v| / l. The error of an eigenvalue goes with its square.
	residualTolerance = 1e-9
)

// ErrSlow says that Lanczos's method has used up the effort for which a dense method gives the answer.
var ErrSlow = errors.New("the Lanczos iteration did not converge")

// Eigenpairs holds eigenvalues, and an eigenvector for each as a column.
type Eigenpairs struct {
	Values  []float64
	Vectors backend.Matrix
}

// blockSize is at least k, so that a repeated eigenvalue is found as often as it is wanted, and fills whole tiles.
func blockSize(k int) int { return (k + 11) / 12 * 12 }

// FewOfMany reports whether Lanczos's method is the faster way to k eigenpairs of order n.
func FewOfMany(n, k int) bool { return n > denseOrder && 20*blockSize(k) < n }

// Largest returns the k largest eigenpairs of the positive semidefinite matrix a, both of whose triangles are set. It
// leaves a undefined.
func Largest(ctx context.Context, s *backend.Scope, a backend.Matrix, k int) (Eigenpairs, error) {
	if FewOfMany(a.Rows, k) {
		pairs, err := Lanczos(ctx, s, a.Rows, k, func(dst, x backend.Matrix) { s.Gemm(1, a, x, 0, dst) })
		if !errors.Is(err, ErrSlow) {
			return pairs, err
		}
	}
	vectors := s.New(a.Rows, k)
	values, err := s.Eigen(a, vectors)
	return Eigenpairs{values, vectors}, err
}

// Principal returns the k leading eigenvectors of a, as rows with their signs fixed. It leaves a as it is.
func Principal(ctx context.Context, b backend.Backend, a backend.Matrix, k int) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	pairs, err := Largest(ctx, s, s.Clone(a), k)
	if err != nil {
		return nil, err
	}
	rows, err := backend.Fetch(s, pairs.Vectors)
	if err != nil {
		return nil, err
	}
	FixSigns(rows, rows)
	return mat.DenseCopyOf(rows.T()), nil
}

// Lanczos returns the k largest eigenpairs of a positive semidefinite operator of order n, by the block Lanczos method
// with full reorthogonalisation. apply sets dst to the operator times x, and may overwrite x. The error is ErrSlow if
// half of the space does not hold the answer.
func Lanczos(ctx context.Context, s *backend.Scope, n, k int, apply func(dst, x backend.Matrix)) (Eigenpairs, error) {
	temp := backend.NewScope(s)
	defer temp.Release()
	p := blockSize(k)
	limit := min(n/2/p, 100) * p
	l := &lanczos{
		s: temp, rng: rand.New(rand.NewPCG(1, 1)),
		basis: temp.New(limit, n), projected: temp.New(limit, limit), overlap: temp.New(limit, p), spare: temp.New(n, p),
	}
	next := Random(temp, l.rng, n, p)
	check := newSchedule()
	for size := 0; size < limit && ctx.Err() == nil; {
		if err := l.orthonormalise(next, size); err != nil {
			return Eigenpairs{}, err
		}
		backend.Copy(s, l.basis.RowRange(size, size+p), next.T())
		backend.Copy(s, l.spare, next)
		apply(next, l.spare)
		size += p
		l.project(next, l.projected.RowRange(0, size).ColRange(size-p, size))
		if step := size / p; step < check.due && size < limit {
			continue
		}
		ritz, worst, err := l.ritz(size, k, next)
		if err != nil || worst <= residualTolerance {
			return Eigenpairs{ritz.Values, s.Product(l.basis.RowRange(0, size).T(), ritz.Vectors)}, err
		}
		check.plan(size/p, worst)
	}
	if err := ctx.Err(); err != nil {
		return Eigenpairs{}, err
	}
	return Eigenpairs{}, ErrSlow
}

// schedule spaces the tests of convergence, each of which costs as much as several steps.
type schedule struct {
	due, lastStep int
	lastResidual  float64
}

func newSchedule() *schedule { return &schedule{due: 4, lastResidual: 1} }

// plan aims at the step where the residual would pass the tolerance if it fell a little faster than lately, as it does.
func (c *schedule) plan(step int, residual float64) {
	wait := float64(step) / 2
	if rate := math.Log(c.lastResidual/residual) / float64(step-c.lastStep); rate > 0 {
		wait = min(wait, 0.85*math.Log(residual/residualTolerance)/rate)
	}
	c.due, c.lastStep, c.lastResidual = step+1+int(wait), step, residual
}

type lanczos struct {
	s              *backend.Scope
	rng            *rand.Rand
	basis          backend.Matrix // V', a vector a row
	projected      backend.Matrix // the upper triangle of V'AV
	overlap, spare backend.Matrix
}

// project takes from the columns of w their parts along the first overlap.Rows vectors, and records those in overlap.
func (l *lanczos) project(w, overlap backend.Matrix) {
	basis := l.basis.RowRange(0, overlap.Rows)
	l.s.Gemm(1, basis, w, 0, overlap)
	l.s.Gemm(-1, basis.T(), overlap, 1, w)
}

// orthonormalise makes the columns of w, which have been projected once, orthonormal to each other and to the first
// size vectors. Directions that w lacks are filled with noise, which is as good a way as any to go on.
func (l *lanczos) orthonormalise(w backend.Matrix, size int) error {
	s := backend.NewScope(l.s)
	defer s.Release()
	p := w.Cols
	for pass := range 8 {
		gram, err := backend.Values(s, s.Product(w.T(), w))
		if err != nil {
			return err
		}
		var eig mat.EigenSym
		if floats.HasNaN(gram) || !eig.Factorize(mat.NewSymDense(p, gram), true) {
			break
		}
		values := eig.Values(nil)
		if values[p-1] <= 0 {
			backend.Copy(s, w, Random(s, l.rng, w.Rows, p))
		} else {
			var mix mat.Dense
			eig.VectorsTo(&mix)
			floor := 1e-14 * values[p-1]
			mix.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(max(values[j], floor)) }, &mix)
			s.Gemm(1, w, s.PutDense(&mix), 0, l.spare)
			backend.Copy(s, w, l.spare)
			if pass > 0 && values[0] > 0.5 && values[p-1] < 2 {
				return nil
			}
			// What the first pass could not resolve may be real, and only small. What the second cannot is absent.
			if pass > 0 {
				lacking := floats.Count(func(v float64) bool { return v <= floor }, values)
				backend.Copy(s, w.ColRange(0, lacking), Random(s, l.rng, w.Rows, lacking))
			}
		}
		l.project(w, l.overlap.RowRange(0, size))
	}
	return ErrSlow
}

// ritz solves the problem within the first size vectors, and returns the largest relative residual. Only the last
// block leaves the basis under the operator, by remainder.
func (l *lanczos) ritz(size, k int, remainder backend.Matrix) (Eigenpairs, float64, error) {
	s := backend.NewScope(l.s)
	defer s.Release()
	vectors := l.s.New(size, k)
	values, err := s.Eigen(s.Clone(l.projected.Square(0, size)), vectors)
	if err != nil {
		return Eigenpairs{nil, vectors}, 0, err
	}
	residuals, squares := s.Product(remainder, vectors.RowRange(size-remainder.Cols, size)).T(), s.New(k, 1)
	s.RowDots(squares, residuals, residuals)
	norms, err := backend.Values(s, squares)
	worst := 0.0
	for i, square := range norms {
		if square > 0 {
			worst = max(worst, math.Sqrt(square)/max(values[i], 1e-6*values[0]))
		}
	}
	return Eigenpairs{values, vectors}, worst, err
}
