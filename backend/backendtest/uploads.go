package backendtest

import "math"

// narrowUploads has values that a backend may send in fewer than 8 bytes, and runs of them that end with one that it may not.
func (s *suite) narrowUploads() {
	kinds := []struct {
		name  string
		value func(i int) float64
	}{
		{"bytes", func(i int) float64 { return float64(i * 7 % 256) }},
		{"float32", func(i int) float64 { return float64(float32(math.Sin(float64(i)))) }},
	}
	for _, n := range sized(s, []int{9001}, []int{3000001}) {
		for _, kind := range kinds {
			for _, last := range []float64{1, 256, -1, math.Copysign(0, -1), 0.1, 1e300} {
				s.add(func(t *trial) {
					want := build(1, n, func(_, i int) float64 { return kind.value(i) })
					want.Set(0, n-1, last)
					got := t.get(t.PutDense(want))
					t.near("values", got, want, 0)
					if math.Signbit(got.At(0, n-1)) != math.Signbit(last) {
						t.failf("the last value has lost its sign")
					}
				}, "Upload/%d %s and %g", n, kind.name, last)
			}
		}
	}
}
