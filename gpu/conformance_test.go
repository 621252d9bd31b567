package gpu

import (
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/backend/backendtest"
	"github.com/lento/lento/internal/test/emulator"
)

// emulate shapes the emulated machine by settings such as "CAPABILITY=7.5".
func emulate(t *testing.T, settings ...string) {
	t.Helper()
	emulator.Load(t)
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv("LENTO_EMULATOR_"+name, value)
	}
}

// emulated opens an emulated card, which must close without an error or a leak.
func emulated(t *testing.T, settings ...string) *device {
	t.Helper()
	emulate(t, settings...)
	report := emulator.Watch(t)
	d, err := open(0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
		if r := report(); r.Contexts != 0 || r.Leaked != 0 {
			t.Errorf("after Close: %+v", r)
		}
	})
	return d
}

// cases returns those whose names start with one of the prefixes.
func cases(t *testing.T, size backendtest.Size, prefixes ...string) []backendtest.Case {
	t.Helper()
	all := backendtest.Cases(size)
	var chosen []backendtest.Case
	for _, prefix := range prefixes {
		before := len(chosen)
		for _, c := range all {
			if strings.HasPrefix(c.Name, prefix) {
				chosen = append(chosen, c)
			}
		}
		if len(chosen) == before {
			t.Fatalf("no case starts with %q", prefix)
		}
	}
	return chosen
}

// conform runs the cases, and checks that they give all scratch back.
func conform(t *testing.T, d *device, chosen []backendtest.Case) {
	t.Helper()
	for _, c := range chosen {
		if err := c.Run(backend.Checked(d)); err != nil {
			t.Errorf("%s: %v", c.Name, err)
		}
		if d.err != nil {
			return
		}
	}
	tables := len(d.terms)
	if d.stairs.N > 0 {
		tables += 2
	}
	if len(d.pool.lent) != tables {
		t.Errorf("%d allocations are in use, and only %d are tables of terms", len(d.pool.lent), tables)
	}
}

var products = []string{"Gemm", "Gram", "QuadraticGram", "QuarticForm"}

func TestConformance(t *testing.T) {
	t.Run("tensor cores", func(t *testing.T) {
		conform(t, emulated(t, "CAPABILITY=9.0"), backendtest.Cases(backendtest.Small))
	})
	t.Run("residues", func(t *testing.T) { conform(t, throughResidues(t), backendtest.Cases(backendtest.Small)) })
	t.Run("plain", func(t *testing.T) {
		conform(t, emulated(t, "CAPABILITY=7.0", "MULTIPROCESSORS=40"), backendtest.Cases(backendtest.Small))
	})
}

// The planner would not choose every kernel for every small shape.
func TestEveryTiling(t *testing.T) {
	for _, only := range slices.Concat(tensorTilings, plainTilings) {
		t.Run(only.kernel, func(t *testing.T) {
			d := emulated(t, "CAPABILITY=8.0", "MULTIPROCESSORS=108")
			d.tilings = []tiling{only}
			conform(t, d, cases(t, backendtest.Small, products...))
		})
	}
}

// These cases reach the branches that small ones miss: halved triangles, reductions by several blocks, runs of rows,
// tiles of pairs, and more members than a grid has layers.
func TestLargeCases(t *testing.T) {
	conform(t, emulated(t), cases(t, backendtest.Full,
		"Solve/530x12", "Solve/131x301", "Eigen/130 of 130 repeated", "QuadraticGram/515x25", "QuarticForm/515x25",
		"PairDistances/1 of 300", "PairDistances/2 of 3 classes of order 64", "Gemm/batch [70000 2 2 2] shared=true",
		"Upload/70001x3"))
}

// The emulator runs blocks, warps and lanes in another order each time.
func TestResultsAreRepeatable(t *testing.T) {
	b := backend.Checked(emulated(t, "MULTIPROCESSORS=132"))
	for _, c := range cases(t, backendtest.Small,
		"Gram/1100x5", "Gemm/8x4x1100", "RowDots/3x261", "PivotedCholesky/67", "Eigen/33", "PairDistances/2 of 19") {
		first, err := c.Digest(b)
		if err != nil {
			t.Fatalf("%s: %v", c.Name, err)
		}
		if second, err := c.Digest(b); err != nil || second != first {
			t.Errorf("%s: a second run gave other bits (error: %v)", c.Name, err)
		}
	}
}
