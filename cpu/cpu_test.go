package cpu_test

import (
	"math"
	"os"
	"strings"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/backend/backendtest"
	"github.com/lento/lento/cpu"
)

func open(t testing.TB, opt cpu.Options) backend.Backend {
	b := cpu.New(opt)
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Error(err)
		}
	})
	return b
}

func TestConformance(t *testing.T) {
	size := backendtest.Full
	if testing.Short() {
		size = backendtest.Small
	}
	for _, c := range backendtest.Cases(size) {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			if err := c.Run(open(t, cpu.Options{Portable: true})); err != nil {
				t.Errorf("portable: %v", err)
			}
			one, err := c.Digest(open(t, cpu.Options{Threads: 1}))
			if err != nil {
				t.Fatal(err)
			}
			if five, err := c.Digest(open(t, cpu.Options{Threads: 5})); err != nil || five != one {
				t.Errorf("five threads gave other bytes than one (error: %v)", err)
			}
		})
	}
}

func TestAssemblyRunsWhereItShould(t *testing.T) {
	flags, _ := os.ReadFile("/proc/cpuinfo")
	want := hasAssembly && strings.Contains(string(flags), " avx2") && strings.Contains(string(flags), " fma")
	if detail := open(t, cpu.Options{}).Info().Detail; want && !strings.Contains(detail, "AVX2") {
		t.Errorf("the processor has AVX2 and FMA, but the backend uses %s", detail)
	}
	if detail := open(t, cpu.Options{Portable: true}).Info().Detail; !strings.Contains(detail, "portable") {
		t.Errorf("asked for the portable loops, the backend uses %s", detail)
	}
}

func TestFailuresStick(t *testing.T) {
	for want, fail := range map[string]func(s *backend.Scope){
		"out of memory": func(s *backend.Scope) { backend.Zero(s, s.New(1<<24, 1<<24)) },
		"not finite":    func(s *backend.Scope) { _, _ = s.Eigen(s.Put(2, 2, []float64{1, math.NaN(), 0, 1}), s.New(2, 1)) },
		"operand 3":     func(s *backend.Scope) { s.Gemm(1, s.New(2, 3), s.New(4, 2), 0, s.New(2, 2)) },
		"not dense":     func(s *backend.Scope) { backend.Zero(s, s.New(2, 3).T()) },
		"out of range":  func(s *backend.Scope) { s.Select(s.New(1, 2), s.New(2, 2), []int{2}, nil) },
		"outside its memory": func(s *backend.Scope) {
			freed := s.New(600, 600)
			s.Free(freed)
			backend.Zero(s, freed)
		},
	} {
		s := backend.NewScope(open(t, cpu.Options{}))
		good := s.PutRow(1)
		fail(s)
		if _, err := backend.Values(s, good); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error that says %q", err, want)
		}
		s.Release()
		if s.Usage().Live != 0 {
			t.Errorf("after %q, %d bytes are still held", want, s.Usage().Live)
		}
	}
}
