package main

import (
	"cmp"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		Usage:     "show a model in pictures, on one page that needs no network",
		ArgsUsage: "MODEL [DATA...] -o FILE.html",
		Description: "With DATA the page also shows the model at work: traces, test deltas, the confusion matrix or control charts.\n" +
			"Labels are by default found as the model's were. Each figure's name stands beside its heading.\n\n" +
			"Examples:\n  lento report filters.npz speed.npz:X_test --labels y_test --shape 15x30 -o report.html\n" +
			"  lento report filters.npz --figure classes -o classes.pdf\n  lento report slow.npz --figures paper --format png",
		Flags: withDataFlags(append(figureFlags(),
			outputFlag("write the page to `FILE`, or one figure if it ends in .svg, .png or .pdf"),
			&cli.StringFlag{Name: "shape-names", DefaultText: "row,column",
				Usage: "label the axes of pictures `DOWN,ACROSS`: time,space"},
			&cli.IntFlag{Name: "stimuli", DefaultText: "5", Usage: "show the optimal stimuli of the `K` slowest quadratic features"},
			&cli.IntFlag{Name: "onset", DefaultText: "none", Usage: "mark a monitor's fault that begins at `ROW`"},
		)...),
		Action: action(runReport),
	}
}

func runReport(r *run) (result, error) {
	opt, err := reportOptions(r)
	if err != nil {
		return result{}, err
	}
	m, err := lento.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	reported, err := lento.Report(r.ctx, m, r.data(r.Args().Tail()), opt, r.settings)
	if err != nil {
		return result{}, err
	}
	return result{value: reported, outcome: reported.Outcome, table: func(w io.Writer) {
		if r.settings.Output != "/dev/stdout" {
			line(w, "figures\t%s\nwrote\t%s", strings.Join(reported.Figures, ", "), strings.Join(reported.Files, "\n\t"))
		}
	}}, nil
}

func reportOptions(r *run) (opt lento.ReportOptions, err error) {
	if err := cmp.Or(r.needArgs(1, -1), r.atLeast(1, "onset", "stimuli")); err != nil {
		return opt, err
	}
	if err := r.needOutput(); err != nil && !r.IsSet("figures") {
		return opt, err
	}
	if opt.Files, err = r.pageFiles("output"); err != nil {
		return opt, err
	}
	opt.Onset, opt.DataName = r.Int("onset"), r.withFlags(r.Args().Tail(), withDataFlags())
	take(r, "stimuli", &opt.Stimuli)
	opt.Down, opt.Across, _ = strings.Cut(r.String("shape-names"), ",")
	if r.IsSet("shape-names") && (opt.Down == "" || opt.Across == "") {
		return opt, usagef("--shape-names takes two names, such as time,space, not %q", r.String("shape-names"))
	}
	for _, name := range flagNames(withDataFlags()) {
		if r.NArg() == 1 && r.IsSet(name) && name != "shape" {
			return opt, usagef("--%s needs DATA: the usage is '%s %s'", name, r.Command.HelpName, r.Command.ArgsUsage)
		}
	}
	if r.IsSet("shape") {
		opt.Shape, err = dataset.ParseShape(r.String("shape"))
	}
	return opt, err
}
