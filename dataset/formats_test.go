package dataset

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// matrix is what testdata/make.py writes.
const matrix = "0 1 2, 10 11 12, 20 21 22, 30 31 32, 40 41 42, 50 51 52"

func TestEveryEncodingOfOneMatrix(t *testing.T) {
	names := []string{"types.npz:fortran", "labelled.npz", "version3.npy", "v4.mat"}
	for code := range strings.FieldsSeq("i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8") {
		names = append(names, "types.npz:le"+code, "types.npz:be"+code)
	}
	for _, member := range []string{"", ":s", ":s.inner.m", ":sparse"} {
		names = append(names, "v5.mat"+member, "v7.mat"+member)
	}
	for _, name := range names {
		s := wantRows(t, matrix, Options{}, "testdata/"+name)
		if s.Layout().Table || s.Rows() != 6 {
			t.Errorf("%s: layout %+v, %d rows", name, s.Layout(), s.Rows())
		}
		// The format is told by content, through gzip and from a pipe.
		path, member, _ := strings.Cut(name, ":")
		wantRows(t, matrix, Options{Stdin: bytes.NewReader(gzipped(slurp(t, "testdata/"+path)))}, "-:"+member)
	}
	wantRows(t, matrix, Options{Axes: "h,w,time"}, "testdata/v7.mat:pictures")
	wantRows(t, matrix, Options{Columns: "a-c"}, "testdata/table.parquet")
}

func TestTimeThatComesLastIsNoticed(t *testing.T) {
	film := write(t, "film.npy", npyBytes(make([]float64, 3*4*9), 3, 4, 9))
	s, _ := read(t, Options{}, film)
	wantWarning(t, s, "the last is far longer (9)...--axes")
	s, _ = read(t, Options{Axes: "h,w,time"}, film)
	wantWarning(t, s, "")
	s, _ = read(t, Options{}, write(t, "pictures.npy", npyBytes(make([]float64, 3*6*9), 3, 6, 9)))
	wantWarning(t, s, "")
}

func TestLabelsComeBackAsGiven(t *testing.T) {
	const words = "ant,bär,ant,cat dog,bär,ant"
	for _, c := range [][3]string{
		{"labelled.npz", "", "1,2,1,0.5,2,1"},
		{"labelled.npz", "text", words},
		{"labelled.npz", "bytes", words},
		{"labelled.npz", "row", "7,7,8,8,8,9"},
		{"labelled.npz", "flags", "False,False,True,True,True,True"},
		{"labelled.npz", "single", "0.1,0.1,0.1,0.1,0.1,0.1"},
		{"labelled.npz", "big", "1152921504606846976,1152921504606846977,"},
		{"labelled.npz", "last", "2,12,22,32,42,52"},
		{"version3.npy", "testdata/labelled.npz:text", words},
		{"version3.npy", "testdata/table.parquet:kind", words},
		{"version3.npy", csv(t, "label\n"+strings.ReplaceAll(words, ",", "\n")), words},
		{"version3.npy", csv(t, strings.ReplaceAll(words, ",", "\n")), words},
		{"version3.npy", csv(t, words), words},
		{"version3.npy", csv(t, ",k\n0,5\n1,3\n2,5\n3,1\n4,1\n5,2\n"), "5,3,5,1,1,2"},
		{"version3.npy", csv(t, "5 3 5 1 1 2\n"), "5,3,5,1,1,2"},
		{"version3.npy", "file", "version3,version3,"},
		{"v4.mat", "", "aa,bb,aa,cc,bb,aa"},
		{"v5.mat", "", "1,2,1,3,2,1"},
		{"v7.mat", "cellstr", words},
		{"v7.mat", "chars", words},
		{"v7.mat:s", "", "6,5,4,3,2,1"},
		{"v7.mat:cells", "each", "4,4,5,5,5,5"},
		{"v7.mat:cells", "y", "1,2,1,3,2,1"},
		{"v7.mat:trials.data", "label", "4,4,5,5,5,5"},
	} {
		_, got := read(t, Options{Labels: c[1], NeedLabels: true}, "testdata/"+c[0])
		if text := strings.Join(got.labels, ","); !strings.HasPrefix(text, c[2]) || len(got.labels) != 6 {
			t.Errorf("%s --labels %s: got %s, want %s", c[0], c[1], text, c[2])
		}
	}
}

func TestCellsAreSequences(t *testing.T) {
	wantRows(t, strings.Replace(matrix, "12, ", "12 | ", 1), Options{}, "testdata/v7.mat:cells")
}

func TestParquetTypes(t *testing.T) {
	s, c := read(t, Options{Labels: "kind", Time: "when", Columns: "price,gap,huge"}, "testdata/table.parquet")
	want := "1.25 1.5 H=ant, _ | 3 0.5 H=ant | 4.75 4.5 H=cat dog, 0.01 -1 H=bär, -6 2 H=ant"
	if want = strings.ReplaceAll(want, "H", "4.294967295e+09"); c.text != want || c.times[2] != "2024-02-01 00:00:00" {
		t.Errorf("got %s at %v", c.text, c.times)
	}
	wantWarning(t, s, "")
	wantError(t, `"kind"..."ant" in row 1`, Options{Columns: "kind"}, "testdata/table.parquet")
}

const idxImages = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x01\x00\x00\x00\x02\x01\x02\x03\xff"

func TestIDX(t *testing.T) {
	labels := write(t, "labels", "\x00\x00\x0b\x01\x00\x00\x00\x02\x01\x00\xff\xff")
	s := wantRows(t, "1 2=256, 3 255=-1", Options{Labels: labels}, write(t, "images", gzipped([]byte(idxImages))))
	if !slices.Equal(s.Layout().Shape, []int{1, 2}) || !slices.Contains(s.Files(), labels) {
		t.Errorf("shape %v, files %v", s.Layout().Shape, s.Files())
	}
}

func TestFramesInNaturalOrder(t *testing.T) {
	dir := t.TempDir()
	save := func(name string, width int, c color.Color) {
		picture := image.NewNRGBA(image.Rect(0, 0, width, 1))
		for x := range width {
			picture.Set(x, 0, c)
		}
		var out bytes.Buffer
		err := png.Encode(&out, picture)
		if strings.HasSuffix(name, "jpg") {
			out.Reset()
			err = jpeg.Encode(&out, picture, &jpeg.Options{Quality: 100})
		}
		if err != nil || os.WriteFile(filepath.Join(dir, name), out.Bytes(), 0o600) != nil {
			t.Fatal("cannot save", name)
		}
	}
	save("f10.png", 2, color.NRGBA{R: 100, A: 255})
	save("f2.jpg", 2, color.Gray{Y: 50})
	save("F001.png", 2, color.Gray{Y: 7})
	save(".hidden.png", 3, color.Black)
	if s := wantRows(t, "7 7, 50 50, 29.9 29.9", Options{}, dir); len(s.Files()) != 3 {
		t.Errorf("files %v", s.Files())
	}
	s := wantRows(t, "7 7 7 7 7 7, 50 50 50 50 50 50, 100 0 0 100 0 0", Options{Colour: true}, dir)
	wantText(t, s.Summary(), "red, green and blue...(1x2x3)")
	wantRows(t, "100 0 0 100 0 0", Options{Like: new(s.Layout())}, filepath.Join(dir, "f10.png"))
	s, _ = read(t, Options{}, dir)
	wantText(t, s.Summary(), "colour left out...--colour")
	wantError(t, "1x2x3...1x2...--colour", Options{Colour: true, Like: new(s.Layout())}, dir)
	if s, _ = read(t, Options{Rows: "1-2"}, dir); strings.Contains(s.Summary(), "colour") {
		t.Errorf("grey pictures in a colour format give %q", s.Summary())
	}
	save("f11.png", 3, color.Black)
	wantError(t, "f11.png is 1x3...1x2", Options{}, dir)
	wantError(t, "no PNG or JPEG", Options{}, t.TempDir())
}

func TestArrayFaults(t *testing.T) {
	four := []float64{1, 2, 3, 4}
	flipped := slurp(t, "testdata/labelled.npz")
	flipped[bytes.Index(flipped, []byte("\x93NUMPY"))+140]++
	for _, c := range []struct {
		name string
		opt  Options
		want string
	}{
		{"testdata/absent.npy", Options{}, "absent.npy"},
		{"testdata/types.npz", Options{}, "types.npz:NAME...lei1 (6x3 numbers)"},
		{"testdata/labelled.npz:Z", Options{}, `no array "Z"...X (6x3 numbers)`},
		{"testdata/labelled.npz:complex", Options{}, "not an array of real numbers...complex numbers...text"},
		{"testdata/labelled.npz:text", Options{}, "not an array of real numbers"},
		{"testdata/labelled.npz", Options{Labels: "objects"}, "astype(str)"},
		{"testdata/labelled.npz", Options{Labels: "X"}, "6x3 where a vector"},
		{"testdata/labelled.npz", Options{Labels: "values"}, "2 values...6 rows"},
		{"testdata/labelled.npz", Options{Axes: "h,w,time"}, "--axes...6x3"},
		{"testdata/labelled.npz", Options{Shape: "2x2"}, "--shape...4...3"},
		{"testdata/version3.npy", Options{NeedLabels: true}, "--labels"},
		{write(t, "flipped.npz", flipped), Options{}, "checksum"},
		{write(t, "flipped.npz", flipped), Options{Transpose: true}, "checksum"},
		{write(t, "claims.npy", npyBytes(four, 1<<20, 1<<20)), Options{}, "cut short"},
		{write(t, "claims.npy", npyBytes(four, 1<<40, 1<<40)), Options{}, "damaged"},
		{write(t, "claims.gz", gzipped(npyBytes(four, 1<<20, 1<<20))), Options{}, "cut short"},
		{write(t, "two.npy", append(npyBytes(four, 4), npyBytes(four, 4)...)), Options{}, "bytes follow"},
		{write(t, "none.npy", npyBytes(nil, 0, 3)), Options{}, "empty"},
		{write(t, "inf.npy", npyBytes([]float64{1, 2, math.Inf(1), 4}, 2, 2)), Options{}, "row 2, column 1...infinite"},
	} {
		t.Run(c.want, func(t *testing.T) { wantError(t, c.want, c.opt, c.name) })
	}
}

func TestHugeValuesAreFinite(t *testing.T) {
	wantRows(t, "1e+308, 1e+308, _", Options{}, write(t, "x.npy", npyBytes([]float64{1e308, 1e308, math.NaN()}, 3)))
}

// A file that is cut anywhere is refused, unless the cut took only whole variables that follow the data.
func TestTruncatedFiles(t *testing.T) {
	for _, name := range []string{"labelled.npz", "version3.npy", "v4.mat", "v5.mat", "v7.mat", "table.parquet"} {
		data := slurp(t, "testdata/"+name)
		for size := 0; size < len(data); size += 7 {
			if _, c, err := tryRead(t, Options{Stdin: bytes.NewReader(data[:size])}, "-"); err == nil && c.text != matrix {
				t.Errorf("%s cut to %d bytes was read as %s", name, size, c.text)
			}
		}
	}
}

func TestThousandsOfFiles(t *testing.T) {
	dir := t.TempDir()
	names := make([]string, 2500)
	for i := range names {
		names[i] = filepath.Join(dir, fmt.Sprint(i))
		if err := os.WriteFile(names[i], npyBytes([]float64{1, 2, 3, float64(i)}, 2, 2), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	before, _ := os.ReadDir("/dev/fd")
	_, c := read(t, Options{}, names...)
	after, _ := os.ReadDir("/dev/fd")
	if c.sequences != len(names) || c.data[len(c.data)-1] != 2499 || len(after) > len(before)+4 {
		t.Errorf("%d sequences, %d more open files", c.sequences, len(after)-len(before))
	}
}
