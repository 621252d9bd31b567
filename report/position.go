package report

import (
	"slices"

	"github.com/lento/lento/experiment"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/report/internal/chart"
)

// Position shows how a network does on the position task with each expansion, beside the SFA paper's results where there
// are any.
func Position(results []experiment.PositionResult) *Page {
	p := &Page{Title: "The position task"}
	p.position(results, positionNames(results), true)
	return p
}

func positionNames(results []experiment.PositionResult) []string {
	return each(results, func(r experiment.PositionResult) string { return r.Expansion.Label() })
}

func (p *Page) position(results []experiment.PositionResult, names []string, withPaper bool) {
	type result = experiment.PositionResult
	paper := each(results, func(r result) experiment.Printed { printed, _ := experiment.TableII(r.Expansion); return printed })
	y := chart.Axis{Label: "expansion", Names: names}
	panel := func(title, label string, groups ...group) chart.Panel {
		const exploded = 1e4 // where a bar is cut short, so that the others stay readable
		values := slices.Concat(each(groups, func(g group) []float64 { return g.values })...)
		x := chart.Axis{Label: label, Log: spansDecades(values)}
		if low, high := extent(values); x.Log && high > exploded && low < exploded {
			x.Min, x.Max = low/3, exploded
		}
		panel := barPanel(x, y, groups...)
		panel.Title = title
		return panel
	}
	deltas := []chart.Panel{panel("lento", "delta",
		group{values: each(results, func(r result) float64 { return r.DeltaTrain })},
		group{values: each(results, func(r result) float64 { return r.DeltaTest })})}
	errors := []chart.Panel{panel("lento", "error in pixels",
		group{values: each(results, func(r result) float64 { return r.RMSE })},
		group{values: each(results, func(r result) float64 { return r.MedianError })})}
	remark := ""
	if rmse := each(paper, func(p experiment.Printed) float64 { return p.RMSE }); withPaper && slices.ContainsFunc(rmse, finite) {
		deltas = append(deltas, panel("paper", "delta",
			group{values: each(paper, func(p experiment.Printed) float64 { return p.DeltaTrain })},
			group{values: each(paper, func(p experiment.Printed) float64 { return p.DeltaTest })}))
		errors = append(errors, panel("paper", "error in its own pixels", group{values: rmse}, group{values: nans(len(rmse))}))
		remark = " The paper's photographs and network are not available: compare the order of the expansions, and not the values."
	} else {
		deltas[0].Title, errors[0].Title = "", ""
	}
	p.add("position-deltas", "Training against test deltas",
		"The delta of the network's slowest output. A test delta far beyond that of training means that outliers were amplified."+
			remark, barFigure(deltas, 2, "training", "test"))
	p.add("position-errors", "Error of the estimated position",
		"On the test images. An RMSE far beyond the median comes from a few gross misses."+remark, barFigure(errors, 2, "RMSE",
			"median error"))
}

// Score shows how well the heuristics' score predicts the errors of the position task.
func Score(v experiment.Validation) *Page {
	type result = experiment.PositionResult
	p := &Page{Title: "The score against the position task"}
	scores, names := each(v.Heuristics, heuristics.Result.Score), expansionNames(v.Heuristics)
	panel := func(label string, correlation float64, errors []float64) chart.Panel {
		return chart.Panel{
			Title: "rank correlation " + chart.Format(correlation, 2), X: chart.Axis{Label: "score"},
			Y:     chart.Axis{Label: label + " in pixels", Log: spansDecades(errors)},
			Marks: []chart.Mark{chart.Dots{X: scores, Y: errors, Labels: names}},
		}
	}
	p.add("score", "Error against score", "Each dot is an expansion. The score comes from simulated data alone, and is of use "+
		"as far as the error rises with it.", grid([]chart.Panel{
		panel("RMSE", v.RMSE, each(v.Position, func(r result) float64 { return r.RMSE })),
		panel("median error", v.MedianError, each(v.Position, func(r result) float64 { return r.MedianError })),
	}, 2, 390, 340))
	p.position(v.Position, names, false)
	p.heatMap(v.Heuristics, names)
	return p
}
