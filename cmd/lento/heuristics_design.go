package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
)

func heuristicsDesignCommand() *cli.Command {
	return &cli.Command{
		Name:      "design",
		Usage:     "choose a few functions of a normalised cubic expansion, by a rule that applies at any input size",
		ArgsUsage: "-o FILE",
		Description: "Searches cyclic patterns of inputs, scores the result, and judges it on the position task beside qexp/q2.\n" +
			"Any command takes it as --expansion @FILE.\n\n" +
			"Example:\n  lento heuristics design --size 20 -o design.txt",
		Flags: withSimulationFlags(positionFlags(
			outputFlag("write the design to `FILE`"),
			&cli.IntFlag{Name: "size", Value: heuristics.DefaultSize, Usage: "choose at most `S` functions for each input"},
			withExpansions(&cli.StringFlag{Name: "of", Value: "cexp/q3",
				Usage: "choose among the functions of `E`, up to the third degree"}),
			&cli.IntFlag{Name: "node-inputs", Value: heuristics.DefaultInputs, Usage: "design for nodes of `N` inputs"},
			switchFlag("", "no-position", "skip the position task"),
		)...),
		Action: action(runDesign),
	}
}

func runDesign(r *run) (result, error) {
	simulation, errSimulation := r.simulation()
	position, errPosition := r.positionTask()
	of, errOf := expansion.Parse(r.String("of"))
	err := cmp.Or(errPosition, errSimulation, asUsage(errOf), r.atLeast(1, "size"), r.atLeast(heuristics.MinInputs, "node-inputs"))
	if err := cmp.Or(err, r.needOutput()); err != nil {
		return result{}, err
	}
	opt := lento.DesignOptions{Position: position, NoPosition: r.Bool("no-position")}
	opt.DesignOptions = heuristics.DesignOptions{Options: simulation, Size: r.Int("size"), Inputs: r.Int("node-inputs"), From: &of}
	design, err := lento.DesignExpansion(r.ctx, opt, r.settings)
	if err != nil {
		return result{}, err
	}
	res := tabulatedResult(design, design.Outcome)
	res.table = func(w io.Writer) {
		line(w, "Wrote %s to %s\n", design.Rule, r.settings.Output)
		printTables(w, design.Tables())
	}
	return res, nil
}
