//go:build !(amd64 || arm64) || purego

package simd

// Best returns the fastest loops that this machine runs.
func Best() Kernels { return Portable{} }
