package dataset

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/internal/test/testenv"
)

// samples holds, as NumPy and SciPy read each file, its size and the sum of its values, the kth weighted by k%97 + 1.
var samples = []struct {
	name          string
	rows, columns int
	sum           float64
}{
	{"faces/backgrounds128.npy", 7, 16384, 618537736},
	{"faces/faces64.npy", 102, 8192, 7154686238},
	{"md/ala2_dihedrals_0.npy", 9999, 4, -385344.114157522},
	{"md/ala2_dihedrals_1.npy", 10000, 4, -378505.675819416},
	{"md/ala2_dihedrals_2.npy", 10000, 4, -439193.226893355},
	{"md/ala2_dihedrals_3.npy", 10000, 4, -448082.238296793},
	{"md/ala2_dihedrals_4.npy", 10000, 4, -370762.22098317},
	{"md/ala2_dihedrals_5.npy", 10000, 4, -344018.829880888},
	{"md/ala2_dihedrals_6.npy", 10000, 4, -263301.031112752},
	{"md/ala2_dihedrals_7.npy", 10000, 4, -470364.289716933},
	{"md/ala2_dihedrals_8.npy", 10000, 4, -484495.405423918},
	{"md/ala2_dihedrals_9.npy", 10000, 4, -447895.576468329},
	{"md/ala2_distances_0.npy", 9999, 45, 7016794.301589},
	{"md/ala2_distances_1.npy", 10000, 45, 7004365.41631024},
	{"numpy/mmnist_positions.npy", 2000, 2, 3577250.76480632},
	{"numpy/muller_0.npy", 10000, 2, 413414.608328254},
	{"labelled/basicmotions_test.npz", 40, 600, -15604.314966},
	{"labelled/basicmotions_train.npz", 40, 600, 51565.025432},
	{"labelled/japanesevowels_test.npz", 5687, 12, -105468.074816},
	{"labelled/japanesevowels_train.npz", 4274, 12, -51715.682293},
	{"numpy/scipy_AFIRO.npz:A_ub", 19, 32, 1828.131},
	{"tep/d00.dat", 52, 500, 456273503.750318},
	{"tep/d00_te.dat", 960, 52, 877632937.558485},
	{"tep/d01_te.dat", 960, 52, 881062632.65666},
	{"tep/d03_te.dat", 960, 52, 877386728.151336},
	{"tep/d04_te.dat", 960, 52, 877529552.969684},
	{"tep/d05_te.dat", 960, 52, 877020615.924015},
	{"tep/d10_te.dat", 960, 52, 877558933.159827},
	{"tep/d11_te.dat", 960, 52, 877707296.393635},
	{"tep/d14_te.dat", 960, 52, 877494016.092615},
	{"tep/d19_te.dat", 960, 52, 877533063.404111},
	{"labelled/Vowel.txt", 990, 12, 267817.469},
	{"labelled/ionosphere.csv", 351, 34, 146666.8656},
	{"labelled/sonar.csv", 208, 60, 172318.1856},
	{"labelled/optdigits.tra", 3823, 65, 59822667},
	{"labelled/optdigits.tes", 1797, 65, 28006191},
	{"sensors/occupancy_datatest.txt", 2665, 6, 125041730.245992},
	{"sensors/AirQualityUCI.csv", 9357, 13, 2375295079.8364},
	{"mat/test3dmatrix_6.1_SOL2.mat", 2, 12, 4130},
	{"mat/test3dmatrix_7.4_GLNX86.mat", 2, 12, 4130},
	{"mat/test_skip_variable.mat", 100, 100, 60929.3329631225},
	{"mat/testbool_8_WIN64.mat", 2, 1, 1},
	{"mat/testdouble_7.4_GLNX86.mat", 1, 9, 188.495559215388},
	{"mat/testmatrix_4.2c_SOL2.mat", 3, 5, 100},
	{"mat/testmatrix_6.1_SOL2.mat", 3, 5, 100},
	{"mat/testmatrix_6.5.1_GLNX86.mat", 3, 5, 100},
	{"mat/testmatrix_7.4_GLNX86.mat", 3, 5, 100},
	{"mat/testmulti_7.4_GLNX86.mat", 3, 5, 100},
	{"mat/testsparse_7.4_GLNX86.mat", 3, 5, 100},
	{"mat/teststruct_7.4_GLNX86.mat", 1, 3, 16.2755551800606},
}

func TestRealFiles(t *testing.T) {
	for _, want := range samples {
		t.Run(want.name, func(t *testing.T) {
			path, member, _ := strings.Cut(want.name, ":")
			s, c := read(t, Options{}, testenv.Shared(t, path)+":"+member)
			sum := 0.0
			for k, v := range c.data {
				sum += float64(k%97+1) * v
			}
			if c.rows != want.rows || s.Columns() != want.columns || math.Abs(sum-want.sum) > 1e-11*math.Abs(want.sum) {
				t.Errorf("got %d x %d with the sum %v, want %+v", c.rows, s.Columns(), sum, want)
			}
			warnings := strings.Join(s.Warnings(), "")
			if strings.Contains(warnings, "--missing") != strings.Contains(path, "Air") {
				t.Errorf("warnings: %s", warnings)
			}
		})
	}
}

func TestRealFilesThatAreRefused(t *testing.T) {
	for name, want := range map[string]string{
		"mat/testcomplex_7.4_GLNX86.mat": "testcomplex (1x9 complex)",
		"mat/teststring_7.4_GLNX86.mat":  "teststring (1x43 text)",
		"mat/testcell_7.4_GLNX86.mat":    "testcell (1x4 cell",
		"numpy/scipy_AFIRO.npz":          ":NAME...A_ub (19x32...A_eq (8x32",
		"labelled/optdigits.names":       "line",
	} {
		wantError(t, want, Options{}, testenv.Shared(t, name))
	}
}

func TestAirQuality(t *testing.T) {
	path := testenv.Shared(t, "sensors/AirQualityUCI.csv")
	const eight = "PT08.S1(CO),PT08.S2(NMHC),PT08.S3(NOx),PT08.S4(NO2),PT08.S5(O3),T,RH,AH"
	check := func(opt Options, path string) {
		t.Helper()
		s, c := read(t, opt, path)
		wantWarning(t, s, "")
		if c.rows != 8991 || c.rows-c.sequences != 8974 {
			t.Errorf("%+v: %d rows in %d sequences", opt, c.rows, c.sequences)
		}
	}
	check(Options{Columns: eight, Missing: "-200"}, path)

	lines := slices.DeleteFunc(strings.SplitAfter(string(slurp(t, path)), "\n"), func(line string) bool {
		cells := strings.Split(line, ";")
		return len(cells) > 3 && cells[3] == "-200"
	})
	for _, name := range []string{"Time", "Date", "Date,Time"} {
		check(Options{Columns: eight, Time: name}, csv(t, strings.Join(lines, "")))
	}

	s, _ := read(t, Options{Missing: "-200"}, path)
	wantWarning(t, s, "91%...NMHC(GT)...--columns")
	s, _ = read(t, Options{Columns: eight}, path)
	wantWarning(t, s, "--missing -200")
}

func TestRealFilesWithFlags(t *testing.T) {
	s, _ := read(t, Options{}, testenv.Shared(t, "tep/d00.dat"))
	wantWarning(t, s, "more columns...--transpose")

	s, _ = read(t, Options{Labels: "Occupancy"}, testenv.Shared(t, "sensors/occupancy_datatest.txt"))
	if got := s.Layout().Names; !slices.Equal(got, []string{"Temperature", "Humidity", "Light", "CO2", "HumidityRatio"}) {
		t.Errorf("names %v", got)
	}
	for _, c := range []struct {
		name                     string
		opt                      Options
		rows, columns, sequences int
		label                    string
	}{
		{"tep/d00.dat", Options{Transpose: true, Columns: "1-22,42-52", Labels: "file"}, 500, 33, 1, "d00"},
		{"tep/d01_te.dat", Options{Rows: "161-", Labels: "file"}, 800, 52, 1, "d01_te"},
		{"labelled/Vowel.txt", Options{Labels: "y", Where: "is_train=1", Time: "row.names"}, 528, 10, 1, "1"},
		{"labelled/sonar.csv", Options{Labels: "last"}, 208, 60, 1, "R"},
		{"labelled/japanesevowels_train.npz", Options{NeedLabels: true, Sequence: "seq"}, 4274, 12, 270, "1"},
		{"labelled/basicmotions_train.npz", Options{NeedLabels: true, Axes: "trial,channel,time"}, 4000, 6, 40, "standing"},
	} {
		s, got := read(t, c.opt, testenv.Shared(t, c.name))
		if got.rows != c.rows || s.Columns() != c.columns || got.sequences != c.sequences ||
			!strings.EqualFold(got.labels[0], c.label) {
			t.Errorf("%s, with the first label %s", s.Summary(), got.labels[0])
		}
		wantWarning(t, s, "")
	}
}
