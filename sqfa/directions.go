package sqfa

import (
	"cmp"
	"context"
	"errors"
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
func (d *Statistics) principal(ctx context.Context, b backend.Backend, k int) (*mat.Dense, error) {
	s := backend.NewScope(b)
	defer s.Release()
	pairs, err := linalg.Largest(ctx, s, s.Clone(d.Pooled), k)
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

// whitener returns W with W'(pooled + diag(ridge))W = I, and that sum.
func whitener(s *backend.Scope, pooled backend.Matrix, ridge []float64) (w, sum backend.Matrix, err error) {
	sum = s.Clone(pooled)
	s.Combine(sum.Diagonal(), 1, sum.Diagonal(), 1, s.PutRow(ridge...).T())
	r := s.Clone(sum)
	defer s.Free(r)
	if ok, err := s.Cholesky(r); !ok {
		return w, sum, cmp.Or(err, errors.New("the moments are singular; raise --noise"))
	}
	return linalg.Span{R: r}.Whitener(s), sum, nil
}

// difference is a direction along which one class differs from the rest.
type difference struct {
	class int
	// ratio is that of the class's second moment to the mean of the others'.
	ratio float64
	// whitened returns the direction, of length 1 after whitening.
	whitened func() []float64
}

// newDifference takes the ratio to the mean of all q classes.
func newDifference(class, q int, ofPool float64, whitened func() []float64) difference {
	const least = 1e-15
	return difference{class, max(ofPool, least) * float64(q-1) / max(float64(q)-ofPool, least), whitened}
}

func (d difference) strength() float64 { return math.Log(d.ratio) * math.Log(d.ratio) }

// differences returns up to k directions along which single classes differ most from the rest, the strongest first, and
// the same as filters in the rows of a matrix. They may have any variance, unlike principal components.
//
// They are extreme eigenvectors of each W'(C_i + diag(ridge))W, where W whitens the pool.
func (d *Statistics) differences(ctx context.Context, b backend.Backend, ridge []float64, k int) (
	[]difference, *mat.Dense, error,
) {
	s := backend.NewScope(b)
	defer s.Release()
	w, _, err := whitener(s, d.Pooled, ridge)
	if err != nil {
		return nil, nil, err
	}
	find := d.ritzVectors
	if len(d.Labels) == 2 {
		find = d.eigenvectors
	}
	candidates, err := find(ctx, s, w, s.PutRow(ridge...), k)
	if err != nil {
		return nil, nil, err
	}
	slices.SortStableFunc(candidates, func(a, b difference) int { return cmp.Compare(b.strength(), a.strength()) })
	var chosen []difference
	var rows []float64
	var taken [][]float64
	for _, c := range candidates {
		if len(chosen) == k {
			break
		}
		if rest := c.whitened(); orthonormalise(rest, taken) > 0.4 { // or it is mostly within those already taken
			chosen, taken, rows = append(chosen, c), append(taken, rest), append(rows, c.whitened()...)
		}
	}
	filters, err := backend.Fetch(s, s.Product(s.Put(len(chosen), d.Columns(), rows), w.T()))
	if err == nil {
		normalise(filters.RawMatrix().Data, d.Columns())
	}
	return chosen, filters, err
}

// eigenvectors returns the k leading ones of each of two classes, which between them hold both ends of the spectrum.
// The strongest are the exact solution without noise. No climb finds it reliably, since each way to divide the filters
// between the two ends is a local maximum.
func (d *Statistics) eigenvectors(ctx context.Context, s *backend.Scope, w, ridge backend.Matrix, k int) ([]difference, error) {
	var all []difference
	for class := range d.Labels {
		temp := backend.NewScope(s)
		c := temp.Clone(d.Class(class))
		temp.Combine(c.Diagonal(), 1, c.Diagonal(), 1, ridge.T())
		pairs, err := linalg.Largest(ctx, temp, temp.Product(w.T(), temp.Product(c, w)), min(k, d.Columns()))
		var vectors *mat.Dense
		if err == nil {
			vectors, err = backend.Fetch(temp, pairs.Vectors)
		}
		if temp.Release(); err != nil {
			return nil, err
		}
		linalg.FixSigns(vectors, vectors)
		for i, value := range pairs.Values {
			all = append(all, newDifference(class, 2, value, func() []float64 { return mat.Col(nil, i, vectors) }))
		}
	}
	return all, nil
}

// ritzVectors approximates the eigenvectors by a few Lanczos steps, which all classes take together.
func (d *Statistics) ritzVectors(ctx context.Context, s *backend.Scope, w, ridge backend.Matrix, k int) ([]difference, error) {
	q, n := len(d.Labels), d.Columns()
	// Twelve steps find a class's outstanding eigenvalues, which is all that a start needs. Few classes can afford more.
	steps := min(n, max(12, 160/q, 2*k/(q-1)))
	rng := rand.New(rand.NewPCG(1, 2))
	next, runs := linalg.Normal(rng, q*n), make([]krylov, q)
	v, x := s.New(q, n), s.New(q, n)
	for range steps {
		for i := range runs {
			runs[i].extend(next[i*n:][:n], rng)
		}
		s.Upload(v, next)
		s.Gemm(1, v, w.T(), 0, x)
		s.Multiply(v, x, ridge.Repeat(q, n))
		s.Gemm(1, x.Stacked(q), d.Second.Stacked(q), 1, v.Stacked(q))
		s.Gemm(1, v, w, 0, x)
		if err := cmp.Or(s.Download(next, x), ctx.Err()); err != nil {
			return nil, err
		}
		for i := range runs {
			runs[i].measure(next[i*n:][:n])
		}
	}
	var all []difference
	for class, run := range runs {
		values, weights, err := tridiagonal.Largest(run.diagonal, run.off, steps)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			all = append(all, newDifference(class, q, value, func() []float64 { return run.combine(weights[i*steps:][:steps]) }))
		}
	}
	return all, nil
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

// combine returns the sum of the vectors with these weights.
func (k *krylov) combine(weights []float64) []float64 {
	sum := make([]float64, len(k.vectors[0]))
	for i, weight := range weights {
		floats.AddScaled(sum, weight, k.vectors[i])
	}
	return sum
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
