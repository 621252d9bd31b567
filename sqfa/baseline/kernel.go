package baseline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/model"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

const (
	// DefaultKernelRows is the most rows for which KPCA is exact. It bounds the time, which grows with their square.
	DefaultKernelRows = 10000
	// nystromRows is the number of random rows whose images span the approximation beyond.
	nystromRows = 1000
)

// landmarks are the rows that others are compared with, less an origin among them, so that an offset costs no digits.
type landmarks struct {
	origin []float64
	rows   *mat.Dense
}

// kernelMap takes a row's similarities to the landmarks to its features.
type kernelMap struct {
	landmarks
	model.Map
}

// similarities is the source of the kernel between each row and each landmark, less 1. Centring would remove that 1, and
// with it most digits of rows that lie close together.
type similarities struct {
	landmarks
	b   backend.Backend
	src dataset.Source
}

func (k similarities) Columns() int { return k.rows.RawMatrix().Rows }

func (k similarities) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	const piece = 256
	s := backend.NewScope(k.b)
	defer s.Release()
	count, n := k.rows.Dims()
	// With their squares and a 1 beside the rows, one product gives 2 x'y - |x|^2 - |y|^2.
	left, right, one := s.New(piece, n+2), s.New(count, n+2), s.PutRow(1)
	y, origin := right.ColRange(0, n), s.PutRow(k.origin...)
	s.Upload(y, k.rows.RawMatrix().Data)
	s.RowDots(right.ColRange(n+1, n+2), y, y)
	s.Combine(y, -2, y, 0, backend.Matrix{})
	backend.Copy(s, right.ColRange(n, n+1), one.Repeat(count, 1))
	backend.Copy(s, left.ColRange(n+1, n+2), one.Repeat(piece, 1))
	exponents, values := s.New(piece, count), make([]float64, piece*count)
	return k.src.Scan(ctx, func(b dataset.Block) error {
		if b.Missing {
			return visit(b)
		}
		for from := 0; from < b.Rows; from += piece {
			part := dataset.Block{Rows: min(piece, b.Rows-from), Start: b.Start && from == 0, Name: b.Name}
			if b.Labels != nil {
				part.Labels = b.Labels[from:][:part.Rows]
			}
			if b.Times != nil {
				part.Times = b.Times[from:][:part.Rows]
			}
			rows, out := left.RowRange(0, part.Rows), exponents.RowRange(0, part.Rows)
			x := rows.ColRange(0, n)
			s.Upload(x, b.Data[from*n:][:part.Rows*n])
			s.Combine(x, 1, x, -1, origin.Repeat(part.Rows, n))
			s.RowDots(rows.ColRange(n, n+1), x, x)
			s.Gemm(-1/float64(n), rows, right.T(), 0, out)
			part.Data = values[:part.Rows*count]
			if err := cmp.Or(s.Download(part.Data, out), ctx.Err()); err != nil {
				return err
			}
			expm1(part.Data)
			if err := visit(part); err != nil {
				return err
			}
		}
		return nil
	})
}

// expm1 takes each exponent, which only rounding makes positive, to exp - 1.
func expm1(values []float64) {
	var threads sync.WaitGroup
	for share := range slices.Chunk(values, max(1<<12, len(values)/runtime.GOMAXPROCS(0)+1)) {
		threads.Go(func() {
			for i, v := range share {
				share[i] = math.Expm1(min(v, 0))
			}
		})
	}
	threads.Wait()
}

// kernelComponents fits KPCA to count rows of the given total variance.
func (f *fitter) kernelComponents(ctx context.Context, count int, variance float64) error {
	n, taken := f.src.Columns(), count
	if square := 2 * variance / float64(n); square > 10 {
		f.warn("two rows typically have the similarity exp(-%.3g), so the kernel sees only near twins; try --standardize", square)
	}
	limit, memory := cmp.Or(f.opt.KernelRows, DefaultKernelRows), float64(min(f.s.Info().Memory, hostmem.Available()))
	need := 8 * float64(count) * float64(count+3*n+4000) // the kernel, copies of the rows, and Lanczos's vectors
	if count > limit || need > 0.8*memory {
		taken = min(nystromRows, limit, count)
		cause := fmt.Sprintf("the kernel of %d rows needs %s where %s is available", count, hostmem.Format(need), hostmem.Format(memory))
		if need <= 0.8*memory {
			cause = fmt.Sprintf("the exact kernel fits in memory, but its time grows with the square of the rows, so it needs "+
				"--kernel-rows %d", count)
		}
		f.warn("this is Nyström's approximation from %d of the %d rows: %s", taken, count, cause)
	}
	src := f.out.steps().Prepared(f.s, f.src)
	marks, err := sample(ctx, src, count, taken, f.opt.Seed)
	if err != nil {
		return err
	}
	k := &kernelMap{landmarks: marks}
	kernel, err := f.ownKernel(ctx, marks)
	if err != nil {
		return err
	}
	if k.Mean, err = centre(f.s, kernel); err != nil {
		return err
	}
	if taken == count {
		k.Weights, err = f.exact(ctx, kernel)
	} else {
		k.Mean, k.Weights, err = f.nystrom(ctx, kernel, similarities{marks, f.s, src})
	}
	if err != nil {
		return err
	}
	k.Weights.Scale(math.Sqrt(float64(n)/2), k.Weights)
	for j := range k.Outputs() { // weights that sum to 0 centre a new row's similarities
		column := mat.Col(nil, j, k.Weights)
		floats.AddConst(-floats.Sum(column)/float64(taken), column)
		k.Weights.SetCol(j, column)
	}
	linalg.FixSigns(k.Weights, k.Weights)
	f.out.kernel = k
	f.fewer(k.Outputs(), "the kernel has no more components")
	return nil
}

// sample returns taken of the count rows of src, chosen at random, in their order.
func sample(ctx context.Context, src dataset.Source, count, taken int, seed uint64) (landmarks, error) {
	rng, n := rand.New(rand.NewPCG(seed, 7)), src.Columns()
	data := make([]float64, 0, taken*n)
	err := src.Scan(ctx, func(b dataset.Block) error {
		for row := range slices.Chunk(b.Data, n) {
			if count > 0 && rng.IntN(count) < taken-len(data)/n {
				data = append(data, row...)
			}
			count--
		}
		return nil
	})
	if err != nil || count != 0 {
		return landmarks{}, cmp.Or(err, errors.New("the data changed while it was read"))
	}
	marks := landmarks{slices.Clone(data[:n]), mat.NewDense(taken, n, data)}
	for row := range slices.Chunk(data, n) {
		floats.Sub(row, marks.origin)
	}
	return marks, nil
}

// ownKernel returns the similarities of the landmarks to each other.
func (f *fitter) ownKernel(ctx context.Context, marks landmarks) (backend.Matrix, error) {
	count, n := marks.rows.Dims()
	kernel, done := f.s.New(count, count), 0
	moved := similarities{landmarks{make([]float64, n), marks.rows}, f.s, dataset.FromMatrices(marks.rows)}
	return kernel, moved.Scan(ctx, func(b dataset.Block) error {
		f.s.Upload(kernel.RowRange(done, done+b.Rows), b.Data)
		done += b.Rows
		f.opt.Progress(float64(done) / float64(2*count))
		return nil
	})
}

// centre takes the means from the rows and columns of the symmetric matrix a, and returns those of its columns.
func centre(b backend.Backend, a backend.Matrix) ([]float64, error) {
	s := backend.NewScope(b)
	defer s.Release()
	n := a.Rows
	shares := s.PutRow(1/float64(n)).Repeat(1, n)
	means := s.Product(shares, a)
	s.Combine(a, 1, a, -1, means.Repeat(n, n))
	s.Combine(a, 1, a, -1, s.Product(a, shares.T()).Repeat(n, n))
	return backend.Values(s, means)
}

// exact returns the eigenvectors of the centred kernel, each over the root of its eigenvalue.
func (f *fitter) exact(ctx context.Context, kernel backend.Matrix) (*mat.Dense, error) {
	pairs, err := leading(ctx, f.s, kernel, f.opt.Filters)
	if err != nil {
		return nil, err
	}
	weights, err := backend.Fetch(f.s, pairs.Vectors)
	if err == nil {
		weights.Apply(func(_, j int, v float64) float64 { return v / math.Sqrt(pairs.Values[j]) }, weights)
	}
	return weights, err
}

// nystrom is PCA of all rows within the span of the landmarks' images. With their centred kernel R'R, a row has the
// coordinates R'^-1 times its centred similarities there.
func (f *fitter) nystrom(ctx context.Context, kernel backend.Matrix, src similarities) (mean []float64, w *mat.Dense, err error) {
	const independent = 1e-9 // the share of an image's square that must be new
	s := f.s
	all, err := moments.Gather(ctx, s, src)
	if err != nil {
		return nil, nil, err
	}
	columns, err := all.Columns()
	if err != nil {
		return nil, nil, err
	}
	s.Mirror(all.Scatter)
	if _, err := centre(s, all.Scatter); err != nil {
		return nil, nil, err
	}
	squares, err := backend.Values(s, kernel.Diagonal())
	if err != nil {
		return nil, nil, err
	}
	order, err := s.PivotedCholesky(kernel, independent*floats.Max(squares))
	if err != nil || len(order) == 0 {
		return nil, nil, cmp.Or(err, option.Errorf("the rows that were drawn are all the same; raise {kernel-rows}"))
	}
	span := linalg.Span{Columns: order, R: kernel.Square(0, len(order))}
	vectors, _, err := largestRatios(ctx, s, span.Restrict(s, all.Scatter), span.R, f.opt.Filters)
	if err != nil {
		return nil, nil, err
	}
	w, err = span.Spread(s, vectors, kernel.Rows)
	return columns.Mean, w, err
}
