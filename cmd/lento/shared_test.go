package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/test/testenv"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

// These tests read public data sets that are not in the repository. Their values were computed with NumPy.

func shared(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, filepath.Dir(pattern)), filepath.Base(pattern)))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s: %v", pattern, err)
	}
	return paths
}

// fit runs "KIND fit" with flags that are separated by blanks, and returns its JSON and the model's path.
func fit(t *testing.T, kind string, files []string, flags string) (object, string) {
	t.Helper()
	model := filepath.Join(t.TempDir(), "model.npz")
	return mustRun(t, slices.Concat([]string{kind, "fit", "-o", model}, files, strings.Fields(flags))...), model
}

func read(t *testing.T, path string) *mat.Dense {
	set, err := dataset.Open(t.Context(), []string{path}, dataset.Options{})
	tm.Must(t, err)
	var data []float64
	tm.Must(t, set.Scan(t.Context(), func(b dataset.Block) error {
		data = append(data, b.Data...)
		return nil
	}))
	tm.Must(t, set.Close())
	return mat.NewDense(len(data)/set.Columns(), set.Columns(), data)
}

func TestAlanineDipeptide(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		files, expansion string
		sizes, delta     []float64
	}{
		{"dihedrals", "identity", []float64{4, 4}, []float64{0.0173500667, 0.4191835408, 0.7269161821}},
		{"dihedrals", "qexp", []float64{12, 14}, []float64{0.0149750282, 0.3187713470, 0.5720877286}},
		{"distances", "qexp", []float64{1080, 1080}, []float64{0.0102655764, 0.2683941261, 0.4373440519}},
	} {
		files := shared(t, "md/ala2_"+c.files+"_*.npy")
		out, model := fit(t, "sfa", files, "--features 3 --expansion "+c.expansion)
		tm.Near(t, "rank and dim", out.numbers("rank", "dim"), c.sizes, 0)
		tm.Near(t, "delta", out.numbers("delta"), c.delta, 1e-9)

		path := filepath.Join(t.TempDir(), "features.npy")
		tm.Near(t, "rows", mustRun(t, append([]string{"transform", model, "-o", path}, files...)...).numbers("rows"), out.numbers("samples"), 0)
		features, covariance := read(t, path), new(mat.SymDense)
		stat.CovarianceMatrix(covariance, features, nil)
		tm.NearMatrix(t, "covariance", covariance, tm.Identity(3), 1e-9)
		for j := range 3 {
			tm.Near(t, "mean", []float64{stat.Mean(mat.Col(nil, j, features), nil)}, []float64{0}, 1e-9)
		}
	}
}

func TestLongLagInAnyBlocks(t *testing.T) {
	t.Parallel()
	set, err := dataset.Open(t.Context(), shared(t, "md/ala2_dihedrals_*.npy"), dataset.Options{})
	tm.Must(t, err)
	var first []float64
	for _, rows := range []int{7, 99, 100, 101} {
		m, err := sfa.Fit(t.Context(), tm.Reblocked(set, rows), sfa.Options{Lag: 100})
		tm.Must(t, err)
		if first == nil {
			first = m.Delta
		}
		tm.Near(t, "pairs and deltas", append(m.Delta, float64(m.Pairs)), append(slices.Clone(first), 98999), 0)
	}
	tm.Must(t, set.Close())
}

func TestTennesseeEastman(t *testing.T) {
	t.Parallel()
	out, _ := fit(t, "sfa", shared(t, "tep/d00.dat"), "--transpose --columns 1-22,42-52 --delays 2 --features 3")
	tm.Near(t, "rank and deltas", out.numbers("rank", "delta"), []float64{99, 0.00305319, 0.01026590, 0.01531403}, 1e-8)
}

// edited returns a copy of a text file in which edit has changed each line, or dropped it by returning "".
func edited(t *testing.T, path string, edit func(number int, line string) string) []string {
	text, err := os.ReadFile(path)
	tm.Must(t, err)
	lines := slices.Collect(strings.Lines(string(text)))
	for i, line := range lines {
		lines[i] = edit(i+1, line)
	}
	return []string{write(t, filepath.Base(path), strings.Join(lines, ""))}
}

const sensors = "--columns PT08.S1(CO),PT08.S2(NMHC),PT08.S3(NOx),PT08.S4(NO2),PT08.S5(O3),T,RH,AH"

func TestGapsAreNeverBridged(t *testing.T) {
	t.Parallel()
	file := shared(t, "sensors/AirQualityUCI.csv")
	deleted := edited(t, file[0], func(_ int, line string) string {
		if fields := strings.Split(line, ";"); fields[3] == "-200" {
			return ""
		}
		return line
	})
	for flags, files := range map[string][]string{" --missing -200": file, " --time Date,Time": deleted} {
		out, _ := fit(t, "sfa", files, "--features 1 "+sensors+flags)
		tm.Near(t, flags, out.numbers("samples", "pairs", "delta"), []float64{8991, 8974, 0.006404}, 5e-7)
	}
}

func TestDigits(t *testing.T) {
	t.Parallel()
	file := shared(t, "labelled/optdigits.tra")
	for seed := range 3 {
		out, _ := fit(t, "sqfa", file, fmt.Sprintf("--labels last --filters 9 --noise 10 --seed %d", seed))
		tm.Near(t, "classes, samples, objective", out.numbers("classes", "samples", "objective"), []float64{10, 3823, 1580.678375}, 2e-5)
	}
	if out, _ := fit(t, "sqfa", file, "--labels last"); out["converged"] != true || !(out.numbers("objective")[0] > 1000) {
		t.Errorf("at the default noise: %v", out)
	}
	_, err := runJSON(t, "sqfa", "fit", file[0], "--labels=last", "--noise=0", "-o", filepath.Join(t.TempDir(), "m.npz"))
	if err == nil || !strings.Contains(err.Error(), `class "0"`) || !strings.Contains(err.Error(), "--noise") {
		t.Errorf("without noise: %v", err)
	}
}

// Without noise the objective of two classes is the sum of their largest squared log generalized eigenvalues.
func TestSonarClosedForm(t *testing.T) {
	t.Parallel()
	out, _ := fit(t, "sqfa", shared(t, "labelled/sonar.csv"), "--labels last --noise 0 --filters 12")
	tm.Near(t, "objective", out.numbers("objective"), []float64{131.3321}, 5e-5)
}

func TestWarningsOnRealData(t *testing.T) {
	t.Parallel()
	air := shared(t, "sensors/AirQualityUCI.csv")
	vowels := edited(t, shared(t, "labelled/Vowel.txt")[0], func(number int, line string) string {
		fields := strings.Split(line, ",")
		if v, err := strconv.ParseFloat(strings.TrimSpace(fields[4]), 64); err == nil && number > 1 {
			fields[4] = fmt.Sprint(1000 * v)
		}
		return strings.Join(fields, ",")
	})
	for _, c := range []struct {
		kind        string
		files       []string
		flags, want string
	}{
		{"sqfa", shared(t, "labelled/sonar.csv"), "--labels last --rows 78-117", "shrinkage"},
		{"sqfa", shared(t, "labelled/optdigits.tra"), "--labels last", ""},
		{"sqfa", vowels, "--labels y --columns 3-12", "--standardize"},
		{"sqfa", vowels, "--labels y --columns 3-12 --standardize", ""},
		{"sqfa", shared(t, "sensors/occupancy_datatest.txt"), "--labels Occupancy --columns Temperature,Humidity,Light,CO2", "--standardize"},
		{"sfa", air, "--missing -200", "NMHC(GT)"},
		{"sfa", air, sensors, "--missing -200"},
		{"sfa", shared(t, "tep/d00.dat"), "", "--transpose"},
	} {
		out, _ := fit(t, c.kind, c.files, c.flags)
		if got := fmt.Sprint(out["warnings"]); !strings.Contains(got, c.want) || c.want == "" && got != "[]" {
			t.Errorf("%s %s: the warnings are %s, want %q", c.files[0], c.flags, got, c.want)
		}
	}
}
