package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/decode"
	"github.com/lento/lento/experiment"
	"github.com/lento/lento/internal/base/digits"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sqfa/baseline"
)

// Lines returns the table as lines of text, with tabs between the cells.
func (t Table) Lines() (lines []string) {
	if t.Title != "" {
		lines = append(lines, t.Title)
	}
	if t.Header != nil {
		lines = append(lines, strings.Join(t.Header, "\t"))
	}
	for _, row := range t.Rows {
		lines = append(lines, strings.Join(row, "\t"))
	}
	return lines
}

func (t *Table) addRow(cells ...string) { t.Rows = append(t.Rows, cells) }

// remarks returns a table that holds only sentences.
func remarks(sentences ...string) Table {
	return Table{Rows: each(sentences, func(sentence string) []string { return []string{sentence} })}
}

// cells returns the first cells, and then one for each item.
func cells[T any](items []T, cell func(T) string, first ...string) []string {
	return slices.Concat(first, each(items, cell))
}

// fixed returns the first cells, and then one for each item's number.
func fixed[T any](items []T, value func(T) float64, first ...string) []string {
	return cells(each(items, value), digits.Fixed, first...)
}

// TimescalesTables lists the timescales at each lag.
func TimescalesTables(t *sfa.Timescales) []Table {
	table := Table{Title: "Timescales in " + cmp.Or(t.Unit, "rows"), Header: []string{"lag", "pairs", "timescale 1"}}
	for feature := 2; feature <= len(t.Timescales[0]); feature++ {
		table.Header = append(table.Header, strconv.Itoa(feature))
	}
	for i, lag := range t.Lags {
		significant := func(time float64) string { return digits.Significant(time, 6) }
		table.addRow(cells(t.Timescales[i], significant, strconv.Itoa(lag), strconv.Itoa(t.Pairs[i]))...)
	}
	return []Table{table}
}

// scoreColumn is a column of the table of a comparison.
type scoreColumn struct {
	isKNN bool
	name  string
	of    measure
}

func (c scoreColumn) value(o outcome) float64 {
	if c.isKNN {
		return c.of(o.KNN)
	}
	return c.of(o.Gaussian)
}

// scoreColumns returns the columns that an outcome has values for. The errors of two classes would only repeat the accuracy.
func scoreColumns(o outcome, bySequence bool) (columns []scoreColumn) {
	hasTwoClasses := finite(o.Gaussian.AUC)
	for _, isKNN := range []bool{false, true} {
		for _, c := range []scoreColumn{
			{isKNN, "accuracy", accuracyOf},
			{isKNN, "balanced", func(m decode.Metrics) float64 { return m.BalancedAccuracy }},
			{isKNN, "AUC", func(m decode.Metrics) float64 { return m.AUC }},
			{isKNN, "NLL", func(m decode.Metrics) float64 { return m.NLL }},
			{isKNN, "MSE", func(m decode.Metrics) float64 { return m.MSE }},
			{isKNN, "MAE", func(m decode.Metrics) float64 { return m.MAE }},
		} {
			if bySequence {
				c.of = c.of.bySequence
			}
			isError := c.name == "MSE" || c.name == "MAE"
			if !digits.Undefined(c.value(o)) && (!isError || !hasTwoClasses) {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

// scoresTable lists the scores of each method in some columns.
func scoresTable(title string, methods []outcome, columns []scoreColumn) Table {
	table := Table{Title: title, Header: []string{"", "", ""}}
	for i, column := range columns {
		decoder := map[bool]string{false: "Gaussian", true: "kNN"}[column.isKNN]
		if i > 0 && column.isKNN == columns[i-1].isKNN {
			decoder = ""
		}
		table.Header = append(table.Header, decoder)
	}
	table.addRow(cells(columns, func(c scoreColumn) string { return c.name }, "method", "features", "seconds")...)
	for _, o := range methods {
		if o.Err != nil {
			dashes := slices.Repeat([]string{"-"}, 2+len(columns))
			table.addRow(slices.Concat([]string{string(o.Method)}, dashes, []string{"failed: " + o.Err.Error()})...)
			continue
		}
		value := func(c scoreColumn) float64 { return c.value(o) }
		table.addRow(fixed(columns, value, string(o.Method), strconv.Itoa(o.Fits[0].Outputs()), fmt.Sprintf("%.3f", o.Seconds))...)
	}
	return table
}

// ComparisonTables lists the scores of each method, and says what they were measured on.
func ComparisonTables(c *experiment.Comparison) []Table {
	done := succeeded(c)
	if len(done) == 0 {
		return nil
	}
	tables := []Table{scoresTable("", c.Methods, scoreColumns(done[0], false))}
	if columns := scoreColumns(done[0], true); columns != nil {
		tables[0].Title = "Scores by row"
		tables = append(tables, scoresTable("Scores by sequence", done, columns))
	}
	if c.Folds > 0 && !digits.Undefined(done[0].Gaussian.Accuracy) {
		tables = append(tables, foldsTable(done))
	}
	return append(tables, comparisonRemarks(c, done))
}

func comparisonRemarks(c *experiment.Comparison, done []outcome) Table {
	rows, noise, inFold := done[0].Gaussian.Rows, done[0].Fits[0].Noise, ""
	t := remarks(fmt.Sprintf("Fitted to %d rows and scored on %s, at a noise of %.3g.", c.Samples, plural.Count(rows, "other"), noise))
	if done[0].Gaussian.OnTraining {
		t = remarks(fmt.Sprintf("Fitted to %d rows and scored on that same training data, at a noise of %.3g.", c.Samples, noise))
	}
	if c.Folds > 0 {
		inFold = " in the first"
		t = remarks(fmt.Sprintf("Scored on %d rows in %s, at a noise of %.3g in the first. Seconds are those of one fit.",
			rows, plural.Count(c.Folds, "fold"), noise))
	}
	for _, o := range done {
		if choice := o.Fits[0].Choice; choice != nil {
			s := choice.Chosen
			t.addRow(fmt.Sprintf("%s chose%s: scaling %s, distance %s, noise %g, refine steps %d.",
				o.Method, inFold, s.Scaling, s.Distance, s.Noise, s.RefineSteps))
		}
	}
	return t
}

// SpeedTables lists the result of [experiment.Speed] as the SQFA paper's Tables 1 and 2 do, beside the paper's values.
// videos says what the videos were made of.
func SpeedTables(c *experiment.Comparison, videos string) []Table {
	gaussian := Table{Title: "Table 1: the Gaussian decoder", Header: []string{"", "NLL", "paper", "MSE", "paper", "MAE", "paper"}}
	knn := Table{Title: "Table 2: five nearest neighbours", Header: []string{"", "% correct", "paper", "MSE", "paper", "MAE", "paper"}}
	for _, o := range c.Methods {
		// row takes the values in the order of the header, and the number of decimals of each.
		row := func(decimals [6]int, values ...float64) []string {
			if o.Err != nil {
				return []string{methodName(o), "failed", "", "", "", "", ""}
			}
			text := func(i int) string { return strconv.FormatFloat(values[i], 'f', decimals[i], 64) }
			return append([]string{methodName(o)}, series(len(values), text)...)
		}
		g, k, p := o.Gaussian, o.KNN, experiment.SpeedTables(o.Method)
		if o.Method.Linear() {
			gaussian.addRow(row([6]int{3, 2, 2, 2, 2, 2}, g.NLL, p.NLL, g.MSE, p.MSE, g.MAE, p.MAE)...)
		}
		knn.addRow(row([6]int{1, 1, 2, 2, 2, 2}, 100*k.Accuracy, 100*p.KNNAccuracy, k.MSE, p.KNNMSE, k.MAE, p.KNNMAE)...)
	}
	slow, fast := c.Seconds(baseline.AMA), c.Seconds(baseline.SQFA)
	return []Table{gaussian, knn, remarks(
		fmt.Sprintf("AMA-Gauss took %.1f times as long as SQFA (%.2f s against %.2f s); the paper reports %d.",
			slow/fast, slow, fast, experiment.PrintedSpeedup),
		fmt.Sprintf("The videos are %s, since the paper's are not available: compare the ordering, not the values.", videos),
	)}
}
