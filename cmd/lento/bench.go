package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/bench"
	"github.com/lento/lento/device"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/report"
)

func benchCommand() *cli.Command {
	return &cli.Command{
		Name:  "bench",
		Usage: "time the workloads and the kernels on the CPU and the GPU",
		Description: "Checks that the results agree, and then times each case with its data in memory.\n\n" +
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
	return &cli.StringFlag{
		Name:        "size",
		DefaultText: byDefault,
		Usage:       "use the `full` sizes, or small ones that an emulator finishes",
	}
}

func isSmall(c *cli.Context) (bool, error) {
	if size := c.String("size"); size != "" && size != "full" && size != "small" {
		return false, usagef("--size takes full or small, not %q", size)
	}
	return c.String("size") == "small", nil
}

func runBench(r *run) (result, error) {
	small, err := isSmall(r.Context)
	opt := bench.Options{
		Only: r.StringSlice("only"), Small: small, Runs: r.Int("runs"), Seed: r.Uint64("seed"),
		Backend: device.Choice(r.String("backend")), Progress: r.progress.set,
	}
	if err := cmp.Or(err, needArgs(r.Context, 0, 0), atLeast(r.Context, 1, "runs"), asUsage(opt.Validate())); err != nil {
		return result{}, err
	}
	timed, err := bench.Run(r.Context.Context, opt)
	if err != nil {
		return result{}, err
	}
	keys := map[string]any{"hardware": timed.Hardware, "cases": timed.Cases, "runs": opt.Runs, "no_gpu": nil}
	if last := timed.Hardware[len(timed.Hardware)-1]; timed.NoGPU != "" {
		keys["no_gpu"] = timed.NoGPU
	} else {
		r.used = backend.Info{Kind: backend.GPU, Name: last.Name, Emulated: last.Column == "emulator"}
	}
	if r.used.Emulated {
		r.warn("the emulator's times say nothing about a GPU")
	}
	r.page = func() (*report.Page, error) { return report.Bench(timed), nil }
	return result{keys, func(w io.Writer) { benchTables(w, timed, opt.Runs) }}, nil
}

func benchTables(w io.Writer, timed *bench.Report, runs int) {
	header := "\ncase\tsize"
	for _, h := range timed.Hardware {
		line(w, "%s: %s (%s); start-up %s", h.Column, h.Name, h.Detail, duration(h.Startup))
		header += fmt.Sprintf("\t%s, median of %d\trange\tGFLOP/s\tmemory", h.Column, runs)
	}
	if timed.NoGPU != "" {
		line(w, "gpu: not timed: %s", timed.NoGPU)
	} else if timed.Hardware[1].Column == "gpu" {
		header += "\tspeed-up"
	}
	line(w, "%s", header)
	for _, c := range timed.Cases {
		cells := []string{c.Name, c.Size}
		for _, h := range timed.Hardware {
			t := c.Timings[h.Column]
			cells = append(
				cells,
				duration(t.Median),
				fmt.Sprintf("%+.0f%% %+.0f%%", 100*(t.Fastest/t.Median-1), 100*(t.Slowest/t.Median-1)),
				fmt.Sprintf("%.1f", t.GFLOPS),
				hostmem.Format(float64(t.Peak)),
			)
		}
		if t, ok := c.Timings["gpu"]; ok {
			cells = append(cells, fmt.Sprintf("%.1f", c.Timings["cpu"].Median/t.Median))
		}
		line(w, "%s", strings.Join(cells, "\t"))
	}
	if timed.Cases[0].Kernel {
		return
	}
	line(w, "\nworkload\ton\ttransfer\texpansion\tmoments\tsolve\thost\tlaunches\tsyncs\tuploaded\tdownloaded")
	for _, c := range timed.Cases {
		for _, h := range timed.Hardware {
			if t := c.Timings[h.Column]; !c.Kernel {
				line(w, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%d\t%d\t%s\t%s", c.Name, h.Column, duration(t.Stages.Transfer),
					duration(t.Stages.Expansion), duration(t.Stages.Moments), duration(t.Stages.Solve), duration(t.Stages.Host),
					t.Launches, t.Syncs, hostmem.Format(float64(t.Uploaded)), hostmem.Format(float64(t.Downloaded)))
			}
		}
	}
}

func duration(seconds float64) string {
	if seconds >= 0.9995 {
		return fmt.Sprintf("%.2f s", seconds)
	}
	return fmt.Sprintf("%.3g ms", 1000*seconds)
}
