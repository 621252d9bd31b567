package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	tm "github.com/lento/lento/internal/test/testmath"
)

// The values are deeptime's.
func TestTICAOnAlanineDipeptide(t *testing.T) {
	t.Parallel()
	files, want := shared(t, "md/ala2_dihedrals_*.npy"), []float64{0.99132485, 0.95059084, 0.66383023}
	all := mustRun(t, append([]string{"sfa", "timescales", "--lags=1,10,100", "--features=1"}, files...)...)
	tm.Near(t, "eigenvalues", all.numbers("eigenvalues"), want, 1e-8)
	for i, lag := range []float64{1, 10, 100} {
		out, _ := fit(t, "sfa", files, fmt.Sprint("--tica --features 1 --lag ", lag))
		tm.Near(t, "eigenvalue", out.numbers("eigenvalues"), want[i:i+1], 1e-8)
		time := -lag / math.Log(want[i])
		tm.Near(t, "timescale", append(out.numbers("timescales"), all.numbers("timescales")[i]), []float64{time, time}, 1e-4)
	}
}

func TestMoreTrajectoriesThanOpenFiles(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("there is no shell to set the limit")
	}
	dir, pairs := t.TempDir(), 0
	for i := range 2000 {
		var text strings.Builder
		for row := range 3 + i%17 {
			fmt.Fprintf(&text, "%.4f,%.4f\n", math.Sin(float64(i+row)/5), math.Cos(float64(i*row)))
		}
		pairs += max(0, 3+i%17-5)
		tm.Must(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".csv")), []byte(text.String()), 0o600))
	}
	var outs [2]object
	for i, args := range []string{"fit --tica --lag 5 -o m.npz", "timescales --lags 5,9"} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -n 256; exec lento sfa "+args+" *.csv --columns 1,2 --json")
		cmd.Dir = dir
		out, err := cmd.Output()
		tm.Must(t, err)
		tm.Must(t, json.Unmarshal(out, &outs[i]))
	}
	tm.Near(t, "pairs", outs[0].numbers("pairs"), []float64{float64(pairs)}, 0)
	tm.Near(t, "eigenvalues", outs[0].numbers("eigenvalues"), outs[1].numbers("eigenvalues")[:2], 1e-12)
}
