package geometry_test

import (
	"math"
	"strings"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/internal/numerics/geometry"
)

// Package backendtest holds each distance against its definition and its finite differences, on every backend.

func open(t *testing.T) *backend.Scope {
	b := cpu.New(cpu.Options{})
	t.Cleanup(func() { _ = b.Close() })
	return backend.NewScope(b)
}

// Half of the 1,000 classes are N(0, 1) and half are N(1, 4), so 500 x 500 pairs lie at one known distance.
func TestManyClasses(t *testing.T) {
	const q = 1000
	bhattacharyya := 0.4/8 + math.Log(2.5/2)/2
	high := (6 + math.Sqrt(20)) / 2 // of the eigenvalues of [5 1; 1 1], whose product is 4
	for distance, want := range map[geometry.Distance]float64{
		geometry.AffineInvariant: math.Log(5),
		geometry.LogEuclidean:    math.Log(5),
		geometry.FisherRao:       math.Hypot(math.Log(high), math.Log(4/high)) / math.Sqrt2,
		geometry.Bhattacharyya:   bhattacharyya,
		geometry.Hellinger:       math.Sqrt(1 - math.Exp(-bhattacharyya)),
		geometry.Mahalanobis:     math.Sqrt(0.4),
	} {
		s, psi, means := open(t), make([]float64, q), make([]float64, q)
		for i := range q {
			psi[i], means[i] = float64(1+i%2*4), float64(i%2)
		}
		p := backend.Pairs{
			Psi: s.PutRow(psi...), Means: s.PutRow(means...),
			Sums: s.New(1, 1), Grad: s.New(1, q), MeansGrad: s.New(1, q),
		}
		geometry.Sum(s, distance, p)
		if got, err := backend.Values(s, p.Sums); err != nil || !(math.Abs(got[0]/(q*q/4*want)-1) < 1e-12) {
			t.Errorf("%s: got %v, %v, want %v", distance, got, err, q*q/4*want)
		}
	}
}

func TestWrongOperandsFail(t *testing.T) {
	for _, distance := range append(geometry.Distances(), "cosine") {
		for name, spoil := range map[string]func(*backend.Pairs){
			"no classes":  func(p *backend.Pairs) { p.Psi = backend.Matrix{} },
			"not square":  func(p *backend.Pairs) { p.Psi = p.Psi.ColRange(0, 3) },
			"no gradient": func(p *backend.Pairs) { p.Grad = backend.Matrix{} },
			"no means":    func(p *backend.Pairs) { p.Means = backend.Matrix{} },
			"weights":     func(p *backend.Pairs) { p.Weights = p.Sums },
			"table":       func(p *backend.Pairs) { p.Table = p.Sums },
		} {
			s := open(t)
			p := backend.Pairs{
				Psi: s.New(2, 4), Means: s.New(2, 2), Noise: 1,
				Sums: s.New(1, 1), Grad: s.New(2, 4), MeansGrad: s.New(2, 2),
			}
			spoil(&p)
			geometry.Sum(s, distance, p)
			if err, harmless := s.Sync(), name == "no means" && !distance.UsesMeans(); (err == nil) != harmless {
				t.Errorf("%s, %s: got the error %v", distance, name, err)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	if err := geometry.Hellinger.Check(); err != nil {
		t.Error(err)
	}
	if err := geometry.Distance("cosine").Check(); err == nil || !strings.Contains(err.Error(), "fisher-rao") {
		t.Errorf("got %v, want an error that lists the distances", err)
	}
}
