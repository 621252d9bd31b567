//go:build linux && cgo && (amd64 || arm64)

package narrow

/*
#cgo CFLAGS: -O3
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t bits_of(double value) {
	uint64_t bits;
	memcpy(&bits, &value, sizeof bits);
	return bits;
}

static int to_bytes(uint8_t *restrict dst, const double *restrict values, size_t count) {
	const double units = 0x1p52; // adding this leaves a value's integer part in the lowest bits
	uint64_t changed = 0, integers = 0;
	for (size_t i = 0; i < count; i++) {
		const double shifted = values[i] + units;
		const uint64_t integer = bits_of(shifted) ^ bits_of(units);
		dst[i] = integer;
		integers |= integer;
		changed |= bits_of(shifted - units) ^ bits_of(values[i]);
	}
	return changed == 0 && integers <= UINT8_MAX;
}

static int to_float32(float *restrict dst, const double *restrict values, size_t count) {
	uint64_t changed = 0;
	for (size_t i = 0; i < count; i++) {
		dst[i] = values[i];
		changed |= bits_of(dst[i]) ^ bits_of(values[i]);
	}
	return changed == 0;
}
*/
import "C"

// ToBytes converts at least one value into dst, and reports whether each would come back with the same bits.
func ToBytes(dst []uint8, values []float64) bool {
	dst = dst[:len(values)]
	return C.to_bytes((*C.uint8_t)(&dst[0]), (*C.double)(&values[0]), C.size_t(len(values))) != 0
}

// ToFloat32 is like [ToBytes].
func ToFloat32(dst []float32, values []float64) bool {
	dst = dst[:len(values)]
	return C.to_float32((*C.float)(&dst[0]), (*C.double)(&values[0]), C.size_t(len(values))) != 0
}
