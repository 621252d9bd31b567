package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/files/npz"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sqfa/baseline"
)

const testSequences = 30

// twins is an archive of X, y and seq beside X_test, y_test and seq_test. Both parts have equally many rows, but other
// classes and sequences, so a job that takes the wrong twin gets wrong numbers and no error.
type twins struct {
	path           string
	labels, trials []int // of the test rows
}

func writeTwins(t *testing.T) (d twins) {
	const rows, columns = 600, 6
	rng, archive := rand.New(rand.NewPCG(1, 2)), new(bytes.Buffer)
	w := npz.NewWriter(archive)
	for part, suffix := range []string{"", "_test"} {
		var x []float64
		d.labels, d.trials = nil, nil
		for i := range rows {
			trial := i / []int{50, rows / testSequences}[part]
			class := (trial + part) % 3
			for j := range columns {
				value := rng.NormFloat64()
				if j == class {
					value = 1 + 3*value
				}
				x = append(x, value)
			}
			d.labels, d.trials = append(d.labels, class), append(d.trials, trial)
		}
		tm.Must(t, cmp.Or(w.Floats("X"+suffix, []int{rows, columns}, x), w.Ints("y"+suffix, []int{rows}, d.labels),
			w.Ints("seq"+suffix, []int{rows}, d.trials)))
	}
	tm.Must(t, w.Close())
	d.path = write(t, "twins.npz", archive.String())
	return d
}

func (d twins) training() lento.Data {
	data := lento.Files(d.path).WithLabels("y")
	data.Sequence = "seq"
	return data
}

func (d twins) test() string { return d.path + ":X_test" }

// accuracy counts the right estimates by hand.
func (d twins) accuracy(estimates []string) float64 {
	right := 0.0
	for i, label := range d.labels {
		if estimates[i] == strconv.Itoa(label) {
			right++
		}
	}
	return right / float64(len(d.labels))
}

// delta computes that of the first feature by hand, within the test sequences.
func (d twins) delta(features *mat.Dense) float64 {
	sum, pairs := 0.0, 0.0
	for i := 1; i < len(d.trials); i++ {
		if d.trials[i] == d.trials[i-1] {
			sum += math.Pow(features.At(i, 0)-features.At(i-1, 0), 2)
			pairs++
		}
	}
	return sum / pairs
}

func readText(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	tm.Must(t, err)
	return string(text)
}

func asObject(t *testing.T, result any) (o object) {
	text, err := json.Marshal(result)
	tm.Must(t, cmp.Or(err, json.Unmarshal(text, &o)))
	return o
}

// sameResult checks that the library's result encodes as the JSON that the command prints, and returns that.
func sameResult(t *testing.T, result any, args ...string) object {
	t.Helper()
	printed := mustRun(t, args...)
	if encoded := asObject(t, result); !reflect.DeepEqual(encoded, printed) {
		t.Errorf("%v printed\n%v\nand the library gave\n%v", args, printed, encoded)
	}
	return printed
}

// shownNear checks the numbers that a pattern finds in a page, to the four digits that pages show.
func shownNear(t *testing.T, page, pattern string, want ...float64) {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("the report lacks %s", pattern)
	}
	for i, text := range match[1:] {
		if got, err := strconv.ParseFloat(text, 64); err != nil || math.Abs(got-want[i]) > 5e-4*math.Abs(want[i]) {
			t.Errorf("the report shows %q, where %v is right", match[0], want)
		}
	}
}

// checkApplied holds transform, predict, evaluate and report of a saved model to each other, to the library, and to
// numbers that are worked out by hand. It returns what evaluate prints.
func checkApplied(t *testing.T, d twins, path string) (evaluated object) {
	ctx, test, dir := t.Context(), lento.Files(d.test()), t.TempDir()
	m, err := lento.Load(path)
	tm.Must(t, err)
	ours, theirs := filepath.Join(dir, "library.csv"), filepath.Join(dir, "command.csv")
	transformed, err := lento.Transform(ctx, m, test, lento.TransformOptions{}, lento.Settings{Output: ours})
	tm.Must(t, err)
	sameResult(t, transformed, "transform", path, d.test(), "-o", theirs)
	if readText(t, ours) != readText(t, theirs) {
		t.Error("the library and the command write different features")
	}

	file := filepath.Join(dir, "report.html")
	reported, err := lento.Report(ctx, m, test, lento.ReportOptions{}, lento.Settings{Output: file})
	tm.Must(t, err)
	page := readText(t, file)
	sameResult(t, reported, "report", path, d.test(), "-o", file)
	if page != readText(t, file) {
		t.Error("the library and the command write different reports")
	}

	if m.Kind() == "monitor" {
		ran, err := lento.RunMonitor(ctx, m, test, lento.RunMonitorOptions{}, lento.Settings{})
		tm.Must(t, err)
		printed := sameResult(t, ran, "monitor", "run", path, d.test())
		shownNear(t, page, `<td>T2<td>([\d.]+)<td>(\d+)`, printed.numbers("limits")[0], printed.numbers("alarms")[0])
		tm.Near(t, "rows with a change", printed.numbers("scored")[2:3], []float64{float64(len(d.trials) - testSequences)}, 0)
		return nil
	}

	e, err := lento.Evaluate(ctx, m, test, lento.EvaluateOptions{}, lento.Settings{})
	tm.Must(t, err)
	evaluated = sameResult(t, e, "evaluate", path, d.test())
	predicted, err := lento.Predict(ctx, m, test, lento.PredictOptions{}, lento.Settings{})
	tm.Must(t, err)
	accuracy := d.accuracy(predicted.Labels)
	if float64(e.Accuracy) != accuracy || accuracy < 0.4 || e.BySequence == nil || e.BySequence.Count != testSequences {
		t.Fatalf("%v of the predictions are right, and evaluate gives %v", accuracy, evaluated)
	}
	shownNear(t, page, `accuracy ([\d.]+)%, NLL ([\d.]+)`, 100*accuracy, float64(e.NLL))
	shownNear(t, page, `accuracy ([\d.]+)%, NLL [^,]+, over (\d+) sequences`, 100*float64(e.BySequence.Accuracy), testSequences)
	if e.Slowness != nil {
		inMemory, err := lento.Transform(ctx, m, test, lento.TransformOptions{}, lento.Settings{})
		tm.Must(t, err)
		tm.Near(t, "delta", evaluated.numbers("delta")[:1], []float64{d.delta(inMemory.Features)}, 1e-9)
		shownNear(t, page, `(?s)<th>on this data.*?<td>1<td>([\d.]+)<td>([\d.]+)`, e.DeltaTrain[0], float64(e.Delta[0]))
	}
	return evaluated
}

func TestEveryKindOfModelGivesTheSameNumbersEverywhere(t *testing.T) {
	t.Parallel()
	d := writeTwins(t)
	quadratic, err := expansion.Parse("qexp")
	tm.Must(t, err)
	for command, method := range map[string]lento.Method{
		"sfa fit":                  lento.SFA{},
		"sfa fit --expansion qexp": lento.SFA{Options: sfa.Options{Expansion: quadratic}},
		"sfa fit --tica":           lento.SFA{Options: sfa.Options{TICA: new(sfa.TICA)}},
		"hsfa fit":                 lento.HSFA{},
		"sqfa fit":                 lento.SQFA{},
		"monitor fit":              lento.Monitor{},
	} {
		t.Run(command, func(t *testing.T) {
			ours, theirs := filepath.Join(t.TempDir(), "library.npz"), filepath.Join(t.TempDir(), "command.npz")
			fitted, err := lento.Fit(t.Context(), d.training(), method, lento.Settings{Output: ours})
			tm.Must(t, err)
			sameResult(t, fitted, append(strings.Fields(command), d.path, "--labels=y", "--sequence=seq", "-o", theirs)...)
			if readText(t, ours) != readText(t, theirs) {
				t.Error("the library and the command write different models")
			}
			described, err := lento.Describe(t.Context(), lento.Files(ours), lento.Settings{})
			tm.Must(t, err)
			sameResult(t, described, "info", theirs)
			checkApplied(t, d, ours)
		})
	}
}

func TestCompareScoresEachMethodAsEvaluateScoresItsModel(t *testing.T) {
	t.Parallel()
	d := writeTwins(t)
	for _, method := range baseline.Methods() {
		t.Run(string(method), func(t *testing.T) {
			var opt lento.CompareOptions
			opt.Methods = []baseline.Method{method}
			var settings lento.Settings
			if method.Linear() {
				settings.Output = filepath.Join(t.TempDir(), "model.npz")
			}
			compared, err := lento.Compare(t.Context(), d.training(), opt, settings)
			tm.Must(t, err)
			printed := mustRun(t, "compare", d.path, "--labels=y", "--sequence=seq", fmt.Sprint("--methods=", method))
			tm.Near(t, "the library's NLL", scores(asObject(t, compared), "nll"), scores(printed, "nll"), 0)
			if !method.Linear() {
				return
			}
			evaluated := checkApplied(t, d, settings.Output)
			for _, key := range []string{"accuracy", "nll", "mse", "mae"} {
				tm.Near(t, key, scores(printed, key), evaluated.numbers(key), 1e-9)
			}
			bySequence := compared.Details.Methods[0].Gaussian.Sequences
			tm.Near(t, "by sequence", []float64{bySequence.Accuracy, float64(bySequence.Rows)},
				object(evaluated["by_sequence"].(map[string]any)).numbers("accuracy", "count"), 0)
			if method == baseline.SQFA {
				_, model := fit(t, "sqfa", []string{d.path}, "--labels y --sequence seq")
				tm.Near(t, "the NLL of sqfa fit", mustRun(t, "evaluate", model, d.test()).numbers("nll"), scores(printed, "nll"), 1e-6)
			}
		})
	}
}
