package sqfa

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/sqfa/internal/filters"
)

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
	w, _, err := filters.Whitener(s, d.Pooled, ridge)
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
		if rest := c.whitened(); filters.Orthonormalise(rest, taken) > 0.4 { // or it is mostly within those already taken
			chosen, taken, rows = append(chosen, c), append(taken, rest), append(rows, c.whitened()...)
		}
	}
	found, err := backend.Fetch(s, s.Product(s.Put(len(chosen), d.Columns(), rows), w.T()))
	if err == nil {
		filters.Normalise(found.RawMatrix().Data, d.Columns())
	}
	return chosen, found, err
}

// eigenvectors returns the k leading ones of each of two classes, which between them hold both ends of the spectrum.
// The strongest are the exact solution without noise. No local search finds it reliably, since each way to divide the filters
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
		temp.Release()
		if err != nil {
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
	x := s.New(q, n)
	runs, err := linalg.RunLanczos(ctx, s, linalg.Random(s, rand.New(rand.NewPCG(1, 2)), q, n), steps, func(v backend.Matrix) {
		s.Gemm(1, v, w.T(), 0, x)
		s.Multiply(v, x, ridge.Repeat(q, n))
		s.Gemm(1, x.Stacked(q), d.Second.Stacked(q), 1, v.Stacked(q))
		s.Gemm(1, v, w, 0, x)
		backend.Copy(s, v, x)
	})
	if err != nil {
		return nil, err
	}
	bases, err := backend.Values(s, runs.Basis)
	var all []difference
	for class, values := range runs.Values {
		for i, value := range values {
			all = append(all, newDifference(class, q, value, func() []float64 {
				weights := mat.NewDense(1, steps, runs.Weights[class][i*steps:][:steps])
				return product(weights, mat.NewDense(steps, n, bases[class*steps*n:][:steps*n])).RawRowView(0)
			}))
		}
	}
	return all, err
}
