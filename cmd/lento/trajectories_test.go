package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tm "github.com/lento/lento/internal/test/testmath"
)

func TestAnglesOfAlanineDipeptide(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"ala2_4col", "ala2_swapped"} {
		file := shared(t, "plumed/"+name+".COLVAR")
		out, _ := fit(t, "sfa", file, "--tica --columns phi,psi --angles phi,psi")
		tm.Near(t, name, out.numbers("eigenvalues"), []float64{0.90129386, 0.23480448, -0.14520748, -0.32807500}, 1e-8)
		if got := fmt.Sprint(out["warnings"]); strings.Contains(got, "angle") {
			t.Errorf("with --angles the warnings are %s", got)
		}
		out, _ = fit(t, "sfa", file, "--tica --columns phi,psi")
		if got := fmt.Sprint(out["warnings"]); !strings.Contains(got, "--angles phi,psi") {
			t.Errorf("without --angles the warnings are %s", got)
		}
	}
}

// The eigenvalues are deeptime's.
func TestWeightsOfABiasedRun(t *testing.T) {
	t.Parallel()
	const flags = "--tica --columns p.x,p.y --log-weights opes.bias"
	file, want := shared(t, "plumed/muller_opes.COLVAR"), []float64{0.86055994, 0.12088107}
	out, _ := fit(t, "sfa", file, flags)
	tm.Near(t, "from the rows", out.numbers("eigenvalues"), want, 1e-8)
	var shares []string
	for _, shard := range []string{"1/3", "2/3", "3/3"} {
		shares = append(shares, filepath.Join(t.TempDir(), "share.npz"))
		mustRun(t, slices.Concat([]string{"stats", "sfa", "--shard", shard, "-o", shares[len(shares)-1]}, file, strings.Fields(flags))...)
	}
	out, _ = fit(t, "sfa", append([]string{"--stats"}, shares...), "")
	tm.Near(t, "from statistics", out.numbers("eigenvalues"), want, 1e-8)
}
