package sfa_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

// mixedSignals returns columns that are random mixtures of so many signals of different speeds, plus an offset.
func mixedSignals(rows, signals, columns int, offset func(row int) float64) *mat.Dense {
	rng := rand.New(rand.NewPCG(5, 1))
	sources, mixing := mat.NewDense(rows, signals, nil), mat.NewDense(signals, columns, nil)
	mixing.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, mixing)
	for k := range signals {
		memory, v := 0.99*float64(signals-k)/float64(signals), 0.0
		for i := range rows {
			v = memory*v + math.Sqrt(1-memory*memory)*rng.NormFloat64()
			sources.Set(i, k, v)
		}
	}
	var x mat.Dense
	x.Mul(sources, mixing)
	x.Apply(func(i, _ int, v float64) float64 { return v + offset(i) }, &x)
	return &x
}

// storedAs opens x as a .npy file of float32 or, for a size of 2, of float16. Its values must be positive.
func storedAs(t *testing.T, size int, x *mat.Dense) *dataset.Set {
	t.Helper()
	rows, columns := x.Dims()
	data := npy.Header(ndarray.Type{Kind: ndarray.Float, Size: size}, []int{rows, columns})
	for _, v := range x.RawMatrix().Data {
		bits := math.Float32bits(float32(v))
		if size == 4 {
			data = binary.LittleEndian.AppendUint32(data, bits)
		} else {
			data = binary.LittleEndian.AppendUint16(data, uint16((bits+1<<12)>>13-(127-15)<<10))
		}
	}
	path := filepath.Join(t.TempDir(), "x.npy")
	tm.Must(t, os.WriteFile(path, data, 0o600))
	set, err := dataset.Open(t.Context(), []string{path}, dataset.Options{})
	tm.Must(t, err)
	t.Cleanup(func() { _ = set.Close() })
	return set
}

func TestRoundingToTheStoredTypeAddsNoRank(t *testing.T) {
	quadratic, err := expansion.Parse("qexp")
	tm.Must(t, err)
	powers, err := expansion.Parse("0.8exp")
	tm.Must(t, err)
	for _, c := range []struct {
		size, signals, columns int
		offset                 float64
		opt                    sfa.Options
		rank                   int
	}{
		{4, 6, 30, 300, sfa.Options{}, 6},
		{4, 6, 30, 1e4, sfa.Options{TICA: new(sfa.TICA)}, 6},
		{4, 6, 30, 300, sfa.Options{PCA: 10}, 6},
		{4, 6, 30, 300, sfa.Options{Expansion: quadratic}, 27},
		{4, 6, 30, 300, sfa.Options{Expansion: powers}, 36},
		{4, 50, 200, 3000, sfa.Options{}, 50},
		{4, 12, 12, 1e4, sfa.Options{}, 12},
		{2, 6, 30, 20, sfa.Options{}, 6},
	} {
		x := mixedSignals(2000, c.signals, c.columns, func(int) float64 { return c.offset })
		exact, err := sfa.Fit(t.Context(), dataset.FromMatrices(x), c.opt)
		tm.Must(t, err)
		rounded, err := sfa.Fit(t.Context(), storedAs(t, c.size, x), c.opt)
		tm.Must(t, err)
		if rounded.Rank != c.rank || exact.Rank != c.rank || math.Abs(rounded.Delta[0]/exact.Delta[0]-1) > 0.01 {
			t.Errorf("%+v: rank %d and delta %v, where float64 gives %d and %v", c, rounded.Rank, rounded.Delta[0], exact.Rank, exact.Delta[0])
		}
		if !slices.Equal(rounded.Warnings, exact.Warnings) {
			t.Errorf("%+v: the warnings are %q, and with float64 %q", c, rounded.Warnings, exact.Warnings)
		}
	}
}

func TestRankThatIsLostToADriftIsWarnedOf(t *testing.T) {
	quadratic, err := expansion.Parse("qexp")
	tm.Must(t, err)
	for name, c := range map[string]struct {
		signals int
		drift   func(row int) float64
		isLost  bool
	}{
		"a ramp":            {6, func(i int) float64 { return 2e3 * float64(i) }, true},
		"a wave":            {6, func(i int) float64 { return 4e6 * math.Sin(float64(i)/300) }, true},
		"a mild ramp":       {6, func(i int) float64 { return float64(i) }, false},
		"dependent columns": {3, func(int) float64 { return 0 }, false},
		"copies":            {1, func(int) float64 { return 1e3 }, false},
	} {
		for _, opt := range []sfa.Options{{}, {TICA: new(sfa.TICA)}, {Expansion: quadratic}} {
			m, err := sfa.Fit(t.Context(), dataset.FromMatrices(mixedSignals(5000, c.signals, 6, c.drift)), opt)
			tm.Must(t, err)
			if strings.Contains(strings.Join(m.Warnings, ""), "rank was lost") != c.isLost {
				t.Errorf("%s, with %+v: rank %d, and the warnings %q", name, opt, m.Rank, m.Warnings)
			}
		}
	}
}
