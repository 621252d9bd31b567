package lento

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/option"
	"github.com/lento/lento/report"
	"github.com/lento/lento/sfa/monitor"
)

// DefaultTop is the default of [RunMonitorOptions.Top].
const DefaultTop = monitor.DefaultTop

// RunMonitorOptions configures [RunMonitor].
type RunMonitorOptions struct {
	// Onset is the row at which a known fault begins. It adds detection rates, false alarms and delays to the result.
	Onset int
	// Top is how many variables are named for an alarm, and for an episode.
	Top int
	// Alarms names a CSV file for each alarm and the variables that contribute most to it.
	Alarms string
	// Live, if set, has text from standard input or a pipe read as it arrives. It is called once, when the data turns out
	// to be such a stream. Each row is then answered at once by a line on answers, and faults gets the warnings that
	// cannot wait. Cancelling the context ends such a run in the usual way, with a result.
	Live func() (answers, faults io.Writer)
}

// MonitorRun is the result of [RunMonitor]. Each list has an entry for each of [monitor.Statistics].
type MonitorRun struct {
	Model   *MonitorModel    `json:"-"`
	Summary *monitor.Summary `json:"-"`
	// Rows counts all rows, Missing those that lack a value, and Unreadable those of them whose line was faulty.
	Rows       int            `json:"rows"`
	Missing    int            `json:"missing"`
	Unreadable int            `json:"unreadable"`
	Limits     monitor.Values `json:"limits"`
	Calibrated bool           `json:"calibrated"`
	Onset      int            `json:"onset,omitempty"`
	// Unscored counts the rows that have no statistic: the missing ones, and those that the delays and the means need.
	Unscored int `json:"unscored"`
	// Episodes lists at most [monitor.MaxEpisodes].
	Episodes []Episode `json:"episodes"`

	// [Alarms] explains these. The last four are nil without an onset.
	Alarms         []int            `json:"alarms"`
	Scored         []int            `json:"scored"`
	Contributions  [][]Contribution `json:"contributions"`
	DetectionRate  []Number         `json:"detection_rate,omitempty"`
	Delay          []Number         `json:"delay,omitempty"`
	FalseAlarms    []int            `json:"false_alarms,omitempty"`
	FalseAlarmRate []Number         `json:"false_alarm_rate,omitempty"`

	// Span describes the rows that leave the span of the training data.
	Span Alarms `json:"span"`
	Outcome
}

// Episode is a stretch of alarms. [monitor.Episode] explains the fields.
type Episode struct {
	Start         int            `json:"start"`
	End           int            `json:"end"`
	StartTime     string         `json:"start_time,omitempty"`
	EndTime       string         `json:"end_time,omitempty"`
	Kinds         []string       `json:"kinds"`
	Contributions []Contribution `json:"variables"`
}

// Alarms describes the alarms of one kind.
type Alarms struct {
	// Alarms counts them among the Scored rows.
	Alarms int `json:"alarms"`
	// Contributions lists the variables with the largest mean share in the alarms.
	Contributions []Contribution `json:"contributions"`
	// Detection is nil without an onset.
	*Detection
	Scored int `json:"scored"`
}

// Detection says how alarms relate to a known fault.
type Detection struct {
	// Delay counts the rows from the onset to the first alarm.
	Delay Number `json:"delay"`
	// DetectionRate is the share of the rows from the onset on that are alarms. False alarms come before the onset.
	DetectionRate  Number `json:"detection_rate"`
	FalseAlarmRate Number `json:"false_alarm_rate"`
	FalseAlarms    int    `json:"false_alarms"`
}

// Contribution is a variable's part in some alarms.
type Contribution struct {
	Name  string `json:"name"`
	Share Number `json:"share"`
}

// RunMonitor checks each row of the data against a monitor's limits. The output of the settings, a .npy or .csv file, gets the
// statistics of each row.
func RunMonitor(ctx context.Context, m Model, data Data, opt RunMonitorOptions, s Settings) (*MonitorRun, error) {
	return runJob(ctx, s, func(j *job) (*MonitorRun, error) {
		if opt.Onset < 0 || opt.Top < 0 {
			return nil, option.Invalidf("{onset} and {top} cannot be negative")
		}
		opt.Top = cmp.Or(opt.Top, DefaultTop)
		mon, err := asMonitor(m)
		if err != nil {
			return nil, err
		}
		data.Live, data.Paired = opt.Live != nil, true
		in, err := j.openFor(m, data)
		if err != nil {
			return nil, err
		}
		if err := j.checkAlarmsFile(opt.Alarms, append(in.files(), mon.path)); err != nil {
			return nil, err
		}
		estimate := mon.estimateRun(in)
		estimate.Once = in.isLive()
		out := new(monitorOutputs)
		defer out.abort()
		var summary *monitor.Summary
		stopped := false
		err = j.withBackend(estimate, func(b backend.Backend, _ []backend.Backend) (err error) {
			out.abort() // discards the rows of a run that failed
			if err := out.create(j.Output, mon.Model, in, opt); err != nil {
				return err
			}
			summary, err = mon.Run(ctx, in.rows, monitor.RunOptions{Onset: opt.Onset, Top: opt.Top, Backend: b}, out.write)
			stopped = in.isLive() && errors.Is(err, context.Canceled)
			if stopped {
				return nil
			}
			return err
		})
		if err := cmp.Or(err, j.closeData()); err != nil {
			return nil, err
		}
		if stopped {
			j.note("stopped after " + plural.Count(summary.Rows, "row"))
		}
		j.warn(summary.Warnings...)
		return newMonitorRun(mon, summary, opt.Top), out.commit()
	})
}

func (in *input) isLive() bool { return in.set != nil && in.set.Live() }

func newMonitorRun(m *MonitorModel, s *monitor.Summary, top int) *MonitorRun {
	r := &MonitorRun{
		Model: m, Summary: s, Rows: s.Rows, Missing: s.Missing, Unreadable: s.Unreadable, Limits: s.Limits,
		Calibrated: m.Calibrated(), Onset: s.Onset, Span: describeAlarms(s, &s.Span, len(s.Names)),
		Unscored: s.Unscored, Episodes: []Episode{},
	}
	for _, e := range s.Episodes {
		r.Episodes = append(r.Episodes, Episode{e.Start, e.End, e.StartTime, e.EndTime, e.Kinds(), nameContributions(s, e.Contributions)})
	}
	for i := range s.Tallies {
		a := describeAlarms(s, &s.Tallies[i], top)
		r.Alarms = append(r.Alarms, a.Alarms)
		r.Scored = append(r.Scored, a.Scored)
		r.Contributions = append(r.Contributions, a.Contributions)
		if a.Detection != nil {
			r.DetectionRate = append(r.DetectionRate, a.DetectionRate)
			r.Delay = append(r.Delay, a.Delay)
			r.FalseAlarms = append(r.FalseAlarms, a.FalseAlarms)
			r.FalseAlarmRate = append(r.FalseAlarmRate, a.FalseAlarmRate)
		}
	}
	return r
}

func nameContributions(s *monitor.Summary, shares []monitor.Contribution) []Contribution {
	named := []Contribution{}
	for _, c := range shares {
		named = append(named, Contribution{s.Names[c.Input], Number(c.Value)})
	}
	return named
}

func describeAlarms(s *monitor.Summary, t *monitor.Tally, top int) Alarms {
	a := Alarms{Alarms: t.Alarms, Scored: t.Rows, Contributions: nameContributions(s, monitor.Largest(t.Contributions, top))}
	if s.Onset > 0 {
		a.Detection = &Detection{
			Delay: Number(math.NaN()), DetectionRate: Number(t.After.Rate()),
			FalseAlarms: t.Before.Alarms, FalseAlarmRate: Number(t.Before.Rate()),
		}
		if t.First > 0 {
			a.Delay = Number(t.First - s.Onset)
		}
	}
	return a
}

// Page draws the run's control charts, and the variables behind its alarms.
func (r *MonitorRun) Page() (*report.Page, error) { return report.Run(r.Model.Model, r.Summary), nil }
