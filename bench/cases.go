package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/numerics/linalg"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/task"
)

// shape is the size of a case's main operand.
type shape struct{ rows, cols int }

func (s shape) String() string { return fmt.Sprintf("%d x %d", s.rows, s.cols) }

func pick[T any](small bool, full, reduced T) T {
	if small {
		return reduced
	}
	return full
}

var qexp = expansion.Paper()[1]

var definitions = []definition{
	{name: "heuristics", tolerance: 1e-8, prepare: prepareHeuristics},
	speedTask(4), speedTask(8),
	slowFeatures("sfa-quadratic", qexp, shape{10000, 60}, shape{400, 6}),
	slowFeatures("sfa-linear", expansion.Expansion{}, shape{100000, 500}, shape{500, 20}),
	{name: "hsfa", tolerance: 1e-7, prepare: prepareNetwork},
	{
		name: "sfa-large", tolerance: 1e-8,
		prepare: prepareSlowFeatures(qexp, shape{1000000, 100}, shape{1000, 8}),
		shorter: prepareSlowFeatures(qexp, shape{20000, 100}, shape{}),
	},

	kernel("syrk", shape{10000, 1890}, shape{100, 70}, func(s *backend.Scope, x matrix) operation {
		c := s.New(x.Cols, x.Cols)
		return operation{c, true, func() error { s.Gram(x, backend.Sum{To: c, Weight: 1}); return nil }}
	}),
	kernel("gemm", shape{1890, 1890}, shape{70, 70}, func(s *backend.Scope, x matrix) operation {
		c := s.New(x.Rows, x.Cols)
		return operation{c, false, func() error { s.Gemm(1, x, x, 0, c); return nil }}
	}),
	kernel("staircase", shape{10000, 61}, shape{100, 9}, func(s *backend.Scope, x matrix) operation {
		n := backend.Staircase{N: x.Cols}.Len()
		c := s.New(n, n)
		return operation{c, true, func() error { s.QuadraticGram(c, x); return nil }}
	}),
	kernel("quartic-form", shape{10000, 61}, shape{100, 9}, func(s *backend.Scope, x matrix) operation {
		form, values := s.Identity(backend.Staircase{N: x.Cols}.Len()), s.New(x.Rows, 1)
		return operation{values, false, func() error { s.QuarticForm(values, x, form); return nil }}
	}),
	kernel("expand", shape{2000, 60}, shape{100, 9}, func(s *backend.Scope, x matrix) operation {
		plan, z := qexp.Plan(x.Cols), s.New(x.Rows, qexp.Dim(x.Cols))
		return operation{z, false, func() error { plan.Apply(s, z, x); return nil }}
	}),
	kernel("power", shape{10000, 60}, shape{100, 9}, func(s *backend.Scope, x matrix) operation {
		y := s.New(x.Rows, x.Cols)
		return operation{y, false, func() error { s.Power(y, x, 0.4, true); return nil }}
	}),
	kernel("cholesky", shape{1890, 1890}, shape{70, 70}, func(s *backend.Scope, x matrix) operation {
		a := definite(s, x)
		return operation{a, true, func() error { return factor(s, a) }}
	}),
	kernel("pivoted-cholesky", shape{1890, 1890}, shape{70, 70}, func(s *backend.Scope, x matrix) operation {
		a := definite(s, x)
		return operation{a, true, func() error { _, err := s.PivotedCholesky(a, 0); return err }}
	}),
	kernel("trsm", shape{1890, 1890}, shape{70, 70}, func(s *backend.Scope, x matrix) operation {
		r := definite(s, x)
		err := factor(s, r)
		return operation{x, false, func() error { s.Solve(r, true, x); return err }}
	}),
	kernel("eigen", shape{450, 450}, shape{30, 30}, func(s *backend.Scope, x matrix) operation {
		a, vectors, values := definite(s, x), s.New(x.Rows, x.Rows/10), s.New(1, x.Rows/10)
		return operation{values, false, func() error {
			found, err := s.Eigen(a, vectors)
			s.Upload(values, found)
			return err
		}}
	}),
	kernel("pair-distances", shape{8 * 41 * 16, 8}, shape{8 * 5 * 16, 4}, func(s *backend.Scope, x matrix) operation {
		const starts, rows = 8, 16 // each class's matrix is the scatter of this many rows
		m, classes := x.Cols, x.Rows/starts/rows
		psi, grad, sums := s.New(starts*m, classes*m).Stacked(starts), s.New(starts*m, classes*m), s.New(starts, 1)
		for start := range starts {
			y := x.Stacked(starts).Member(start).Stacked(classes)
			s.Gemm(1, y.T(), y, 0, psi.Member(start).Abreast(classes))
		}
		return operation{grad, false, func() error { s.PairDistances(sums, grad.Stacked(starts), psi, 0.1); return nil }}
	}),
}

func known(values ...float64) results { return func() ([]float64, error) { return values, nil } }

func prepareHeuristics(_ context.Context, small bool, seed uint64) (string, job, error) {
	size := pick(small, shape{heuristics.DefaultSamples, heuristics.DefaultDim}, shape{100, 5})
	return size.String(), func(ctx context.Context, s *backend.Scope) func() (results, error) {
		return func() (results, error) {
			table, err := heuristics.Evaluate(ctx, heuristics.Options{Samples: size.rows, Dim: size.cols, Seed: seed, Backend: s})
			var values []float64
			for _, r := range table {
				values = append(append(values, r.P[:]...), r.Ov, r.OvLabels, r.Oamp)
			}
			return known(slices.DeleteFunc(values, math.IsNaN)...), err
		}
	}, nil
}

func speedTask(filters int) definition {
	prepare := func(ctx context.Context, small bool, seed uint64) (string, job, error) {
		perClass := pick(small, 500, 40)
		videos, speeds, err := task.Speed(ctx, perClass, seed, 0)
		if err != nil {
			return "", nil, err
		}
		opt := sqfa.Options{Filters: filters, Noise: new(0.001), Seed: seed}
		if small { // three neighbouring speeds, and the middle of two frames
			const first, pixels = 7*task.SpeedPixels + 12, 6
			var frames mat.Dense
			frames.Augment(videos.Slice(18*perClass, 21*perClass, first, first+pixels),
				videos.Slice(18*perClass, 21*perClass, first+task.SpeedPixels, first+task.SpeedPixels+pixels))
			videos, speeds, opt.Restarts = &frames, speeds[18*perClass:21*perClass], new(0)
		}
		labels := make([]string, len(speeds))
		for i, v := range speeds {
			labels[i] = strconv.FormatFloat(v, 'g', -1, 64)
		}
		size := fmt.Sprintf("%d x %v", len(labels)/perClass, shape{perClass, videos.RawMatrix().Cols})
		return size, func(ctx context.Context, s *backend.Scope) func() (results, error) {
			return func() (results, error) {
				opt.Backend = s
				m, err := sqfa.Fit(ctx, metered{dataset.FromLabelled(videos, labels)}, opt)
				if err != nil {
					return nil, err
				}
				return known(m.Objective), nil
			}
		}, nil
	}
	return definition{name: fmt.Sprintf("sqfa-%d", filters), tolerance: 1e-6, prepare: prepare}
}

func slowFeatures(name string, e expansion.Expansion, full, reduced shape) definition {
	return definition{name: name, tolerance: 1e-8, prepare: prepareSlowFeatures(e, full, reduced)}
}

func prepareSlowFeatures(e expansion.Expansion, full, reduced shape) preparation {
	return func(_ context.Context, small bool, seed uint64) (string, job, error) {
		size := pick(small, full, reduced)
		x := task.Noisy(task.Harmonics(size.rows, size.cols), 0.5, seed, 0)
		return size.String(), func(ctx context.Context, s *backend.Scope) func() (results, error) {
			return func() (results, error) {
				m, err := sfa.Fit(ctx, metered{dataset.FromMatrices(x)}, sfa.Options{Expansion: e, Backend: s})
				if err != nil {
					return nil, err
				}
				return known(m.Delta...), nil
			}
		}, nil
	}
}

func prepareNetwork(ctx context.Context, small bool, seed uint64) (string, job, error) {
	frames, input := pick(small, 10000, 120), hierarchy.Shape{Height: 32, Width: 32, Channels: 1}
	x, _, err := task.Pictures{}.Position(ctx, frames, false, seed)
	network, errNetwork := hierarchy.Preset("overlap", input)
	if small {
		network, errNetwork = hierarchy.Parse("field=4 stride=14 sfa=3 expansion=qexp outputs=2 clip=4 weights=shared\n"+
			"field=2 stride=1 pca=3 expansion=qexp outputs=2\nfield=all outputs=3", "")
	}
	return fmt.Sprintf("%d x 32 x 32", frames), func(ctx context.Context, s *backend.Scope) func() (results, error) {
		return func() (results, error) {
			m, err := hierarchy.Fit(ctx, metered{dataset.FromMatrices(x)}, hierarchy.Options{Shape: input, Network: network, Backend: s})
			if err != nil {
				return nil, err
			}
			return known(m.Delta...), nil
		}
	}, cmp.Or(err, errNetwork)
}

// operation is a kernel that is ready to run.
type operation struct {
	result    matrix
	upperOnly bool
	run       func() error
}

// kernel defines a case on a random operand.
func kernel(name string, full, reduced shape, setUp func(s *backend.Scope, x matrix) operation) definition {
	prepare := func(_ context.Context, small bool, seed uint64) (string, job, error) {
		size := pick(small, full, reduced)
		data := linalg.Normal(rand.New(rand.NewPCG(seed, 0)), size.rows*size.cols)
		return size.String(), func(_ context.Context, s *backend.Scope) func() (results, error) {
			op := setUp(s, s.Put(size.rows, size.cols, data))
			return func() (results, error) {
				return func() ([]float64, error) {
					if op.upperOnly {
						s.Mirror(op.result)
					}
					return backend.Values(s, op.result)
				}, op.run()
			}
		}, nil
	}
	return definition{name: name, kernel: true, tolerance: 1e-10, prepare: prepare}
}

// definite returns a well-conditioned SPD matrix made from the square random matrix x.
func definite(s *backend.Scope, x matrix) matrix {
	a := s.New(x.Rows, x.Cols)
	s.Combine(a, 1, x, 1, x.T())
	backend.AddDiagonal(s, a, 5*math.Sqrt(float64(x.Rows))+10)
	return a
}

func factor(b backend.Backend, a matrix) error {
	ok, err := b.Cholesky(a)
	if !ok && err == nil {
		return errors.New("a definite matrix was refused")
	}
	return err
}
