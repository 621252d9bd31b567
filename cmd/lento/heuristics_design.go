package main

import (
	"cmp"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/expansion"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/report"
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
	position, source, err := r.positionTask()
	if err != nil {
		return result{}, err
	}
	dim := float64(opt.Size) * float64(opt.Dim)
	work := 3 * float64(opt.Samples) * dim * dim
	if !r.Bool("no-position") {
		work += position.Work() // about as much as these two networks
	}
	if opt.Backend, err = r.open(work); err != nil {
		return result{}, err
	}
	res, err := heuristics.Design(r.Context.Context, opt)
	if err != nil {
		return result{}, err
	}
	best := newHeuristicsColumn(res)
	best.Name = "@" + r.String("output")
	keys := map[string]any{"best": best, "rule": res.Expansion.String()}
	var results []experiment.PositionResult
	var judged []positionColumn
	if !r.Bool("no-position") {
		position.Backend = opt.Backend
		if results, err = r.judge(res.Expansion, position); err != nil {
			return result{}, err
		}
		judged = r.positionColumns(results)
		judged[0].Name = best.Name
		keys["position"], keys["data"] = judged, describeRuns(position, source)
	}
	text, err := res.Expansion.DesignFile()
	if err != nil {
		return result{}, err
	}
	if err := r.commit(func(path string) error { return writeWhole(path, text) }); err != nil {
		return result{}, err
	}
	r.page = func() (*report.Page, error) { return report.Design(best.Name, res, results), nil }
	return result{keys, func(w io.Writer) {
		line(w, "Wrote %s to %s\n", res.Expansion, r.String("output"))
		heuristicsTable(w, []heuristicsColumn{best})
		if judged == nil {
			return
		}
		line(w, "\nOn the position task (%s):\n\tdelta, training\tdelta, test\tRMSE\tmedian error", keys["data"])
		for _, c := range judged {
			line(w, "%s\t%v\t%v\t%v\t%v", c.Name, c.DeltaTrain, c.DeltaTest, c.RMSE, c.MedianError)
		}
	}}, nil
}

// judge runs the position task for a design and for the best of the paper's expansions, and warns if it falls behind.
func (r *run) judge(design expansion.Expansion, opt experiment.PositionOptions) ([]experiment.PositionResult, error) {
	const tolerated = 1.25 // well above the median error's spread over seeds
	rival, err := expansion.Parse("qexp/q2")
	if err != nil {
		return nil, err
	}
	opt.Expansions = []expansion.Expansion{design, rival}
	results, err := experiment.Position(r.Context.Context, opt)
	if err != nil {
		return nil, err
	}
	if ours, theirs := results[0].MedianError, results[1].MedianError; ours > tolerated*theirs {
		r.warn(fmt.Sprintf("on the position task the design's median error is %.2f pixels, and that of %s only %.2f; "+
			"a larger --size may close the gap", ours, rival, theirs))
	}
	return results, nil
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
