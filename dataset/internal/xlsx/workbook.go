// Package xlsx turns a sheet of an Excel workbook into delimited text, so that the rules of text tables apply to it.
//
// It does not use excelize (version 2.11), which ends a damaged sheet early without an error. Its stream of rows gives
// either dates as bare numbers or numbers rounded as they are shown, and it adds 2 ms to every start of the program.
package xlsx

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/store"
)

// MainPart is the member by which a zip archive is known for a workbook.
const MainPart = "xl/workbook.xml"

var errDamaged = errors.New("the workbook is damaged")

// Workbook is an open file.
type Workbook struct {
	Sheets []Sheet

	stream  *store.Stream
	archive *zip.Reader
	texts   []string // that cells refer to by number
	styles  []style
	// from1904 is set if day 0 is the first of 1904, as on early Macs.
	from1904 bool
	// isStale is set if the writer left the formulas for Excel to compute.
	isStale bool
}

// Sheet is a sheet of cells.
type Sheet struct {
	Name     string
	IsHidden bool
	part     string
}

// Open reads what the sheets of a file share. The file must be seekable.
func Open(ctx context.Context, file store.Blob) (w *Workbook, err error) {
	w = new(Workbook)
	if w.stream, err = file.Open(ctx); err != nil {
		return nil, err
	}
	if w.archive, err = zip.NewReader(w.stream.At, file.Size); err == nil {
		err = w.readShared()
	}
	if err != nil {
		w.Close()
		return nil, fmt.Errorf("%w (%w)", errDamaged, err)
	}
	return w, nil
}

// Close closes the file.
func (w *Workbook) Close() { w.stream.Close() }

// relation names another part of the archive.
type relation struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

func (r relation) part() string {
	if rooted, ok := strings.CutPrefix(r.Target, "/"); ok {
		return rooted
	}
	return path.Join(path.Dir(MainPart), r.Target)
}

func (w *Workbook) readShared() error {
	var related struct {
		List []relation `xml:"Relationship"`
	}
	err := w.decode("xl/_rels/workbook.xml.rels", &related)
	for i := 0; i < len(related.List) && err == nil; i++ {
		switch r := related.List[i]; path.Base(r.Type) {
		case "sharedStrings":
			err = w.readTexts(r.part())
		case "styles":
			err = w.readStyles(r.part())
		}
	}
	if err != nil {
		return err
	}
	return w.readSheetList(related.List)
}

func (w *Workbook) readSheetList(related []relation) error {
	var book struct {
		Settings struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	err := w.decode(MainPart, &book)
	w.from1904, w.isStale = book.Settings.From1904, book.Calculation.OnLoad
	for _, sheet := range book.Sheets {
		i := slices.IndexFunc(related, func(r relation) bool { return r.ID == sheet.ID })
		if i >= 0 && path.Base(related[i].Type) == "worksheet" { // and not a chart
			w.Sheets = append(w.Sheets, Sheet{sheet.Name, sheet.State != "" && sheet.State != "visible", related[i].part()})
		}
	}
	return err
}

func (w *Workbook) readTexts(part string) error {
	var shared struct {
		List []richText `xml:"si"`
	}
	err := w.decode(part, &shared)
	for _, text := range shared.List {
		w.texts = append(w.texts, text.String())
	}
	return err
}

// richText is plain, or else has runs in different fonts.
type richText struct {
	Plain string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

func (t richText) String() string { return unescape(t.Plain + strings.Join(t.Runs, "")) }

// decode reads a whole part into the struct that dst points to.
func (w *Workbook) decode(part string, dst any) error {
	return w.parse(part, func(d *xml.Decoder) error { return d.Decode(dst) })
}

// parse calls read with the XML of a part, and then verifies its checksum.
func (w *Workbook) parse(part string, read func(*xml.Decoder) error) error {
	r, err := w.archive.Open(part)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }() // it was only read
	if err := read(xml.NewDecoder(r)); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, r)
	return err
}
