package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lento/lento/experiment"
	"github.com/lento/lento/heuristics"
	"github.com/lento/lento/internal/base/digits"
)

// measureTables has a column for each expansion, as the paper's Table II does.
func measureTables(title string, results []heuristics.Result, names []string) []Table {
	type result = heuristics.Result
	t := Table{Title: title, Header: append([]string{""}, names...)}
	t.addRow(cells(results, func(r result) string {
		if r.Dim == math.MaxInt {
			return "-"
		}
		return strconv.Itoa(r.Dim)
	}, "dim")...)
	for i := range len(result{}.P) {
		t.addRow(fixed(results, func(r result) float64 { return r.P[i] }, fmt.Sprint("P", i+1))...)
	}
	t.addRow(fixed(results, func(r result) float64 { return r.OvLabels }, "Ov")...)
	t.addRow(fixed(results, func(r result) float64 { return r.Oamp }, "Oamp")...)
	t.addRow(fixed(results, func(r result) float64 { return r.Ov }, "Ov, eq. 5")...)
	t.addRow(fixed(results, result.Score, "score")...)

	legend := remarks("Smaller is better. Ov is the error against the shuffled labels, as the paper prints it.")
	if slices.Contains(slices.Concat(t.Rows...), "-") {
		legend.addRow("A dash marks an expansion that has too many dimensions for the measure.")
	}
	return []Table{t, legend}
}

func labelsOf(results []heuristics.Result) []string {
	return each(results, func(r heuristics.Result) string { return r.Expansion.Label() })
}

// HeuristicsTables lists the measures of each expansion on this simulation, and ranks the expansions if there are several.
func HeuristicsTables(results []heuristics.Result, simulation heuristics.Options) []Table {
	const samples, dim = heuristics.DefaultSamples, heuristics.DefaultDim
	tables, ranked := measureTables("", results, labelsOf(results)), heuristics.Ranking(results)
	if len(ranked) < 2 {
		return tables
	}
	ranking := Table{Header: []string{"rank", "score", "expansion"}}
	for i, r := range ranked {
		ranking.addRow(strconv.Itoa(i+1), digits.Fixed(r.Score()), r.Expansion.Label())
	}
	tables = append(tables, ranking)
	if cmp.Or(simulation.Samples, samples) != samples || cmp.Or(simulation.Dim, dim) != dim {
		tables = append(tables, remarks(fmt.Sprintf(
			"The score was made for %d samples of %d inputs. With fewer inputs, an Oamp over 1 costs less than it should.", samples, dim)))
	}
	return tables
}

// TuningTables lists the trials of a search, and the measures of the best.
func TuningTables(t *heuristics.Tuned) []Table {
	trials := Table{Header: []string{"trial", "expansion", "Oamp", "score"}}
	for i, m := range t.Trials {
		trials.addRow(strconv.Itoa(i+1), m.Expansion.Label(), digits.Fixed(m.Oamp), digits.Fixed(m.Score()))
	}
	best := []heuristics.Result{t.Best.Result}
	title := fmt.Sprintf("The best, of %d that were screened by P1 to P7:", t.Screened)
	return append([]Table{trials}, measureTables(title, best, labelsOf(best))...)
}

var positionHeader = []string{"delta, training", "delta, test", "RMSE", "median error"}

func positionCells(r experiment.PositionResult, first ...string) []string {
	return cells([]float64{r.DeltaTrain, r.DeltaTest, r.RMSE, r.MedianError}, digits.Fixed, first...)
}

// DesignTables lists what [Design] draws. data says what the results on the position task come from.
func DesignTables(name string, design heuristics.Result, position []experiment.PositionResult, data string) []Table {
	tables := measureTables("", []heuristics.Result{design}, []string{name})
	if len(position) == 0 {
		return tables
	}
	t := Table{Title: fmt.Sprintf("On the position task (%s):", data), Header: append([]string{""}, positionHeader...)}
	t.addRow(positionCells(position[0], name)...)
	for _, rival := range position[1:] {
		t.addRow(positionCells(rival, rival.Expansion.Label())...)
	}
	return append(tables, t)
}

// addPair adds a row of lento's values above a row of the paper's.
func addPair[R any](t *Table, name string, results []R, ours, printed func(R) float64) {
	t.addRow(fixed(results, ours, name, "lento")...)
	t.addRow(fixed(results, printed, "", "paper")...)
}

// TableIITables lists the heuristics beside those of the SFA paper's Table II.
func TableIITables(results []heuristics.Result) []Table {
	type result = heuristics.Result
	paper := func(r result) experiment.Printed {
		printed, _ := experiment.TableII(r.Expansion) // NaN for an expansion that the paper lacks
		return printed
	}
	t := Table{Header: append([]string{"", ""}, labelsOf(results)...)}
	for i := range len(result{}.P) {
		addPair(&t, fmt.Sprint("P", i+1), results, func(r result) float64 { return r.P[i] }, func(r result) float64 { return paper(r).P[i] })
	}
	addPair(&t, "Ov", results, func(r result) float64 { return r.OvLabels }, func(r result) float64 { return paper(r).OvLabels })
	addPair(&t, "Oamp", results, func(r result) float64 { return r.Oamp }, func(r result) float64 { return paper(r).Oamp })
	return []Table{t, remarks(
		"Both come from 10,000 samples of 60 noisy cosines, with different noise. Smaller is better.",
		"Ov is the error against the shuffled labels. A dash marks more dimensions than samples.",
	)}
}

// PositionTables lists the results on the position task beside the paper's. data and paperData say what each come from.
func PositionTables(results []experiment.PositionResult, data, paperData string) []Table {
	type result = experiment.PositionResult
	paper := func(r result) experiment.Printed {
		printed, _ := experiment.TableII(r.Expansion) // NaN for an expansion that the paper lacks
		return printed
	}
	t := Table{Header: append([]string{"", ""}, positionNames(results)...)}
	addPair(&t, "delta, training", results,
		func(r result) float64 { return r.DeltaTrain }, func(r result) float64 { return paper(r).DeltaTrain })
	addPair(&t, "delta, test", results, func(r result) float64 { return r.DeltaTest }, func(r result) float64 { return paper(r).DeltaTest })
	addPair(&t, "RMSE, pixels", results, func(r result) float64 { return r.RMSE }, func(r result) float64 { return paper(r).RMSE })
	t.addRow(fixed(results, func(r result) float64 { return r.MedianError }, "median error", "lento")...)
	return []Table{t, remarks(
		fmt.Sprintf("lento: %s. Guessing gives an RMSE of 4.62.", data),
		fmt.Sprintf("paper: %s. Compare the order of the expansions, and not the values.", paperData),
		"A dash marks a value that overflows, or that the paper lacks.",
	)}
}

// ScoreTables lists each expansion's score beside its errors on the position task. data says what those come from.
func ScoreTables(v experiment.Validation, data string) []Table {
	t := Table{Header: append([]string{"expansion", "score"}, positionHeader...)}
	for i, r := range v.Position {
		t.addRow(positionCells(r, r.Expansion.Label(), digits.Fixed(v.Heuristics[i].Score()))...)
	}
	return []Table{t, remarks(
		fmt.Sprintf("Rank correlation (Spearman) of the score over %d expansions: %s with the RMSE, %s with the median error.",
			v.Scored, digits.Fixed(v.RMSE), digits.Fixed(v.MedianError)),
		fmt.Sprintf("From %s.", data),
	)}
}
