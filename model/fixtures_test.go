package model_test

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/model"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sfa/monitor"
	"github.com/lento/lento/sqfa"
)

// fitted is a model of any kind.
type fitted interface {
	Apply(x mat.Matrix) (*mat.Dense, error)
	Save(path string) error
}

// fixture is a file of format version 1, which must open in every later release. NumPy computed the values that are
// wanted of it, from its members alone, for the second of the rows.
type fixture struct {
	name           string
	inputs         int
	load           func(path string) (fitted, error)
	features, more []float64
	// use gives more, from whatever else the kind of model does.
	use func(t *testing.T, m fitted, x mat.Matrix) ([]float64, error)
}

func loader[M fitted](load func(path string) (M, error)) func(string) (fitted, error) {
	return func(path string) (fitted, error) { return load(path) }
}

var fixtures = []fixture{
	{name: "sfa", inputs: 3, load: loader(sfa.Load), features: []float64{1.1744334036200004, 0.7349659006329796}},
	{name: "sqfa", inputs: 3, load: loader(sqfa.Load), features: []float64{-0.2018741802666762, -1.3361917414582956}},
	{
		name: "sfa_designed", inputs: 3, load: loader(sfa.Load), features: []float64{1.3197030151219091, 1.0096607158530446},
		more: []float64{4.2571970457662315e-10, 3.694283991037172e-07, 0.36780818135050014, 0.6321914487953809},
		use: func(t *testing.T, m fitted, x mat.Matrix) ([]float64, error) {
			return posteriors(t, m.(*sfa.Model), m.(*sfa.Model).Decoder, x)
		},
	},
	{
		name: "tica", inputs: 3, load: loader(sfa.Load), features: []float64{0.4828836927515885, 0.03376156514190751},
		more: []float64{5.844885210117436, 0.44203368221809664},
		use:  func(_ *testing.T, m fitted, _ mat.Matrix) ([]float64, error) { return m.(*sfa.Model).Timescales(), nil },
	},
	{
		name: "hsfa", inputs: 4, load: loader(hierarchy.Load), features: []float64{0.8246161548157893, -0.29444547586232395},
		more: []float64{0.00012783764869858799, 0.9998721623513013},
		use: func(t *testing.T, m fitted, x mat.Matrix) ([]float64, error) {
			return posteriors(t, m.(*hierarchy.Model), m.(*hierarchy.Model).Decoder, x)
		},
	},
	{
		name: "sqfa_knn", inputs: 3, load: loader(sqfa.Load), features: []float64{0.4176548916315201, 0.6357931144581829},
		more: []float64{2.0 / 3, 1.0 / 3, 0},
		use: func(t *testing.T, m fitted, x mat.Matrix) ([]float64, error) {
			d, err := m.(*sqfa.Model).Decoder()
			if err != nil {
				return nil, err
			}
			return posteriors(t, m.(*sqfa.Model).Map(), d, x)
		},
	},
	{
		name: "monitor", inputs: 3, load: loader(monitor.Load),
		features: []float64{
			0.7236634402280581, 0.2621570484143668, 0.5883605353284792, 0.0057648691079095205, -1.3564951402856893, 2.543881439685416,
		},
		// T2 and Te2, and then the four limits.
		more: []float64{
			0.5924150927560408, 8.657613198042483, 5.17970760794525, 11.613749668974565, 4.167487226113104, 9.866467759575846,
		},
		use: func(t *testing.T, m fitted, x mat.Matrix) ([]float64, error) {
			var last monitor.Values
			run, err := m.(*monitor.Model).Run(t.Context(), dataset.FromMatrices(x), monitor.RunOptions{}, func(rows []monitor.Row) error {
				last = rows[len(rows)-1].Values
				return nil
			})
			if err != nil {
				return nil, err
			}
			return slices.Concat(last[:2], run.Limits[:]), nil
		},
	},
}

// posteriors returns those of the last row.
func posteriors(t *testing.T, m decode.Transformer, d *decode.Decoder, x mat.Matrix) (last []float64, err error) {
	b := cpu.New(cpu.Options{Threads: 1})
	err = d.Predict(t.Context(), b, decode.Features(m, b, dataset.FromMatrices(x)), func(e decode.Estimates) error {
		last = slices.Clone(e.Posteriors[len(e.Posteriors)-d.Groups.Len():])
		return nil
	})
	return last, errors.Join(err, b.Close())
}

func (f fixture) open(t *testing.T) fitted {
	m, err := f.load(filepath.Join("testdata", "v1_"+f.name+".npz"))
	tm.Must(t, err)
	return m
}

// values returns what the model gives for the features and for more.
func (f fixture) values(t *testing.T, m fitted) ([]float64, error) {
	x := mat.NewDense(2, 4, []float64{0.5, -1, 2, 1, 1.5, 0.25, -0.75, -2}).Slice(0, 2, 0, f.inputs)
	features, err := m.Apply(x)
	if err != nil {
		return nil, err
	}
	var more []float64
	if f.use != nil {
		more, err = f.use(t, m, x)
	}
	return slices.Concat(features.RawRowView(1), more), err
}

func (f fixture) check(t *testing.T, what string, m fitted) {
	got, err := f.values(t, m)
	tm.Must(t, err)
	tm.Near(t, what, got, slices.Concat(f.features, f.more), 1e-12)
}

func TestFormatVersion1(t *testing.T) {
	for _, f := range fixtures {
		t.Run(f.name, func(t *testing.T) {
			m, path := f.open(t), filepath.Join(t.TempDir(), "again.npz")
			f.check(t, "as it was written", m)
			tm.Must(t, m.Save(path))
			m, err := f.load(path)
			tm.Must(t, err)
			f.check(t, "saved again", m)
		})
	}
}

// Version 2 added further missing values and a longest gap. NumPy computed the features from the file's members alone.
func TestFormatVersion2(t *testing.T) {
	m, err := sfa.Load(filepath.Join("testdata", "v2_sfa.npz"))
	tm.Must(t, err)
	features, err := m.Apply(mat.NewDense(1, 2, []float64{1.5, -2}))
	tm.Must(t, err)
	tm.Near(t, "features", features.RawRowView(0), []float64{1.0301335596372085, -1.004167439965327}, 1e-12)
	if m.Data.MaxGap != 4 || !slices.Equal(m.Data.MoreMissing, []string{"-9999"}) {
		t.Errorf("the model has the longest gap %v and the further missing values %q", m.Data.MaxGap, m.Data.MoreMissing)
	}
}

func TestTemperatureTakesVersion3(t *testing.T) {
	m, err := sqfa.Load(filepath.Join("testdata", "v3_sqfa.npz"))
	tm.Must(t, err)
	features, err := m.Apply(mat.NewDense(1, 3, []float64{0.5, -1, 2}))
	tm.Must(t, err)
	tm.Near(t, "features", features.RawRowView(0), []float64{1.136642706908318, -0.9114861131185659}, 1e-12)
	if m.Options.Temperature != 4 {
		t.Errorf("the temperature is %g, not 4", m.Options.Temperature)
	}
	for temperature, version := range map[float64]int{4: 3, 0: 1} {
		path := filepath.Join(t.TempDir(), "again.npz")
		m.Options.Temperature = temperature
		tm.Must(t, m.Save(path))
		meta, err := model.ReadMeta(path)
		tm.Must(t, err)
		if meta.FormatVersion != version {
			t.Errorf("at the temperature %g the model is saved as version %d, not %d", temperature, meta.FormatVersion, version)
		}
	}
}

// Version 3 added angles, weights and smoothed monitors. NumPy computed the values from the files' members alone.
func TestFormatVersion3(t *testing.T) {
	tica, err := sfa.Load(filepath.Join("testdata", "v3_tica.npz"))
	tm.Must(t, err)
	features, err := tica.Apply(mat.NewDense(1, 2, []float64{1.5, 30})) // the second column is an angle in degrees
	tm.Must(t, err)
	tm.Near(t, "features", features.RawRowView(0), []float64{1.4457161892540344, 1.0613448864009287, 0.3845389565787303}, 1e-12)
	if !tica.Data.IsWeighted() {
		t.Error("the model has lost its weights")
	}

	// This monitor takes means over two rows, and its first feature drifts.
	smoothed, err := monitor.Load(filepath.Join("testdata", "v3_monitor.npz"))
	tm.Must(t, err)
	var last monitor.Values
	x := dataset.FromMatrices(mat.NewDense(2, 3, []float64{0.5, -1, 2, 1.5, 0.25, -0.75}))
	_, err = smoothed.Run(t.Context(), x, monitor.RunOptions{}, func(rows []monitor.Row) error {
		last = rows[len(rows)-1].Values
		return nil
	})
	tm.Must(t, err)
	tm.Near(t, "T2 and Te2", last[:2], []float64{0.039226672941852565, 1.5540972661693435}, 1e-12)
}

// The goroutines make a model's first calls, so that the race detector sees anything that it prepares on first use.
func TestConcurrentUse(t *testing.T) {
	for _, f := range fixtures {
		t.Run(f.name, func(t *testing.T) {
			m := f.open(t)
			var got [4][]float64
			var errs [len(got)]error
			var users sync.WaitGroup
			for i := range got {
				path := filepath.Join(t.TempDir(), "copy.npz")
				users.Go(func() {
					got[i], errs[i] = f.values(t, m)
					errs[i] = cmp.Or(errs[i], m.Save(path))
				})
			}
			users.Wait()
			for i := range got {
				tm.Must(t, errs[i])
				tm.Near(t, "values", got[i], slices.Concat(f.features, f.more), 1e-12)
			}
		})
	}
}
