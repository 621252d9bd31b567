package parallel

import (
	"math"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestRangesCoverEachIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 1000} {
		visits := make([]int, n)
		Ranges(n, 7, func(from, to int) {
			for i := from; i < to; i++ {
				visits[i]++
			}
		})
		if !slices.Equal(visits, slices.Repeat([]int{1}, n)) {
			t.Errorf("of %d: %v", n, visits)
		}
	}
}

// The clock is synctest's, so nothing here is timed.
func TestSerialShareIsAmdahls(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	synctest.Test(t, func(t *testing.T) {
		got := SerialShare(func() {
			time.Sleep(2 * time.Second)
			Each(8, func(int) { time.Sleep(time.Second) })
		})
		if math.Abs(got-0.2) > 1e-12 {
			t.Errorf("2 s of 10 were serial, but the share is %g", got)
		}
	})
}
