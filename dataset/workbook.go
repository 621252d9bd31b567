package dataset

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/dataset/internal/text"
	"github.com/lento/lento/dataset/internal/xlsx"
)

var errWhichSheet = errors.New("say which sheet to read")

// loadWorkbook reads a sheet as the text table that it would be saved as, but with all the digits of its numbers.
func (s *Set) loadWorkbook(ctx context.Context, f *file, blob store.Blob) error {
	book, err := xlsx.Open(ctx, blob)
	if err != nil {
		return err
	}
	defer book.Close()
	sheet, err := f.chooseSheet(book)
	if err != nil {
		return err
	}
	opt := s.textOptions(f)
	opt.Delimiter, opt.Charset = xlsx.Delimiter, nil
	converted, err := book.Text(ctx, sheet, opt.Decimal, &s.spool)
	if err != nil {
		return err
	}
	name := f.name
	if len(book.Sheets) > 1 {
		name += ":" + sheet.Name
	}
	t, err := text.Sniff(ctx, name, converted.Blob, opt)
	if err != nil {
		return fmt.Errorf("sheet %s: %w", table.Quote(sheet.Name), err)
	}
	f.table, t.Format = t, "workbook"
	if !t.Named {
		t.Format += ", no header"
	}
	if converted.Warning != "" {
		t.Warnings = append(t.Warnings, name+": "+converted.Warning)
	}
	return nil
}

// chooseSheet returns the sheet that f.member names, or else the only one with data. For keys, the member may also be
// SHEET:COLUMN or just a column, and the column is left in it.
func (f *file) chooseSheet(book *xlsx.Workbook) (xlsx.Sheet, error) {
	sheets := "its sheets are " + list(book.Names())
	name, column, _ := strings.Cut(f.member, ":") // the name of a sheet has no colon
	if sheet, ok := book.Find(name); ok {
		f.member = column
		return sheet, nil
	}
	if f.member != "" && !f.holdsKeys {
		return xlsx.Sheet{}, fmt.Errorf("there is no sheet %s; %s", table.Quote(name), sheets)
	}
	switch candidates, err := book.Candidates(); {
	case err != nil:
		return xlsx.Sheet{}, err
	case len(candidates) == 0:
		return xlsx.Sheet{}, errors.New("no visible sheet has any cells; " + sheets)
	case len(candidates) > 1:
		example := f.name + ":" + candidates[0].Name
		if strings.ContainsAny(example, " ()&;") {
			example = `"` + example + `"` // for the shell
		}
		return xlsx.Sheet{}, fmt.Errorf("%w, as in %s; %s", errWhichSheet, example, sheets)
	default:
		return candidates[0], nil
	}
}
