package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/inspect"
	"github.com/lento/lento/report/internal/chart"
)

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

// scores says in words how well a decoder did.
func scores(g *decode.Groups, m decode.Metrics, unit string) (text string) {
	if !inspect.IsMeasured(g) {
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
	text += "over " + count(m.Rows, unit)
	if m.OnTraining {
		text += " of the training data"
	}
	if finite(m.BalancedAccuracy) {
		text += "; balanced, " + percent(m.BalancedAccuracy)
	}
	if finite(m.AUC) {
		text += "; AUC " + number(m.AUC)
	}
	return text
}

// decoded adds what a decoder made of labelled data.
func (p *Page) decoded(g *decode.Groups, m *decode.Metrics) {
	p.fact("Decoding", "%s", scores(g, *m, "row"))
	if m.Sequences != nil {
		p.fact("By sequence", "%s", scores(g, *m.Sequences, "sequence"))
	}
	p.Warn(m.Warnings...)
	cases := "rows"
	if m.Trials() != nil {
		m, cases = m.Trials(), "trials"
	}
	if m.OnTraining {
		cases = "training " + cases
	}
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
	caption := fmt.Sprintf("Each row shows where the decoder put the %s of one class. Those on the diagonal are right: %s of all.",
		cases, percent(m.Accuracy))
	if slices.ContainsFunc(image.Values, math.IsNaN) {
		caption += " A grey row is a class that the data lacks."
	}
	p.add("confusion", "Confusion matrix", caption, matrixOfClasses(groupNames(g), "true class", "estimated class", image))
}

// sampleRemark is a sentence for a caption, if the sample is not all rows.
func sampleRemark(s *inspect.Sample) string {
	if s.Seen == len(s.Rows) {
		return ""
	}
	return " It shows a random sample of " + count(len(s.Rows), "row") + "."
}

// estimates adds the estimate against the label, if there is a sample of them.
func (p *Page) estimates(sample *inspect.Sample) {
	if sample == nil {
		return
	}
	estimates, labels := sample.Column(0), sample.Column(1)
	low, high := extent(slices.Concat(estimates, labels))
	p.add("estimates", "Estimate against label", "Each dot is a row. On the dashed line the estimate is exact."+sampleRemark(sample),
		single(400, 400, chart.Axis{Label: "label"}, chart.Axis{Label: "estimate"},
			chart.Dots{X: labels, Y: estimates, Radius: 2, Style: chart.Style{Color: chart.Faint(chart.Blue, 0.3)}},
			chart.Line{X: []float64{low, high}, Y: []float64{low, high}, Style: guide}))
}
