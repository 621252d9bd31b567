package main

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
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

func runTune(r *run) (result, error) {
	simulation, err := r.simulation()
	if err := cmp.Or(r.needArgs(1, 1), err, r.atLeast(1, "trials")); err != nil {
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
	if err != nil {
		return result{}, asUsage(err)
	}
	tuning, err := lento.TuneExpansion(r.ctx, family, opt, r.settings)
	if err != nil {
		return result{}, err
	}
	return tabulatedResult(tuning, tuning.Outcome), nil
}
