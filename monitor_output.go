package lento

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa/monitor"
)

// monitorOutputs writes the statistics and the alarms of each row to the places that want them.
type monitorOutputs struct {
	names    []string
	limits   monitor.Values
	top      int
	timeName string // empty if rows have no times

	statistics      *dataset.Writer // the job's output
	alarms          *safefile.File
	answers, faults io.Writer // for a live stream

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

// checkAlarmsFile is [job.checkOutput] for the file of alarms, which may be unnamed.
func (j *job) checkAlarmsFile(path string, inputs []string) error {
	if ending := strings.ToLower(filepath.Ext(path)); ending == ".npy" || ending == ".npz" {
		return option.Invalidf("{alarms} writes text: name it .csv, not %s", ending)
	}
	isOutput := path != "" && filepath.Clean(path) == filepath.Clean(j.Output)
	if isOutput || safefile.Distinct(path, append(inputs, j.Output)) != nil {
		return option.Invalidf("{alarms} names %s, which is also an input or the output; give it another name", path)
	}
	return nil
}

// create begins the outputs. path, which may be empty, is the file for the statistics.
func (o *monitorOutputs) create(path string, m *monitor.Model, in *input, opt RunMonitorOptions) (err error) {
	*o = monitorOutputs{names: m.Names(), limits: m.Limits, top: opt.Top}
	if layout := in.layout(); layout.Time != (dataset.Key{}) || in.data.Time != "" {
		o.timeName = cmp.Or(layout.TimeName(), "time")
	}
	if path != "" && (path != "/dev/stdout" || !in.isLive()) { // a live stream's answers go there anyway
		if o.statistics, err = dataset.Create(path, statisticNames()); err != nil {
			return err
		}
		o.statistics.TimeName = o.timeName
	}
	if opt.Alarms != "" {
		if o.alarms, err = safefile.Create(opt.Alarms); err != nil {
			return err
		}
		header := append(o.appendTime([]byte("row,"), o.timeName), "alarm,value,limit,variable,share\n"...)
		if _, err := o.alarms.Write(header); err != nil {
			return err
		}
	}
	if !in.isLive() {
		return nil
	}
	o.answers, o.faults = opt.Live()
	return o.beginLive(m, in)
}

// beginLive gives the warnings that cannot wait for the end of a stream, and answers a header with a header.
func (o *monitorOutputs) beginLive(m *monitor.Model, in *input) (err error) {
	for _, warning := range in.set.Warnings() {
		o.warnAtOnce(warning)
	}
	if !m.Calibrated() {
		o.warnAtOnce(monitor.Uncalibrated)
	}
	if in.layout().Names != nil {
		_, err = fmt.Fprintf(o.answers, "%s%s,status,variables\n", o.appendTime(nil, o.timeName), strings.Join(statisticNames(), ","))
	}
	return err
}

func (o *monitorOutputs) warnAtOnce(warning string) {
	_, _ = fmt.Fprintln(o.faults, "warning:", warning) // a closed standard error must not stop the monitor
}

func (o *monitorOutputs) write(rows []monitor.Row) error {
	if o.statistics != nil {
		o.values, o.times = o.values[:0], o.times[:0]
		for i := range rows {
			o.values = append(o.values, rows[i].Values[:]...)
			if o.timeName != "" {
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
	if o.answers == nil {
		return nil
	}
	for i := range rows {
		if rows[i].Fault != nil {
			o.warnAtOnce(rows[i].Fault.Error())
		}
	}
	return o.send(o.answers, rows, o.appendLine)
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
		text = append(text, ',')
		if row.Alarms[s] {
			names = names[:0]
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
	if !row.IsAlarm() {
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
