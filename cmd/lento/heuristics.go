package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
)

const expansionNames = "identity, qexp, cexp, pexp4, qexp/q2, qexp/(0.5+r^1.5), qexp*0.4, 0.8exp, sexp; + joins two"

func heuristicsCommand() *cli.Command {
	return &cli.Command{
		Name:  "heuristics",
		Usage: "rank expansions on simulated data: problems P1 to P7, overfitting and outlier amplification",
		Description: "Prints Table II of Escalante and Wiskott for any expansions. Smaller is better throughout.\n\n" +
			"Example:\n  lento heuristics --expansion qexp --expansion identity+qexp/q2 --dim 24",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "expansion", DefaultText: "the paper's nine", Usage: "evaluate `E`: " + expansionNames},
			&cli.IntFlag{Name: "samples", Value: heuristics.DefaultSamples, Usage: "simulate `N` rows"},
			&cli.IntFlag{Name: "dim", Value: heuristics.DefaultDim, Usage: "simulate `N` inputs"},
		},
		Action: action(runHeuristics),
	}
}

func runHeuristics(r *run) (result, error) {
	err := cmp.Or(needArgs(r.Context, 0, 0), atLeast(r.Context, heuristics.MinSamples, "samples"), atLeast(r.Context, 1, "dim"))
	if err != nil {
		return result{}, err
	}
	opt := heuristics.Options{
		Samples: r.Int("samples"), Dim: r.Int("dim"), Seed: r.Uint64("seed"),
		Progress: func(done float64) { r.progress.set("heuristics", done) },
	}
	for _, name := range r.StringSlice("expansion") {
		e, err := expansion.Parse(name)
		if err != nil {
			return result{}, asUsage(err)
		}
		opt.Expansions = append(opt.Expansions, e)
	}
	if opt.Backend, err = r.open(opt.Work()); err != nil {
		return result{}, err
	}
	results, err := heuristics.Evaluate(r.Context.Context, opt)
	if err != nil {
		return result{}, err
	}
	columns := make([]heuristicsColumn, len(results))
	for i, res := range results {
		if columns[i] = newHeuristicsColumn(res); res.Skipped {
			r.warn(fmt.Sprintf("Ov and Oamp of %s are left out, since its %d dimensions would take very long; "+
				"name it with --expansion to get them", res.Expansion, res.Dim))
		}
	}
	return result{map[string]any{"expansions": columns}, func(w io.Writer) { heuristicsTable(w, columns) }}, nil
}

type heuristicsColumn struct {
	Name     string    `json:"name"`
	Dim      *int      `json:"dim"`
	P        [7]number `json:"p"`
	Ov       number    `json:"ov"`
	OvLabels number    `json:"ov_labels"`
	Oamp     number    `json:"oamp"`
	Score    number    `json:"score"`
}

func newHeuristicsColumn(r heuristics.Result) heuristicsColumn {
	c := heuristicsColumn{
		Name: r.Expansion.String(), Ov: number(r.Ov), OvLabels: number(r.OvLabels), Oamp: number(r.Oamp), Score: number(r.Score()),
	}
	if r.Dim < math.MaxInt {
		c.Dim = &r.Dim
	}
	for i, p := range r.P {
		c.P[i] = number(p)
	}
	return c
}

// heuristicsTable has a column for each expansion, as the paper does.
func heuristicsTable(w io.Writer, columns []heuristicsColumn) {
	undefined := false
	row := func(name string, cell func(heuristicsColumn) any) {
		cells := []string{name}
		for _, c := range columns {
			cells = append(cells, fmt.Sprint(cell(c)))
		}
		undefined = undefined || slices.Contains(cells, "-")
		line(w, "%s", strings.Join(cells, "\t"))
	}
	row("", func(c heuristicsColumn) any { return c.Name })
	row("dim", func(c heuristicsColumn) any {
		if c.Dim == nil {
			return "-"
		}
		return *c.Dim
	})
	for i := range len(columns[0].P) {
		row(fmt.Sprintf("P%d", i+1), func(c heuristicsColumn) any { return c.P[i] })
	}
	row("Ov", func(c heuristicsColumn) any { return c.OvLabels })
	row("Oamp", func(c heuristicsColumn) any { return c.Oamp })
	row("Ov, eq. 5", func(c heuristicsColumn) any { return c.Ov })
	row("score", func(c heuristicsColumn) any { return c.Score })
	line(w, "\nSmaller is better. Ov is the error against the shuffled labels, as the paper prints it.")
	if undefined {
		line(w, "A dash marks an expansion that has too many dimensions for the measure.")
	}
}
