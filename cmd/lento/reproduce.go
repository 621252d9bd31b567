package main

import (
	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
)

func reproduceCommand() *cli.Command {
	return &cli.Command{
		Name:  "reproduce",
		Usage: "rerun one of the papers' experiments, and print its results beside theirs",
		Subcommands: []*cli.Command{
			reproduceExpansionsCommand(), reproducePositionCommand(), reproduceScoreCommand(),
			reproduceSpeedCommand(),
		},
	}
}

func reproduceExpansionsCommand() *cli.Command {
	return &cli.Command{
		Name:  "expansions",
		Usage: "the rows P1 to Oamp of the SFA paper's Table II",
		Description: "Evaluates the paper's nine expansions on its simulated data: 10,000 samples of 60 noisy cosines.\n\n" +
			"Example:\n  lento reproduce expansions --seed 3",
		Action: action(runReproduceExpansions),
	}
}

func runReproduceExpansions(r *run) (result, error) {
	if err := r.needArgs(0, 0); err != nil {
		return result{}, err
	}
	reproduced, err := lento.ReproduceExpansions(r.ctx, r.Uint64("seed"), r.settings)
	if err != nil {
		return result{}, err
	}
	return tabulatedResult(reproduced, reproduced.Outcome), nil
}
