package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/experiment"
)

func reproducePositionCommand() *cli.Command {
	return &cli.Command{
		Name:  "position",
		Usage: "the last three rows of the SFA paper's Table II: a network learns where a face is",
		Description: "Trains the network 'pairs' with each expansion on the images of 'lento generate position'.\n\n" +
			"Example:\n  lento reproduce position --faces portraits/ --expansion qexp/q2 --expansion 0.8exp",
		Flags:  positionFlags(expansionsFlag("the six that the paper tried")),
		Action: action(runReproducePosition),
	}
}

func reproduceScoreCommand() *cli.Command {
	return &cli.Command{
		Name:  "score",
		Usage: "measure how well the heuristics' score predicts the error on the position task",
		Description: "Runs 'lento heuristics' and 'lento reproduce position' on the same expansions.\n\n" +
			"Example:\n  lento reproduce score --faces portraits/ --backgrounds scenes/ --repeats 3",
		Flags:  withSimulationFlags(positionFlags(expansionsFlag("twelve that had no part in choosing the score"))...),
		Action: action(runReproduceScore),
	}
}

func positionFlags(flags ...cli.Flag) []cli.Flag {
	return append(append(append(flags, pictureFlags()...), imageCountFlags()...),
		&cli.IntFlag{Name: "repeats", Value: 1, Usage: "take the median of `N` runs of the position task, with seeds that count up"})
}

// positionTask reads positionFlags, for a command that takes no arguments.
func (r *run) positionTask() (t lento.PositionTask, err error) {
	t.PositionOptions = experiment.PositionOptions{
		Images: r.Int("images"), TestImages: r.Int("test-images"), Repeats: r.Int("repeats"), Seed: r.Uint64("seed"),
	}
	t.Expansions, err = r.expansions()
	errPictures := readPictureFlags(r, &t.PictureFiles)
	return t, cmp.Or(r.needArgs(0, 0), err, errPictures,
		r.atLeast(experiment.MinImages, "images"), r.atLeast(2, "test-images"), r.atLeast(1, "repeats"))
}

func runReproducePosition(r *run) (result, error) {
	t, err := r.positionTask()
	if err != nil {
		return result{}, err
	}
	reproduced, err := lento.ReproducePosition(r.ctx, t, r.settings)
	if err != nil {
		return result{}, err
	}
	return tabulatedResult(reproduced, reproduced.Outcome), nil
}

func runReproduceScore(r *run) (result, error) {
	simulation, errSimulation := r.simulation()
	t, err := r.positionTask()
	if err := cmp.Or(errSimulation, err); err != nil {
		return result{}, err
	}
	reproduced, err := lento.ReproduceScore(r.ctx, t, simulation, r.settings)
	if err != nil {
		return result{}, err
	}
	return tabulatedResult(reproduced, reproduced.Outcome), nil
}
