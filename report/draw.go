package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/report/internal/chart"
)

// wide is the width of a panel that fills the page, and rowHeight that of a line of a bar chart.
const (
	wide      = 820
	rowHeight = 18
)

// guide is the style of a line to compare with.
var guide = chart.Style{Color: chart.Grey, Dashed: true}

// number writes four digits.
func number(v float64) string { return chart.Format(v, 4) }

func percent(share float64) string {
	if math.IsNaN(share) {
		return number(share)
	}
	return number(100*share) + "%"
}

// whole writes commas between the thousands.
func whole(n int) string {
	text := strconv.Itoa(n)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// count writes a number of things.
func count(n int, thing string) string {
	if n != 1 && strings.HasSuffix(thing, "s") {
		thing += "es"
	} else if n != 1 {
		thing += "s"
	}
	return whole(n) + " " + thing
}

// firstOf is a sentence for a caption, if not all the things are shown.
func firstOf(shown, all int, thing string) string {
	if shown >= all {
		return ""
	}
	return fmt.Sprintf(" These are the first %d of %s.", shown, count(all, thing))
}

// ofWhich qualifies a count, unless n is 0.
func ofWhich(n int, what string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(", %s of them %s", whole(n), what)
}

// each returns f of each item.
func each[T, U any](items []T, f func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = f(item)
	}
	return results
}

// series returns f(0) to f(n-1).
func series[U any](n int, f func(int) U) []U {
	results := make([]U, n)
	for i := range results {
		results[i] = f(i)
	}
	return results
}

// ordinals returns 1 to n.
func ordinals(n int) []float64 { return series(n, func(i int) float64 { return float64(i + 1) }) }

// numbered returns "thing 1" to "thing n".
func numbered(thing string, n int) []string {
	return series(n, func(i int) string { return strings.TrimSpace(fmt.Sprint(thing, " ", i+1)) })
}

// counting is an axis for things that are numbered from 1 to n.
func counting(label string, n int) chart.Axis {
	spare := max(0.5, 0.02*float64(n))
	return chart.Axis{Label: label, Min: 1 - min(spare, 0.9), Max: float64(n) + spare, Whole: true}
}

func finite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// extent returns the least and the largest finite value, or 0 and 0 if there is none.
func extent(values []float64) (low, high float64) {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !finite(v) })
	if len(values) == 0 {
		return 0, 0
	}
	return slices.Min(values), slices.Max(values)
}

// peak returns the largest finite magnitude, or 1 if that is 0.
func peak(values []float64) float64 {
	if low, high := extent(values); max(-low, high) > 0 {
		return max(-low, high)
	}
	return 1
}

// spansDecades reports whether the values are better shown by their logarithms.
func spansDecades(values ...[]float64) bool {
	positive := slices.DeleteFunc(slices.Concat(values...), func(v float64) bool { return !(v > 0) })
	low, high := extent(positive)
	return high > 30*low
}

// grid arranges panels in rows of at most the given length, with the label of each axis only on the outside.
func grid(panels []chart.Panel, columns int, width, height float64) chart.Figure {
	columns = min(columns, len(panels))
	for i := range panels {
		if p := &panels[i]; i%columns > 0 && p.Y.Label == panels[i-i%columns].Y.Label {
			p.Y.Label, p.Y.Bare = "", p.Y.Bare || p.Y.Names != nil || p.Y.Min < p.Y.Max
		}
		if p := &panels[i]; i+columns < len(panels) && p.X.Label == panels[i+columns].X.Label && panels[i+columns].Marks != nil {
			below := panels[i+columns].X
			p.X.Label, p.X.Bare = "", p.X.Bare || p.X.Min < p.X.Max && p.X.Min == below.Min && p.X.Max == below.Max
		}
	}
	return chart.Figure{Panels: panels, Columns: columns, Width: width, Height: height}
}

// single is a figure of one panel.
func single(width, height float64, x, y chart.Axis, marks ...chart.Mark) chart.Figure {
	return chart.Figure{Panels: []chart.Panel{{X: x, Y: y, Marks: marks}}, Width: width, Height: height}
}

// group is one of several sets of bars, with a value for each category.
type group struct {
	name   string
	values []float64
}

// barPanel sets the groups' bars side by side, each with its value.
func barPanel(x, y chart.Axis, groups ...group) chart.Panel {
	if x.Log {
		x.Label += ", on a logarithmic scale"
	}
	p := chart.Panel{X: x, Y: y}
	for i, g := range groups {
		text := each(g.values, func(v float64) string { return chart.Format(v, 3) })
		p.Marks = append(p.Marks, chart.Bars{Values: g.values, Color: chart.Series(i).Color, Slot: i, Slots: len(groups), Text: text})
	}
	return p
}

// barFigure arranges panels of as many groups of bars as there are names. One group needs no name.
func barFigure(panels []chart.Panel, columns int, names ...string) chart.Figure {
	width := min(480, (wide-60)/float64(min(columns, len(panels)))-12)
	f := grid(panels, columns, width, float64(len(panels[0].Y.Names))*(8+13*float64(max(1, len(names)))))
	for i, name := range names {
		f.Legend = append(f.Legend, chart.Key{Text: name, Style: chart.Series(i)})
	}
	return f
}

func nans(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }
