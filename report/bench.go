package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/lento/lento/bench"
	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/report/internal/chart"
)

// Bench shows the times and the rates of a benchmark. The emulator's are in no figure.
func Bench(r *bench.Report) *Page {
	p := &Page{Title: "Benchmark"}
	var columns []string
	for _, h := range r.Hardware {
		p.fact(h.Column, "%s (%s)", h.Name, h.Detail)
		if h.Column == "emulator" {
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
			return group{column, each(r.Cases, func(c bench.Case) float64 {
				if t, timed := c.Timings[column]; timed {
					return value(t)
				}
				return math.NaN()
			})}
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

// BenchTables lists the hardware, the times of all cases, and the stages of the workloads. Each time is the median of so
// many runs.
func BenchTables(r *bench.Report, runs int) []Table {
	var hardware Table
	times := Table{Header: []string{"case", "size"}}
	for _, h := range r.Hardware {
		hardware.addRow(fmt.Sprintf("%s: %s (%s); start-up %s", h.Column, h.Name, h.Detail, duration(h.Startup)))
		times.Header = append(times.Header, fmt.Sprintf("%s, median of %d", h.Column, runs), "range", "GFLOP/s", "memory")
	}
	if r.NoGPU != "" {
		hardware.addRow("gpu: not timed: " + r.NoGPU)
	} else if r.Hardware[1].Column == "gpu" {
		times.Header = append(times.Header, "speed-up")
	}
	for _, c := range r.Cases {
		row := []string{c.Name, c.Size}
		if c.Runs == 1 && runs > 1 {
			row[1] += ", one run"
		}
		for _, h := range r.Hardware {
			t, timed := c.Timings[h.Column]
			if !timed {
				row = append(row, "-", "-", "-", "-")
				continue
			}
			spread := fmt.Sprintf("%+.0f%% %+.0f%%", 100*(t.Fastest/t.Median-1), 100*(t.Slowest/t.Median-1))
			row = append(row, duration(t.Median), spread, fmt.Sprintf("%.1f", t.GFLOPS), hostmem.Format(float64(t.Peak)))
		}
		if t, ok := c.Timings["gpu"]; ok && len(c.Timings) > 1 {
			row = append(row, fmt.Sprintf("%.1f", c.Timings["cpu"].Median/t.Median))
		}
		times.addRow(row...)
	}
	if stages := stageTable(r); stages.Rows != nil {
		return []Table{hardware, times, stages}
	}
	return []Table{hardware, times}
}

func stageTable(r *bench.Report) Table {
	table := Table{Header: slices.Concat([]string{"workload", "on"}, stageNames, []string{"serial", "launches", "syncs", "uploaded", "downloaded"})}
	for _, c := range r.Cases {
		if c.Kernel {
			continue
		}
		for _, h := range r.Hardware {
			t, timed := c.Timings[h.Column]
			if !timed {
				continue
			}
			s, serial := t.Stages, "-"
			if t.SerialShare != nil {
				serial = fmt.Sprintf("%.1f%%", 100**t.SerialShare)
			}
			table.addRow(c.Name, h.Column, duration(s.Transfer), duration(s.Expansion), duration(s.Moments), duration(s.Solve),
				duration(s.Host), serial, fmt.Sprint(t.Launches), fmt.Sprint(t.Syncs),
				hostmem.Format(float64(t.Uploaded)), hostmem.Format(float64(t.Downloaded)))
		}
	}
	return table
}

func duration(seconds float64) string {
	if seconds >= 0.9995 {
		return fmt.Sprintf("%.2f s", seconds)
	}
	return fmt.Sprintf("%.3g ms", 1000*seconds)
}
