package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/internal/base/plural"
)

func transformCommand() *cli.Command {
	return &cli.Command{
		Name:      "transform",
		Usage:     "write the features that a model gives each row",
		ArgsUsage: "MODEL DATA... -o OUT",
		Description: "The model remembers its columns and preprocessing. OUT has a row for each row of the data: NaN or empty\n" +
			"where a delay or a missing value leaves no result.\n\n" +
			"Example:\n  lento transform slow.npz cosines.npz -o features.csv",
		Flags: withDataFlags(outputFlag("write the features to `OUT`, a .npy or .csv file"),
			switchFlag("", "by-sequence", "write one row for each trial or sequence: the logarithm of each feature's mean square"),
			switchFlag("", "name-sequences", "begin each row of a CSV output with its file and its trajectory or sequence")),
		Action: action(runTransform),
	}
}

func runTransform(r *run) (result, error) {
	if err := cmp.Or(r.needArgs(2, -1), r.needOutput()); err != nil {
		return result{}, err
	}
	m, err := lento.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	opt := lento.TransformOptions{BySequence: r.Bool("by-sequence"), NameSequences: r.Bool("name-sequences")}
	t, err := lento.Transform(r.ctx, m, r.data(r.Args().Tail()), opt, r.settings)
	if err != nil {
		return result{}, err
	}
	return r.written(t.Size, t.Outcome), nil
}

// written is the result of a command that writes rows.
func (r *run) written(size lento.Size, outcome lento.Outcome) result {
	return result{value: size, outcome: outcome, table: func(w io.Writer) {
		if path := r.settings.Output; !isStdout(path) {
			line(w, "Wrote %s of %s to %s", plural.Count(size.Rows, "row"), plural.Count(size.Columns, "column"), path)
			if size.WithoutResult > 0 {
				line(w, "No result for %s, because of a missing value or a delay", plural.Count(size.WithoutResult, "row"))
			}
		}
	}}
}
