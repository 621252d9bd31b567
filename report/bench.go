package report

import (
	"slices"

	"github.com/lento/lento/bench"
	"github.com/lento/lento/report/internal/chart"
)

// Bench shows the times and the rates of a benchmark. The emulator's are in no figure.
func Bench(r *bench.Report) *Page {
	p := &Page{Title: "Benchmark"}
	var columns []string
	for _, h := range r.Hardware {
		if p.fact(h.Column, "%s (%s)", h.Name, h.Detail); h.Column == "emulator" {
			p.note("The emulator's times say nothing about a GPU, so no figure has them.")
		} else {
			columns = append(columns, h.Column)
		}
	}
	if r.NoGPU != "" {
		p.fact("gpu", "not timed: %s", r.NoGPU)
	}
	names := func(cases []bench.Case) chart.Axis {
		return chart.Axis{Names: each(cases, func(c bench.Case) string { return c.Name })}
	}
	bars := func(label string, value func(bench.Timing) float64) chart.Figure {
		groups := each(columns, func(column string) group {
			return group{column, each(r.Cases, func(c bench.Case) float64 { return value(c.Timings[column]) })}
		})
		log := spansDecades(each(groups, func(g group) []float64 { return g.values })...)
		return barFigure([]chart.Panel{barPanel(chart.Axis{Label: label, Log: log}, names(r.Cases), groups...)}, 1, columns...)
	}
	p.add("times", "Times", "The median time of each case, with its data in memory.",
		bars("milliseconds", func(t bench.Timing) float64 { return 1000 * t.Median }))
	p.add("rates", "Rates", "The floating-point operations that were done in that time, without those that the algorithms avoid.",
		bars("GFLOP/s", func(t bench.Timing) float64 { return t.GFLOPS }))
	if workloads := slices.DeleteFunc(slices.Clone(r.Cases), func(c bench.Case) bool { return c.Kernel }); len(workloads) > 0 {
		f := barFigure(each(columns, func(column string) chart.Panel { return stages(workloads, column, names(workloads)) }), 2)
		f.Legend = series(len(stageNames), func(i int) chart.Key { return chart.Key{Text: stageNames[i], Style: chart.Series(i)} })
		p.add("stages", "Where the time goes", "From one more run that waits after each operation, which slows a GPU.", f)
	}
	return p
}

var stageNames = []string{"transfer", "expansion", "moments", "solve", "host"}

// stages stacks the bars by drawing the longest first.
func stages(workloads []bench.Case, column string, y chart.Axis) chart.Panel {
	p := chart.Panel{Title: column, X: chart.Axis{Label: "% of the time", Max: 100}, Y: y}
	for last := range slices.Backward(stageNames) {
		p.Marks = append(p.Marks, chart.Bars{Color: chart.Series(last).Color, Values: each(workloads, func(c bench.Case) float64 {
			s := c.Timings[column].Stages
			sums := []float64{s.Transfer, s.Expansion, s.Moments, s.Solve, s.Host}
			for i := range sums[1:] {
				sums[i+1] += sums[i]
			}
			return 100 * sums[last] / sums[len(sums)-1]
		})})
	}
	return p
}
