package main

import (
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/sfa/hierarchy"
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
	if err := r.needArgs(1, 1); err != nil {
		return result{}, err
	}
	d, err := lento.Describe(r.ctx, r.data(r.Args().Slice()), r.settings)
	if err != nil {
		return result{}, err
	}
	return result{value: d, outcome: d.Outcome, table: func(w io.Writer) {
		switch {
		case d.Model != nil:
			r.modelInfo(w, d.Header, d.Model)
		case d.Statistics != nil:
			statisticsInfo(w, d.Header, d.Statistics)
		default:
			dataInfo(w, d.Data)
		}
	}}, nil
}

func (r *run) modelInfo(w io.Writer, h *lento.FileHeader, m lento.Model) {
	line(w, "kind\t%s\nformat\tversion %d, written by lento %s", h.Kind, h.FormatVersion, h.LentoVersion)
	if h.Kind != hierarchy.Kind { // a network's table of layers shows its options better
		line(w, "options\t%s", optionsText(h.Options))
	}
	line(w, "inputs\t%d\noutputs\t%d", h.Inputs, h.Outputs)
	columnNames(w, h.Layout)
	r.modelTable(w, m)
}

func statisticsInfo(w io.Writer, h *lento.FileHeader, g *lento.Gathered) {
	const mostListed = 20
	statisticsTable(w, g.StatisticsSummary)
	line(w, "format\tversion %d, written by lento %s", h.FormatVersion, h.LentoVersion)
	line(w, "options\t%s\ninputs\t%d", optionsText(h.Options), h.Inputs)
	columnNames(w, h.Layout)
	shares := g.File.Shares
	for _, share := range shares[:min(len(shares), mostListed)] {
		line(w, "holds\t%s", share)
	}
	if more := len(shares) - mostListed; more > 0 {
		line(w, "\tand %d more", more)
	}
}

func dataInfo(w io.Writer, d *lento.DataSummary) {
	line(w, "kind\tdata\nrows\t%d\ncolumns\t%d\nmissing rows\t%d\nsequences\t%d", d.Rows, d.Columns, d.Missing, d.Sequences)
	columnNames(w, &d.Layout)
	line(w, "first values\t%.6g", d.FirstValues)
}

func optionsText(object []byte) string {
	return strings.Join(strings.Fields(strings.NewReplacer(`"`, "", "{", "", "}", "").Replace(string(object))), " ")
}

func columnNames(w io.Writer, layout *dataset.Layout) {
	if inputs := layout.OfInputs(); inputs != nil && len(inputs.Names) > 0 {
		line(w, "names\t%q", inputs.Names)
	}
	if layout != nil && layout.Degrees {
		line(w, "angles\tin degrees")
	}
}
