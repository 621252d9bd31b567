package dataset

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
	"github.com/lento/lento/internal/files/safefile"
)

// Writer writes rows of results to a file that appears whole, at Commit, or not at all.
type Writer struct {
	// TimeName heads the column of times in a CSV file, if it is set before the first row. The default is "time".
	TimeName string
	// LeadingNames heads columns of text that come before all others in a CSV file, if it is set before the first row.
	// Leading holds their cells for the rows of the next call.
	LeadingNames, Leading []string

	file  *safefile.File
	out   *bufio.Writer // keeps its first error, so only the last write of a run needs a check
	names []string
	csv   bool
	timed bool // the CSV file has a time column
	rows  int
	line  []byte
}

// Create begins an output with the named columns. The ending of path chooses the format: .npy or .csv. The device
// /dev/stdout receives CSV, and under the name /dev/stdout.npy an array.
func Create(path string, names []string) (*Writer, error) {
	ending := strings.ToLower(filepath.Ext(path))
	if ending != ".npy" && ending != ".csv" && path != "/dev/stdout" && path != "/dev/null" {
		return nil, &OptionError{"output", path, "the name must end in .npy or .csv"}
	}
	file, err := safefile.Create(path)
	if err != nil {
		return nil, err
	}
	return &Writer{file: file, out: bufio.NewWriterSize(file, 256<<10), names: names, csv: ending != ".npy"}, nil
}

// Write adds rows. Nil values stand for rows without a result: NaN in .npy, empty cells in CSV. If the first call
// gives times, one a row, they become the first column of a CSV file.
func (w *Writer) Write(values []float64, rows int, times []string) error {
	width := len(w.names)
	if err := w.check(values == nil || len(values) == rows*width, rows, times); err != nil || rows == 0 {
		return err
	}
	if !w.csv && values != nil {
		_, err := w.out.Write(ndarray.Raw(values))
		return err
	}
	none := make([]float64, width)
	for j := range none {
		none[j] = math.NaN()
	}
	return w.eachRow(rows, times, func(line []byte, i int) []byte {
		switch {
		case !w.csv:
			return append(line, ndarray.Raw(none)...)
		case values == nil:
			return appendNumbers(line, none)
		}
		return appendNumbers(line, values[i*width:(i+1)*width])
	})
}

// WriteLabels is Write for an output whose first column holds labels; values fills the other columns, if there are
// any. A .npy file can hold only labels that are numbers.
func (w *Writer) WriteLabels(labels []string, values []float64, times []string) error {
	width := len(w.names) - 1
	if err := w.check(width >= 0 && len(values) == len(labels)*width, len(labels), times); err != nil {
		return err
	}
	numbers := make([]float64, len(labels))
	for i := 0; i < len(labels) && !w.csv; i++ {
		var err error
		if numbers[i], err = strconv.ParseFloat(labels[i], 64); err != nil {
			return fmt.Errorf("a .npy file cannot hold the label %q; name an output that ends in .csv", labels[i])
		}
	}
	return w.eachRow(len(labels), times, func(line []byte, i int) []byte {
		row := values[i*width : (i+1)*width]
		if !w.csv {
			return append(append(line, ndarray.Raw(numbers[i:i+1])...), ndarray.Raw(row)...)
		}
		return appendNumbers(append(appendText(line, labels[i]), ','), row)
	})
}

// check verifies the sizes of a call, counts its rows, and writes the header before the first.
func (w *Writer) check(fits bool, rows int, times []string) error {
	if !fits || rows < 0 || times != nil && len(times) != rows {
		return fmt.Errorf("the values or times given are not those of %d rows of %d columns", rows, len(w.names))
	}
	if w.rows == 0 && rows > 0 {
		w.timed = times != nil && w.csv
		w.writeHeader()
	}
	w.rows += rows
	return nil
}

func (w *Writer) writeHeader() {
	if !w.csv {
		_, _ = w.out.Write(w.npyHeader())
		return
	}
	defer func(cells []string) { w.Leading = cells }(w.Leading)
	w.Leading = w.LeadingNames
	_ = w.eachRow(1, []string{cmp.Or(w.TimeName, "time")}, func(line []byte, _ int) []byte {
		for _, name := range w.names {
			line = append(appendText(line, name), ',')
		}
		return line
	})
}

func (w *Writer) npyHeader() []byte { return npy.Header(ndarray.Float64, []int{w.rows, len(w.names)}) }

// eachRow writes the rows that cells appends. In CSV it must end each cell with a comma.
func (w *Writer) eachRow(rows int, times []string, cells func(line []byte, i int) []byte) error {
	for i := range rows {
		line := w.line[:0]
		for j := 0; j < len(w.Leading) && w.csv; j++ {
			line = append(appendText(line, w.Leading[j]), ',')
		}
		if w.timed {
			if times != nil {
				line = appendText(line, times[i])
			}
			line = append(line, ',')
		}
		line = cells(line, i)
		if w.csv {
			if len(line) <= 1 {
				line = append(line[:0], `"",`...) // most readers would skip a blank line
			}
			line[len(line)-1] = '\n'
		}
		w.line = line
		if _, err := w.out.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func appendNumbers(line []byte, values []float64) []byte {
	for _, v := range values {
		if !math.IsNaN(v) {
			line = strconv.AppendFloat(line, v, 'g', -1, 64)
		}
		line = append(line, ',')
	}
	return line
}

// AppendCell appends text to a line as a cell of a CSV file, in the way that a Writer does.
func AppendCell(line []byte, text string) []byte { return appendText(line, text) }

// appendText appends a cell of a user's text. An apostrophe goes before what a spreadsheet would run as a formula.
func appendText(line []byte, text string) []byte {
	if start := strings.TrimLeft(text, " "); start != "" && strings.IndexByte("=+-@\t\r\n", start[0]) >= 0 {
		if v, err := strconv.ParseFloat(text, 64); err != nil || math.IsInf(v, 0) {
			text = "'" + text
		}
	}
	if strings.ContainsAny(text, ",;\t\"\r\n") {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return append(line, text...)
}

// Commit makes the file appear. If it fails, an older file of that name is as it was.
func (w *Writer) Commit() error {
	defer w.Abort()
	if w.rows == 0 {
		w.writeHeader()
	}
	if err := w.out.Flush(); err != nil {
		return err
	}
	if !w.csv {
		if _, err := w.file.WriteAt(w.npyHeader(), 0); err != nil {
			return err
		}
	}
	return w.file.Commit()
}

// Abort discards the output. After Commit it does nothing, so it can be deferred.
func (w *Writer) Abort() { w.file.Abort() }
