package main

import (
	"cmp"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/stats"
)

func infoCommand() *cli.Command {
	return &cli.Command{
		Name:        "info",
		Usage:       "describe a model or a statistics file, or say how a data file is read",
		ArgsUsage:   "FILE",
		Description: "Example:\n  lento info slow.npz",
		Flags:       withDataFlags(),
		Action:      action(runInfo),
	}
}

func runInfo(r *run) (result, error) {
	if err := cmp.Or(needArgs(r.Context, 1, 1), r.onHost()); err != nil {
		return result{}, err
	}
	name := r.Args().First()
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return dataInfo(r, name)
	}
	if meta, err := model.ReadMeta(name); err == nil && stats.IsKind(meta.Kind) {
		return statisticsInfo(r, name)
	}
	m, err := loadModel(name)
	if errors.Is(err, model.ErrNotModel) {
		return dataInfo(r, name)
	} else if err != nil {
		return result{}, err
	}
	r.warn(m.warnings...)
	m.keys["kind"], m.keys["format_version"], m.keys["lento_version"] = m.meta.Kind, m.meta.FormatVersion, m.meta.Lento
	m.keys["options"], m.keys["data"] = m.meta.Options, m.data
	m.keys["inputs"], m.keys["outputs"] = m.features.Inputs(), m.features.Outputs()
	return result{m.keys, func(w io.Writer) {
		line(w, "kind\t%s\nformat\tversion %d, written by lento %s", m.meta.Kind, m.meta.FormatVersion, m.meta.Lento)
		if m.meta.Kind != hierarchy.Kind { // whose table of layers says it better
			line(w, "options\t%s", optionsText(m.meta.Options))
		}
		line(w, "inputs\t%d\noutputs\t%d", m.features.Inputs(), m.features.Outputs())
		if m.data != nil {
			columnNames(w, *m.data)
		}
		m.table(w)
	}}, nil
}

func optionsText(object []byte) string {
	return strings.Join(strings.Fields(strings.NewReplacer(`"`, "", "{", "", "}", "").Replace(string(object))), " ")
}

func columnNames(w io.Writer, layout dataset.Layout) {
	if len(layout.Names) > 0 {
		line(w, "names\t%q", layout.Names)
	}
}

func dataInfo(r *run, name string) (result, error) {
	d, err := r.openData([]string{name}, dataset.Options{})
	if err != nil {
		return result{}, err
	}
	rows, missing, sequences := 0, 0, 0
	var first []float64
	err = d.Scan(r.Context.Context, func(b dataset.Block) error {
		if rows += b.Rows; b.Missing {
			missing += b.Rows
			return nil
		}
		if b.Start {
			sequences++
		}
		if first == nil {
			first = append(first, b.Data[:min(d.Columns(), 8)]...)
		}
		return nil
	})
	if err != nil {
		return result{}, err
	}
	keys := map[string]any{
		"kind": "data", "rows": rows, "columns": d.Columns(), "missing": missing, "sequences": sequences,
		"first_values": first, "data": d.Layout(),
	}
	return result{keys, func(w io.Writer) {
		line(w, "kind\tdata\nrows\t%d\ncolumns\t%d\nmissing rows\t%d\nsequences\t%d", rows, d.Columns(), missing, sequences)
		columnNames(w, d.Layout())
		line(w, "first values\t%.6g", first)
	}}, nil
}
