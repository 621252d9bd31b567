package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/internal/numerics/geometry"
)

// BenchmarkDistances reports what a pair of 41 classes costs on one thread.
func BenchmarkDistances(b *testing.B) {
	const q = 41
	for _, distance := range geometry.Distances() {
		for _, m := range []int{4, 9, 16, 32, 64} {
			b.Run(fmt.Sprintf("%s/%d", distance, m), func(b *testing.B) {
				s, rng := backend.NewScope(open(b, cpu.Options{Threads: 1})), rand.New(rand.NewPCG(1, 2))
				p := backend.Pairs{
					Psi: s.New(m, q*m), Means: s.New(m, q), Noise: 0.01, Squared: true,
					Sums: s.New(1, 1), Grad: s.New(m, q*m), MeansGrad: s.New(m, q),
				}
				for class := range q {
					data := make([]float64, 2*m*m)
					for i := range data {
						data[i] = rng.NormFloat64()
					}
					x := s.Put(m, 2*m, data)
					s.Gemm(0.5/float64(m), x, x.T(), 0, p.Psi.Abreast(q).Member(class))
					s.Combine(p.Means.ColRange(class, class+1), 0.5/float64(m), x.ColRange(0, 1), 0, backend.Matrix{})
				}
				for b.Loop() {
					geometry.Sum(s, distance, p)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/(q*(q-1)/2), "ns/pair")
			})
		}
	}
}
