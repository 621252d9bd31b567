//go:build !purego

package simd

func (avx2) Raise(top, x []float64) { raiseAVX2(top, x[:len(top)]) }

func (avx2) Exp(x, top, sum []float64) { expAVX2(x, top[:len(x)], sum[:len(x)], LeastExponent) }
