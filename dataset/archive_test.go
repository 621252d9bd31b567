package dataset

import (
	"slices"
	"strings"
	"testing"
)

func TestEachMatchingArrayIsASequence(t *testing.T) {
	wantRows(t, "0 1 2=7 | 10 11 12=8, 20 21 22=8, 30 31 32=8 | 40 41 42=9, 50 51 52=9", Options{Labels: "each"},
		"testdata/runs.npz:arr_*")
	wantRows(t, "0 1 2 | 10 11 12, 20 21 22, 30 31 32", Options{}, "testdata/runs.npz:arr_?")
	wantRows(t, matrix, Options{}, "testdata/v7.mat:s.inner.m*")
	wantError(t, `no array matches "run_*"...arr_10 (2x3 numbers)`, Options{}, "testdata/runs.npz:run_*")
	wantError(t, "not an array of real numbers", Options{}, "testdata/runs.npz:*")
}

func TestNumPyTimes(t *testing.T) {
	_, c := read(t, Options{Time: "testdata/runs.npz:times"}, "testdata/version3.npy")
	if c.text != strings.Replace(matrix, "22, ", "22 | ", 1) || c.times[2] != "2024-02-01 00:00:00.5" {
		t.Errorf("got %s at %q", c.text, c.times)
	}
	_, c = read(t, Options{Labels: "testdata/runs.npz:days"}, "testdata/version3.npy")
	if !slices.Equal(c.labels[:3], []string{"1969-12-31", "2024-02-29", "2024-03-02"}) || c.missing != 1 {
		t.Errorf("got %q", c.labels)
	}
}

func TestForeignFormatsAreNamed(t *testing.T) {
	edf := "0       " + strings.Repeat(" ", 160) + "01.02.2413.00.00768     " + strings.Repeat(" ", 600)
	for content, want := range map[string]string{
		string(zipped(t, "a/data.pkl", "", "a/data/0", "")): "PyTorch...numpy.save",
		string(zipped(t, "content.xml", "")):                "OpenDocument...xlsx",
		string(zipped(t, "a.csv", "1")):                     "unpack it",

		"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.": "PyTorch",
		"\x80\x04\x95\x20\x00":                       "pickle",
		edf:                                          "EDF...mne.io.read_raw",
		"\xffBIOSEMI ":                               "BDF...mne.io.read_raw",
		"\x00\x00\x00\x64\x00\x00\x00\x1f\x00\x00": "FIF...mne.read_epochs",
		"\x00\x00\x00\x20ftypisom":                 "video...ffmpeg",
		"GIF89a":                                   "animation...ffmpeg",
		"\xd0\xcf\x11\xe0":                         "workbook...xlsx",
	} {
		wantError(t, want, Options{}, write(t, "data", content))
	}
	wantRows(t, "0 1.5, 3 2.5", Options{}, csv(t, "0       1.5\n3       2.5\n"))
}

func TestIsData(t *testing.T) {
	for _, path := range []string{
		"testdata/version3.npy", "testdata/types.npz", "testdata/v7.mat", "testdata/plain.h5", "testdata/lists.parquet",
		"testdata/xlsxwriter.xlsx", csv(t, "a;b\n1,234;5\n2,345;1\n"), write(t, "f.png", greyPNG(t, 1, 0)),
	} {
		if !IsData(t.Context(), path) {
			t.Errorf("%s is not taken for data", path)
		}
	}
	for _, path := range []string{"testdata", "testdata/absent", csv(t, ""), csv(t, "an older\nfile\n"), csv(t, "PK\x03\x04cut")} {
		if IsData(t.Context(), path) {
			t.Errorf("%s is taken for data", path)
		}
	}
}
