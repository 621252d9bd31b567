package lento_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	"github.com/lento/lento/experiment"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/option"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sfa/monitor"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/sqfa/baseline"
)

// table writes 120 rows of the columns a to d and the label kind, in the given order, and returns the file's path. The
// class of a row is one of the two labels, and sets the spread of column a.
func table(t *testing.T, order string, labels ...string) string {
	rng, names := rand.New(rand.NewPCG(1, 2)), strings.Split(order, ",")
	text := order + "\n"
	for i := range 120 {
		class := i / 20 % 2
		row := map[string]string{"kind": labels[class]}
		for j, spread := range []float64{1 + 4*float64(class), 2, 3, 4} {
			row[string(rune('a'+j))] = fmt.Sprintf("%.6f", spread*rng.NormFloat64())
		}
		var cells []string
		for _, name := range names {
			cells = append(cells, row[name])
		}
		text += strings.Join(cells, ",") + "\n"
	}
	path := filepath.Join(t.TempDir(), "table.csv")
	tm.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func open(t *testing.T, path string, opt dataset.Options) *dataset.Set {
	set, err := dataset.Open(t.Context(), []string{path}, opt)
	tm.Must(t, err)
	t.Cleanup(func() { tm.Must(t, set.Close()) })
	return set
}

// values returns all that a model's Transform gives on a nil backend.
func values(t *testing.T, m decode.Transformer, src dataset.Source) (all []float64) {
	tm.Must(t, m.Transform(t.Context(), nil, src, func(b dataset.Block) error {
		all = append(all, b.Data...)
		return nil
	}))
	return all
}

func TestModelsOfTheMethodPackagesFindTheirColumnsByName(t *testing.T) {
	ctx, labelled := t.Context(), dataset.Options{Labels: "kind"}
	train, other := open(t, table(t, "a,b,c,d,kind", "p", "q"), labelled), table(t, "d,kind,b,a,c", "p", "q")
	statistics := must(sqfa.Gather(ctx, nil, train, sqfa.Options{}))
	defer statistics.Release()
	pca := []baseline.Method{baseline.PCA}
	for _, m := range []lento.Model{
		&lento.SQFAModel{Model: must(statistics.Fit(ctx, sqfa.Options{}))},
		&lento.SQFAModel{Model: must(must(baseline.Fit(ctx, baseline.PCA, train, baseline.Options{})).Model(ctx, nil, train))},
		&lento.SQFAModel{Model: must(experiment.Compare(ctx, train, experiment.CompareOptions{Methods: pca, Save: baseline.PCA})).Model},
		&lento.SFAModel{Model: must(sfa.Fit(ctx, train, sfa.Options{}))},
		&lento.HSFAModel{Model: must(hierarchy.Fit(ctx, train, hierarchy.Options{}))},
		&lento.SQFAModel{Model: must(sqfa.Fit(ctx, train, sqfa.Options{}))},
		&lento.MonitorModel{Model: must(monitor.Fit(ctx, train, monitor.Options{}))},
	} {
		path := filepath.Join(t.TempDir(), "model.npz")
		tm.Must(t, m.Save(path))
		loaded, want := must(lento.Load(path)), values(t, m, train)
		set := must(lento.Open(ctx, lento.Files(other), loaded))
		tm.Near(t, m.Kind()+", on a set opened for it", values(t, loaded, set), want, 1e-12)
		tm.Must(t, set.Close())
		tm.Near(t, m.Kind()+", on a set in another order", values(t, loaded, open(t, other, labelled)), want, 1e-12)
		for _, data := range []lento.Data{lento.Files(other), {Source: open(t, other, labelled)}} {
			tm.Near(t, m.Kind()+", as a job", must(lento.Transform(ctx, loaded, data, lento.TransformOptions{}, lento.Settings{})).Features.RawMatrix().Data, want, 1e-12)
		}
	}
}

func TestNamedColumnsKeepTheOrderAskedFor(t *testing.T) {
	data := lento.Files(table(t, "a,b", "p", "q"))
	m := must(lento.Fit(t.Context(), data, lento.SFA{}, lento.Settings{})).Model
	data.Columns = "b,a"
	x := mat.NewDense(120, 2, nil)
	tm.Must(t, open(t, data.Names[0], data.Options).Scan(t.Context(), func(b dataset.Block) error {
		copy(x.RawMatrix().Data[2*b.Offset:], b.Data)
		return nil
	}))
	got := must(lento.Transform(t.Context(), m, data, lento.TransformOptions{}, lento.Settings{})).Features
	tm.Near(t, "features", got.RawMatrix().Data, must(m.Apply(x)).RawMatrix().Data, 1e-12)
}

func TestANetworkTakesTheShapeOfItsSource(t *testing.T) {
	set := open(t, table(t, "a,b,c,d", "p", "q"), dataset.Options{Shape: "2x2"})
	want := hierarchy.Shape{Height: 2, Width: 2, Channels: 1}
	if got := must(hierarchy.Fit(t.Context(), set, hierarchy.Options{})).Options.Shape; got != want {
		t.Errorf("a fit has the shape %v", got)
	}
	if got := must(hierarchy.OptionsOf(must(hierarchy.GatherRound(t.Context(), set, nil, hierarchy.Options{})))).Shape; got != want {
		t.Errorf("statistics have the shape %v", got)
	}
}

func TestANilBackendIsTheCPU(t *testing.T) {
	ctx, b := t.Context(), tm.Scope(t)
	src := dataset.FromLabelled(rings())
	slow := must(sfa.Fit(ctx, src, sfa.Options{Labels: new(sfa.Labels)}))
	network := must(hierarchy.Fit(ctx, src, hierarchy.Options{Labels: new(sfa.Labels)}))
	nll := func(e sfa.Evaluation) []float64 { return append(e.Delta, e.Metrics.NLL) }
	tm.Near(t, "SFA", nll(must(slow.Evaluate(ctx, nil, src))), nll(must(slow.Evaluate(ctx, b, src))), 0)
	tm.Near(t, "network", nll(must(network.Evaluate(ctx, nil, src)).Evaluation), nll(must(network.Evaluate(ctx, b, src)).Evaluation), 0)

	statistics := must(sqfa.Gather(ctx, nil, src, sqfa.Options{}))
	defer statistics.Release()
	filters := must(statistics.Fit(ctx, sqfa.Options{}))
	tm.Near(t, "objective", []float64{filters.Objective}, []float64{must(sqfa.Fit(ctx, src, sqfa.Options{Backend: b})).Objective}, 0)
	decoder, features := must(filters.Decoder()), decode.Features(filters.Map(), nil, src)
	refitted := must(decode.Fit(ctx, nil, features, decoder.Groups, decode.Options{}))
	for _, d := range []*decode.Decoder{decoder, refitted} {
		tm.Near(t, "NLL", []float64{must(d.Evaluate(ctx, nil, features)).NLL}, []float64{must(d.Evaluate(ctx, b, features)).NLL}, 0)
	}
}

func TestIntegersBeyondFloat64AreDifferentLabelsEverywhere(t *testing.T) {
	ctx, labels := t.Context(), []string{"9007199254740992", "9007199254740993"}
	data := lento.Files(table(t, "a,b,kind", labels...)).WithLabels("kind")
	for _, method := range []lento.Method{lento.SQFA{}, lento.SFA{}} {
		m := must(lento.Fit(ctx, data, method, lento.Settings{})).Model
		e := must(lento.Evaluate(ctx, m, data, lento.EvaluateOptions{Confusion: true}, lento.Settings{}))
		if !slices.Equal(e.Labels, labels) || e.Confusion[0][0]+e.Confusion[0][1] != 60 {
			t.Errorf("%s has the labels %q, with the confusion %v", m.Kind(), e.Labels, e.Confusion)
		}
	}
	var opt lento.CompareOptions
	opt.Methods = []baseline.Method{baseline.PCA}
	if c := must(lento.Compare(ctx, data, opt, lento.Settings{})); c.Classes != 2 {
		t.Errorf("compare has %d classes", c.Classes)
	}
}

func TestRowsWithoutAResultKeepTheirPlaceInMemory(t *testing.T) {
	ctx := t.Context()
	x, labels := rings()
	m := must(lento.Fit(ctx, lento.Labelled(x, labels), lento.SQFA{}, lento.Settings{})).Model
	rows := lento.Matrices(mat.NewDense(3, 3, []float64{1, 0, 0, math.NaN(), 0, 0, 10, 0, 0}))
	p := must(lento.Predict(ctx, m, rows, lento.PredictOptions{Posteriors: true}, lento.Settings{}))
	if !slices.Equal(p.Labels, []string{"inner", "", "outer"}) || !math.IsNaN(p.Posteriors.At(1, 0)) || p.Posteriors.At(2, 1) < 0.9 {
		t.Errorf("got %q, with the posteriors %v", p.Labels, p.Posteriors)
	}
	if f := must(lento.Transform(ctx, m, rows, lento.TransformOptions{}, lento.Settings{})).Features; !math.IsNaN(f.At(1, 0)) || math.IsNaN(f.At(2, 0)) {
		t.Errorf("got the features %v", f)
	}
}

func TestFaultyOptionsAreNamed(t *testing.T) {
	ctx, none := t.Context(), lento.Settings{}
	rows, path := lento.Labelled(rings()), table(t, "a,b", "p", "q")
	slow := must(lento.Fit(ctx, lento.Files(path), lento.SFA{}, none)).Model
	errorOf := func(_ any, err error) error { return err }
	for name, c := range map[string]struct {
		err     error
		invalid bool
	}{
		"pca-on":  {errorOf(lento.Fit(ctx, rows, lento.SFA{PCAOn: "both"}, none)), true},
		"refine":  {errorOf(lento.Fit(ctx, rows, lento.SQFA{Options: sqfa.Options{Refine: true, Pairwise: true}}, none)), true},
		"devices": {errorOf(lento.Fit(ctx, rows, lento.SFA{}, lento.Settings{Backend: "cpu", Devices: "all"})), true},
		"output":  {errorOf(lento.Generate(ctx, lento.Cosines{}, none)), true},
		"filters": {errorOf(lento.Fit(ctx, rows, lento.SQFA{Options: sqfa.Options{Filters: 9}}, none)), false},
		"labels":  {errorOf(lento.Predict(ctx, slow, lento.Files(path), lento.PredictOptions{}, none)), false},
	} {
		if c.err == nil || !slices.Contains(option.Names(c.err), name) || option.IsInvalid(c.err) != c.invalid {
			t.Errorf("%s: got %v", name, c.err)
		}
	}
	for name, err := range map[string]error{
		"no method":                errorOf(lento.Fit(ctx, rows, nil, none)),
		"no data":                  errorOf(lento.Fit(ctx, lento.Data{}, lento.SFA{}, none)),
		"no statistics":            errorOf(lento.FitStatistics(ctx, lento.Statistics{}, nil, none)),
		"a monitor in rounds":      errorOf(lento.GatherStatistics(ctx, rows, lento.Monitor{}, lento.GatherOptions{}, none)),
		"rounds of rows in memory": errorOf(lento.PlanRounds(ctx, rows, lento.SFA{}, none)),
		"labels beside a source":   errorOf(lento.Fit(ctx, rows.WithLabels("y"), lento.SQFA{}, none)),
		"another kind of model":    errorOf(lento.Calibrate(ctx, slow, rows, lento.CalibrateOptions{}, none)),
		"the input as the output":  errorOf(lento.Transform(ctx, slow, lento.Files(path), lento.TransformOptions{}, lento.Settings{Output: path})),
	} {
		if err == nil {
			t.Errorf("%s is no error", name)
		}
	}
}
