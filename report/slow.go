package report

import (
	"fmt"
	"slices"

	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
)

// slowPage adds to a page the figures that all slow features share.
type slowPage struct {
	*Page
	in    *inputs
	delta []float64
	found *inspect.Slow
}

func newSlowPage(p *Page, in *inputs, delta []float64, found *inspect.Slow) *slowPage {
	if found.Traces != nil {
		rows := found.Traces.Rows
		p.fact("Shown on", "%s%s", count(rows, "row"), ofWhich(rows-found.Inputs.Seen, "without features"))
	}
	return &slowPage{p, in, delta, found}
}

// spectrum draws deltas against their number.
func spectrum(delta []float64, style chart.Style) chart.Mark {
	return chart.Line{X: ordinals(len(delta)), Y: delta, Style: style, Dots: len(delta) <= 120}
}

// The styles of training and of the data, and their keys.
var (
	trained  = chart.Style{Color: chart.Blue}
	tested   = chart.Style{Color: chart.Vermilion, Shape: chart.Square, Dashed: true}
	bothKeys = []chart.Key{{Text: "training", Style: trained, Line: true, Dot: true},
		{Text: "this data", Style: tested, Line: true, Dot: true}}
)

const deltaMeaning = "Delta is a feature's mean squared change from one row of a pair to the other: 0 for a constant, 2 for " +
	"white noise."

// deltas adds the spectrum, the table of features, and any test deltas against those of training.
func (s *slowPage) deltas() {
	k := len(s.delta)
	s.add("deltas", "Delta spectrum", deltaMeaning+" A jump sets the slow features apart from the rest.",
		single(560, 240, counting("feature", k), chart.Axis{Label: "delta", Log: spansDecades(s.delta)}, spectrum(s.delta, trained)))
	table := Table{"Features", []string{"feature", "delta"}, series(k, func(i int) []string {
		return []string{fmt.Sprint(i + 1), chart.Format(s.delta[i], 6)}
	})}
	if s.found.Evaluation == nil {
		s.Tables = slices.Insert(s.Tables, 0, table)
		s.note("Traces, test deltas and correlations with the inputs need data.")
		return
	}
	s.Warn(s.found.Evaluation.Warnings...)
	if s.found.IsTraining {
		s.Tables = slices.Insert(s.Tables, 0, table)
		s.fact("Score", "%s, on the training data", number(s.found.Evaluation.Score))
		s.note("This is the training data, so it says nothing of overfitting. Test deltas need other data.")
		return
	}
	table.Header = append(table.Header, "on this data")
	for i, delta := range s.found.Evaluation.Delta {
		table.Rows[i] = append(table.Rows[i], chart.Format(delta, 6))
	}
	s.Tables = slices.Insert(s.Tables, 0, table)
	if s.found.Evaluation.Pairs == 0 {
		return
	}
	s.fact("Score", "%s on this data; higher is better", number(s.found.Evaluation.Score))
	low, high := extent(s.delta)
	log, dots := spansDecades(s.delta, s.found.Evaluation.Delta), chart.Dots{X: s.delta, Y: s.found.Evaluation.Delta}
	if k <= 20 {
		dots.Labels = numbered("", k)
	}
	s.add("test-deltas", "Training against test deltas",
		"Each dot is a feature. On the dashed line it is as slow on this data as in training. Far above it, it was overfitted or "+
			"it amplifies outliers; a triangle stands for a delta that overflows.",
		single(400, 340, chart.Axis{Label: "delta in training", Log: log}, chart.Axis{Label: "delta on this data", Log: log},
			chart.Line{X: []float64{low, high}, Y: []float64{low, high}, Style: guide}, dots))
}

// traces adds the slowest features against the row, with the first rows beside them if there are many.
func (s *slowPage) traces() {
	if s.found.Traces == nil {
		return
	}
	if s.found.Unordered {
		s.tracesByClass()
		return
	}
	views, caption := []*inspect.Envelope{s.found.Traces}, "The slowest features, row by row through the data. A gap is a row without a result."
	if s.found.Traces.Step > 1 {
		views = append(views, s.found.CloseUp)
		caption += fmt.Sprintf(" On the left each stroke spans the extremes of %s, so no outlier is lost. On the right are the "+
			"first %d.",
			count(s.found.Traces.Step, "row"), inspect.CloseUpRows)
	}
	caption += " Rows are counted from the first that was selected, through one file after another."
	var panels []chart.Panel
	for i, name := range numbered("feature", len(s.found.Traces.Low)) {
		for _, e := range views {
			x := chart.Axis{Label: "row", Min: 0, Max: float64(e.Rows + 1), Whole: true}
			panels = append(panels, chart.Panel{X: x, Y: chart.Axis{Label: name}, Marks: []chart.Mark{envelopeMark(e, i)}})
		}
	}
	s.add("traces", "Traces", caption, grid(panels, len(views), (wide+40)/float64(len(views))-40, 90))
}

// envelopeMark draws a signal against the number of its row.
func envelopeMark(e *inspect.Envelope, signal int) chart.Mark {
	x := series(len(e.Low[signal]), func(i int) float64 { return float64(i*e.Step+1+min(e.Rows, (i+1)*e.Step)) / 2 })
	return trace(x, e.Low[signal], e.High[signal], e.Step)
}

// trace draws the extremes of stretches of step rows.
func trace(x, low, high []float64, step int) chart.Mark {
	if step == 1 {
		return chart.Line{X: x, Y: high, Width: 1}
	}
	return chart.Band{X: x, Low: low, High: high}
}

// decoding adds the decoder's results, if there are any.
func (s *slowPage) decoding() {
	switch {
	case s.found.Decoder == nil:
	case s.found.Metrics == nil:
		s.note("The decoder's estimates need data with labels.")
	default:
		s.decoded(s.found.Decoder.Groups, s.found.Metrics)
		s.estimates(s.found.Estimates)
	}
}
