package bench

import (
	"context"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/device"
	tm "github.com/lento/lento/internal/test/testmath"
)

func Example() {
	report, err := Run(context.Background(), Options{Only: []string{"syrk"}, Small: true, Backend: device.CPU})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Cases[0].Name, report.Cases[0].Size, len(report.Cases[0].Timings))
	// Output: syrk 100 x 70 1
}

func TestResultsThatDisagreeAreNotTimed(t *testing.T) {
	for _, wrong := range []float64{1.001, math.NaN()} {
		runs := 0
		d := definition{tolerance: 1e-8, prepare: func(context.Context, bool, uint64) (string, job, error) {
			return "", func(context.Context, *backend.Scope) func() (results, error) {
				runs++
				return func() (results, error) { return known(2, pick(runs == 1, wrong, 1)), nil }
			}, nil
		}}
		_, err := d.measure(t.Context(), Options{}, []device.Choice{device.CPU}, []Hardware{{Column: "cpu"}})
		if err == nil || !strings.Contains(err.Error(), "differ") || runs > 3 {
			t.Errorf("after %d runs the error is %v", runs, err)
		}
	}
}

func TestOperationsAreCounted(t *testing.T) {
	report, err := Run(t.Context(), Options{Only: []string{"gemm"}, Small: true, Backend: device.CPU})
	tm.Must(t, err)
	got := report.Cases[0].Timings["cpu"]
	tm.Near(t, "operations and bytes", []float64{got.GFLOPS * 1e9 * got.Median, float64(got.Peak)}, []float64{2 * 70 * 70 * 70, 2 * 8 * 70 * 70}, 1e-3)
}

func TestTheLongCaseRunsOnlyByNameOrOnAGPU(t *testing.T) {
	large := definitions[slices.IndexFunc(definitions, definition.isLong)]
	for _, c := range []struct {
		only         []string
		hasGPU, want bool
	}{{nil, false, false}, {nil, true, true}, {[]string{"sfa"}, true, false}, {[]string{"sfa-large"}, false, true}} {
		if got := (Options{Only: c.only}).selects(large, c.hasGPU); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}

// BenchmarkCase runs the suite's cases on the CPU for Go's profiler and for benchstat.
func BenchmarkCase(b *testing.B) {
	for _, d := range definitions {
		if d.isLong() {
			continue
		}
		b.Run(d.name, func(b *testing.B) {
			_, j, err := d.prepare(b.Context(), false, 0)
			tm.Must(b, err)
			s := tm.Scope(b)
			for b.Loop() {
				_, err := j.run(b.Context(), s, nil)
				tm.Must(b, err)
			}
		})
	}
}
