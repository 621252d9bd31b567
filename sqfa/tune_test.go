package sqfa_test

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/decode"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa"
)

// testMetrics scores a model's own decoder on other rows.
func testMetrics(t *testing.T, m *sqfa.Model, src dataset.Source) decode.Metrics {
	t.Helper()
	d, err := m.Decoder()
	tm.Must(t, err)
	s := tm.Scope(t)
	metrics, err := d.Evaluate(t.Context(), s, decode.Features(m.Map(), s, src))
	tm.Must(t, err)
	return metrics
}

func tune(t *testing.T, src dataset.Source) *sqfa.Model {
	t.Helper()
	m, err := sqfa.Fit(t.Context(), src, sqfa.Options{Tune: true, NoRefine: true, Backend: tm.Scope(t)})
	tm.Must(t, err)
	return m
}

func TestTuneChoosesTheDecoderThatSuits(t *testing.T) {
	// No ellipse separates alternating stripes.
	stripes := func(seed uint64) dataset.Source {
		x := tm.Noise(seed, 400, 2)
		labels := make([]string, 400)
		for i := range labels {
			x.Set(i, 0, x.At(i, 0)+float64(10*(i%8)))
			labels[i] = strconv.Itoa(i % 2)
		}
		return dataset.FromLabelled(x, labels)
	}
	m := tune(t, stripes(1))
	if got := testMetrics(t, m, stripes(2)).Accuracy; m.Options.Decoder != decode.KNN || got < 0.98 {
		t.Errorf("on stripes, %+v gets %v", m.Choice.Chosen, got)
	}

	shifted := tm.Noise(4, 60, 3)
	shifted.Apply(func(_, _ int, v float64) float64 { return v + 2 }, shifted)
	if m = tune(t, labelled(tm.Noise(3, 60, 3), shifted)); m.Options.Decoder != decode.Pooled {
		t.Errorf("for classes of one covariance, it chose %+v", m.Choice.Chosen)
	}
}

func TestTuneSaysWhenLabelsMeanNothing(t *testing.T) {
	m := tune(t, labelled(tm.Noise(1, 60, 5), tm.Noise(2, 60, 5)))
	if m.Choice.Chosen != m.Choice.Trials[0] || !strings.Contains(strings.Join(m.Warnings, ""), "better than chance") {
		t.Errorf("it chose %+v, with the warnings %q", m.Choice.Chosen, m.Warnings)
	}
}

// No decoder is much more accurate here than one that always guesses the common class. The first setting misses the one
// column that matters, since its variance is small.
func TestTuneFindsARareClass(t *testing.T) {
	draw := func(seed uint64) dataset.Source {
		rare := tm.Noise(seed, 60, 6)
		for i := range 60 {
			rare.Set(i, 0, rare.At(i, 0)+1.3)
		}
		scale := func(j int) float64 { return map[bool]float64{true: 0.001, false: 1}[j == 0] }
		return labelled(scaled(tm.Noise(seed+1, 700, 6), scale), scaled(rare, scale))
	}
	m := tune(t, draw(1))
	if auc := testMetrics(t, m, draw(3)).AUC; auc < 0.75 || strings.Contains(strings.Join(m.Warnings, ""), "better than chance") {
		t.Errorf("%+v has the AUC %.3f, where 0.82 is possible, and the warnings %q", m.Choice.Chosen, auc, m.Warnings)
	}
}

// rhythms returns a class's rows of four mixed sources. The source with the class's number is the stronger by gain.
func rhythms(seed uint64, rows, class int, gain float64) *mat.Dense {
	sources := scaled(tm.Noise(seed, rows, 4), func(j int) float64 { return map[bool]float64{true: gain, false: 1}[j == class] })
	return tm.Product(sources, tm.Mixing(5, 4))
}

func TestUnmixRecoversTheSources(t *testing.T) {
	for _, classes := range []int{2, 3} {
		var rows []*mat.Dense
		for class := range classes {
			rows = append(rows, rhythms(uint64(class), 4000, class, 3))
		}
		m := fit(t, sqfa.Options{Filters: classes, Unmix: true, Noise: new(1e-6)}, labelled(rows...))
		loadings := tm.Product(tm.Mixing(5, 4), m.Filters) // sources x features
		var found []int
		for j := range classes {
			column := mat.Col(nil, j, loadings)
			floats.Mul(column, column)
			if floats.Max(column) < 0.98*floats.Sum(column) || math.Abs(mat.Norm(m.Filters.ColView(j), 2)-1) > 1e-12 {
				t.Errorf("with %d classes, feature %d has these powers of the sources: %v", classes, j, column)
			}
			found = append(found, floats.MaxIdx(column))
		}
		slices.Sort(found)
		if !slices.Equal(found, []int{0, 1, 2}[:classes]) {
			t.Errorf("with %d classes, the features are the sources %v", classes, found)
		}
	}
}
