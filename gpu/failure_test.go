package gpu

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/numerics/tridiagonal"
	"github.com/lento/lento/internal/test/emulator"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}

func TestOpenSaysWhyNot(t *testing.T) {
	for setting, want := range map[string]string{
		"DEVICES=0":                   "finds no device",
		"DRIVER_VERSION=11080":        "driver is too old: it supports CUDA 11.8",
		"CAPABILITY=7.2":              "its compute capability is 7.2",
		"FAULTY_MMA=1":                "a product by gemm_tensor_128x128 differs from the host's",
		"FAULTY_MMA=1 CAPABILITY=8.9": "the int8 tensor cores differs from the host's; LENTO_GPU_PRODUCTS=float64",
		"MEMORY_MIB=0":                "out of memory",
	} {
		t.Run(setting, func(t *testing.T) {
			emulate(t, strings.Fields(setting)...)
			_, err := Open(0)
			wantError(t, err, "no usable GPU", want)
		})
	}
	emulate(t, "DEVICES=2")
	_, err := Open(2)
	wantError(t, err, "there is no device 2")
}

// tour uses every operation. It passes each result that came without an error to keep, and returns the first error.
func tour(b backend.Backend, keep func(step int, values ...float64)) (first error) {
	s := backend.NewScope(b)
	defer s.Release()
	step := 0
	record := func(values []float64, err error) {
		if err == nil {
			keep(step, values...)
		}
		step, first = step+1, cmp.Or(first, err)
	}
	x, weights, z := s.New(3, 3).ColRange(0, 2), s.New(3, 1), s.New(3, 2)
	s.Upload(x, []float64{1, 2, -3, 1, 0.5, 4})
	s.Power(z, x, 0.8, true)
	s.Damping(weights, x, 1, 2, 1)
	s.Monomials(x, z, &backend.Terms{Runs: []backend.Run{{Prefix: []int{0}, To: 2}}}, weights)
	s.Multiply(z, z, x)
	s.RowDots(weights, z, x)
	record(backend.Values(s, weights))

	a := s.Identity(3)
	s.QuadraticGram(a, x)
	s.Gram(z.Reshape(2, 3), backend.Sum{To: a, Weight: 1})
	s.Mirror(a)
	s.QuarticForm(weights, x, a)
	r := s.Clone(a)
	definite, err := s.Cholesky(r)
	record([]float64{map[bool]float64{true: 1}[definite]}, err)
	s.Solve(r, false, weights)
	record(backend.Values(s, s.Product(a, weights)))
	order, err := s.PivotedCholesky(s.Clone(a), 0)
	record([]float64{float64(len(order))}, err)
	record(s.Eigen(s.Clone(a), z))
	s.Select(x, z, []int{2, 0, 1}, nil)
	record(backend.Values(s, x))

	sums, grad := s.New(1, 1), s.New(1, 3)
	s.PairDistances(sums, grad, s.PutRow(1, 2, 4), 0)
	record(backend.Values(s, grad))
	record(backend.Values(s, s.PutRow(slices.Repeat([]float64{0.1}, 10000)...).ColRange(9999, 10000))) // around the ring
	return cmp.Or(first, s.Sync())
}

func TestFailureAtEveryDriverCall(t *testing.T) {
	emulate(t)
	report := emulator.Watch(t)
	// session returns the error of opening or using the card, and that of closing it.
	session := func(keep func(int, ...float64)) (working, closing error) {
		b, err := Open(0)
		if err != nil {
			return err, nil
		}
		return tour(b, keep), b.Close()
	}
	var want [][]float64
	if err := cmp.Or(session(func(_ int, values ...float64) { want = append(want, values) })); err != nil {
		t.Fatal(err)
	}
	calls, allocations := report().Calls, []int{}

	trial := func(call int) (failed string, err error) {
		t.Setenv("LENTO_EMULATOR_FAIL_AT", strconv.Itoa(call))
		working, closing := session(func(step int, values ...float64) {
			if !slices.Equal(values, want[step]) {
				t.Errorf("call %d: step %d gave %v and no error, want %v", call, step, values, want[step])
			}
		})
		r := report()
		// If Close cannot select the context for one release, that memory goes when the context does.
		if excused := working == nil && r.Failed == "cuCtxSetCurrent"; r.Contexts != 0 || r.Leaked > 0 && !excused {
			t.Errorf("call %d: %+v", call, r)
		}
		return strings.TrimSuffix(r.Failed, "_v2"), cmp.Or(working, closing)
	}
	for call := 1; call <= calls; call++ {
		failed, err := trial(call)
		wantError(t, err, failed+": unspecified launch failure (CUDA error 719)")
		if failed == "cuMemAlloc" {
			allocations = append(allocations, call)
		}
	}
	if len(allocations) == 0 {
		t.Fatalf("none of %d calls was an allocation", calls)
	}

	t.Setenv("LENTO_EMULATOR_FAIL_WITH", "2")
	for _, call := range allocations[1:] { // the first, for uploads, comes before there is a pool to empty
		if failed, err := trial(call); failed != "cuMemAlloc" || err != nil {
			t.Errorf("call %d: %s was out of memory once, and the retry gave %v", call, failed, err)
		}
	}
}

func TestFailuresStick(t *testing.T) {
	for name, c := range map[string]struct {
		provoke func(t *testing.T, s *backend.Scope)
		want    string
	}{
		"out of memory": {
			func(_ *testing.T, s *backend.Scope) { s.New(1<<10, 1<<10) },
			"allocating 8.0 MiB with 0.0 MiB in use: cuMemAlloc: out of memory",
		},
		"a matrix that is not finite": {
			func(t *testing.T, s *backend.Scope) {
				_, err := s.Eigen(s.Put(3, 3, []float64{1, 0, math.NaN(), 0, 1, 0, 0, 0, 1}), s.New(3, 1))
				if !errors.Is(err, tridiagonal.ErrNotFinite) {
					t.Errorf("Eigen returned %v", err)
				}
			},
			"not finite",
		},
		"a freed matrix": {
			func(_ *testing.T, s *backend.Scope) {
				m := s.New(2, 2)
				s.Free(m)
				s.Mirror(m)
			},
			"outside its memory",
		},
		"a matrix of another backend": {
			func(t *testing.T, s *backend.Scope) { s.Mirror(emulated(t, "DEVICES=2").New(2, 2)) },
			"another backend",
		},
	} {
		t.Run(name, func(t *testing.T) {
			emulate(t, "MEMORY_MIB=4", "DEVICES=2")
			b, err := Open(1)
			if err != nil {
				t.Fatal(err)
			}
			s := backend.NewScope(b)
			c.provoke(t, s)
			launches := b.Usage().Launches
			wantError(t, tour(s, func(step int, _ ...float64) { t.Errorf("step %d gave a result", step) }), c.want)
			if b.Usage().Launches != launches {
				t.Error("kernels were launched after the failure")
			}
			_ = b.Close() // it may repeat the failure
		})
	}
}
