package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/files/safefile"
)

func transformCommand() *cli.Command {
	return &cli.Command{
		Name:      "transform",
		Usage:     "write the features that a model gives each row",
		ArgsUsage: "MODEL DATA... -o OUT",
		Description: "The model remembers its columns and preprocessing. OUT has a row for each row of the data: NaN or empty\n" +
			"where a delay or a missing value leaves no result.\n\n" +
			"Example:\n  lento transform slow.npz cosines.npz -o features.csv",
		Flags:  withDataFlags(outputFlag("write the features to `OUT`, a .npy or .csv file")),
		Action: action(runTransform),
	}
}

func runTransform(r *run) (result, error) {
	if err := cmp.Or(needArgs(r.Context, 2, -1), r.needOutput()); err != nil {
		return result{}, err
	}
	m, err := loadModel(r.Args().First())
	if err != nil {
		return result{}, err
	}
	columns := m.features.Outputs()
	names := make([]string, columns)
	for i := range names {
		names[i] = fmt.Sprintf("feature%d", i+1)
	}
	d, out, err := r.openRowByRow(m, names)
	if err != nil {
		return result{}, err
	}
	defer out.Abort()
	b, err := r.open(d.size() * m.rowWork)
	if err != nil {
		return result{}, err
	}
	rows := 0
	err = m.features.Transform(r.Context.Context, b, d, func(block dataset.Block) error {
		rows += block.Rows
		return out.Write(block.Data, block.Rows, block.Times)
	})
	if err != nil {
		return result{}, err
	}
	if err := r.commit(func(string) error { return out.Commit() }); err != nil {
		return result{}, err
	}
	return written(r, rows, columns), nil
}

// openRowByRow opens the data after the model, and an output with the named columns, which the caller commits or aborts.
func (r *run) openRowByRow(m loaded, columns []string) (*data, *dataset.Writer, error) {
	r.warn(m.cautions...)
	d, err := r.openData(r.Args().Tail(), dataset.Options{Like: m.data})
	if err != nil {
		return nil, nil, err
	}
	if err := safefile.Distinct(r.String("output"), append(d.Files(), r.Args().First())); err != nil {
		return nil, nil, asUsage(err)
	}
	out, err := dataset.Create(r.String("output"), columns)
	if err == nil {
		out.TimeName = new(d.Layout()).TimeName()
	}
	return d, out, err
}

// written is the result of a command that writes rows.
func written(r *run, rows, columns int) result {
	return result{map[string]any{"rows": rows, "columns": columns}, func(w io.Writer) {
		if path := r.String("output"); path != "/dev/stdout" {
			line(w, "Wrote %s of %s to %s", plural.Count(rows, "row"), plural.Count(columns, "column"), path)
		}
	}}
}
