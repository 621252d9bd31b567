package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/internal/base/digits"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/sfa/monitor"
)

func monitorCommand() *cli.Command {
	return &cli.Command{
		Name: "monitor", Usage: "watch a process for faults, with the slow features of its normal operation",
		Subcommands: []*cli.Command{monitorFitCommand(), monitorCalibrateCommand(), withReport(monitorRunCommand())},
	}
}

func confidenceFlag(byDefault string) cli.Flag {
	return &cli.Float64Flag{Name: "confidence", DefaultText: byDefault, Usage: "set each limit to pass the share `P` of normal rows"}
}

func readConfidence(r *run, p *float64) error {
	take(r, "confidence", p)
	if r.IsSet("confidence") && !(*p > 0 && *p < 1) {
		return usagef("--confidence must lie between 0 and 1, such as 0.99, not at %v", *p)
	}
	return nil
}

func monitorFitCommand() *cli.Command {
	return &cli.Command{
		Name:      "fit",
		Usage:     "learn normal operation, and set the textbook limits",
		ArgsUsage: "DATA... -o MODEL",
		Description: "Each file is a stretch of normal operation, with its rows in time order. Textbook limits tend to give many\n" +
			"false alarms, so follow this with 'lento monitor calibrate'.\n\n" +
			"Example:\n  lento monitor fit january.csv --delays 2 -o plant.npz",
		Flags: withDataFlags(
			outputFlag("write the model to `MODEL`"),
			&cli.IntFlag{Name: "delays", Usage: "stack `D` earlier rows onto each row"},
			&cli.IntFlag{Name: "slow", DefaultText: "those slower than the fastest tenth of the columns",
				Usage: "count the `K` slowest features as slow"},
			&cli.IntFlag{Name: "smooth", Value: 1,
				Usage: "watch means over `N` rows, and begin or end an alarm only after N rows in a row call for it"},
			confidenceFlag("0.99"),
			&cli.IntFlag{Name: "digits", Value: monitor.DefaultDigits,
				Usage: "allow for rounding to `N` significant digits before a row is outside the span of the training data"},
		),
		Action: action(func(r *run) (result, error) { return fitRows(r, readMonitorFlags) }),
	}
}

func readMonitorFlags(r *run, o *lento.Monitor) error {
	take(r, "delays", &o.Delays)
	take(r, "slow", &o.Slow)
	take(r, "smooth", &o.Smooth)
	take(r, "digits", &o.Digits)
	return cmp.Or(readConfidence(r, &o.Confidence), r.atLeast(0, "delays"), r.atLeast(1, "slow", "smooth"), r.atLeast(2, "digits"))
}

func monitorCalibrateCommand() *cli.Command {
	return &cli.Command{
		Name:      "calibrate",
		Usage:     "set a monitor's limits on normal data that its fit has not seen",
		ArgsUsage: "MODEL DATA... [-o MODEL]",
		Description: "Each limit becomes a quantile of its statistic on the data. Without -o the model is replaced, in one step.\n\n" +
			"Example:\n  lento monitor calibrate plant.npz february.csv",
		Flags:  withDataFlags(outputFlag("write the calibrated model to `MODEL`, not in place"), confidenceFlag("the model's")),
		Action: action(runMonitorCalibrate),
	}
}

func runMonitorCalibrate(r *run) (result, error) {
	var opt lento.CalibrateOptions
	if err := cmp.Or(readConfidence(r, &opt.Confidence), r.needArgs(2, -1), r.notEmpty("output")); err != nil {
		return result{}, err
	}
	m, err := lento.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	r.settings.Output = cmp.Or(r.settings.Output, r.Args().First())
	return r.fitResult(lento.Calibrate(r.ctx, m, r.data(r.Args().Tail()), opt, r.settings))
}

func monitorTable(w io.Writer, m *monitor.Model) {
	line(w, "samples\t%d\nrank\t%d of %d\nslow features\t%d", m.Samples, m.Rank, m.Dim, m.Slow)
	if m.Options.Smooth > 1 {
		line(w, "smoothing\tmeans over %d rows\ndrifting features\t%d", m.Options.Smooth, len(m.DriftingFeatures))
	}
	line(w, "confidence\t%v", m.Options.Confidence)
	if m.Calibrated() {
		line(w, "limits\tcalibrated on %s", plural.Count(m.CalibrationRows, "row"))
	} else {
		line(w, "limits\tuncalibrated")
	}
	line(w, "\nstatistic\tlimit\ttextbook")
	textbook := m.TextbookLimits()
	for _, s := range monitor.Statistics {
		line(w, "%s\t%s\t%s", s, digits.Fixed(m.Limits[s]), digits.Fixed(textbook[s]))
	}
}
