//go:build !linux

package hostmem

// Alloc returns n zeros and a function that releases them, after which they must not be touched.
func Alloc(n int) (data []float64, release func() error, err error) {
	return make([]float64, n), func() error { return nil }, nil
}
