package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
)

const expansionNames = "identity, qexp, cexp, pexp4, qexp/q2, qexp/(0.5+r^1.5), qexp*0.4, 0.8exp, sexp, @FILE; + joins two"

// withExpansions offers the usual expansions as the values of a flag.
func withExpansions(flag documentedFlag) cli.Flag {
	return withWords(flag, "identity", "qexp", "cexp", "qexp/q2", "cexp/q3", "0.8exp", "sexp")
}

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

// simulation reads withSimulationFlags.
func (r *run) simulation() (heuristics.Options, error) {
	opt := heuristics.Options{Samples: r.Int("samples"), Dim: r.Int("dim"), Seed: r.Uint64("seed")}
	return opt, cmp.Or(r.atLeast(heuristics.MinSamples, "samples"), r.atLeast(1, "dim"))
}

func expansionsFlag(byDefault string) cli.Flag {
	return withExpansions(&cli.StringSliceFlag{Name: "expansion", DefaultText: byDefault, Usage: "evaluate `E`: " + expansionNames})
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
	opt, err := r.simulation()
	if err := cmp.Or(r.needArgs(0, 0), err); err != nil {
		return result{}, err
	}
	if opt.Expansions, err = r.expansions(); err != nil {
		return result{}, err
	}
	ranking, err := lento.RankExpansions(r.ctx, opt, r.settings)
	if err != nil {
		return result{}, err
	}
	return tabulatedResult(ranking, ranking.Outcome), nil
}
