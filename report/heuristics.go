package report

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lento/lento/expansion"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/report/internal/chart"
)

// Heuristics shows the results of some expansions as a heat map, and their richness against their outlier amplification.
func Heuristics(results []heuristics.Result) *Page {
	p, names := &Page{Title: "Heuristics for expansions"}, expansionNames(results)
	if best := heuristics.Ranking(results); len(best) > 0 && len(results) > 1 {
		p.fact("Best score", "%s, for %s", number(best[0].Score()), best[0].Expansion.Label())
	}
	p.heatMap(results, names)
	p.richness(results, names)
	return p
}

func expansionNames(results []heuristics.Result) []string {
	return each(results, func(r heuristics.Result) string { return r.Expansion.Label() })
}

// measures names the values of measuresOf.
var measures = append(series(7, func(i int) string { return fmt.Sprint("P", i+1) }), "Ov", "Oamp", "Ov, eq. 5", "score")

func measuresOf(r heuristics.Result) []float64 {
	return append(r.P[:], r.OvLabels, r.Oamp, r.Ov, r.Score())
}

func (p *Page) heatMap(results []heuristics.Result, names []string) {
	const leastRange = 0.02 // so that a tie does not look like a ranking
	table := each(results, measuresOf)
	image := chart.Image{
		Values: slices.Concat(table...), Columns: len(measures),
		Scale: &chart.Scale{Label: "behind the best", Ramp: chart.Blues, Max: 1},
		Text: func(i, j int) string {
			if v := table[i][j]; math.Abs(v) < 100 {
				return fmt.Sprintf("%.3f", v)
			}
			return chart.Format(table[i][j], 3)
		},
	}
	for j := range measures {
		low, high := extent(each(table, func(row []float64) float64 { return row[j] }))
		for i, row := range table {
			image.Values[i*len(measures)+j] = (row[j] - low) / max(leastRange, high-low)
		}
	}
	f := single(58*float64(len(measures)), 26*float64(len(results)), chart.Axis{Label: "measure", Names: measures},
		chart.Axis{Label: "expansion", Names: names}, image)
	if len(results) > 1 {
		f.Scale = image.Scale
	}
	caption := "Smaller is better, and the best of each column is lightest. P1 to P7 are the errors on seven problems of " +
		"approximation, the two forms of Ov measure overfitting, and Oamp the amplification of outliers; the score joins them."
	if slices.ContainsFunc(image.Values, math.IsNaN) {
		caption += " A dash marks an expansion with too many dimensions for a measure."
	}
	p.add("table", "The measures", caption, f)
}

// richness takes names that may be empty.
func (p *Page) richness(results []heuristics.Result, names []string) {
	errors := each(results, func(r heuristics.Result) float64 { return floats.Norm(r.P[:], 2) / math.Sqrt(float64(len(r.P))) })
	oamp := each(results, func(r heuristics.Result) float64 { return r.Oamp })
	caption := "A rich expansion has a small error, and one that is safe in a deep network has an Oamp of at most 1, left of " +
		"the dashed line: the lower left is best."
	if !slices.ContainsFunc(oamp, finite) {
		p.note("Richness against Oamp needs an expansion with fewer dimensions than there are samples.")
		return
	} else if slices.ContainsFunc(oamp, math.IsNaN) {
		caption += " Expansions without an Oamp are left out."
	}
	p.add("richness", "Richness against outlier amplification", caption,
		single(600, 360, chart.Axis{Label: "outlier amplification, Oamp", Log: spansDecades(oamp)},
			chart.Axis{Label: "root mean square of P1 to P7"},
			chart.Rule{At: 1, Vertical: true, Style: guide}, chart.Dots{X: oamp, Y: errors, Labels: names}))
}

// Tuning shows the members of a family that a search tried.
func Tuning(t *heuristics.Tuned) *Page {
	p := &Page{Title: "Tuning a family of expansions"}
	p.fact("Best", "%s, with a score of %s, after %s", t.Best.Expansion.Label(), number(t.Best.Score()),
		count(len(t.Trials), "trial"))
	trials := t.Trials
	if len(trials) == 0 {
		trials = []heuristics.Member{t.Best}
	}
	results := each(trials, func(m heuristics.Member) heuristics.Result { return m.Result })
	if scores := each(results, heuristics.Result.Score); slices.ContainsFunc(scores, finite) {
		best := chart.Style{Color: chart.Vermilion, Shape: chart.Diamond}
		panels := each(slices.Sorted(maps.Keys(t.Best.Values)), func(letter string) chart.Panel {
			values := each(trials, func(m heuristics.Member) float64 { return m.Values[letter] })
			return chart.Panel{X: chart.Axis{Label: letter, Log: spansDecades(values)}, Y: chart.Axis{Label: "score"}, Marks: []chart.Mark{
				chart.Dots{X: values, Y: scores},
				chart.Dots{X: []float64{t.Best.Values[letter]}, Y: []float64{t.Best.Score()}, Style: best, Radius: 5},
			}}
		})
		f := grid(panels, 2, 360, 240)
		f.Legend = []chart.Key{{Text: "trial", Dot: true}, {Text: "the best", Style: best, Dot: true}}
		p.add("search", "Score against each letter", "Each dot is a member that was evaluated in full. Smaller is better, and a "+
			"flat floor means that the letter's value matters little.", f)
	}
	p.heatMap(results, expansionNames(results))
	p.richness(results, each(results, func(r heuristics.Result) string {
		return map[bool]string{true: r.Expansion.Label()}[r.Expansion.String() == t.Best.Expansion.String()]
	}))
	return p
}

// Design shows a designed expansion under the given name. position, unless it is empty, holds how the design and then its
// rivals did on the position task.
func Design(name string, design heuristics.Result, position []experiment.PositionResult) *Page {
	p := &Page{Title: "A designed expansion"}
	p.fact("Rule", "%s", design.Expansion)
	p.heatMap([]heuristics.Result{design}, []string{name})
	results, names := []heuristics.Result{design}, []string{name}
	for _, e := range expansion.Paper() {
		if printed, _ := experiment.TableII(e); finite(printed.Oamp) {
			results, names = append(results, heuristics.Result{P: printed.P, Oamp: printed.Oamp}), append(names, e.Label()+" (paper)")
		}
	}
	p.richness(results, names)
	p.Figures[1].Caption += " The paper's values are for 10,000 samples of 60 inputs."
	if len(position) > 0 {
		p.position(position, append([]string{name}, positionNames(position[1:])...), false)
	}
	return p
}

// TableII is [Heuristics], with each result against what the SFA paper prints.
func TableII(results []heuristics.Result) *Page {
	p := Heuristics(results)
	p.Title = "Table II of Escalante and Wiskott"
	var ours, printed [3][]float64
	for _, r := range results {
		paper, _ := experiment.TableII(r.Expansion)
		ours[0], printed[0] = append(ours[0], r.P[:]...), append(printed[0], paper.P[:]...)
		ours[1], printed[1] = append(ours[1], r.OvLabels), append(printed[1], paper.OvLabels)
		ours[2], printed[2] = append(ours[2], r.Oamp), append(printed[2], paper.Oamp)
	}
	panels := series(len(ours), func(i int) chart.Panel {
		low, high := extent(slices.Concat(ours[i], printed[i]))
		return chart.Panel{
			Title: []string{"P1 to P7", "Ov", "Oamp"}[i], X: chart.Axis{Label: "paper"}, Y: chart.Axis{Label: "lento"},
			Marks: []chart.Mark{
				chart.Line{X: []float64{low, high}, Y: []float64{low, high}, Style: guide},
				chart.Dots{X: printed[i], Y: ours[i], Radius: 3},
			},
		}
	})
	p.add("paper", "Against the paper", "Each dot is an entry of the table. On the dashed line the two agree. The simulated "+
		"noise is not the paper's, so they differ a little.", grid(panels, 3, 240, 240))
	return p
}
