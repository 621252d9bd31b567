//go:build linux && cgo && (amd64 || arm64)

package narrow

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// One drawn value stands among others that fit both types, in the vectorised part of the loop or after it.
func TestOnlyValuesThatFitAreNarrowed(t *testing.T) {
	edges := []float64{
		0, math.Copysign(0, -1), 255, 256, -1, 0.5, 0x1p-149, 0x1p-150, 0x1p128, math.MaxFloat32, 0x1p52, -0x1p52, -0x1p51, 5e-324,
		math.Inf(1),
	}
	drawn := rapid.OneOf(rapid.SampledFrom(edges), rapid.Float64(),
		rapid.Map(rapid.Float32(), func(v float32) float64 { return float64(v) }),
		rapid.Map(rapid.IntRange(-300, 300), func(v int) float64 { return float64(v) }))
	rapid.Check(t, func(t *rapid.T) {
		const n = 37
		values, v, place := slices.Repeat([]float64{7}, n), drawn.Draw(t, "value"), rapid.IntRange(0, n-1).Draw(t, "place")
		values[place] = v
		bytes, floats := make([]uint8, n), make([]float32, n)
		fitsByte := v == math.Trunc(v) && v <= 255 && !math.Signbit(v)
		if ok := ToBytes(bytes, values); ok != fitsByte || ok && float64(bytes[place]) != v {
			t.Fatalf("%g became the byte %d, %t", v, bytes[place], ok)
		}
		if ok := ToFloat32(floats, values); ok != (float64(float32(v)) == v) || ok && floats[place] != float32(v) {
			t.Fatalf("%g became the float32 %g, %t", v, floats[place], ok)
		}
	})
}
