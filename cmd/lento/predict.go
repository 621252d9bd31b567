package main

import (
	"cmp"
	"strconv"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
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
			switchFlag("", "by-sequence", "write one row for each trial or sequence, from the evidence of all its rows"),
		)...),
		Action: action(runPredict),
	}
}

func runPredict(r *run) (result, error) {
	if err := cmp.Or(needArgs(r.Context, 2, -1), r.needOutput()); err != nil {
		return result{}, err
	}
	m, err := loadModel(r.Args().First())
	if err != nil {
		return result{}, err
	}
	decoder, err := r.chooseDecoder(m)
	if err != nil {
		return result{}, err
	}
	out := &estimates{groups: decoder.Groups, posteriors: r.Bool("posteriors")}
	d, writer, err := r.openRowByRow(m, out.names())
	if err != nil {
		return result{}, err
	}
	out.Writer = writer
	defer out.Abort()
	b, err := r.open(d.size() * (m.rowWork + decodingWork(decoder)))
	if err != nil {
		return result{}, err
	}
	predict := decoder.Predict
	if r.Bool("by-sequence") {
		predict = decoder.PredictSequences
	}
	if err := predict(r.Context.Context, b, decode.Features(m.features, b, d), out.write); err != nil {
		return result{}, err
	}
	if err := r.commit(func(string) error { return out.Commit() }); err != nil {
		return result{}, err
	}
	return written(r, out.rows, len(out.names())), nil
}

// estimates is the output of predict.
type estimates struct {
	*dataset.Writer
	groups     *decode.Groups
	posteriors bool
	rows       int
}

func (w *estimates) names() []string {
	names := []string{"label"}
	if w.groups.Quantity {
		names[0] = "value"
	}
	for group := 0; w.posteriors && group < w.groups.Len(); group++ {
		names = append(names, "p_"+w.groups.Labels[group])
	}
	return names
}

func (w *estimates) write(e decode.Estimates) error {
	if w.rows += e.Rows; e.Missing {
		return w.Write(nil, e.Rows, e.Times)
	}
	labels := make([]string, e.Rows)
	for i, group := range e.Groups {
		if labels[i] = w.groups.Labels[group]; w.groups.Quantity {
			labels[i] = strconv.FormatFloat(e.Values[i], 'g', -1, 64)
		}
	}
	if !w.posteriors {
		e.Posteriors = nil
	}
	return w.WriteLabels(labels, e.Posteriors, e.Times)
}
