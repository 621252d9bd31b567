package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/experiment"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/report"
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

// printedColumn is a column of the heuristics with the paper's values.
type printedColumn struct {
	heuristicsColumn
	Paper struct {
		P        [7]number `json:"p"`
		OvLabels number    `json:"ov_labels"`
		Oamp     number    `json:"oamp"`
	} `json:"paper"`
}

func runReproduceExpansions(r *run) (result, error) {
	if err := needArgs(r.Context, 0, 0); err != nil {
		return result{}, err
	}
	opt := heuristics.Options{Seed: r.Uint64("seed"), Progress: func(done float64) { r.progress.set("heuristics", done) }}
	var err error
	if opt.Backend, opt.Extra, err = r.openAll(opt.Work()); err != nil {
		return result{}, err
	}
	results, err := heuristics.Evaluate(r.Context.Context, opt)
	if err != nil {
		return result{}, err
	}
	columns := make([]printedColumn, len(results))
	for i, res := range results {
		c := &columns[i]
		printed, _ := experiment.TableII(res.Expansion)
		c.heuristicsColumn, c.Paper.OvLabels, c.Paper.Oamp = newHeuristicsColumn(res), number(printed.OvLabels), number(printed.Oamp)
		for j, p := range printed.P {
			c.Paper.P[j] = number(p)
		}
	}
	r.page = func() (*report.Page, error) { return report.TableII(results), nil }
	return result{map[string]any{"expansions": columns}, func(w io.Writer) {
		tableRow(w, "\t", columns, func(c printedColumn) any { return c.Name })
		for i := range len(columns[0].P) {
			pairOfRows(w, fmt.Sprintf("P%d", i+1), columns, func(c printedColumn) (number, number) { return c.P[i], c.Paper.P[i] })
		}
		pairOfRows(w, "Ov", columns, func(c printedColumn) (number, number) { return c.OvLabels, c.Paper.OvLabels })
		pairOfRows(w, "Oamp", columns, func(c printedColumn) (number, number) { return c.Oamp, c.Paper.Oamp })
		line(w, "\nBoth come from 10,000 samples of 60 noisy cosines, with different noise. Smaller is better.")
		line(w, "Ov is the error against the shuffled labels. A dash marks more dimensions than samples.")
	}}, nil
}

// tableRow writes a row of a table that has a column for each expansion, and returns its cells.
func tableRow[C any](w io.Writer, name string, columns []C, cell func(C) any) []string {
	cells := []string{name}
	for _, c := range columns {
		cells = append(cells, fmt.Sprint(cell(c)))
	}
	line(w, "%s", strings.Join(cells, "\t"))
	return cells[1:]
}

// pairOfRows writes lento's row above the paper's.
func pairOfRows[C any](w io.Writer, name string, columns []C, cells func(C) (ours, printed number)) {
	tableRow(w, name+"\tlento", columns, func(c C) any { ours, _ := cells(c); return ours })
	tableRow(w, "\tpaper", columns, func(c C) any { _, printed := cells(c); return printed })
}
