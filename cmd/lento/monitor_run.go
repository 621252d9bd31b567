package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"strings"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/internal/base/digits"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa/monitor"
)

func monitorRunCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "hold each row of a file or a live stream to a monitor's limits",
		ArgsUsage: "MODEL DATA [-o OUT]",
		Description: "Text on standard input (-) or in a pipe is live: each row is answered at once by a line of T2, Te2, S2, Se2,\n" +
			"a status and the variables behind any alarm, and the summary goes to standard error. With --json the two\n" +
			"change places. The end of the stream, or Ctrl-C, completes the summary and the output files.\n\n" +
			"Examples:\n  lento monitor run plant.npz march.csv -o statistics.csv --alarms alarms.csv\n" +
			"  tail -n +1 -f today.csv | lento monitor run plant.npz -",
		Flags: withDataFlags(
			outputFlag("write T2, Te2, S2 and Se2 of each row to `OUT`, a .npy or .csv file"),
			&cli.StringFlag{Name: "alarms", Usage: "write each alarm and the variables that contribute most to it to the CSV `FILE`"},
			&cli.IntFlag{Name: "top", Value: lento.DefaultTop, Usage: "name the `N` variables that contribute most"},
			&cli.IntFlag{Name: "onset", DefaultText: "none",
				Usage: "give the detection rate, false alarms and delay for a fault that begins at `ROW`"},
		),
		Action: action(runMonitorRun),
	}
}

func runMonitorRun(r *run) (result, error) {
	if err := cmp.Or(r.needArgs(2, 2), r.atLeast(1, "onset", "top"), r.notEmpty("output", "alarms")); err != nil {
		return result{}, err
	}
	m, err := lento.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	opt := lento.RunMonitorOptions{Onset: r.Int("onset"), Top: r.Int("top"), Alarms: r.String("alarms")}
	rowsOnStdout := isStdout(r.settings.Output) || isStdout(opt.Alarms)
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	answers := &liveWriter{stop: stop}
	opt.Live = func() (_, faults io.Writer) {
		rowsOnStdout = true
		finishing.Store(r.settings.Output != "" || opt.Alarms != "")
		answers.to = r.goLive()
		return answers, r.App.ErrWriter
	}
	ran, err := lento.RunMonitor(ctx, m, r.data(r.Args().Tail()), opt, r.settings)
	if err != nil {
		return result{}, err
	}
	if rowsOnStdout && !r.Bool("json") {
		r.App.Writer = r.App.ErrWriter // standard output holds rows alone
	}
	if answers.to != nil {
		r.App.Writer = summaryWriter{r.App.Writer}
	}
	return result{ran, ran.Outcome, func(w io.Writer) { monitorRunTable(w, ran) }, ran.Page}, answers.err
}

// liveWriter ends a live run as an interrupt does, with its files, once the answers cannot be written.
type liveWriter struct {
	to   io.Writer
	stop func()
	err  error // why not, unless the reader has simply gone
}

func (w *liveWriter) Write(text []byte) (int, error) {
	if _, err := w.to.Write(text); err != nil {
		if !isHangUp(err) {
			w.err = err
		}
		w.stop()
	}
	return len(text), nil
}

// isHangUp reports whether a write failed because a pipe has no reader, or a terminal has closed.
func isHangUp(err error) bool { return errors.Is(err, syscall.EPIPE) || errors.Is(err, syscall.EIO) }

// summaryWriter takes it for no error if nobody is left to read the summary of a live run.
type summaryWriter struct{ io.Writer }

func (w summaryWriter) Write(text []byte) (int, error) {
	n, err := w.Writer.Write(text)
	if isHangUp(err) {
		return len(text), nil
	}
	return n, err
}

// goLive removes the progress bar, which would garble the answers to a live stream, and returns where those go.
func (r *run) goLive() io.Writer {
	signal.Ignore(syscall.SIGPIPE) // which would end the program before its files are written
	r.progress.stop()
	r.progress = startProgress(io.Discard, true)
	switch {
	case r.Bool("json") && r.Bool("quiet"):
		return io.Discard
	case r.Bool("json"):
		return r.App.ErrWriter
	}
	return r.App.Writer
}

func monitorRunTable(w io.Writer, ran *lento.MonitorRun) {
	s, heads := ran.Summary, "rate"
	if s.Onset > 0 {
		heads = "detected\tfalse alarms\tdelay"
	}
	line(w, "rows\t%d\nmissing rows\t%d\nunscored\t%d\nepisodes\t%d", s.Rows, s.Missing, s.Unscored, s.EpisodeCount)
	line(w, "\nstatistic\tlimit\talarms\t%s\tvariables", heads)
	for _, k := range monitor.Statistics {
		t := &s.Tallies[k]
		top := monitor.Largest(t.PositiveShares(), len(ran.Contributions[k]))
		line(w, "%s\t%s\t%s", k, digits.Fixed(s.Limits[k]), tallyCells(s, t, top))
	}
	if ran.Model.Rank < ran.Model.Dim {
		line(w, "span\t-\t%s", tallyCells(s, &s.Span, monitor.Largest(s.Span.Contributions, len(ran.Span.Contributions))))
	}
	if len(s.Episodes) > 0 {
		const mostListed = 10
		line(w, "")
		printTables(w, []report.Table{report.EpisodeTable(s, mostListed)})
	}
}

func tallyCells(s *monitor.Summary, t *monitor.Tally, contributions []monitor.Contribution) string {
	rate, delay := "-", "-"
	if t.After.Rows > 0 {
		rate = fmt.Sprintf("%.2f%%", 100*t.After.Rate())
	}
	if t.First > 0 {
		delay = fmt.Sprint(t.First - s.Onset)
	}
	cells := fmt.Sprintf("%d\t%s\t", t.Alarms, rate)
	if s.Onset > 0 {
		cells += fmt.Sprintf("%d of %d\t%s\t", t.Before.Alarms, t.Before.Rows, delay)
	}
	var variables []string
	for _, c := range contributions {
		variables = append(variables, fmt.Sprintf("%s (%.0f%%)", s.Names[c.Input], 100*c.Value))
	}
	return cells + cmp.Or(strings.Join(variables, ", "), "-")
}
