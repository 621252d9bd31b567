package report

import (
	"context"
	"fmt"
	"slices"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/sfa"
)

const (
	mostTraces  = 5
	mostDriven  = 8 // features whose inputs are shown
	stretches   = 2048
	closeUpRows = 500
	// sampleValues bounds the rows of the data that are kept.
	sampleValues = 1 << 22
)

// slow makes the figures that all slow features share.
type slow struct {
	*Page
	opt     Options
	in      *inputs
	delta   []float64
	decoder *decode.Decoder // may be nil
	// features takes rows, and stacked takes rows with their delays beside them.
	features, stacked decode.Transformer

	// These are empty without data. The sample and the spread are of stacked rows.
	test           *sfa.Evaluation
	whole, closeUp *envelope
	sample         *reservoir
	spread         spread
}

// read takes the traces and the sample from the data.
func (s *slow) read(ctx context.Context) error {
	k, rows := min(mostTraces, len(s.delta)), dataset.Delay(s.opt.Data, s.in.delays)
	whole, closeUp := newEnvelope(k, stretches), newEnvelope(k, closeUpRows)
	sample := newReservoir(min(mostDots, max(16, sampleValues/rows.Columns())))
	err := s.stacked.Transform(ctx, s.opt.Backend, tapped{rows, func(b dataset.Block) {
		if !b.Missing {
			eachRow(b, func(_ int, row []float64) { sample.add(row); s.spread.add(row) })
		}
	}}, func(b dataset.Block) error {
		eachRow(b, func(_ int, row []float64) {
			whole.add(row)
			if closeUp.rows < closeUpRows {
				closeUp.add(row)
			}
		})
		return nil
	})
	if err != nil {
		return err
	} else if sample.seen == 0 {
		return errNoRows
	}
	s.whole, s.closeUp, s.sample = whole, closeUp, sample
	s.fact("Shown on", "%s%s", count(whole.rows, "row"), ofWhich(whole.rows-sample.seen, "without features"))
	return nil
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
func (s *slow) deltas() {
	k := len(s.delta)
	s.add("deltas", "Delta spectrum", deltaMeaning+" A jump sets the slow features apart from the rest.",
		single(560, 240, counting("feature", k), chart.Axis{Label: "delta", Log: spansDecades(s.delta)}, spectrum(s.delta, trained)))
	table := Table{"Features", []string{"feature", "delta"}, series(k, func(i int) []string {
		return []string{fmt.Sprint(i + 1), chart.Format(s.delta[i], 6)}
	})}
	if s.test == nil {
		s.Tables = slices.Insert(s.Tables, 0, table)
		s.note("Traces, test deltas and correlations with the inputs need data.")
		return
	}
	table.Header = append(table.Header, "on this data")
	for i, delta := range s.test.Delta {
		table.Rows[i] = append(table.Rows[i], chart.Format(delta, 6))
	}
	s.Tables = slices.Insert(s.Tables, 0, table)
	s.Warn(s.test.Warnings...)
	if s.test.Pairs == 0 {
		return
	}
	low, high := extent(s.delta)
	log, dots := spansDecades(s.delta, s.test.Delta), chart.Dots{X: s.delta, Y: s.test.Delta}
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
func (s *slow) traces() {
	if s.whole == nil {
		return
	}
	views, caption := []*envelope{s.whole}, "The slowest features, row by row through the data. A gap is a row without a result."
	if s.whole.step > 1 {
		views = append(views, s.closeUp)
		caption += fmt.Sprintf(" On the left each stroke spans the extremes of %s, so no outlier is lost. On the right are the "+
			"first %d.",
			count(s.whole.step, "row"), closeUpRows)
	}
	caption += " Rows are counted from the first that was selected, through one file after another."
	var panels []chart.Panel
	for i, name := range numbered("feature", len(s.whole.low)) {
		for _, e := range views {
			x := chart.Axis{Label: "row", Min: 0, Max: float64(e.rows + 1), Whole: true}
			panels = append(panels, chart.Panel{X: x, Y: chart.Axis{Label: name}, Marks: []chart.Mark{e.mark(i)}})
		}
	}
	s.add("traces", "Traces", caption, grid(panels, len(views), (wide+40)/float64(len(views))-40, 90))
}

// decoding adds the decoder's results, if there are any.
func (s *slow) decoding(ctx context.Context) error {
	if s.decoder == nil {
		return nil
	} else if s.test == nil || s.test.Metrics == nil {
		s.note("The decoder's estimates need data with labels.")
		return nil
	}
	s.decoded(s.decoder.Groups, s.test.Metrics)
	if s.whole == nil {
		return nil
	}
	return s.estimates(ctx, s.opt.Backend, s.decoder, decode.Features(s.features, s.opt.Backend, s.opt.Data))
}
