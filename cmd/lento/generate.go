package main

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/hostmem"
	"github.com/lento/lento/internal/npz"
	"github.com/lento/lento/internal/safefile"
	"github.com/lento/lento/task"
)

func generateCommand() *cli.Command {
	return &cli.Command{
		Name:  "generate",
		Usage: "write one of the papers' data sets",
		Subcommands: []*cli.Command{
			{
				Name:      "cosines",
				Usage:     "noisy cosines of rising frequency, the model of an SFA node's inputs",
				ArgsUsage: "-o FILE.npz",
				Description: "Writes X, and X_test with the same times and fresh noise.\n\n" +
					"Example:\n  lento generate cosines --dim 20 -o cosines.npz",
				Flags: []cli.Flag{
					outputFlag("write the data to `FILE.npz`"),
					&cli.IntFlag{Name: "samples", Value: heuristics.DefaultSamples, Usage: "make `N` rows"},
					&cli.IntFlag{Name: "dim", Value: heuristics.DefaultDim, Usage: "make `N` columns"},
					&cli.Float64Flag{Name: "sigma", Value: 0.5, Usage: "add noise of deviation `S`"},
				},
				Action: action(runGenerateCosines),
			},
			generateSpeedCommand(), generateDisparityCommand(), generateMotion3DCommand(), generatePositionCommand(),
		},
	}
}

func runGenerateCosines(r *run) (result, error) {
	rows, cols, sigma := r.Int("samples"), r.Int("dim"), r.Float64("sigma")
	if err := cmp.Or(atLeast(r.Context, 2, "samples"), atLeast(r.Context, 1, "dim")); err != nil {
		return result{}, err
	}
	if !(sigma >= 0 && sigma < math.Sqrt(math.MaxFloat64)) {
		return result{}, usagef("--sigma must be finite and not negative")
	}
	return generate(r, 3*float64(rows)*float64(cols), func(w *npz.Writer) (*mat.Dense, error) {
		c := task.Harmonics(rows, cols)
		x := task.Noisy(c, sigma, r.Uint64("seed"), 0)
		return x, cmp.Or(writeMatrix(w, "X", x), writeMatrix(w, "X_test", task.Noisy(c, sigma, r.Uint64("seed"), 1)))
	})
}

func writeMatrix(w *npz.Writer, name string, x *mat.Dense) error {
	raw := x.RawMatrix()
	return w.Floats(name, []int{raw.Rows, raw.Cols}, raw.Data)
}

// generate writes an archive. fill holds about the given number of entries in memory, and returns the training rows.
func generate(r *run, entries float64, fill func(*npz.Writer) (*mat.Dense, error)) (result, error) {
	if err := cmp.Or(onlyPhotos(r), r.needOutput()); err != nil {
		return result{}, err
	}
	if ending := strings.ToLower(filepath.Ext(r.String("output"))); ending == ".npy" || ending == ".csv" {
		return result{}, usagef("the output is an archive of several arrays: name it .npz, not %s", ending)
	}
	if err := cmp.Or(r.onHost(), roomFor(entries)); err != nil {
		return result{}, err
	}
	file, err := safefile.Create(r.String("output"))
	if err != nil {
		return result{}, err
	}
	defer file.Abort()
	r.progress.set("generating", 0)
	w := npz.NewWriter(file)
	x, err := fill(w)
	if err := cmp.Or(err, w.Close()); err != nil {
		return result{}, err
	}
	if err := r.commit(func(string) error { return file.Commit() }); err != nil {
		return result{}, err
	}
	rows, cols := x.Dims()
	return written(r, rows, cols), nil
}

// roomFor refuses to hold more numbers than memory can.
func roomFor(entries float64) error {
	if need, memory := 8*entries, float64(hostmem.Available()); need > memory {
		return fmt.Errorf("out of memory: this much data needs %s where %s is available", hostmem.Format(need), hostmem.Format(memory))
	}
	return nil
}
