package monitor

import (
	"math/rand/v2"
	"testing"

	tm "github.com/lento/lento/internal/test/testmath"
)

func TestTailKeepsHighQuantilesExact(t *testing.T) {
	const n, keep = 1001, 13
	shuffled := rand.New(rand.NewPCG(1, 1)).Perm(n)
	for name, value := range map[string]func(int) int{
		"rising": func(i int) int { return i }, "falling": func(i int) int { return n - 1 - i },
		"shuffled": func(i int) int { return shuffled[i] },
	} {
		var seen tail
		for i := range n {
			seen.add(float64(value(i)), keep)
		}
		tm.Near(t, name, []float64{seen.quantile(0.9895), seen.quantile(1)}, []float64{989.5, 1000}, 1e-12)
		if len(seen.largest) >= 2*keep {
			t.Errorf("%s: %d values are kept", name, len(seen.largest))
		}
	}
}
