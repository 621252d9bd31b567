package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/report"
)

const expansionNames = "identity, qexp, cexp, pexp4, qexp/q2, qexp/(0.5+r^1.5), qexp*0.4, 0.8exp, sexp, @FILE; + joins two"

func heuristicsCommand() *cli.Command {
	return &cli.Command{
		Name:  "heuristics",
		Usage: "rank expansions on simulated data: problems P1 to P7, overfitting and outlier amplification",
		Description: "Prints Table II of Escalante and Wiskott for any expansions, and ranks them by one score.\n" +
			"Smaller is better. P1 to P7 are errors in making one harmonic from noisy others, Ov grows with overfitting, and\n" +
			"an Oamp over 1 means that outliers grow from layer to layer. 'lento reproduce position' tries a shortlist in a network.\n\n" +
			"Example:\n  lento heuristics --expansion qexp --expansion identity+qexp/q2",
		Flags:       withSimulationFlags(expansionsFlag("the paper's nine")),
		Action:      action(runHeuristics),
		Subcommands: []*cli.Command{heuristicsTuneCommand(), heuristicsDesignCommand()},
	}
}

func withSimulationFlags(flags ...cli.Flag) []cli.Flag {
	return append(flags,
		&cli.IntFlag{Name: "samples", Value: heuristics.DefaultSamples, Usage: "simulate `N` rows"},
		&cli.IntFlag{Name: "dim", Value: heuristics.DefaultDim, Usage: "simulate `N` inputs"})
}

// simulation returns the options of withSimulationFlags.
func (r *run) simulation(stage string) (heuristics.Options, error) {
	return heuristics.Options{
		Samples: r.Int("samples"), Dim: r.Int("dim"), Seed: r.Uint64("seed"),
		Progress: func(done float64) { r.progress.set(stage, done) },
	}, cmp.Or(atLeast(r.Context, heuristics.MinSamples, "samples"), atLeast(r.Context, 1, "dim"))
}

func expansionsFlag(byDefault string) cli.Flag {
	return &cli.StringSliceFlag{Name: "expansion", DefaultText: byDefault, Usage: "evaluate `E`: " + expansionNames}
}

// expansions returns those of expansionsFlag.
func (r *run) expansions() (all []expansion.Expansion, err error) {
	for _, name := range r.StringSlice("expansion") {
		e, err := expansion.Parse(name)
		if err != nil {
			return nil, asUsage(err)
		}
		all = append(all, e)
	}
	return all, nil
}

func runHeuristics(r *run) (result, error) {
	opt, err := r.simulation("heuristics")
	if err := cmp.Or(needArgs(r.Context, 0, 0), err); err != nil {
		return result{}, err
	}
	if opt.Expansions, err = r.expansions(); err != nil {
		return result{}, err
	}
	if opt.Backend, opt.Extra, err = r.openAll(opt.Work()); err != nil {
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
				"name it with --expansion to get them", res.Expansion.Label(), res.Dim))
		}
	}
	ranked, names := heuristics.Ranking(results), []string{}
	for _, res := range ranked {
		names = append(names, res.Expansion.Label())
	}
	r.page = func() (*report.Page, error) { return report.Heuristics(results), nil }
	return result{map[string]any{"expansions": columns, "ranking": names}, func(w io.Writer) {
		heuristicsTable(w, columns)
		if len(ranked) > 1 {
			line(w, "\nrank\tscore\texpansion")
			for i, res := range ranked {
				line(w, "%d\t%v\t%s", i+1, number(res.Score()), names[i])
			}
			caveatOfScore(w, opt)
		}
	}}, nil
}

// caveatOfScore says so if the simulation is not that for which the score was made.
func caveatOfScore(w io.Writer, opt heuristics.Options) {
	if opt.Samples != heuristics.DefaultSamples || opt.Dim != heuristics.DefaultDim {
		line(w, "\nThe score was made for %d samples of %d inputs. With fewer inputs, an Oamp over 1 costs less than it should.",
			heuristics.DefaultSamples, heuristics.DefaultDim)
	}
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
		Name: r.Expansion.Label(), Ov: number(r.Ov), OvLabels: number(r.OvLabels), Oamp: number(r.Oamp), Score: number(r.Score()),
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
		undefined = slices.Contains(tableRow(w, name, columns, cell), "-") || undefined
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
