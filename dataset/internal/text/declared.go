package text

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/lento/lento/dataset/internal/table"
)

// declaration is what a file says about itself, by the rules of the program that wrote it.
type declaration struct {
	program string
	first   int      // the record from which the data begins
	names   []string // nil if the file gives none
	// finish, if set, adds what the file says of single columns.
	finish func(columns []table.Column)
}

// declared returns the declaration in the first records of a table of the given width, or nil if there is none.
func declared(records []record, width int) *declaration {
	for _, read := range []func([]record, int) *declaration{plumed, xvg, toa5, labVIEW} {
		if d := read(records, width); d != nil {
			return d
		}
	}
	return nil
}

// leadingComments returns the comments above the first other line.
func leadingComments(records []record) []record {
	if n := slices.IndexFunc(records, func(r record) bool { return !r.comment }); n >= 0 {
		return records[:n]
	}
	return records
}

func cellNames(cells []cell) []string {
	names := make([]string, len(cells))
	for j, c := range cells {
		names[j] = columnName(c)
	}
	return names
}

// fieldsMark begins the line in which PLUMED names its columns. The line recurs after each restart.
const fieldsMark = "#! FIELDS"

// plumedFields returns the names in a line that begins with fieldsMark, and nil for any other.
func plumedFields(line []byte) []string {
	rest, ok := bytes.CutPrefix(line, []byte(fieldsMark))
	if !ok {
		return nil
	}
	return cellNames(split(rest, blank, table.MaxColumns))
}

// firstRun returns the records up to a restart of PLUMED that has other columns than the first run.
func firstRun(records []record) []record {
	var fields []string
	hasRows := false
	for i, r := range records {
		next := plumedFields(r.text)
		switch {
		case next == nil:
			hasRows = hasRows || !r.comment
		case !hasRows:
			fields = next
		case !slices.Equal(next, fields):
			return records[:i]
		}
	}
	return records
}

// plumedLimit matches the line that says of a column that it is periodic.
var plumedLimit = regexp.MustCompile(`^#! SET max_(\S+)`)

func plumed(records []record, _ int) *declaration {
	comments := leadingComments(records)
	d := &declaration{program: "PLUMED", first: len(comments)}
	var periodic []string
	for _, r := range comments {
		if fields := plumedFields(r.text); fields != nil {
			d.names = fields
		} else if match := plumedLimit.FindSubmatch(r.text); match != nil {
			periodic = append(periodic, string(match[1]))
		}
	}
	if d.names == nil {
		return nil
	}
	d.finish = func(columns []table.Column) {
		for j := range columns {
			columns[j].Periodic = slices.Contains(periodic, columns[j].Name)
		}
	}
	return d
}

var (
	xvgType   = regexp.MustCompile(`^@\s*(?i:type)\s+(xy\w*)`)
	xvgAxis   = regexp.MustCompile(`^@\s*xaxis\s+label\s+"(.*)"`)
	xvgLegend = regexp.MustCompile(`^@\s*(?:s(\d+)\s+legend|legend\s+string\s+(\d+))\s+"(.*)"`)
	// xvgMarkup matches Grace's changes of font and height, as in Rg\sX\N.
	xvgMarkup = regexp.MustCompile(`\\(?:\w\{[^}]*\}|.)`)
)

// xvg reads the plot directives that GROMACS writes for Grace. The first column is the plot's x axis.
func xvg(records []record, width int) *declaration {
	comments := leadingComments(records)
	names, isPlot, hasLegends, hasErrorBars := make([]string, width), false, false, false
	plain := func(text []byte) string { return columnName(cell{text: xvgMarkup.ReplaceAll(text, nil)}) }
	for _, r := range comments {
		if match := xvgType.FindSubmatch(r.text); match != nil {
			isPlot, hasErrorBars = true, string(match[1]) != "xy"
		} else if match := xvgAxis.FindSubmatch(r.text); match != nil {
			isPlot, names[0] = true, plain(match[1])
		} else if match := xvgLegend.FindSubmatch(r.text); match != nil {
			isPlot = true
			if set, err := strconv.Atoi(string(match[1]) + string(match[2])); err == nil && set < width-1 {
				hasLegends, names[set+1] = true, plain(match[3])
			}
		}
	}
	if !isPlot {
		return nil
	}
	d := &declaration{program: "xvg", first: len(comments)}
	if hasLegends && !hasErrorBars { // error bars have columns, but no legends
		d.names = names
	}
	d.finish = func(columns []table.Column) {
		if table.IsTimeName(names[0]) && columns[0].Kind == table.Number {
			columns[0].Kind = table.Counter
		}
	}
	return d
}

// toa5 reads the four lines of a Campbell logger: the station, the names, the units and how each value was taken.
func toa5(records []record, _ int) *declaration {
	const lines = 4
	if len(records) < lines || string(records[0].cells[0].text) != "TOA5" {
		return nil
	}
	return &declaration{program: "TOA5", first: lines, names: cellNames(records[1].cells)}
}

// labVIEW reads a measurement file. Its settings end in a line of names, of which the first is for a time that may be
// absent, and the last for comments that most rows lack.
func labVIEW(records []record, _ int) *declaration {
	header := slices.IndexFunc(records, func(r record) bool { return string(r.cells[0].text) == "X_Value" })
	if header < 0 || !bytes.HasPrefix(records[0].text, []byte("LabVIEW Measurement")) {
		return nil
	}
	names := cellNames(records[header].cells[:records[header].filled()])
	return &declaration{program: "LabVIEW", first: header + 1, names: names, finish: func(columns []table.Column) {
		for j, c := range columns {
			switch {
			case c.Name == "Comment", c.Name == "X_Value" && c.Kind == table.Empty:
				columns[j].Kind, columns[j].Blank = table.Text, false
			case c.Name == "X_Value" && c.Kind == table.Number:
				columns[j].Kind = table.Counter
			}
		}
	}}
}

// isBreak reports whether a line ends a sequence without being a row: the & after a set of an .xvg file, or the header
// once more, as in files that were joined or a run that was restarted.
func (t *Table) isBreak(line []byte) bool {
	return string(bytes.TrimSpace(line)) == "&" || bytes.HasPrefix(line, []byte(fieldsMark)) ||
		slices.ContainsFunc(t.headerLines, func(header []byte) bool { return bytes.Equal(header, line) })
}
