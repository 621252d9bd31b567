package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
)

// These tests run nvcc's own output: the PTX of the committed fatbin, in the checked emulator.

var onPTX = emulator.Variant{PTX: true}

func TestScriptsOnThePTX(t *testing.T) {
	runScripts(t, filepath.Join("testdata", "ptx"), "LD_LIBRARY_PATH="+onPTX.Dir(t))
}

func TestMainJobsOnThePTX(t *testing.T) {
	library := onPTX.Dir(t)
	for _, c := range []struct {
		name, command, files, flags string
		key                         string
		tolerance                   float64
		reference                   []float64 // computed with NumPy
	}{
		{"heuristics", "heuristics", "", "--samples 300 --dim 6", "expansions", 1e-8, nil},
		{"dihedrals", "sfa fit", "md/ala2_dihedrals_0.npy", "--expansion qexp", "delta", 1e-8, nil},
		{"distances", "sfa fit", "md/ala2_distances_0.npy", "--expansion qexp --columns 1-18 --rows 1-2000", "delta", 1e-8, nil},
		{
			"Tennessee Eastman", "sfa fit", "tep/d00.dat", "--transpose --columns 1-22,42-52 --delays 2 --features 3", "delta", 1e-8,
			[]float64{0.00305319, 0.01026590, 0.01531403},
		},
		{
			"digits", "sqfa fit", "labelled/optdigits.tra", "--labels last --filters 9 --noise 10", "objective", 1e-6,
			[]float64{1580.678375},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			args := strings.Fields(c.command + " " + c.flags)
			if c.files != "" {
				args = slices.Concat(args, shared(t, c.files), []string{"-o", filepath.Join(t.TempDir(), "model.npz")})
			}
			want := mustRun(t, append(args, "--backend=cpu")...).numbers(c.key, "rank")
			t.Setenv("LD_LIBRARY_PATH", library)
			for products, capability := range map[string]string{"float64": "9.0", "int8": "8.9"} {
				t.Setenv("LENTO_GPU_PRODUCTS", products)
				t.Setenv("LENTO_EMULATOR_CAPABILITY", capability)
				got := mustRun(t, append(args, "--backend=gpu")...)
				if got["products"] != products {
					t.Errorf("the products are %v, want %s", got["products"], products)
				}
				tm.Near(t, products, got.numbers(c.key, "rank"), want, c.tolerance)
				if c.reference != nil {
					tm.Near(t, products+" against the reference", got.numbers(c.key), c.reference, c.tolerance)
				}
			}
		})
	}
}
