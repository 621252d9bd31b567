package dataset

import (
	"fmt"
	"math"
	"testing"
)

// A column that counts up looks like a time, of which a scan reads only a sample.
func TestWeightsThatCountUp(t *testing.T) {
	const rows = 1500
	name := csv(t, series("time,x\n", rows, func(i int) string { return fmt.Sprintf("%d,%v", i+1, math.Sin(float64(i))) }))
	for _, opt := range []Options{{RowWeights: "time"}, {LogWeights: "time"}} {
		opt.Paired = true
		s, err := Open(t.Context(), []string{name}, opt)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = s.Close() })
		weights := 0
		err = s.Scan(t.Context(), func(b Block) error {
			weights += len(b.LogWeights)
			return nil
		})
		if err != nil || weights != rows {
			t.Errorf("%d of %d rows have a weight: %v", weights, rows, err)
		}
	}
}
