package sqfa_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/internal/test/emulator"
	"github.com/lento/lento/internal/test/testenv"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa"
)

// emulated returns the GPU backend on the emulator, which the test closes.
func emulated(t *testing.T) backend.Backend {
	t.Helper()
	emulator.Load(t)
	b, err := gpu.Open(0)
	tm.Must(t, err)
	t.Cleanup(func() { tm.Must(t, b.Close()) })
	return b
}

func TestFiltersDoNotDependOnTheSeedOrTheStart(t *testing.T) {
	src := labelled(gaussians(4, 9)...)
	for i, opt := range []sqfa.Options{
		{}, {Noise: new(0.0)}, {Orthogonal: true}, {LDA: 1, Filters: 4}, {Pairwise: true}, {Distance: sqfa.Bhattacharyya},
	} {
		opt.Restarts = new(30) // so that every seed finds the highest of the local maxima
		want := fit(t, opt, src)
		for opt.Seed = 1; opt.Seed < 4; opt.Seed++ {
			name := fmt.Sprintf("case %d, seed %d", i, opt.Seed)
			tm.NearMatrix(t, name, fit(t, opt, src).Filters, want.Filters, 1e-4)
			// No seed changes the starts from the data, so another path to the same maximum needs a start of its own.
			near, offsets := opt, tm.Noise(opt.Seed, 9, 4)
			near.Restarts = nil
			near.Start = tm.Build(9, 4-opt.LDA, func(i, j int) float64 { return want.Filters.At(i, opt.LDA+j) + 0.05*offsets.At(i, j) })
			tm.NearMatrix(t, name+", from nearby", fit(t, near, src).Filters, want.Filters, 1e-4)
		}
	}
}

func TestTheSameFiltersOnTheEmulator(t *testing.T) {
	src, opt := labelled(gaussians(3, 6)...), sqfa.Options{Filters: 3, Restarts: new(1)}
	want := fit(t, opt, src)
	opt.Backend = emulated(t)
	tm.NearMatrix(t, "filters", fit(t, opt, src).Filters, want.Filters, 1e-5)
}

// Two classes differ along one axis alone. All m filters then lie along it, which divides the noise by m.
func TestFiltersRepeatWhereOneDirectionDiffers(t *testing.T) {
	const m, noise = 3, 2.0
	stretched := tm.Diagonal(5, func(j int) float64 { return []float64{1, 9, 1, 1, 1}[j] })
	d, err := sqfa.FromArrays(tm.Scope(t), sqfa.Arrays{Matrices: []mat.Matrix{tm.Identity(5), stretched}}, sqfa.Options{})
	tm.Must(t, err)
	defer d.Release()
	got, err := d.Fit(t.Context(), sqfa.Options{Filters: m, Noise: new(noise)})
	tm.Must(t, err)
	tm.Near(t, "objective", []float64{got.Objective}, []float64{math.Pow(math.Log((9*m+noise)/(m+noise)), 2)}, 1e-10)
	tm.Near(t, "the filters' second entries", got.Filters.RawRowView(1), []float64{1, 1, 1}, 1e-9)
}

// The moments are large, and the noise drowns all but 20 columns. With one filter and two classes the maximum is known.
func TestCompressionToPrincipalComponentsAlone(t *testing.T) {
	const n, noise = 380, 0.1
	loud := func(j int) float64 {
		if j < 20 {
			return 1
		}
		return 0.02
	}
	a, b := scaled(tm.Drifting(1, 900, n), loud), scaled(tm.Product(tm.Noise(2, 900, n), tm.Mixing(3, n)), loud)
	m := fit(t, sqfa.Options{Filters: 1, Noise: new(noise)}, labelled(a, b))
	want := floats.Max(squaredLogs(t, a, b, noise))
	tm.Near(t, "objective", []float64{m.Objective}, []float64{want}, 1e-8*want)
}

// The sqfa package's test case has a saddle at 34.7827, where a search with a sphere for each filter stops.
func TestRotatedCovariancesReachTheirMaximum(t *testing.T) {
	set, err := dataset.Open(t.Context(), []string{testenv.Shared(t, "labelled/rotated_covariances.npz") + ":S"}, dataset.Options{})
	tm.Must(t, err)
	defer func() { tm.Must(t, set.Close()) }()
	var arrays sqfa.Arrays
	tm.Must(t, set.Scan(t.Context(), func(b dataset.Block) error {
		for class := range slices.Chunk(slices.Clone(b.Data), 64) {
			arrays.Matrices = append(arrays.Matrices, mat.NewDense(8, 8, class))
		}
		return nil
	}))
	d, err := sqfa.FromArrays(tm.Scope(t), arrays, sqfa.Options{})
	tm.Must(t, err)
	defer d.Release()
	for seed := range uint64(20) {
		m, err := d.Fit(t.Context(), sqfa.Options{Filters: 4, Noise: new(0.01), Squared: new(false), Seed: seed})
		tm.Must(t, err)
		tm.Near(t, "objective", []float64{m.Objective}, []float64{34.9129}, 5e-5)
	}
}
