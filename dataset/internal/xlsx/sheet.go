package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// The size of a sheet, as Excel limits it.
const mostRows, mostColumns = 1 << 20, 1 << 14

// cell is a cell that is not empty.
type cell struct {
	column   int // from 0
	text     string
	isNumber bool
	// isUncomputed is set for a formula whose result the file lacks.
	isUncomputed bool
}

// storedCell is a cell as the file has it.
type storedCell struct {
	kind, value string
	style       int
	hasFormula  bool
}

// sheetReader holds the state of one pass over a sheet.
type sheetReader struct {
	*Workbook
	decoder     *xml.Decoder
	row, column int // of the last cell, from 1
	cells       []cell
}

// errEnough ends a pass early.
var errEnough = errors.New("enough rows have been seen")

// eachRow calls visit with the number, from 1, and the cells of each row that has any.
func (w *Workbook) eachRow(sheet Sheet, visit func(row int, cells []cell) error) error {
	var errVisit error
	err := w.parse(sheet.part, func(d *xml.Decoder) error {
		r := &sheetReader{Workbook: w, decoder: d}
		for errVisit == nil {
			more, err := r.readRow()
			if !more || err != nil {
				return err
			}
			if len(r.cells) > 0 {
				errVisit = visit(r.row, r.cells)
			}
		}
		return errVisit
	})
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	if err != nil && errVisit == nil {
		return fmt.Errorf("%w in the sheet %q (%w)", errDamaged, sheet.Name, err)
	}
	return errVisit
}

// readRow reads to the end of the next row. It reports false at the end of the rows.
func (r *sheetReader) readRow() (more bool, err error) {
	for err == nil {
		var token xml.Token
		token, err = r.decoder.RawToken()
		switch t := token.(type) {
		case xml.StartElement:
			switch t.Name.Local {
			case "row":
				err = r.beginRow(attribute(t, "r"))
			case "c":
				err = r.readCell(t)
			}
		case xml.EndElement:
			if t.Name.Local == "row" || t.Name.Local == "sheetData" {
				return t.Name.Local == "row", nil
			}
		}
	}
	return false, err
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (r *sheetReader) beginRow(number string) (err error) {
	row := r.row + 1
	if number != "" {
		row, err = strconv.Atoi(number)
	}
	if err != nil || row <= r.row || row > mostRows {
		return fmt.Errorf("row %q follows row %d", number, r.row)
	}
	r.row, r.column, r.cells = row, 0, r.cells[:0]
	return nil
}

func (r *sheetReader) readCell(start xml.StartElement) error {
	place := attribute(start, "r")
	column := r.column + 1
	if place != "" {
		column = columnNumber(place)
	}
	if column <= r.column || column > mostColumns || r.row == 0 {
		return fmt.Errorf("the cell %q is out of place in row %d", place, r.row)
	}
	r.column = column
	stored := storedCell{kind: attribute(start, "t")}
	if style := attribute(start, "s"); style != "" {
		stored.style, _ = strconv.Atoi(style) // an unknown style is the plain one
	}
	if err := r.readValue(&stored); err != nil {
		return err
	}
	c, err := r.interpret(stored)
	c.column = column - 1
	if c.text != "" || c.isUncomputed {
		r.cells = append(r.cells, c)
	}
	return err
}

// columnNumber returns that of a place such as AB12, from 1.
func columnNumber(place string) (n int) {
	for i := 0; i < len(place) && place[i] >= 'A' && place[i] <= 'Z' && n <= mostColumns; i++ {
		n = 26*n + int(place[i]-'A') + 1
	}
	return n
}

// readValue reads to the end of a cell.
func (r *sheetReader) readValue(c *storedCell) error {
	var inValue, inReading bool // a reading is the pronunciation of Japanese text
	for {
		token, err := r.decoder.RawToken()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			name := t.Name.Local
			inValue, inReading = name == "v" || name == "t", inReading || name == "rPh"
			c.hasFormula = c.hasFormula || name == "f"
		case xml.CharData:
			if inValue && !inReading {
				c.value += string(t)
			}
		case xml.EndElement:
			if t.Name.Local == "c" {
				return nil
			}
			inValue = false
		}
	}
}

// interpret returns the text of a cell.
func (w *Workbook) interpret(c storedCell) (cell, error) {
	switch isNumber := c.kind == "" || c.kind == "n"; {
	case c.hasFormula && isNumber && (c.value == "" || c.value == "0" && w.isStale):
		return cell{text: c.value, isNumber: true, isUncomputed: true}, nil
	case c.value == "":
		return cell{}, nil
	case isNumber:
		return w.number(c), nil
	case c.kind == "b" && c.value == "0":
		return cell{text: "FALSE"}, nil
	case c.kind == "b" && c.value == "1":
		return cell{text: "TRUE"}, nil
	case c.kind == "s":
		i, err := strconv.Atoi(strings.TrimSpace(c.value))
		if err != nil || i < 0 || i >= len(w.texts) {
			return cell{}, fmt.Errorf("there is no shared text %q", c.value)
		}
		return cell{text: w.texts[i]}, nil
	}
	return cell{text: unescape(c.value)}, nil
}

func (w *Workbook) number(c storedCell) cell {
	const (
		lastDay  = 2958465 // of the year 9999
		mostSafe = 15      // digits, of which none can be an artefact of binary rounding
	)
	s := plain
	if c.style >= 0 && c.style < len(w.styles) {
		s = w.styles[c.style]
	}
	if s == plain && (len(c.value) <= mostSafe || !strings.Contains(c.value, ".")) {
		return cell{text: c.value, isNumber: true}
	}
	v, err := strconv.ParseFloat(c.value, 64)
	switch {
	case err != nil:
		return cell{text: c.value}
	case s != plain && v >= 0 && v <= lastDay:
		return cell{text: w.formatDays(v, s)}
	}
	return cell{text: strconv.FormatFloat(v, 'g', -1, 64), isNumber: true} // Excel stores 1.1 as 1.1000000000000001
}
