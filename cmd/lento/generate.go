package main

import (
	"cmp"
	"math"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/files/npz"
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
	var x *mat.Dense
	err := r.writeArchive(entries, func(w *npz.Writer) (err error) {
		r.progress.set("generating", 0)
		x, err = fill(w)
		return err
	})
	if err != nil {
		return result{}, err
	}
	rows, cols := x.Dims()
	return written(r, rows, cols), nil
}
