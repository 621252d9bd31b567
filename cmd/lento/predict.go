package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
)

func predictCommand() *cli.Command {
	return &cli.Command{
		Name:      "predict",
		Usage:     "estimate each row's class or value with a model that was fitted to labels",
		ArgsUsage: "MODEL DATA... -o OUT",
		Description: "Writes the most probable class, or the posterior mean of a quantity. OUT has a row for each row of the\n" +
			"data: NaN or empty where a delay or a missing value leaves no result. Labels that are text need a .csv file.\n\n" +
			"Example:\n  lento predict filters.npz speed.npz:X_test --posteriors -o speeds.csv",
		Flags: withDataFlags(append(decoderFlags(),
			outputFlag("write the estimates to `OUT`, a .npy or .csv file"),
			switchFlag("", "posteriors", "add a column with the probability of each class or bin"),
			switchFlag("", "indices", "write each class as its position among the model's labels, from 0"),
			switchFlag("", "by-sequence", "write one row for each trial or sequence, from the evidence of all its rows"),
		)...),
		Action: action(runPredict),
	}
}

func runPredict(r *run) (result, error) {
	decoding, err := r.decoding()
	if err := cmp.Or(r.needArgs(2, -1), r.needOutput(), err); err != nil {
		return result{}, err
	}
	m, err := lento.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	opt := lento.PredictOptions{Decoding: decoding, Posteriors: r.Bool("posteriors"), BySequence: r.Bool("by-sequence")}
	opt.Indices = r.Bool("indices")
	p, err := lento.Predict(r.ctx, m, r.data(r.Args().Tail()), opt, r.settings)
	if err != nil {
		return result{}, err
	}
	return r.written(p.Size, p.Outcome), nil
}
