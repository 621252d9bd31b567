package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/sfa/monitor"
)

// monitorOutputs writes the verdicts of a run to whichever places want them.
type monitorOutputs struct {
	names    []string
	limits   monitor.Values
	top      int
	timeName string // empty if rows have no times

	statistics    *dataset.Writer // -o
	alarms        *safefile.File  // --alarms
	lines, faults io.Writer       // for a live stream

	values []float64
	times  []string
	text   []byte
}

func statisticNames() (names []string) {
	for _, s := range monitor.Statistics {
		names = append(names, s.String())
	}
	return names
}

func newMonitorOutputs(r *run, m *monitor.Model, d *data) (o *monitorOutputs, err error) {
	o = &monitorOutputs{names: m.Names(), limits: m.Limits, top: r.Int("top")}
	if layout := d.Layout(); layout.Time != (dataset.Key{}) || r.String("time") != "" {
		o.timeName = cmp.Or(layout.TimeName(), "time")
	}
	output, alarms, inputs := r.String("output"), r.String("alarms"), append(d.Files(), r.Args().First())
	if ending := strings.ToLower(filepath.Ext(alarms)); ending == ".npy" || ending == ".npz" {
		return nil, usagef("--alarms writes text: name it .csv, not %s", ending)
	}
	same := alarms != "" && filepath.Clean(alarms) == filepath.Clean(output)
	if same || safefile.Distinct(alarms, append(inputs, output)) != nil {
		return nil, usagef("--alarms names %s, which is also an input or the output; give it another name", alarms)
	}
	if err := safefile.Distinct(output, inputs); err != nil {
		return nil, asUsage(err)
	}
	if r.IsSet("output") && (output != "/dev/stdout" || !d.Live()) { // a live stream's lines go there anyway
		if o.statistics, err = dataset.Create(output, statisticNames()); err != nil {
			return nil, err
		}
		o.statistics.TimeName = o.timeName
	}
	if r.IsSet("alarms") {
		if o.alarms, err = safefile.Create(alarms); err == nil {
			_, err = o.alarms.Write(append(o.appendTime([]byte("row,"), o.timeName), "alarm,value,limit,variable,share\n"...))
		}
		if err != nil {
			o.abort()
		}
	}
	return o, err
}

// goLive has each row answered by a line, and says now what cannot wait for the end of the stream.
func (o *monitorOutputs) goLive(r *run, m *monitor.Model, d *data) {
	r.progress.stop()
	r.progress = startProgress(io.Discard, true) // a bar would garble the lines
	o.lines, o.faults = r.App.Writer, r.App.ErrWriter
	if r.Bool("json") && r.Bool("quiet") {
		o.lines = io.Discard
	} else if r.Bool("json") {
		o.lines = r.App.ErrWriter
	}
	warnings := d.Warnings()
	if !m.Calibrated() {
		warnings = append(warnings, monitor.Uncalibrated)
	}
	for _, warning := range warnings {
		line(o.faults, "warning: %s", warning)
	}
	if d.Layout().Names != nil { // a header in, a header out
		line(o.lines, "%s%s,status,variables", o.appendTime(nil, o.timeName), strings.Join(statisticNames(), ","))
	}
}

func (o *monitorOutputs) write(rows []monitor.Row) error {
	if o.statistics != nil {
		o.values, o.times = o.values[:0], o.times[:0]
		for i := range rows {
			if o.values = append(o.values, rows[i].Values[:]...); o.timeName != "" {
				o.times = append(o.times, rows[i].Time)
			}
		}
		if err := o.statistics.Write(o.values, len(rows), o.times); err != nil {
			return err
		}
	}
	if o.alarms != nil {
		if err := o.send(o.alarms, rows, o.appendAlarms); err != nil {
			return err
		}
	}
	if o.lines == nil {
		return nil
	}
	for i := range rows {
		if rows[i].Fault != nil {
			line(o.faults, "warning: %v", rows[i].Fault)
		}
	}
	return o.send(o.lines, rows, o.appendLine)
}

// send writes the text of some rows in one piece, so that none of it waits in a buffer.
func (o *monitorOutputs) send(w io.Writer, rows []monitor.Row, format func([]byte, *monitor.Row) []byte) error {
	o.text = o.text[:0]
	for i := range rows {
		o.text = format(o.text, &rows[i])
	}
	_, err := w.Write(o.text)
	return err
}

func (o *monitorOutputs) appendTime(text []byte, time string) []byte {
	if o.timeName == "" {
		return text
	}
	return append(dataset.AppendCell(text, time), ',')
}

// appendLine appends a live stream's answer to a row.
func (o *monitorOutputs) appendLine(text []byte, row *monitor.Row) []byte {
	text = o.appendTime(text, row.Time)
	var alarms, names []string
	if row.Outside != nil {
		for _, j := range row.Outside {
			names = append(names, o.names[j])
		}
		alarms = append(alarms, "span: "+strings.Join(names, " + "))
	}
	for _, s := range monitor.Statistics {
		if v := row.Values[s]; !math.IsNaN(v) {
			text = strconv.AppendFloat(text, v, 'g', -1, 64)
		}
		if text, names = append(text, ','), names[:0]; row.Alarms[s] {
			for _, c := range monitor.Largest(row.Contributions[s], o.top) {
				names = append(names, o.names[c.Input])
			}
			alarms = append(alarms, s.String()+": "+cmp.Or(strings.Join(names, " + "), "overflow"))
		}
	}
	status := "ok,"
	switch {
	case row.Fault != nil:
		status = "unreadable,"
	case row.Missing:
		status = "missing,"
	case math.IsNaN(row.Values[monitor.T2]):
		status = "waiting,"
	case alarms != nil:
		status = "alarm,"
	}
	return append(dataset.AppendCell(append(text, status...), strings.Join(alarms, " | ")), '\n')
}

// appendAlarms appends a line for each variable that is named in each of a row's alarms.
func (o *monitorOutputs) appendAlarms(text []byte, row *monitor.Row) []byte {
	if row.Outside == nil && !slices.Contains(row.Alarms[:], true) {
		return text
	}
	place := o.appendTime(fmt.Appendf(nil, "%d,", row.Number), row.Time)
	for _, j := range row.Outside {
		text = append(dataset.AppendCell(fmt.Appendf(text, "%sspan,,,", place), o.names[j]), ",\n"...)
	}
	for _, s := range monitor.Statistics {
		if !row.Alarms[s] {
			continue
		}
		alarm := fmt.Appendf(nil, "%s%s,%.7g,%.7g,", place, s, row.Values[s], o.limits[s])
		for _, c := range monitor.Largest(row.Contributions[s], o.top) {
			text = fmt.Appendf(dataset.AppendCell(append(text, alarm...), o.names[c.Input]), ",%.4f\n", c.Value/row.Values[s])
		}
		if row.Contributions[s] == nil {
			text = append(append(text, alarm...), ",\n"...)
		}
	}
	return text
}

func (o *monitorOutputs) commit() (err error) {
	if o.statistics != nil {
		err = o.statistics.Commit()
	}
	if o.alarms != nil && err == nil {
		err = o.alarms.Commit()
	}
	return err
}

func (o *monitorOutputs) abort() {
	if o.statistics != nil {
		o.statistics.Abort()
	}
	if o.alarms != nil {
		o.alarms.Abort()
	}
}
