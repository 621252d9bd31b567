package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa/monitor"
)

// DrawMonitor shows a monitor's limits and deltas. The summary of a run, which may be nil, adds what [Run] shows.
func DrawMonitor(m *monitor.Model, s *monitor.Summary, picture Picture) (*Page, error) {
	p := &Page{Title: "Process monitor"}
	in, err := newInputs(m.Data, m.Inputs(), m.Delays, picture)
	if err != nil {
		return nil, err
	}
	p.describeMonitor(m, in)
	if s == nil {
		p.note("Control charts and contributions need data.")
	} else {
		p.run(m, s)
	}
	f := single(640, 240, counting("feature", m.Rank), chart.Axis{Label: "delta"},
		chart.Rule{At: float64(m.Slow) + 0.5, Vertical: true, Style: guide}, spectrum(m.Delta, trained))
	p.add("deltas", "Delta spectrum", fmt.Sprintf("%s The %s left of the dashed line give T2 and S2, and the others Te2 and Se2.",
		deltaMeaning, count(m.Slow, "slow feature")), f)
	p.limits(m)
	return p, nil
}

// Run shows a monitor's run: its control charts, and the variables behind its alarms.
func Run(m *monitor.Model, s *monitor.Summary) *Page {
	p := &Page{Title: "Process monitor"}
	in, _ := newInputs(m.Data, m.Inputs(), m.Delays, Picture{Shape: []int{m.Inputs()}}) // which fits
	p.describeMonitor(m, in)
	p.run(m, s)
	return p
}

func (p *Page) describeMonitor(m *monitor.Model, in *inputs) {
	p.fact("Fit", "%s and %d others, with %s", count(m.Slow, "slow feature"), m.Rank-m.Slow, count(m.Delays, "delay"))
	if m.Options.Smooth > 1 {
		p.fact("Smoothing", "means over %[1]d rows; an alarm begins and ends after %[1]d rows in a row", m.Options.Smooth)
	}
	in.describe(p, m.Samples)
	if m.Calibrated() {
		p.fact("Limits", "calibrated on %s, for a confidence of %s", count(m.CalibrationRows, "row"), percent(m.Options.Confidence))
	} else {
		margin := ""
		if m.Options.Smooth > 1 {
			margin = fmt.Sprint(monitor.SmoothedMargin, " times ")
		}
		p.fact("Limits", "uncalibrated: %sthe textbook's, for a confidence of %s", margin, percent(m.Options.Confidence))
		p.Warn(monitor.Uncalibrated)
	}
	p.Warn(m.Warnings...)
	p.Notes = nil // of pictures, which this page does not draw
}

func (p *Page) limits(m *monitor.Model) {
	textbook := m.TextbookLimits()
	groups, caption := []group{{"textbook, uncalibrated", textbook[:]}}, "A statistic above its limit is an alarm."
	if m.Calibrated() {
		groups = []group{{"calibrated", m.Limits[:]}, {"textbook", textbook[:]}}
		caption += " The further the calibrated limit lies beyond the textbook's, the more false alarms the latter would give."
	} else if m.Options.Smooth > 1 {
		groups = []group{{"with a margin, uncalibrated", m.Limits[:]}, {"textbook", textbook[:]}}
	}
	names := each(monitor.Statistics[:], monitor.Statistic.String)
	panel := barPanel(chart.Axis{Label: "limit"}, chart.Axis{Label: "statistic", Names: names}, groups...)
	p.add("limits", "Limits", caption, barFigure([]chart.Panel{panel}, 1, each(groups, func(g group) string { return g.name })...))
}

func (p *Page) run(m *monitor.Model, s *monitor.Summary) {
	text := count(s.Rows, "row") + ofWhich(s.Missing, "with a missing value")
	if last := len(s.Chart) - 1; last >= 0 && s.Chart[0].Time != "" {
		text += fmt.Sprintf(", from %s to about %s", s.Chart[0].Time, s.Chart[last].Time)
	}
	if s.Onset > 0 {
		text += fmt.Sprint("; a fault begins at row ", s.Onset)
	}
	p.fact("Run", "%s", text)
	p.Warn(s.Warnings...)
	p.Tables = slices.Insert(p.Tables, 0, alarmTable(m, s))
	if len(s.Episodes) > 0 {
		const mostListed = 50
		p.Tables = slices.Insert(p.Tables, 1, EpisodeTable(s, mostListed))
	}
	p.controlCharts(s, m.Calibrated())
	p.contributions(s)
}

func alarmTable(m *monitor.Model, s *monitor.Summary) Table {
	t := Table{Title: "Alarms", Header: []string{"statistic", "limit", "alarms", "rate"}}
	if s.Onset > 0 {
		t.Header = append(t.Header[:3], "detected", "false alarms", "delay in rows")
	}
	add := func(name string, limit float64, tally *monitor.Tally) {
		row, delay := []string{name, chart.Format(limit, 6), fmt.Sprint(tally.Alarms), percent(tally.After.Rate())}, math.NaN()
		if tally.First > 0 {
			delay = float64(tally.First - s.Onset)
		}
		if s.Onset > 0 {
			row = append(row, fmt.Sprintf("%d of %d", tally.Before.Alarms, tally.Before.Rows), chart.Format(delay, 15))
		}
		t.Rows = append(t.Rows, row)
	}
	for _, k := range monitor.Statistics {
		add(k.String(), s.Limits[k], &s.Tallies[k])
	}
	if m.Rank < m.Dim {
		add("span", math.NaN(), &s.Span)
	}
	return t
}

// The styles of a control chart.
var (
	limitStyle   = chart.Style{Color: chart.Ink, Dashed: true}
	alarmStyle   = chart.Style{Color: chart.Vermilion}
	onsetStyle   = chart.Style{Color: chart.Ink}
	outsideStyle = chart.Style{Color: chart.Purple, Shape: chart.Diamond}
)

var meanings = [...]string{"level of the slow features", "level of the other features", "change of the slow features",
	"change of the other features"}

func (p *Page) controlCharts(s *monitor.Summary, calibrated bool) {
	panels := each(monitor.Statistics[:], func(k monitor.Statistic) chart.Panel { return controlChart(s, k) })
	f := grid(panels, 1, wide, 130)
	f.Legend = []chart.Key{
		{Text: map[bool]string{true: "limit", false: "limit (uncalibrated)"}[calibrated], Style: limitStyle, Line: true},
		{Text: "alarm", Style: alarmStyle, Dot: true},
	}
	if s.Onset > 0 {
		f.Legend = append(f.Legend, chart.Key{Text: "onset of the fault", Style: onsetStyle, Line: true})
	}
	if s.Span.Alarms > 0 {
		f.Legend = append(f.Legend, chart.Key{Text: "outside the span of the training data", Style: outsideStyle, Dot: true})
	}
	caption := "T2 and Te2 rise when the process leaves its usual operating point, and S2 and Se2 when it moves in an unusual " +
		"way. T2 high with S2 back under its limit suggests a new steady state that the controllers hold."
	if s.Step > 1 {
		caption += fmt.Sprintf(" Each stroke spans the extremes of %s, so no alarm is lost.", count(s.Step, "row"))
	}
	p.add("charts", "Control charts", caption, f)
}

func controlChart(s *monitor.Summary, k monitor.Statistic) chart.Panel {
	const depth = 1000 // how far below its limit a chart reaches at most
	limit, tally := s.Limits[k], &s.Tallies[k]
	x := each(s.Chart, func(p monitor.Point) float64 { return float64(p.From+p.To) / 2 })
	low := each(s.Chart, func(p monitor.Point) float64 { return p.Low[k] })
	high := each(s.Chart, func(p monitor.Point) float64 { return p.High[k] })
	least, largest := extent(slices.Concat(low, high, []float64{limit}))
	p := chart.Panel{
		Title: fmt.Sprintf("%s, the %s: %s", k, meanings[k], count(tally.Alarms, "alarm")),
		X:     chart.Axis{Label: "row", Whole: true}, Y: chart.Axis{Label: k.String(), Log: true},
	}
	if limit > 0 {
		p.Y.Min, p.Y.Max = max(least, limit/depth)/1.1, largest*math.Pow(max(2, largest/max(least, limit/depth)), 0.12)
	}
	if ticks := timeTicks(s.Chart); ticks != nil {
		p.X.Label, p.X.Ticks = "time", ticks
	}
	if n := len(s.Chart); n > 0 {
		p.X.Min, p.X.Max = float64(s.Chart[0].From-1), float64(s.Chart[n-1].To+1)
	}
	alarms, outside := chart.Dots{Style: alarmStyle, Radius: 1.8}, chart.Dots{Style: outsideStyle, Radius: 3.5}
	for i, point := range s.Chart {
		if point.Alarms[k] {
			alarms.X, alarms.Y = append(alarms.X, x[i]), append(alarms.Y, high[i])
		}
		if point.Outside > 0 && k == monitor.T2 {
			outside.X, outside.Y = append(outside.X, x[i]), append(outside.Y, p.Y.Max)
		}
	}
	if s.Onset > 0 && float64(s.Onset) < p.X.Max {
		p.Marks = append(p.Marks, chart.Rule{At: float64(s.Onset), Vertical: true, Style: onsetStyle})
	}
	p.Marks = append(p.Marks, trace(x, low, high, s.Step), alarms, outside, chart.Rule{At: limit, Style: limitStyle})
	return p
}

// timeTicks labels evenly spaced rows with their times. It returns nil if the rows have none.
func timeTicks(points []monitor.Point) []chart.Tick {
	const most = 8
	timed := slices.DeleteFunc(slices.Clone(points), func(p monitor.Point) bool { return p.Time == "" })
	if len(timed) == 0 {
		return nil
	}
	count := min(most, len(timed))
	return series(count, func(i int) chart.Tick {
		p := timed[(2*i+1)*len(timed)/(2*count)] // away from the ends, where a long text would not fit
		return chart.Tick{At: float64(p.From), Text: p.Time}
	})
}

func (p *Page) contributions(s *monitor.Summary) {
	const most = 8
	var panels []chart.Panel
	add := func(name, quantity string, t *monitor.Tally, contributions []float64) {
		if top := monitor.Largest(contributions, most); len(top) > 0 {
			names := append(each(top, func(c monitor.Contribution) string { return s.Names[c.Input] }),
				make([]string, min(most, len(s.Names))-len(top))...)
			shares := each(top, func(c monitor.Contribution) float64 { return 100 * c.Value })
			panel := barPanel(chart.Axis{Label: quantity}, chart.Axis{Names: names}, group{values: shares})
			panel.Title = name + ", " + count(t.After.Alarms, "alarm")
			panels = append(panels, panel)
		}
	}
	for _, k := range monitor.Statistics {
		add(k.String(), "share, %", &s.Tallies[k], s.Tallies[k].PositiveShares())
	}
	add("span", "% of the alarms", &s.Span, s.Span.Contributions)
	if panels == nil {
		p.note("There is no alarm to find the variables of.")
		return
	}
	when := map[bool]string{true: " from the onset on"}[s.Onset > 0]
	p.add("contributions", "Contributions", "The variables with the largest mean share in the alarms"+when+". They are where a "+
		"fault shows, which need not be where it arose.",
		chart.Figure{Panels: panels, Columns: 2, Width: 300, Height: rowHeight * float64(max(2, min(most, len(s.Names))))})
}
