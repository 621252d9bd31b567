package dataset

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	_ "time/tzdata" // for a machine without time zones

	pq "github.com/parquet-go/parquet-go"
)

func TestPandasIndexIsNoInput(t *testing.T) {
	s := wantRows(t, matrix, Options{}, "testdata/indexed.parquet")
	wantWarning(t, s, `"patient"...--columns`)
	wantRows(t, "31, 5, 77, 2, 64, 18", Options{Columns: "patient"}, "testdata/indexed.parquet")
}

func TestParquetTimesKeepTheirZone(t *testing.T) {
	for column, want := range map[string][]string{
		"when":  {"2024-03-31 01:00:00+01:00", "2024-03-31 03:00:00+02:00"},
		"fixed": {"2024-03-30 20:30:00-03:30", "2024-03-30 21:30:00-03:30"},
	} {
		if _, c := read(t, Options{Time: column}, "testdata/indexed.parquet"); c.text != matrix || !slices.Equal(c.times[1:3], want) {
			t.Errorf("%s: got %s at %q", column, c.text, c.times)
		}
	}
}

func TestParquetLists(t *testing.T) {
	const lists = "testdata/lists.parquet"
	wantRows(t, matrix, Options{Columns: "first,rest[1]-rest[2]"}, lists)
	wantRows(t, matrix, Options{Columns: "nested"}, lists)
	wantRows(t, "2 1=1, _, _, _ | 6 5=41, 8 7=51", Options{Columns: "gaps[2],gaps[1]", Labels: "rest[1]"}, lists)
	s, _ := read(t, Options{}, lists)
	wantWarning(t, s, `"ragged" holds lists that differ in length`)
	if s.Columns() != 8 {
		t.Errorf("the columns are %q", s.Layout().Names)
	}
	wantError(t, `"ragged"...differ in length`, Options{Columns: "ragged"}, lists)
}

func TestLongParquetLists(t *testing.T) {
	type row struct {
		V []float64 `parquet:",list"`
	}
	const length, sampled = 3, 2000
	values, rows := count64(length*(sampled+100), 0), []row{}
	for list := range slices.Chunk(values, length) {
		rows = append(rows, row{list})
	}
	save := func() string {
		var out bytes.Buffer
		if err := pq.Write(&out, rows, pq.MaxRowsPerRowGroup(500), pq.PageBufferSize(1000)); err != nil {
			t.Fatal(err)
		}
		return write(t, "lists.parquet", out.Bytes())
	}
	if _, c := read(t, Options{}, save()); !slices.Equal(c.data, values) {
		t.Errorf("got %s", c.text)
	}
	if err := compareShares(t, Options{Before: 1, After: 2}, 7, save()); err != nil {
		t.Error(err)
	}
	rows[sampled+49].V = values[:length+1]
	wantError(t, `"V"...row 2050 has 4 values and not 3`, Options{}, save())
}

func TestPartitionedParquet(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "table")
	var empty bytes.Buffer
	if err := errors.Join(os.CopyFS(folder, os.DirFS("testdata/partitioned")), pq.Write(&empty, []struct{ A float64 }{}),
		os.WriteFile(filepath.Join(folder, "_SUCCESS"), nil, 0o600),
		os.WriteFile(filepath.Join(folder, "0.parquet"), empty.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	wantRows(t, "0 1 2=a/b, 10 11 12=a/b | 20 21 22=cat dog | 30 31 32=x, 40 41 42=x, 50 51 52=x", Options{Labels: "kind"}, folder)
	wantRows(t, "30 10, 40 10, 50 10", Options{Where: "run>2", Columns: "a,run"}, folder)
	if err := compareShares(t, Options{Labels: "kind", After: 1}, 4, folder); err != nil {
		t.Error(err)
	}
	s, c := read(t, Options{}, folder, filepath.Join(folder, "run=10", "kind=x", "0.parquet"))
	wantWarning(t, s, "named more than once")
	if c.rows != 6 {
		t.Errorf("got %s", c.text)
	}
	if got := strings.Join(s.Layout().Names, ","); got != "a,b,c" {
		t.Errorf("the inputs are %s", got)
	}
	if err := os.Mkdir(filepath.Join(folder, "_delta_log"), 0o700); err != nil {
		t.Fatal(err)
	}
	wantError(t, "Delta table", Options{}, folder)
}
