package dataset

import (
	"bytes"
	"errors"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lento/lento/dataset/internal/hdf5"
	"github.com/lento/lento/internal/test/testenv"
)

func needHDF5(t *testing.T) {
	t.Helper()
	if err := hdf5.Load(); err != nil {
		testenv.Skip(t, err.Error())
	}
}

func TestHDF5Matrices(t *testing.T) {
	needHDF5(t)
	for _, name := range []string{
		"plain.h5:X", "plain.h5:/types/u1", "plain.h5:types/i2", "plain.h5:types/f2", "plain.h5:types/f4", "plain.h5:packed/gzip",
		"v73.mat", "v73.mat:s", "v73.mat:s.inner.m",
	} {
		wantRows(t, matrix, Options{}, "testdata/"+name)
		path, member, _ := strings.Cut(name, ":")
		wantRows(t, matrix, Options{Stdin: bytes.NewReader(gzipped(slurp(t, "testdata/"+path)))}, "-:"+member)
	}
	wantRows(t, matrix, Options{Axes: "h,w,time"}, "testdata/v73.mat:pictures")
	wantRows(t, "0 10 20 30 40 50 | 2 12 22 32 42 52", Options{Transpose: true, Rows: "1,3"}, "testdata/plain.h5:packed/gzip")
	wantRows(t, strings.Replace(matrix, "22, ", "22 | ", 1), Options{Axes: "trial,channel,time"}, "testdata/plain.h5:trials")
}

func TestHDF5Labels(t *testing.T) {
	needHDF5(t)
	const words = "ant,bär,ant,cat dog,bär,ant"
	for _, c := range [][3]string{
		{"plain.h5:X", "", "1,2,1,3,2,1"},
		{"plain.h5:X", "text", words},
		{"plain.h5:X", "bytes", words},
		{"plain.h5:X", "flags", "False,False,True,True,True,True"},
		{"plain.h5:X", "big", "1152921504606846976,1152921504606846977,"},
		{"plain.h5:packed/gzip", "", "1,2,1,3,2,1"},
		{"plain.h5:run*/X", "", "4,4,5,5,5,5"},
		{"plain.h5:run10", "", "5,5,5,5"},
		{"version3.npy", "testdata/plain.h5:text", words},
		{"v73.mat", "", "1,2,1,3,2,1"},
		{"v73.mat", "cellstr", words},
		{"v73.mat:s", "", "6,5,4,3,2,1"},
		{"v73.mat:cells", "y", "1,2,1,3,2,1"},
		{"v73.mat:trials.data", "label", "4,4,5,5,5,5"},
	} {
		_, got := read(t, Options{Labels: c[1], NeedLabels: true}, "testdata/"+c[0])
		if text := strings.Join(got.labels, ","); !strings.HasPrefix(text, c[2]) {
			t.Errorf("%s --labels %s: got %s, want %s", c[0], c[1], text, c[2])
		}
	}
}

func TestHDF5Sequences(t *testing.T) {
	needHDF5(t)
	for _, name := range []string{"plain.h5:run*/X", "v73.mat:cells", "v73.mat:trials.data"} {
		wantRows(t, strings.Replace(matrix, "12, ", "12 | ", 1), Options{}, "testdata/"+name)
	}
}

func TestSharesOfHDF5(t *testing.T) {
	needHDF5(t)
	for name, axes := range map[string]string{
		"plain.h5:packed/gzip": "", "plain.h5:trials": "trial,channel,time", "v73.mat:film": "h,w,time", "plain.h5:run*/X": "",
	} {
		for _, n := range []int{2, 5} {
			if err := compareShares(t, Options{Axes: axes, Before: 1, After: 1}, n, "testdata/"+name); err != nil {
				t.Errorf("%d shares of %s: %v", n, name, err)
			}
		}
	}
}

func TestHDF5Faults(t *testing.T) {
	needHDF5(t)
	for member, want := range map[string]string{
		"absent":     `no array "absent"...X (6x3 numbers)...packed/gzip (6x3 numbers)`,
		"types":      "say which...types/f2 (6x3 numbers)",
		"text":       "not an array of real numbers",
		"records":    "not an array of real numbers...Parquet or CSV",
		"empty":      "the array is empty",
		"nowhere":    "leads nowhere",
		"packed/lzf": `"lzf"...compression='gzip'`,
	} {
		wantError(t, want, Options{}, "testdata/plain.h5:"+member)
	}
	for _, name := range []string{"plain.h5", "v73.mat"} {
		data := slurp(t, "testdata/"+name)
		for _, size := range []int{600, len(data) / 2, len(data) - 1} {
			wantError(t, "damaged or cut short", Options{}, write(t, name, data[:size]))
		}
	}
}

// The test runs itself again, since a process looks for the library only once.
func TestWithoutHDF5(t *testing.T) {
	const absent = "/absent/libhdf5.so"
	if os.Getenv(hdf5.LibraryVariable) != absent {
		again := exec.Command(os.Args[0], "-test.run=^TestWithoutHDF5$")
		again.Env = append(os.Environ(), hdf5.LibraryVariable+"="+absent)
		if out, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	wantRows(t, matrix, Options{}, "testdata/v7.mat")
	wantError(t, "7.3...HDF5 library...'-v7'", Options{}, "testdata/v73.mat")
	if _, _, err := tryRead(t, Options{}, "testdata/plain.h5"); !errors.Is(err, hdf5.ErrNoLibrary) {
		t.Errorf("got %v", err)
	}
}

// The sums are those of samples, as h5py and SciPy read each variable.
func TestFilesThatMATLABSavedAsV73(t *testing.T) {
	needHDF5(t)
	for _, want := range []struct {
		name          string
		rows, columns int
		sum           float64
	}{
		{"mat73/array.mat:a2x2", 2, 2, 27},
		{"mat73/array.mat:a2x2x2", 2, 4, 104},
		{"mat73/array.mat:a1x2", 1, 2, 5},
		{"mat73/logical.mat:logical_mat", 3, 3, 13},
		{"mat73/partial.mat:var1", 128, 128, 398866.399190742},
		{"mat73/partial.mat:var2", 128, 128, 404041.482564613},
		{"mat73/simple.mat:uint64", 1, 1, 1},
		{"mat73/struct.mat:s.c", 1, 3, 14},
		{"mat73/struct.mat:s2.a", 2, 1, 5},
		{"mat73/sparse.mat:sparse_random", 3, 3, 131},
		{"mat73/sparse.mat:sparse_logical", 5, 5, 65},
		{"mat73/sparse.mat:sparse_eye", 20, 20, 906},
		{"mat73/sparse.mat:sparse_zeros", 20, 20, 0},
		{"mat/testhdf5_7.4_GLNX86.mat:testdouble", 1, 9, 188.495559215388},
	} {
		path, member, _ := strings.Cut(want.name, ":")
		s, c := read(t, Options{}, testenv.Shared(t, path)+":"+member)
		sum := 0.0
		for k, v := range c.data {
			sum += float64(k%97+1) * v
		}
		if c.rows != want.rows || s.Columns() != want.columns || math.Abs(sum-want.sum) > 1e-11*want.sum {
			t.Errorf("got %d x %d with the sum %v, want %+v", c.rows, s.Columns(), sum, want)
		}
	}
	folder := testenv.Shared(t, "mat73") + "/"
	for _, labels := range []string{"cell_strings", "concatenated_strings"} {
		wantRows(t, "1=this is a string, 2=this is another string", Options{Labels: folder + "string.mat:" + labels},
			folder+"array.mat:a2x1")
	}
	wantError(t, "s.testTable (MATLAB table)...writetable(s.testTable, 'data.csv')", Options{}, folder+"struct_table_datetime.mat")
	wantError(t, "sparse_complex (3x3 complex)", Options{}, folder+"sparse.mat:sparse_complex")
	wantError(t, "not all arrays of real numbers", Options{}, folder+"cell.mat")
}
