package main

import (
	"cmp"
	"io"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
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

func confidence(c *cli.Context) (float64, error) {
	p := c.Float64("confidence")
	if c.IsSet("confidence") && !(p > 0 && p < 1) {
		return 0, usagef("--confidence must lie between 0 and 1, such as 0.99, not at %v", p)
	}
	return p, nil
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
			confidenceFlag("0.99"),
			&cli.IntFlag{Name: "digits", Value: monitor.DefaultDigits,
				Usage: "allow for rounding to `N` significant digits before a row is outside the span of the training data"},
		),
		Action: action(runMonitorFit),
	}
}

func runMonitorFit(r *run) (result, error) {
	p, err := confidence(r.Context)
	opt := monitor.Options{Delays: r.Int("delays"), Slow: r.Int("slow"), Confidence: p, Digits: r.Int("digits")}
	err = cmp.Or(err, atLeast(r.Context, 0, "delays"), atLeast(r.Context, 1, "slow"), atLeast(r.Context, 2, "digits"))
	if err = cmp.Or(err, asUsage(opt.Validate())); err != nil {
		return result{}, err
	}
	d, err := r.openTraining(dataset.Options{})
	if err != nil {
		return result{}, err
	}
	dim := float64(d.Columns()) * (float64(opt.Delays) + 1)
	if opt.Backend, err = r.open(dim * dim * (d.size() + 20*dim)); err != nil {
		return result{}, err
	}
	m, err := monitor.Fit(r.Context.Context, d, opt)
	if err != nil {
		return result{}, d.explain(err)
	}
	m.Data, m.Warnings = new(d.Layout()), r.warn(m.Warnings...)
	if err := r.commit(m.Save); err != nil {
		return result{}, err
	}
	return monitorResult(m), nil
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
	p, err := confidence(r.Context)
	if err = cmp.Or(err, needArgs(r.Context, 2, -1)); err == nil && !r.IsSet("output") {
		err = r.Set("output", r.Args().First())
	}
	if err != nil {
		return result{}, err
	}
	m, err := monitor.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	d, err := r.openData(r.Args().Tail(), dataset.Options{Like: m.Data})
	if err != nil {
		return result{}, err
	}
	if err := r.checkOutput(d.Files()); err != nil {
		return result{}, err
	}
	opt := monitor.CalibrateOptions{Confidence: p}
	if opt.Backend, err = r.open(monitorWork(m, d)); err != nil {
		return result{}, err
	}
	if err := m.Calibrate(r.Context.Context, d, opt); err != nil {
		return result{}, d.explain(err)
	}
	r.warn(m.Warnings...)
	if err := r.commit(m.Save); err != nil {
		return result{}, err
	}
	return monitorResult(m), nil
}

func monitorWork(m *monitor.Model, d *data) float64 {
	return 2 * d.size() * float64(m.Dim) * float64(m.Dim)
}

func monitorResult(m *monitor.Model) result {
	textbook := m.TextbookLimits()
	keys := map[string]any{
		"samples": m.Samples, "pairs": m.Pairs, "dim": m.Dim, "rank": m.Rank, "slow": m.Slow, "delta": m.Delta,
		"limits": m.Limits, "textbook_limits": textbook, "confidence": m.Options.Confidence,
		"calibrated": m.Calibrated(), "calibration_rows": m.CalibrationRows,
	}
	return result{keys, func(w io.Writer) {
		line(w, "samples\t%d\nrank\t%d of %d\nslow features\t%d", m.Samples, m.Rank, m.Dim, m.Slow)
		line(w, "confidence\t%v", m.Options.Confidence)
		if m.Calibrated() {
			line(w, "limits\tcalibrated on %s", plural.Count(m.CalibrationRows, "row"))
		} else {
			line(w, "limits\tuncalibrated")
		}
		line(w, "\nstatistic\tlimit\ttextbook")
		for _, s := range monitor.Statistics {
			line(w, "%s\t%s\t%s", s, number(m.Limits[s]), number(textbook[s]))
		}
	}}
}

func loadMonitor(path string) (loaded, error) {
	m, err := monitor.Load(path)
	if err != nil {
		return loaded{}, err
	}
	l := loaded{features: m, rowWork: mapWork(&m.Map), data: m.Data, warnings: m.Warnings, result: monitorResult(m)}
	if !m.Calibrated() {
		l.cautions = []string{monitor.Uncalibrated}
	}
	return l, nil
}
