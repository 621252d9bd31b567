package gpu

import (
	"testing"

	"github.com/lento/lento/backend/backendtest"
)

// These cases have the largest matrices, and with the small block they take several tiles of pairs.
func TestLargeDistances(t *testing.T) {
	d := emulated(t)
	d.info.Block = 1 << 11
	conform(t, d, cases(t, backendtest.Full, "PairSums/order 2, 1 of 38", "PairSums/order 64"))
}
