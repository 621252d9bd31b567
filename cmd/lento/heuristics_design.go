package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/expansion"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/safefile"
)

func heuristicsDesignCommand() *cli.Command {
	return &cli.Command{
		Name:      "design",
		Usage:     "choose a few functions of a normalised cubic expansion, by a rule that applies at any input size",
		ArgsUsage: "-o FILE",
		Description: "Searches cyclic patterns of inputs, scores the result, and judges it on the position task beside qexp/q2.\n" +
			"Any command takes it as --expansion @FILE.\n\n" +
			"Example:\n  lento heuristics design --size 20 -o design.txt",
		Flags: withSimulationFlags(append(pictureFlags(),
			outputFlag("write the design to `FILE`"),
			&cli.IntFlag{Name: "size", Value: heuristics.DefaultSize, Usage: "choose at most `S` functions for each input"},
			&cli.StringFlag{Name: "of", Value: "cexp/q3", Usage: "choose among the functions of `E`, up to the third degree"},
			&cli.IntFlag{Name: "node-inputs", Value: heuristics.DefaultInputs, Usage: "design for nodes of `N` inputs"},
			switchFlag("", "no-position", "skip the position task"),
		)...),
		Action: action(runDesign),
	}
}

func designOptions(r *run) (heuristics.DesignOptions, error) {
	simulation, err := r.simulation("scoring the design")
	of, parseErr := expansion.Parse(r.String("of"))
	opt := heuristics.DesignOptions{Options: simulation, Size: r.Int("size"), Inputs: r.Int("node-inputs"), From: &of}
	if r.Bool("no-position") && (r.IsSet("faces") || r.IsSet("backgrounds")) {
		return opt, usagef("--faces and --backgrounds are for the position task, which --no-position skips")
	}
	return opt, cmp.Or(needArgs(r.Context, 0, 0), err, asUsage(parseErr),
		atLeast(r.Context, 1, "size"), atLeast(r.Context, heuristics.MinInputs, "node-inputs"), asUsage(opt.Validate()))
}

func runDesign(r *run) (result, error) {
	opt, err := designOptions(r)
	if err != nil {
		return result{}, err
	}
	if err := r.checkOutputOfPictures(); err != nil {
		return result{}, err
	}
	dim := float64(opt.Size) * float64(opt.Dim)
	if opt.Backend, err = r.open(3 * float64(opt.Samples) * dim * dim); err != nil {
		return result{}, err
	}
	res, err := heuristics.Design(r.Context.Context, opt)
	if err != nil {
		return result{}, err
	}
	text, err := res.Expansion.DesignFile()
	if err != nil {
		return result{}, err
	}
	if err := r.commit(func(path string) error { return writeWhole(path, text) }); err != nil {
		return result{}, err
	}
	best := newHeuristicsColumn(res)
	best.Name = "@" + r.String("output")
	keys := map[string]any{"best": best, "rule": res.Expansion.String()}
	return result{keys, func(w io.Writer) {
		line(w, "%s", strings.TrimSpace(fmt.Sprint(res.Expansion)))
		heuristicsTable(w, []heuristicsColumn{best})
	}}, nil
}

func writeWhole(path string, data []byte) error {
	file, err := safefile.Create(path)
	if err != nil {
		return err
	}
	defer file.Abort()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.Commit()
}
