package main

import (
	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
)

func generateRhythmsCommand() *cli.Command {
	return &cli.Command{
		Name:      "rhythms",
		Usage:     "trials like those of EEG, in which each of two classes weakens one rhythm",
		ArgsUsage: "-o FILE.npz",
		Description: "Writes X, with 100 trials x 12 channels x 128 samples, and each trial's class y and run. X_test, y_test and\n" +
			"run_test hold five other runs. Class 0 weakens the source under channel 4, and class 1 that under channel 9.\n\n" +
			"Example:\n  lento generate rhythms -o eeg.npz",
		Flags:  []cli.Flag{outputFlag("write the data to `FILE.npz`")},
		Action: action(func(r *run) (result, error) { return r.generateWithoutArgs(lento.Rhythms{Seed: r.Uint64("seed")}) }),
	}
}

func generateTorsionsCommand() *cli.Command {
	return &cli.Command{
		Name:      "torsions",
		Usage:     "trajectories of two angles that jump between wells, and wrap around",
		ArgsUsage: "-o FILE.csv",
		Description: "Writes five trajectories of 20,000 rows, with the columns trajectory, phi and psi. The true timescales\n" +
			"are 100 rows for phi and 20 for psi.\n\nExample:\n  lento generate torsions -o torsions.csv",
		Flags:  []cli.Flag{outputFlag("write the table to `FILE.csv`")},
		Action: action(func(r *run) (result, error) { return r.generateWithoutArgs(lento.Torsions{Seed: r.Uint64("seed")}) }),
	}
}

func generatePlantCommand() *cli.Command {
	return &cli.Command{
		Name:      "plant",
		Usage:     "a log of five sensors of a cooled tank, with a fault or without",
		ArgsUsage: "-o FILE.csv",
		Description: "Writes 2,000 rows of a linear simulation with two controllers. Each seed gives another stretch of operation.\n\n" +
			"Example:\n  lento generate plant --seed 3 --onset 1001 -o march.csv",
		Flags: []cli.Flag{
			outputFlag("write the table to `FILE.csv`"),
			&cli.IntFlag{Name: "onset", DefaultText: "no fault", Usage: "make the cooling water warmer from `ROW` on"},
		},
		Action: action(func(r *run) (result, error) {
			return r.generateWithoutArgs(lento.Plant{Onset: r.Int("onset"), Seed: r.Uint64("seed")})
		}),
	}
}

func (r *run) generateWithoutArgs(g lento.Generator) (result, error) {
	if err := r.needArgs(0, 0); err != nil {
		return result{}, err
	}
	return r.generate(g)
}
