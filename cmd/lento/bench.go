package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/backend"
	"github.com/lento/lento/bench"
	"github.com/lento/lento/device"
	"github.com/lento/lento/report"
)

func benchCommand() *cli.Command {
	return &cli.Command{
		Name:  "bench",
		Usage: "time the workloads and the kernels on the CPU and the GPU",
		Description: "Checks that the results agree, and then times each case with its data in memory.\n" +
			"The case sfa-large takes a CPU minutes, so there it runs only with --only sfa-large.\n\n" +
			"Example:\n  lento bench --only heuristics --only sqfa",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "only", DefaultText: "all", Usage: "time the cases whose names begin with `NAME`"},
			&cli.IntFlag{Name: "runs", Value: bench.DefaultRuns, Usage: "take the median of `N` runs"},
			sizeFlag("full"),
		},
		Action: action(runBench),
	}
}

func sizeFlag(byDefault string) cli.Flag {
	return withWords(&cli.StringFlag{Name: "size", DefaultText: byDefault,
		Usage: "use the `full` sizes, or small ones that an emulator finishes"}, "full", "small")
}

func runBench(r *run) (result, error) {
	opt := bench.Options{
		Only: r.StringSlice("only"), Small: r.String("size") == "small", Runs: r.Int("runs"), Seed: r.Uint64("seed"),
		Backend: device.Choice(r.String("backend")), Progress: r.progress.set,
	}
	if err := cmp.Or(r.oneOfItsWords("size"), r.needArgs(0, 0), r.atLeast(1, "runs"), asUsage(opt.Validate())); err != nil {
		return result{}, err
	}
	timed, err := bench.Run(r.ctx, opt)
	if err != nil {
		return result{}, err
	}
	keys := map[string]any{"hardware": timed.Hardware, "cases": timed.Cases, "runs": opt.Runs, "no_gpu": nil}
	outcome := lento.Outcome{Hardware: lento.Hardware{Backend: backend.CPU}}
	if timed.NoGPU != "" {
		keys["no_gpu"] = timed.NoGPU
	} else {
		last := timed.Hardware[len(timed.Hardware)-1]
		outcome.Hardware = lento.Hardware{Backend: backend.GPU, Device: last.Name, Emulated: new(last.Column == "emulator")}
		outcome.Products = "float64"
		if slices.ContainsFunc(timed.Cases, func(c bench.Case) bool { return c.Timings[last.Column].Int8Products > 0 }) {
			outcome.Products = "int8"
		}
		if *outcome.Emulated {
			outcome.Warnings = []string{"the emulator's times say nothing about a GPU"}
		}
	}
	tables := report.BenchTables(timed, opt.Runs)
	page := func() (*report.Page, error) {
		page := report.Bench(timed)
		page.Tables = tables
		return page, nil
	}
	return result{keys, outcome, func(w io.Writer) { printTables(w, tables) }, page}, nil
}
