package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/base/plural"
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
			&cli.IntFlag{Name: "top", Value: 3, Usage: "name the `N` variables that contribute most"},
			&cli.IntFlag{Name: "onset", DefaultText: "none",
				Usage: "give the detection rate, false alarms and delay for a fault that begins at `ROW`"},
		),
		Action: action(runMonitorRun),
	}
}

func runMonitorRun(r *run) (result, error) {
	if err := cmp.Or(needArgs(r.Context, 2, 2), atLeast(r.Context, 1, "onset", "top")); err != nil {
		return result{}, err
	}
	m, err := monitor.Load(r.Args().First())
	if err != nil {
		return result{}, err
	}
	d, err := r.openData(r.Args().Tail(), dataset.Options{Like: m.Data, Live: true})
	if err != nil {
		return result{}, err
	}
	out, err := newMonitorOutputs(r, m, d)
	if err != nil {
		return result{}, err
	}
	defer out.abort()
	opt := monitor.RunOptions{Onset: r.Int("onset")}
	if opt.Backend, err = r.open(monitorWork(m, d)); err != nil {
		return result{}, err
	}
	if d.Live() {
		finishing.Store(out.statistics != nil || out.alarms != nil)
		out.goLive(r, m, d)
	}
	summary, err := m.Run(r.Context.Context, d, opt, out.write)
	if d.Live() && errors.Is(err, context.Canceled) { // the usual end of a stream that has none
		r.notes, err = append(r.notes, fmt.Sprintf("stopped after %s", plural.Count(summary.Rows, "row"))), nil
	}
	if err = cmp.Or(err, r.release()); err == nil {
		err = out.commit()
	}
	if err != nil {
		return result{}, err
	}
	r.warn(summary.Warnings...)
	if (d.Live() || r.String("output") == "/dev/stdout" || r.String("alarms") == "/dev/stdout") && !r.Bool("json") {
		r.App.Writer = r.App.ErrWriter // standard output holds rows alone
	}
	r.page = func() (*report.Page, error) { return report.Run(m, summary), nil }
	return monitorRunResult(m, summary, r.Int("top")), nil
}

// share is a variable's part in some alarms.
type share struct {
	Name  string `json:"name"`
	Share number `json:"share"`
}

func largestShares(names []string, t *monitor.Tally, n int) []share {
	shares := []share{}
	for _, c := range monitor.Largest(t.Contributions, n) {
		shares = append(shares, share{names[c.Input], number(c.Value)})
	}
	return shares
}

func delayOf(t *monitor.Tally, onset int) number {
	if t.First == 0 {
		return number(math.NaN())
	}
	return number(t.First - onset)
}

// tallyKeys returns what there is to say of one kind of alarm.
func tallyKeys(s *monitor.Summary, t *monitor.Tally, top int) map[string]any {
	keys := map[string]any{"alarms": t.Alarms, "scored": t.Rows, "contributions": largestShares(s.Names, t, top)}
	if s.Onset > 0 {
		keys["detection_rate"], keys["delay"] = number(t.After.Rate()), delayOf(t, s.Onset)
		keys["false_alarms"], keys["false_alarm_rate"] = t.Before.Alarms, number(t.Before.Rate())
	}
	return keys
}

func monitorRunResult(m *monitor.Model, s *monitor.Summary, top int) result {
	keys := map[string]any{
		"rows": s.Rows, "missing": s.Missing, "unreadable": s.Unreadable, "limits": s.Limits, "calibrated": m.Calibrated(),
		"span": tallyKeys(s, &s.Span, len(s.Names)),
	}
	for i := range s.Tallies {
		for key, value := range tallyKeys(s, &s.Tallies[i], top) {
			list, _ := keys[key].([]any)
			keys[key] = append(list, value)
		}
	}
	if s.Onset > 0 {
		keys["onset"] = s.Onset
	}
	return result{keys, func(w io.Writer) {
		heads := "rate"
		if s.Onset > 0 {
			heads = "detected\tfalse alarms\tdelay"
		}
		line(w, "rows\t%d\nmissing rows\t%d\n\nstatistic\tlimit\talarms\t%s\tvariables", s.Rows, s.Missing, heads)
		for _, k := range monitor.Statistics {
			line(w, "%s\t%s\t%s", k, number(s.Limits[k]), tallyCells(s, &s.Tallies[k], top))
		}
		if m.Rank < m.Dim {
			line(w, "span\t-\t%s", tallyCells(s, &s.Span, len(s.Names)))
		}
	}}
}

func tallyCells(s *monitor.Summary, t *monitor.Tally, top int) string {
	defined := func(format string, v float64) string {
		if math.IsNaN(v) {
			return "-"
		}
		return fmt.Sprintf(format, v)
	}
	cells := fmt.Sprintf("%d\t%s\t", t.Alarms, defined("%.2f%%", 100*t.After.Rate()))
	if s.Onset > 0 {
		cells += fmt.Sprintf("%d of %d\t%s\t", t.Before.Alarms, t.Before.Rows, defined("%.0f", float64(delayOf(t, s.Onset))))
	}
	var variables []string
	for _, v := range largestShares(s.Names, t, top) {
		variables = append(variables, fmt.Sprintf("%s (%.0f%%)", v.Name, 100*float64(v.Share)))
	}
	return cells + cmp.Or(strings.Join(variables, ", "), "-")
}
