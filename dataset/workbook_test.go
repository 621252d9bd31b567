package dataset

import (
	"archive/zip"
	"bytes"
	"io"
	"slices"
	"testing"
)

func TestWorkbooksAsLibrariesWriteThem(t *testing.T) {
	const rows = "0 1 2=ant, 10 11 12=bär, 20 21 22=ant | 30 31 32=cat dog, 40 41 42=bär, 50 51 52=ant"
	for _, name := range []string{"openpyxl.xlsx", "openpyxl.xlsx:data", "xlsxwriter.xlsx:First"} {
		s, c := read(t, Options{Labels: "kind", Time: "when", Columns: "a-c"}, "testdata/"+name)
		wantWarning(t, s, "")
		if c.text != rows || c.times[0] != "2024-01-31 22:00:00" || c.times[5] != "2024-02-01 06:00:00" {
			t.Errorf("%s: got %s at %q", name, c.text, c.times)
		}
	}
	for _, labels := range []string{"openpyxl.xlsx:ok", "xlsxwriter.xlsx:First:ok"} {
		_, c := read(t, Options{Labels: "testdata/" + labels}, "testdata/version3.npy")
		if !slices.Equal(c.labels, []string{"FALSE", "FALSE", "TRUE", "TRUE", "TRUE", "TRUE"}) {
			t.Errorf("%s: got %q", labels, c.labels)
		}
	}
	wantError(t, `say which sheet...xlsxwriter.xlsx:First..."First", "Second"`, Options{}, "testdata/xlsxwriter.xlsx")
	wantError(t, `no sheet "Third"`, Options{}, "testdata/xlsxwriter.xlsx:Third")
	wantError(t, `xlsxwriter.xlsx:Second, line 4, column 3 ("b")...2024-01-31 22:00:00`, Options{}, "testdata/xlsxwriter.xlsx:Second")
	s, _ := read(t, Options{}, "testdata/openpyxl.xlsx:Formulas")
	wantWarning(t, s, "formula in row 2, column 2...recalculate")
}

// zipped returns an archive of members, each a name and then its text.
func zipped(t *testing.T, members ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for member := range slices.Chunk(members, 2) {
		file, err := w.Create(member[0])
		if err == nil {
			_, err = io.WriteString(file, member[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// workbook has one sheet with this XML, and its style 1 has the given number format.
func workbook(t *testing.T, format, sheet string) string {
	t.Helper()
	return write(t, "book.xlsx", zipped(t,
		"xl/workbook.xml", `<workbook><sheets><sheet name="S" r:id="s"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="s" Type="x/worksheet" Target="/xl/s.xml"/>`+
			`<Relationship Id="f" Type="x/styles" Target="styles.xml"/></Relationships>`,
		"xl/styles.xml", `<styleSheet><numFmts><numFmt numFmtId="170" formatCode='`+format+`'/></numFmts>`+
			`<cellXfs><xf numFmtId="0"/><xf numFmtId="170"/></cellXfs></styleSheet>`,
		"xl/s.xml", "<worksheet><sheetData>"+sheet))
}

const endOfSheet = "</sheetData></worksheet>"

func TestNumberFormatsChangeOnlyDates(t *testing.T) {
	for _, c := range [][3]string{
		{`0.00`, "0.12345678901234568", "0.12345678901234568"},
		{`General`, "1.1000000000000001", "1.1"},
		{`0%`, "0.25", "0.25"},
		{`[Red]#,##0 "days";0.0E+00\h`, "45292", "45292"},
		{`[$-409]d\-mmm\-yy;@`, "45351", "2024-02-29"},
		{`dd.mm.yyyy`, "45351.5", "2024-02-29 12:00:00"},
		{`yyyy-mm-dd hh:mm`, "45292.000011574069", "2024-01-01 00:00:01"},
		{`h:mm:ss.000 AM/PM`, "0.75000289351851851", "18:00:00.25"},
		{`[h]:mm:ss`, "1.5", "36:00:00"},
		{`mmm yy`, "1", "1900-01-01"},
	} {
		row := `<row><c><v>7</v></c><c s="1"><v>` + c[1] + `</v></c></row>`
		_, got := read(t, Options{Labels: "2", Header: "no"}, workbook(t, c[0], row+row+endOfSheet))
		if got.labels[0] != c[2] {
			t.Errorf("%s as %s: got %s, want %s", c[1], c[0], got.labels[0], c[2])
		}
	}
}

func TestCellsKeepTheirPlaces(t *testing.T) {
	const rows = `<row r="2"><c r="B2" t="inlineStr"><is><r><t>a</t></r><r><t>;b</t></r><rPh><t>no</t></rPh></is></c>` +
		`<c r="C2" t="str"><f>"c"</f><v>c_x000A_d</v></c></row>` +
		`<row r="3"><c r="B3"><v>1.5</v></c><c r="C3"><v>2</v></c></row>` +
		`<row r="4"><c r="C4"><v>4</v></c></row>` +
		`<row r="5"><c r="B5"><v>5</v></c><c r="C5"><f>B5+1</f><v>6</v></c></row>` +
		`<row r="7"><c r="B7"><v>7</v></c><c r="C7" t="e"><v>#N/A</v></c></row>` +
		`<row r="8"><c r="B8"><v>9</v></c><c r="C8"><v>3</v></c></row><row r="9"><c r="A9" s="1"/></row>`
	for _, decimal := range []string{"", "comma"} {
		s := wantRows(t, "1.5 2, _ | 5 6, _, _ | 9 3", Options{Decimal: decimal}, workbook(t, "0", rows+endOfSheet))
		if names := s.Layout().Names; !slices.Equal(names, []string{"a;b", "c d"}) {
			t.Errorf("names %q", names)
		}
	}
	for _, end := range []string{"", "<row", `<row r="3"/>` + endOfSheet, `<row><c t="s"><v>4</v></c></row>` + endOfSheet} {
		wantError(t, "damaged", Options{}, workbook(t, "0", rows+end))
	}
	wantError(t, "row 1048576 column 16384...stray", Options{},
		workbook(t, "0", rows+`<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>`+endOfSheet))
	wantError(t, "no visible sheet has any cells", Options{}, workbook(t, "0", endOfSheet))
}
