package xlsx

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

// Delimiter divides the cells of a sheet's text.
const Delimiter = ';'

// Find returns the sheet of that name. As in Excel, letter case does not count.
func (w *Workbook) Find(name string) (Sheet, bool) {
	for _, sheet := range w.Sheets {
		if strings.EqualFold(sheet.Name, name) {
			return sheet, true
		}
	}
	return Sheet{}, false
}

// Names lists the sheets for a message.
func (w *Workbook) Names() []string {
	names := make([]string, len(w.Sheets))
	for i, sheet := range w.Sheets {
		names[i] = table.Quote(sheet.Name)
	}
	return names
}

// Candidates returns the visible sheets that might be the data: those with several rows of numbers if there are any,
// and otherwise those that are not empty.
func (w *Workbook) Candidates() ([]Sheet, error) {
	const severalRows = 2
	var numeric, filled []Sheet
	for _, sheet := range w.Sheets {
		if sheet.IsHidden {
			continue
		}
		rows, numericRows := 0, 0
		err := w.eachRow(sheet, func(_ int, cells []cell) error {
			rows++
			if slices.ContainsFunc(cells, cell.looksNumeric) {
				numericRows++
			}
			if numericRows == severalRows {
				return errEnough
			}
			return nil
		})
		switch {
		case errors.Is(err, errEnough):
			numeric = append(numeric, sheet)
		case err != nil:
			return nil, err
		case rows > 0:
			filled = append(filled, sheet)
		}
	}
	if numeric != nil {
		return numeric, nil
	}
	return filled, nil
}

// looksNumeric also holds for a number that was stored as text.
func (c cell) looksNumeric() bool { return c.isNumber || strings.Trim(c.text, "0123456789+-., ") == "" }

// Text is a sheet as UTF-8 text. Its lines are the sheet's rows, from the first, and all have the same number of cells.
type Text struct {
	store.Blob
	// Warning is set if a formula lacks its result.
	Warning string
}

// Text converts a sheet, and keeps the result in spool. Numbers are written with the given decimal mark.
func (w *Workbook) Text(ctx context.Context, sheet Sheet, decimal byte, spool *store.Spool) (t Text, err error) {
	var widths []int // of each line
	ragged, err := spool.Keep(func(to io.Writer) error {
		out := bufio.NewWriter(to) // it keeps its first error for Flush
		err := w.eachRow(sheet, func(row int, cells []cell) error {
			for len(widths) < row-1 {
				widths = append(widths, 1)
				_ = out.WriteByte('\n')
			}
			widths = append(widths, cells[len(cells)-1].column+1)
			writeRow(out, cells, decimal)
			if i := slices.IndexFunc(cells, func(c cell) bool { return c.isUncomputed }); i >= 0 && t.Warning == "" {
				t.Warning = fmt.Sprintf("the formula in row %d, column %d seems never to have been computed, and so is "+
					"empty or 0; open the workbook in a spreadsheet program, recalculate it and save it", row, cells[i].column+1)
			}
			return nil
		})
		return errors.Join(err, out.Flush())
	})
	if err != nil {
		return t, err
	}
	if widths == nil {
		return t, fmt.Errorf("the sheet %s is empty", table.Quote(sheet.Name))
	}
	t.Blob, err = pad(ctx, ragged, widths, spool)
	return t, err
}

// withinQuotes keeps a cell on one line.
var withinQuotes = strings.NewReplacer(`"`, `""`, "\r\n", " ", "\n", " ", "\r", " ")

func writeRow(out *bufio.Writer, cells []cell, decimal byte) {
	column := 0
	for _, c := range cells {
		for ; column < c.column; column++ {
			_ = out.WriteByte(Delimiter)
		}
		switch {
		case c.isNumber && decimal == ',':
			c.text = strings.Replace(c.text, ".", ",", 1)
		case strings.ContainsAny(c.text, string(Delimiter)+"\"\r\n"):
			c.text = `"` + withinQuotes.Replace(c.text) + `"`
		}
		_, _ = out.WriteString(c.text)
	}
	_ = out.WriteByte('\n')
}

// pad gives all lines the width of the widest, which is known only at the end of a sheet.
func pad(ctx context.Context, ragged store.Blob, widths []int, spool *store.Spool) (store.Blob, error) {
	widest := slices.Max(widths)
	if slices.Min(widths) == widest {
		return ragged, nil
	}
	const mostCells = 1 << 30
	if int64(widest)*int64(len(widths)) > mostCells {
		return ragged, fmt.Errorf("the sheet reaches row %d, and in row %d column %d; clear any stray cells",
			len(widths), slices.Index(widths, widest)+1, widest)
	}
	stream, err := ragged.Open(ctx)
	if err != nil {
		return ragged, err
	}
	defer stream.Close()
	return spool.Keep(func(to io.Writer) error {
		in, out, empty := bufio.NewReader(stream), bufio.NewWriter(to), strings.Repeat(string(Delimiter), widest)+"\n"
		for _, width := range widths {
			line, err := in.ReadString('\n')
			if err != nil {
				return err
			}
			_, _ = out.WriteString(line[:len(line)-1] + empty[width:])
		}
		return out.Flush()
	})
}
