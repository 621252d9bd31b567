package report

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/report/internal/chart"
)

// mostDots is the most rows that a panel shows as dots.
const mostDots = 2000

// groupNames gives classes by their values where they have any.
func groupNames(g *decode.Groups) []string {
	if g.Quantity || g.ClassValues != nil && g.Values != nil {
		return each(g.Values, number)
	}
	return g.Labels
}

// matrixOfClasses shows a value for each pair of classes.
func matrixOfClasses(names []string, down, across string, image chart.Image) chart.Figure {
	side := min(560, max(150, 40*float64(len(names))))
	f := single(side, side, chart.Axis{Label: across, Names: names}, chart.Axis{Label: down, Names: names}, image)
	f.Scale = image.Scale
	return f
}

// isMeasured reports whether the labels measure something. A few classes that are numbers, such as digits, mostly do not.
func isMeasured(g *decode.Groups) bool {
	const fewClasses = 12
	return g.Values != nil && (g.Quantity || g.ClassValues != nil || g.Len() > fewClasses)
}

// scores says in words how well a decoder did.
func scores(g *decode.Groups, m decode.Metrics) (text string) {
	if !isMeasured(g) {
		m.RMSE, m.MedianError = math.NaN(), math.NaN()
	}
	for _, score := range []struct {
		name  string
		value float64
	}{{"accuracy", m.Accuracy}, {"NLL", m.NLL}, {"RMSE", m.RMSE}, {"median error", m.MedianError}} {
		if score.name == "accuracy" && !math.IsNaN(score.value) {
			text += "accuracy " + percent(score.value) + ", "
		} else if !math.IsNaN(score.value) {
			text += score.name + " " + number(score.value) + ", "
		}
	}
	return text + "over " + count(m.Rows, "row")
}

// decoded adds what a decoder made of labelled data.
func (p *Page) decoded(g *decode.Groups, m *decode.Metrics) {
	p.fact("Decoding", "%s", scores(g, *m))
	if m.Sequences != nil {
		p.fact("By sequence", "accuracy %s over %s", percent(m.Sequences.Accuracy), count(m.Sequences.Rows, "sequence"))
	}
	p.Warn(m.Warnings...)
	if g.Quantity {
		return
	} else if m.Confusion == nil {
		p.note("%s are too many for a confusion matrix.", count(g.Len(), "class"))
		return
	}
	image := chart.Image{Columns: g.Len(), Scale: &chart.Scale{Label: "share of the true class", Ramp: chart.Blues}}
	for _, row := range m.Confusion {
		total := 0
		for _, n := range row {
			total += n
		}
		image.Values = append(image.Values, each(row, func(n int) float64 { return float64(n) / float64(total) })...)
	}
	image.Scale.Max = peak(image.Values)
	image.Text = func(truth, estimate int) string {
		if n := m.Confusion[truth][estimate]; n > 0 {
			return strconv.Itoa(n)
		}
		return ""
	}
	caption := fmt.Sprintf("Each row shows where the decoder put the rows of one class. Those on the diagonal are right: %s of all.",
		percent(m.Accuracy))
	if slices.ContainsFunc(image.Values, math.IsNaN) {
		caption += " A grey row is a class that the data lacks."
	}
	p.add("confusion", "Confusion matrix", caption, matrixOfClasses(groupNames(g), "true class", "estimated class", image))
}

// estimates adds the estimate against the label, if labels are numbers with more than a few values.
func (p *Page) estimates(ctx context.Context, b backend.Backend, d *decode.Decoder, features dataset.Source) error {
	if !isMeasured(d.Groups) {
		return nil
	}
	sample := newReservoir(mostDots)
	err := d.Predict(ctx, b, features, func(e decode.Estimates) error {
		for i, label := range e.Labels {
			if value, ok := d.Groups.Value(label); ok {
				sample.add(e.Values[i:i+1], value)
			}
		}
		return nil
	})
	if err != nil || sample.seen == 0 {
		return err
	}
	estimates, labels := sample.column(0), sample.column(1)
	low, high := extent(slices.Concat(estimates, labels))
	p.add("estimates", "Estimate against label", "Each dot is a row. On the dashed line the estimate is exact."+sample.remark(),
		single(400, 400, chart.Axis{Label: "label"}, chart.Axis{Label: "estimate"},
			chart.Dots{X: labels, Y: estimates, Radius: 2, Style: chart.Style{Color: chart.Faint(chart.Blue, 0.3)}},
			chart.Line{X: []float64{low, high}, Y: []float64{low, high}, Style: guide}))
	return nil
}
