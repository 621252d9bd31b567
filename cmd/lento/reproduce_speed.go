package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
)

func reproduceSpeedCommand() *cli.Command {
	return &cli.Command{
		Name:  "speed",
		Usage: "the SQFA paper's Tables 1 and 2: estimating the speed of videos",
		Description: "Compares PCA, factor analysis, kernel PCA, AMA-Gauss and SQFA with 4 filters and a noise of 0.001.\n" +
			"The paper's videos are not available, so these are generated, as by 'generate speed'.\n\n" +
			"Example:\n  lento reproduce speed --seed 3",
		Flags:  append(stimulusFlags(), kernelRowsFlag()),
		Action: action(runReproduceSpeed),
	}
}

func runReproduceSpeed(r *run) (result, error) {
	photos, err := r.photos()
	if err := cmp.Or(err, r.atLeast(2, "per-class", "kernel-rows"), r.atLeast(1, "test-per-class")); err != nil {
		return result{}, err
	}
	t := lento.SpeedTask{PhotoFiles: photos}
	t.PerClass, t.TestPerClass = r.Int("per-class"), r.Int("test-per-class")
	t.Seed, t.KernelRows = r.Uint64("seed"), r.Int("kernel-rows")
	reproduced, err := lento.ReproduceSpeed(r.ctx, t, r.settings)
	if err != nil {
		return result{}, err
	}
	return tabulatedResult(reproduced, reproduced.Outcome), nil
}
