package lento_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/npz"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// These options act only on files. To ignore them would fit other rows than the program meant.
func TestRowsInMemoryRefuseOptionsForFiles(t *testing.T) {
	for _, opt := range []dataset.Options{{Missing: "-999"}, {Transpose: true}, {Axes: "channel,time"}, {Target: "value"}} {
		data := lento.Matrices(tm.Drifting(1, 50, 2))
		data.Options = opt
		if _, err := lento.Fit(t.Context(), data, lento.SFA{}, lento.Settings{}); !option.IsInvalid(err) {
			t.Errorf("%+v: got %v", opt, err)
		}
	}
}

func TestNoMatricesAreAnError(t *testing.T) {
	if _, err := lento.Fit(t.Context(), lento.Matrices(), lento.SFA{}, lento.Settings{}); !option.IsInvalid(err) {
		t.Errorf("got %v", err)
	}
}

func TestHeldOutRowsTakeTheirOwnWeights(t *testing.T) {
	const rows = 50
	path := filepath.Join(t.TempDir(), "runs.npz")
	file := must(os.Create(path))
	w := npz.NewWriter(file)
	for seed, suffix := range []string{"", "_test"} {
		weights := tm.Noise(uint64(seed), rows, 1)
		weights.Apply(func(_, _ int, v float64) float64 { return math.Exp(v) }, weights)
		tm.Must(t, w.Floats("X"+suffix, []int{rows, 2}, tm.Drifting(uint64(seed), rows, 2).RawMatrix().Data))
		tm.Must(t, w.Floats("w"+suffix, []int{rows}, weights.RawMatrix().Data))
	}
	tm.Must(t, errors.Join(w.Close(), file.Close()))

	for _, named := range []func(array string) dataset.Options{
		func(array string) dataset.Options { return dataset.Options{RowWeights: array} },
		func(array string) dataset.Options { return dataset.Options{LogWeights: array} },
	} {
		m := must(lento.Fit(t.Context(), lento.Data{Names: []string{path}, Options: named("w")}, lento.SFA{}, lento.Settings{})).Model
		score := func(opt dataset.Options) lento.Number {
			data := lento.Data{Names: []string{path + ":X_test"}, Options: opt}
			return must(lento.Evaluate(t.Context(), m, data, lento.EvaluateOptions{}, lento.Settings{})).Score
		}
		if got, want, other := score(dataset.Options{}), score(named("w_test")), score(named("w")); got != want || got == other {
			t.Errorf("X_test scores %g, but %g with w_test and %g with w", got, want, other)
		}
	}
}

func TestEvaluatingOnlyMissingRowsNamesTheCause(t *testing.T) {
	m := must(lento.Fit(t.Context(), lento.Files(table(t, "a,kind", "p", "q")).WithLabels("kind"), lento.SFA{}, lento.Settings{})).Model
	missing := lento.Matrices(mat.NewDense(2, 1, []float64{math.NaN(), math.NaN()}))
	if _, err := lento.Evaluate(t.Context(), m, missing, lento.EvaluateOptions{}, lento.Settings{}); !errors.Is(err, moments.ErrNoRows) {
		t.Errorf("got %v", err)
	}
}
