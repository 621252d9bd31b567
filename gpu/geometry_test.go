package gpu

import (
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/backend/backendtest"
)

// These cases have the largest matrices, and with the small block they take several tiles of pairs.
func TestLargeDistances(t *testing.T) {
	d := emulated(t)
	d.info.Block = 1 << 11
	conform(t, d, cases(t, backendtest.Full, "PairSums/order 2, 1 of 38", "PairSums/order 64"))
}

// The emulator runs blocks and lanes in another order each time.
func TestDistancesAreRepeatable(t *testing.T) {
	b := backend.Checked(emulated(t))
	for _, c := range cases(t, backendtest.Small, "PairSums/order 3", "PairSums/twins of order 3") {
		first, err := c.Digest(b)
		if second, again := c.Digest(b); err != nil || again != nil || second != first {
			t.Errorf("%s: a second run gave other bits (errors: %v, %v)", c.Name, err, again)
		}
	}
}
