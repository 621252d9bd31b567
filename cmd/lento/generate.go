package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/heuristics"
)

func generateCommand() *cli.Command {
	return &cli.Command{
		Name:  "generate",
		Usage: "write one of the papers' data sets, or one for the manual's guides",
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
					&cli.Float64Flag{Name: "sigma", Value: lento.DefaultSigma, Usage: "add noise of deviation `S`"},
				},
				Action: action(runGenerateCosines),
			},
			generateSpeedCommand(), generateDisparityCommand(), generateMotion3DCommand(), generatePositionCommand(),
			generateRhythmsCommand(), generateTorsionsCommand(), generatePlantCommand(),
		},
	}
}

func runGenerateCosines(r *run) (result, error) {
	if err := cmp.Or(r.atLeast(2, "samples"), r.atLeast(1, "dim"), r.needArgs(0, 0)); err != nil {
		return result{}, err
	}
	return r.generate(lento.Cosines{Samples: r.Int("samples"), Dim: r.Int("dim"), Sigma: new(r.Float64("sigma")), Seed: r.Uint64("seed")})
}

func (r *run) generate(g lento.Generator) (result, error) {
	if err := r.needOutput(); err != nil {
		return result{}, err
	}
	generated, err := lento.Generate(r.ctx, g, r.settings)
	if err != nil {
		return result{}, err
	}
	return r.written(generated.Size, generated.Outcome), nil
}
