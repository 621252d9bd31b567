package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/report"
)

func heuristicsTuneCommand() *cli.Command {
	return &cli.Command{
		Name:      "tune",
		Usage:     "search the numbers of a family of expansions for the best score",
		ArgsUsage: "FAMILY",
		Description: "A family is an expansion with letters in place of numbers: 'qexp/(a+r^b)', 'qexp*k', 'kexp+qexp/qb'.\n\n" +
			"Example:\n  lento heuristics tune 'qexp/(a+r^b)' --range b=1:3 --dim 24",
		Flags: withSimulationFlags(
			&cli.StringSliceFlag{Name: "range", DefaultText: "the usual one for such a number",
				Usage: "search a letter over `a=LOW:HIGH`, or fix it with a=VALUE"},
			&cli.IntFlag{Name: "trials", Value: heuristics.DefaultTrials, Usage: "evaluate at most `N` members in full"},
		),
		Action: action(runTune),
	}
}

func parseRange(text string) (p expansion.Parameter, err error) {
	letter, ends, _ := strings.Cut(text, "=")
	low, high, isRange := strings.Cut(ends, ":")
	if !isRange {
		high = low
	}
	p.Letter = strings.ToLower(letter)
	if p.Low, err = strconv.ParseFloat(low, 64); err == nil {
		p.High, err = strconv.ParseFloat(high, 64)
	}
	if err != nil {
		return p, usagef("--range takes a letter and its ends, as in a=0.5:2, not %q", text)
	}
	return p, nil
}

type memberColumn struct {
	heuristicsColumn
	Parameters map[string]float64 `json:"parameters"`
}

func runTune(r *run) (result, error) {
	simulation, err := r.simulation("tuning")
	if err := cmp.Or(needArgs(r.Context, 1, 1), err, atLeast(r.Context, 1, "trials")); err != nil {
		return result{}, err
	}
	opt := heuristics.TuneOptions{Options: simulation, Trials: r.Int("trials")}
	for _, text := range r.StringSlice("range") {
		p, err := parseRange(text)
		if err != nil {
			return result{}, err
		}
		opt.Ranges = append(opt.Ranges, p)
	}
	family, err := expansion.ParseFamily(r.Args().First())
	if err := cmp.Or(err, opt.Validate(family)); err != nil {
		return result{}, asUsage(err)
	}
	if opt.Backend, err = r.open(opt.Work(family)); err != nil {
		return result{}, err
	}
	tuned, err := heuristics.Tune(r.Context.Context, family, opt)
	if err != nil {
		return result{}, err
	}
	r.warnOfTuning(tuned)
	best, trials := memberColumn{newHeuristicsColumn(tuned.Best.Result), tuned.Best.Values}, []memberColumn{}
	for _, m := range tuned.Trials {
		trials = append(trials, memberColumn{newHeuristicsColumn(m.Result), m.Values})
	}
	r.page = func() (*report.Page, error) { return report.Tuning(tuned), nil }
	return result{map[string]any{"best": best, "trials": trials, "screened": tuned.Screened}, func(w io.Writer) {
		line(w, "trial\texpansion\tOamp\tscore")
		for i, c := range trials {
			line(w, "%d\t%s\t%v\t%v", i+1, c.Name, c.Oamp, c.Score)
		}
		line(w, "\nThe best, of %d that were screened by P1 to P7:", tuned.Screened)
		heuristicsTable(w, []heuristicsColumn{best.heuristicsColumn})
	}}, nil
}

func (r *run) warnOfTuning(tuned *heuristics.Tuned) {
	if math.IsNaN(tuned.Best.Score()) {
		r.warn("the family has as many dimensions as there are samples, or more, and so no score: it was tuned on P1 to P7 alone, " +
			"without regard to outliers; lower --dim for the score")
	}
	if !tuned.Settled {
		r.warn("the search had not settled after its last trial; raise --trials")
	}
	for _, p := range tuned.Ranges {
		if v := tuned.Best.Values[p.Letter]; p.Low < p.High && (v == p.Low || v == p.High) {
			r.warn(fmt.Sprintf("the best %s lies at an end of its range, %g to %g; --range can widen it", p.Letter, p.Low, p.High))
		}
	}
}
