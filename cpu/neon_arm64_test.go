//go:build !purego

package cpu_test

import (
	"strings"
	"testing"

	"github.com/lento/lento/cpu"
)

func TestNEONRunsOnArm(t *testing.T) {
	if detail := open(t, cpu.Options{}).Info().Detail; !strings.Contains(detail, "NEON") {
		t.Errorf("every arm64 processor has NEON, but the backend uses %s", detail)
	}
}
