package baseline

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
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sqfa"
)

const (
	// newShare is the share of a feature's mean square, noise included, that those already taken must leave unexplained.
	newShare = 0.25
	// workspace bounds the entries of the Lanczos vectors, and those of the candidates that are kept.
	workspace = 1 << 24
	// leastRatio is the eigenvalue below which two classes do not differ. The other order of a pair has the small ones.
	leastRatio = 1 + 1e-9
)

// candidate is a generalized eigenvector of (C_i + noise I, C_j + noise I), or an estimate of one.
type candidate struct {
	i, j   int
	ratio  float64
	vector []float64
	exact  bool
}

func rank(candidates []candidate) {
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.ratio, a.ratio) })
}

// pencils is the generalized eigenproblems of all ordered pairs of classes.
type pencils struct {
	*sqfa.Statistics
	b     backend.Backend
	noise float64
	k     int // the eigenvectors of each pair that may be needed
}

// generalized ranks the eigenvectors by a few Lanczos steps for every pair. It solves a pair in full only when one of its
// vectors is chosen, and then chooses again, until all that are chosen are exact.
func (f *fitter) generalized(ctx context.Context, d *sqfa.Statistics) (*mat.Dense, error) {
	q, n := len(d.Labels), d.Columns()
	p := pencils{d, f.s, f.out.Noise, min(n, 2*f.opt.Filters)}
	steps := min(n, 4+p.k)
	if q*n < 2000 { // more are cheap
		steps = min(n, 24+p.k)
	}
	group := max(1, workspace/(n*max(n, q*steps)))
	var all []candidate
	for from := 0; from < q; from += group {
		some, err := p.estimate(ctx, from, min(q, from+group), steps)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
		if len(all) > 2*workspace/(n+8) {
			rank(all)
			all = slices.Clone(all[:workspace/(n+8)])
		}
		f.opt.Progress(float64(min(q, from+group)) / float64(q))
	}
	for {
		rank(all)
		chosen, err := p.choose(all, f.opt.Filters)
		if err != nil || len(chosen) == 0 {
			return nil, cmp.Or(err, errors.New("the classes' second moments do not differ"))
		}
		first := slices.IndexFunc(chosen, func(c candidate) bool { return !c.exact })
		if first < 0 {
			f.fewer(len(chosen), "the other eigenvectors nearly repeat these")
			return vectorsOf(chosen), nil
		}
		i, j := chosen[first].i, chosen[first].j
		solved, err := p.solve(ctx, i, j)
		if err != nil {
			return nil, err
		}
		all = append(slices.DeleteFunc(all, func(c candidate) bool { return c.i == i && c.j == j }), solved...)
	}
}

func vectorsOf(candidates []candidate) *mat.Dense {
	rows := mat.NewDense(len(candidates), len(candidates[0].vector), nil)
	for i, c := range candidates {
		rows.SetRow(i, c.vector)
	}
	return rows
}

// choose returns the first m candidates whose features are new enough, judged on the mean of the classes.
func (p pencils) choose(ranked []candidate, m int) (chosen []candidate, err error) {
	const batch = 128
	var taken [][]float64 // the mean of the classes times each of a basis that is orthonormal under it
	var basis [][]float64
	for some := range slices.Chunk(ranked, batch) {
		s := backend.NewScope(p.b)
		x := s.PutDense(vectorsOf(some))
		product := s.Clone(x)
		s.Gemm(1, x, p.Pooled, p.noise, product)
		images, err := backend.Fetch(s, product)
		s.Release()
		if err != nil {
			return nil, err
		}
		for i, c := range some {
			v, image := slices.Clone(c.vector), images.RawRowView(i)
			whole := floats.Dot(v, image)
			for k := range basis {
				part := floats.Dot(v, taken[k])
				floats.AddScaled(v, -part, basis[k])
				floats.AddScaled(image, -part, taken[k])
			}
			if rest := floats.Dot(v, image); rest > newShare*whole {
				floats.Scale(1/math.Sqrt(rest), v)
				floats.Scale(1/math.Sqrt(rest), image)
				chosen, basis, taken = append(chosen, c), append(basis, v), append(taken, image)
				if len(chosen) == m {
					return chosen, nil
				}
			}
		}
	}
	return chosen, nil
}

// noisy returns C_i + noise I.
func (p pencils) noisy(s *backend.Scope, i int) backend.Matrix {
	c := s.Clone(p.Class(i))
	backend.AddDiagonal(s, c, p.noise)
	return c
}

// factor returns R, where R'R = C_j + noise I.
func (p pencils) factor(s *backend.Scope, j int) (backend.Matrix, error) {
	c := p.noisy(s, j)
	defer s.Free(c)
	squares, err := backend.Values(s, c.Diagonal())
	if err != nil {
		return c, err
	}
	span, err := linalg.Factor(s, 1, c, moments.Columns{Mean: make([]float64, c.Rows), Variance: squares}.RankScale())
	if err != nil || span.Columns == nil && span.Rank() == c.Rows {
		return span.R, err
	}
	if span.Rank() == c.Rows { // but in another order
		backend.Copy(s, span.R, c)
		if ok, err := s.Cholesky(span.R); ok || err != nil {
			return span.R, err
		}
	}
	return c, option.Errorf("the class %q is singular at {noise} %.3g; raise it, or use {center} if the means are large",
		p.Labels[j], p.noise)
}

// largestRatios returns up to k leading generalized eigenpairs of (a, R'R), where the vectors V have V'R'RV = I. It leaves
// a undefined.
func largestRatios(ctx context.Context, s *backend.Scope, a, r backend.Matrix, k int) (backend.Matrix, []float64, error) {
	s.Solve(r, true, a)
	whitened := s.Clone(a.T())
	s.Solve(r, true, whitened)
	pairs, err := leading(ctx, s, whitened, k)
	if err == nil {
		s.Solve(r, false, pairs.Vectors)
	}
	return pairs.Vectors, pairs.Values, err
}

// solve returns the exact candidates of one pair.
func (p pencils) solve(ctx context.Context, i, j int) (solved []candidate, err error) {
	s := backend.NewScope(p.b)
	defer s.Release()
	r, err := p.factor(s, j)
	if err != nil {
		return nil, err
	}
	vectors, ratios, err := largestRatios(ctx, s, p.noisy(s, i), r, p.k)
	if err != nil {
		return nil, err
	}
	rows, err := backend.Fetch(s, vectors.T())
	for k := 0; k < len(ratios) && ratios[k] > leastRatio && err == nil; k++ {
		solved = append(solved, candidate{i, j, ratios[k], rows.RawRowView(k), true})
	}
	return solved, cmp.Or(err, ctx.Err())
}

// estimate returns the candidates of every class i against the classes j from and up to the given ones. Run (j - from) q + i
// is Lanczos's method on R_j'^-1 (C_i + noise I) R_j^-1. All runs step together, so that each class's matrices multiply many
// vectors at once.
func (p pencils) estimate(ctx context.Context, from, to, steps int) (all []candidate, err error) {
	s := backend.NewScope(p.b)
	defer s.Release()
	q, n := len(p.Labels), p.Columns()
	factors := make([]backend.Matrix, to-from)
	for j := range factors {
		if factors[j], err = p.factor(s, from+j); err != nil {
			return nil, err
		}
	}
	runs := len(factors) * q
	columns := s.New(n, runs)
	solve := func(rows backend.Matrix, transposed bool) {
		backend.Copy(s, columns, rows.T())
		for j, r := range factors {
			s.Solve(r, transposed, columns.ColRange(j*q, (j+1)*q))
		}
		backend.Copy(s, rows, columns.T())
	}
	spare := s.New(runs, n)
	byClass := func(rows backend.Matrix) backend.Matrix { return rows.Reshape(len(factors), q*n).Abreast(q) }
	start := s.Clone(linalg.Random(s, rand.New(rand.NewPCG(1, 2)), 1, n).Repeat(runs, n))
	l, err := linalg.RunLanczos(ctx, s, start, steps, func(rows backend.Matrix) {
		solve(rows, false)
		backend.Copy(s, spare, rows)
		s.Gemm(1, byClass(spare), p.Second.Stacked(q), p.noise, byClass(rows))
		solve(rows, true)
	})
	if err != nil {
		return nil, err
	}
	for k := range p.k {
		l.RitzVectors(s, spare, k)
		solve(spare, false)
		vectors, err := backend.Fetch(s, spare)
		if err != nil {
			return nil, err
		}
		for run, values := range l.Values {
			if i, j := run%q, from+run/q; i != j && values[k] > leastRatio {
				all = append(all, candidate{i: i, j: j, ratio: values[k], vector: slices.Clone(vectors.RawRowView(run))})
			}
		}
	}
	return all, nil
}
