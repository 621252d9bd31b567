package sqfa

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/linalg"
	"github.com/lento/lento/internal/tridiagonal"
)

// principal returns the k leading eigenvectors of the pooled moments, as rows.
func (d *statistics) principal(ctx context.Context, b backend.Backend, k int) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	pairs, err := linalg.Largest(ctx, s, s.Clone(d.pooled), k)
	if err != nil {
		return nil, err
	}
	rows, err := backend.Fetch(s, pairs.Vectors)
	if err != nil {
		return nil, err
	}
	linalg.FixSigns(rows, rows)
	return mat.DenseCopyOf(rows.T()), nil
}

// whitener returns W with W'(pooled + noise I)W = I.
func whitener(s *backend.Scope, pooled backend.Matrix, noise float64) (backend.Matrix, error) {
	r := s.Clone(pooled)
	defer s.Free(r)
	backend.AddDiagonal(s, r, noise)
	if ok, err := s.Cholesky(r); !ok {
		return backend.Matrix{}, cmp.Or(err, fmt.Errorf("the moments are singular at --noise %g; raise it", noise))
	}
	return linalg.Span{R: r}.Whitener(s), nil
}

// difference is a direction along which one class differs from the pool of all.
type difference struct {
	class    int
	ratio    float64   // of the class's second moment to the pool's, both with noise
	whitened []float64 // the direction, of length 1 after whitening
}

func (d difference) strength() float64 { return math.Pow(math.Log(d.ratio), 2) }

// lanczosSteps is enough to find a class's outstanding generalized eigenvalues, which is all that a start needs.
const lanczosSteps = 12

// differences returns up to k directions along which single classes differ most from the pool, the strongest first, and
// the same as filters in the rows of a matrix. They may have any variance, unlike principal components.
//
// They are the Ritz vectors, of largest squared logarithm, of a few Lanczos steps on each W'(C_i + noise I)W. All classes
// take each step together.
func (d *statistics) differences(b backend.Backend, noise float64, k int) ([]difference, *mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	w, err := whitener(s, d.pooled, noise)
	if err != nil {
		return nil, nil, err
	}
	q, n := len(d.labels), d.columns()
	rng := rand.New(rand.NewPCG(1, 2))
	next, runs := linalg.Normal(rng, q*n), make([]krylov, q)
	v, x := s.New(q, n), s.New(q, n)
	for range min(n, max(lanczosSteps, 2*k/(q-1))) {
		for i := range runs {
			runs[i].extend(next[i*n:][:n], rng)
		}
		s.Upload(v, next)
		s.Gemm(1, v, w.T(), 0, x)
		s.Combine(v, noise, x, 0, backend.Matrix{})
		s.Gemm(1, x.Stacked(q), d.stack.Stacked(q), 1, v.Stacked(q))
		s.Gemm(1, v, w, 0, x)
		if err := s.Download(next, x); err != nil {
			return nil, nil, err
		}
		for i := range runs {
			runs[i].measure(next[i*n:][:n])
		}
	}
	chosen, err := strongest(runs, k)
	if err != nil {
		return nil, nil, err
	}
	var rows []float64
	for _, c := range chosen {
		rows = append(rows, c.whitened...)
	}
	filters, err := backend.Fetch(s, s.Product(s.Put(len(chosen), n, rows), w.T()))
	if err == nil {
		normalise(filters.RawMatrix().Data, n)
	}
	return chosen, filters, err
}

// krylov is one class's Lanczos run: its orthonormal vectors, and the operator within them.
type krylov struct {
	vectors       [][]float64
	diagonal, off []float64
}

// extend makes v the next vector. If v lies within the earlier ones, a random vector goes on.
func (k *krylov) extend(v []float64, rng *rand.Rand) {
	before := math.Sqrt(floats.Dot(v, v))
	length := orthonormalise(v, k.vectors)
	if !(length > 1e-10*before) {
		copy(v, linalg.Normal(rng, len(v)))
		orthonormalise(v, k.vectors)
		length = 0
	}
	if len(k.vectors) > 0 {
		k.off = append(k.off, length)
	}
	k.vectors = append(k.vectors, slices.Clone(v))
}

// measure takes the operator times the last vector.
func (k *krylov) measure(image []float64) {
	k.diagonal = append(k.diagonal, floats.Dot(image, k.vectors[len(k.vectors)-1]))
}

// orthonormalise takes from v its parts along the orthonormal others, scales it to length 1, and returns the length
// that was left.
func orthonormalise(v []float64, others [][]float64) float64 {
	for range 2 {
		for _, u := range others {
			floats.AddScaled(v, -floats.Dot(u, v), u)
		}
	}
	length := math.Sqrt(floats.Dot(v, v))
	floats.Scale(1/length, v)
	return length
}

// strongest picks up to k Ritz vectors, passing over those that lie mostly within the ones already taken.
func strongest(runs []krylov, k int) ([]difference, error) {
	type ritz struct {
		difference
		weights []float64
	}
	var all []ritz
	for class, run := range runs {
		steps := len(run.diagonal)
		values, vectors, err := tridiagonal.Largest(run.diagonal, run.off, steps)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			all = append(all, ritz{difference{class: class, ratio: max(value, 1e-16)}, vectors[i*steps:][:steps]})
		}
	}
	slices.SortStableFunc(all, func(a, b ritz) int { return cmp.Compare(b.strength(), a.strength()) })

	var chosen []difference
	var taken [][]float64
	for _, candidate := range all {
		if len(chosen) == k {
			break
		}
		vectors := runs[candidate.class].vectors
		candidate.whitened = make([]float64, len(vectors[0]))
		for i, weight := range candidate.weights {
			floats.AddScaled(candidate.whitened, weight, vectors[i])
		}
		if rest := slices.Clone(candidate.whitened); orthonormalise(rest, taken) > 0.4 {
			chosen, taken = append(chosen, candidate.difference), append(taken, rest)
		}
	}
	return chosen, nil
}
