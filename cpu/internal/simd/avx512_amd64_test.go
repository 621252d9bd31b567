//go:build !purego

package simd

import (
	"testing"

	"golang.org/x/sys/cpu"
)

type dropsAColumn struct{ Portable }

func (d dropsAColumn) Multiply(s *Strip) {
	s.Cols--
	d.Portable.Multiply(s)
}

func TestAVX512IsUsedOnlyIfItPassesItsCheck(t *testing.T) {
	if multipliesLikePortable(dropsAColumn{}) {
		t.Error("a wrong product passed the check")
	}
	if _, wide := Best().(avx512); wide != cpu.X86.HasAVX512F {
		t.Errorf("AVX-512 is %t on this processor, but the loops are %s", cpu.X86.HasAVX512F, Best().Name())
	}
}
