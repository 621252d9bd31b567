package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/report/internal/chart"
	"github.com/lento/lento/task"
)

type outcome = experiment.Outcome

func methodName(o outcome) string { return printedName(string(o.Method)) }

// printedName returns a method's name as the literature has it.
func printedName(method string) string {
	return cmp.Or(map[string]string{"ama": "AMA-Gauss", "gapca": "gaPCA"}[method], strings.ToUpper(method))
}

func succeeded(c *experiment.Comparison) []outcome {
	return slices.DeleteFunc(slices.Clone(c.Methods), func(o outcome) bool { return o.Err != nil })
}

// Comparison shows the methods side by side: their scores, their filters and their classes. layout, which may be nil, says
// how the data was read.
func Comparison(c *experiment.Comparison, layout *dataset.Layout, picture Picture) (*Page, error) {
	p, done := &Page{Title: "Methods compared"}, succeeded(c)
	p.fact("Training", "%s in %s", count(c.Samples, "row"), count(c.Classes, "class"))
	p.Warn(c.Warnings...)
	if len(done) == 0 {
		return p, nil
	}
	fold := ""
	switch {
	case c.Folds > 0:
		p.fact("Scored on", "%s, in %d folds", count(done[0].Gaussian.Rows, "row"), c.Folds)
		fold = " They are those of the first fold."
	case done[0].Gaussian.OnTraining:
		p.fact("Scored on", "the training data itself")
	default:
		p.fact("Scored on", "%s apart from those", count(done[0].Gaussian.Rows, "row"))
	}
	p.methodScores(done)
	if err := p.methodFilters(done, layout, picture, fold); err != nil {
		return nil, err
	}
	p.methodClasses(done, fold)
	seconds := each(done, func(o outcome) float64 { return o.Seconds })
	p.add("seconds", "Time of a fit", "From rows in memory to filters, without decoding.", barFigure([]chart.Panel{barPanel(
		chart.Axis{Label: "seconds", Log: spansDecades(seconds)}, chart.Axis{Label: "method", Names: each(done, methodName)},
		group{values: seconds})}, 1))
	return p, nil
}

func (p *Page) methodScores(done []outcome) {
	y := chart.Axis{Label: "method", Names: each(done, methodName)}
	cases := "rows"
	if done[0].Gaussian.Trials() != nil {
		cases = "sequences"
	}
	var panels []chart.Panel
	for _, score := range []struct {
		label string
		of    measure
	}{
		{"% correct", func(m decode.Metrics) float64 { return 100 * m.Accuracy }},
		{"balanced % correct", func(m decode.Metrics) float64 { return 100 * m.BalancedAccuracy }},
		{"AUC", func(m decode.Metrics) float64 { return m.AUC }},
		{"NLL", func(m decode.Metrics) float64 { return m.NLL }},
		{"mean squared error", func(m decode.Metrics) float64 { return m.MSE }},
		{"mean absolute error", func(m decode.Metrics) float64 { return m.MAE }},
	} {
		of := score.of
		if cases == "sequences" {
			of = of.bySequence
		}
		if slices.ContainsFunc(done, func(o outcome) bool { return finite(of(o.Gaussian)) }) {
			panels = append(panels, of.panel(done, chart.Axis{Label: score.label}, y))
		}
	}
	if panels == nil {
		return
	}
	cases = map[bool]string{false: "unseen ", true: "the training "}[done[0].Gaussian.OnTraining] + cases
	caption := "How well two decoders estimate the labels of " + cases + " from each method's features. More is better for the " +
		"shares that are correct and for the AUC, and less for the others. Nearest neighbours have no NLL."
	if done[0].GaussianFolds != nil {
		caption += " Error bars reach one standard error of the folds' mean to each side."
	}
	p.add("scores", "Scores", caption, barFigure(panels, 3, "Gaussian decoder", "nearest neighbours"))
}

func (p *Page) methodFilters(done []outcome, layout *dataset.Layout, picture Picture, fold string) error {
	const most = 6
	linear := slices.DeleteFunc(slices.Clone(done), func(o outcome) bool { return o.Fits[0].Filters == nil })
	if len(linear) == 0 {
		return nil
	}
	in, err := newInputs(layout, linear[0].Fits[0].Filters.RawMatrix().Rows, 0, picture)
	if err != nil {
		return err
	}
	all := slices.Max(each(linear, func(o outcome) int { return o.Fits[0].Outputs() }))
	k := min(most, all)
	var profiles []profile
	for _, o := range linear {
		own := profilesOf(o.Fits[0].Filters, methodName(o), k)
		profiles = append(append(profiles, own...), make([]profile, k-len(own))...)
	}
	columns, line := k, "row"
	if n := len(linear); in.isNamed() && n > k { // bars are tall, so fewer rows of them are better
		columns, line, profiles = n, "column", series(n*k, func(i int) profile { return profiles[i%n*k+i/n] })
	}
	f, remark := in.draw(profiles, "weight", columns)
	p.add("filters", "Filters", "A "+line+" for each method that has filters. Their signs, and often their order, are arbitrary."+
		fold+firstOf(k, all, "filter")+remark, f)
	return nil
}

func (p *Page) methodClasses(done []outcome, fold string) {
	done = slices.DeleteFunc(slices.Clone(done), func(o outcome) bool { return o.Decoder == nil })
	if len(done) == 0 {
		return
	}
	c := newClasses(done[0].Decoder.Groups)
	panels := each(done, func(o outcome) chart.Panel {
		panel := c.densities(o.Decoder)
		if o.Decoder.Features() > 1 {
			panel = c.panel(o.Decoder, 0, 1, nil)
		}
		panel.Title = methodName(o)
		return panel
	})
	f := chart.Figure{Panels: panels, Columns: 3, Width: 215, Height: 215}
	remark := c.explain(&f)
	p.add("classes", "Classes over the first two features",
		"Each ellipse lies two standard deviations from the mean of one class in training. Classes can be told apart where their "+
			"ellipses differ in place, size or tilt."+fold+remark, f)
}

// Speed is [Comparison] for the result of [experiment.Speed], with what the SQFA paper prints.
func Speed(c *experiment.Comparison) (*Page, error) {
	p, err := Comparison(c, nil, Picture{Shape: []int{task.SpeedFrames, task.SpeedPixels}, Down: "time, in frames",
		Across: "space, in pixels"})
	if err != nil || len(p.Figures) == 0 {
		return p, err
	}
	p.Title = "The speed task"
	if f, err := p.Figure("classes"); err == nil && f.chart.Scale != nil {
		f.chart.Scale.Label = "speed"
	}
	done := succeeded(c)
	var panels []chart.Panel
	for i, label := range []string{"NLL", "MSE", "MAE", "% correct", "MSE", "MAE"} {
		ours := each(done, func(o outcome) float64 {
			return [...]float64{o.Gaussian.NLL, o.Gaussian.MSE, o.Gaussian.MAE, 100 * o.KNN.Accuracy, o.KNN.MSE, o.KNN.MAE}[i]
		})
		printed := each(done, func(o outcome) float64 {
			t := experiment.SpeedTables(o.Method)
			return [...]float64{t.NLL, t.MSE, t.MAE, math.Round(1000*t.KNNAccuracy) / 10, t.KNNMSE, t.KNNMAE}[i]
		})
		x := chart.Axis{Label: fmt.Sprintf("%s, %s", label, []string{"Gaussian decoder", "nearest neighbours"}[i/3])}
		panels = append(panels, barPanel(x, chart.Axis{Label: "method", Names: each(done, methodName)}, group{values: ours},
			group{values: printed}))
	}
	p.Figures[0] = Figure{"scores", "Scores against the paper's",
		"The paper's Table 1 above, and its Table 2 below. Its videos are not available: compare the order of the methods, and " +
			"not the values.", barFigure(panels, 3, "lento", "paper")}
	return p, nil
}
