package sfa_test

import (
	"context"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

// pairEnds returns the earlier ends of all pairs above the later ones.
func pairEnds(lag int, sequences ...mat.Matrix) *mat.Dense {
	var earlier, later []float64
	_, width := sequences[0].Dims()
	for _, x := range sequences {
		for i, rows := lag, mat.DenseCopyOf(x); i < rows.RawMatrix().Rows; i++ {
			earlier, later = append(earlier, rows.RawRowView(i-lag)...), append(later, rows.RawRowView(i)...)
		}
	}
	return mat.NewDense(2*len(earlier)/width, width, append(earlier, later...))
}

// plainTICA returns the eigenvalues of the symmetrised time-lagged covariance against the instantaneous one.
func plainTICA(t *testing.T, lag int, sequences ...mat.Matrix) []float64 {
	ends := pairEnds(lag, sequences...)
	rows, width := ends.Dims()
	for j := range width {
		column := mat.Col(nil, j, ends)
		floats.AddConst(-stat.Mean(column, nil), column)
		ends.SetCol(j, column)
	}
	swapped := tm.Build(rows, width, func(i, j int) float64 { return ends.At((i+rows/2)%rows, j) })
	values := tm.Generalized(t, tm.Product(ends.T(), swapped), tm.Product(ends.T(), ends))
	slices.Reverse(values)
	return values
}

func trajectories() []mat.Matrix {
	x := tm.Drifting(7, 900, 3)
	return []mat.Matrix{x.Slice(0, 500, 0, 3), x.Slice(500, 506, 0, 3), x.Slice(506, 900, 0, 3)}
}

func TestTICAAgainstPlainReference(t *testing.T) {
	qexp, err := expansion.Parse("qexp")
	tm.Must(t, err)
	var expanded, delayed []mat.Matrix
	for _, x := range trajectories() {
		rows, _ := x.Dims()
		expanded = append(expanded, tm.Build(rows, 9, func(i, j int) float64 {
			if j < 3 {
				return x.At(i, j)
			}
			return x.At(i, j%3) * x.At(i, (j+j/6)%3)
		}))
		delayed = append(delayed, tm.Build(rows-1, 6, func(i, j int) float64 { return x.At(i+j/3, j%3) }))
	}
	for _, c := range []struct {
		opt  sfa.Options
		rows []mat.Matrix
	}{{sfa.Options{}, trajectories()}, {sfa.Options{Expansion: qexp}, expanded}, {sfa.Options{Delays: 1}, delayed}} {
		for _, lag := range []int{1, 10} {
			c.opt.Lag, c.opt.TICA = lag, &sfa.TICA{Step: 0.5}
			m, err := sfa.Fit(t.Context(), dataset.FromMatrices(trajectories()...), c.opt)
			tm.Must(t, err)
			want := plainTICA(t, lag, c.rows...)
			tm.Near(t, "eigenvalues", m.Eigenvalues(), want, 1e-10)
			for i, v := range want {
				want[i] = -0.5 * float64(lag) / math.Log(v)
			}
			tm.Near(t, "timescales", m.Timescales(), want, 1e-7)
		}
	}
}

func TestKineticMap(t *testing.T) {
	m, err := sfa.Fit(t.Context(), dataset.FromMatrices(trajectories()...), sfa.Options{Lag: 3, TICA: &sfa.TICA{KineticMap: true}})
	tm.Must(t, err)
	path := filepath.Join(t.TempDir(), "model.npz")
	tm.Must(t, m.Save(path))
	m, err = sfa.Load(path)
	tm.Must(t, err)
	features, err := m.Apply(pairEnds(3, trajectories()...))
	tm.Must(t, err)
	values := plainTICA(t, 3, trajectories()...)
	want := tm.Diagonal(3, func(i int) float64 { return float64(2*m.Pairs) * values[i] * values[i] })
	tm.NearMatrix(t, "second moments of the ends", tm.Product(features.T(), features), want, 1e-8)
	e, err := m.Evaluate(t.Context(), tm.Scope(t), dataset.FromMatrices(trajectories()...))
	tm.Must(t, err)
	tm.Near(t, "deltas on the training data", e.Delta, m.Delta, 1e-8)
}

type countedScans struct {
	dataset.Source
	scans int
}

func (c *countedScans) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	c.scans++
	return c.Source.Scan(ctx, visit)
}

func TestTimescalesAreThoseOfSingleFits(t *testing.T) {
	damped, err := expansion.Parse("qexp/q2")
	tm.Must(t, err)
	lags := []int{20, 1, 500, 6, 1}
	for _, opt := range []sfa.Options{{}, {PCA: 2}, {Delays: 2, Features: 4}, {Expansion: damped, PCA: 2}} {
		opt.TICA, opt.Backend = &sfa.TICA{Step: 2}, tm.Scope(t)
		src := &countedScans{Source: dataset.FromMatrices(trajectories()...)}
		all, err := sfa.FitTimescales(t.Context(), src, lags, opt)
		tm.Must(t, err)
		if once := src.scans == 1; once != opt.Expansion.IsIdentity() || src.scans > 2 {
			t.Errorf("%+v took %d readings", opt, src.scans)
		}
		if len(all.Warnings) != 2 || !strings.Contains(all.Warnings[0], "matrix 2") || !strings.Contains(all.Warnings[1], "[500]") {
			t.Errorf("the warnings are %q", all.Warnings)
		}
		for i, lag := range lags {
			want := slices.Repeat([]float64{math.NaN()}, len(all.Timescales[0]))
			opt.Lag = lag
			if lag < 500 {
				m, err := sfa.Fit(t.Context(), src, opt)
				tm.Must(t, err)
				want = m.Timescales()
				if all.Pairs[i] != m.Pairs || all.Samples != m.Samples {
					t.Errorf("got %d pairs of %d rows, want %d of %d", all.Pairs[i], all.Samples, m.Pairs, m.Samples)
				}
			}
			tm.Near(t, "timescales", all.Timescales[i], want, 1e-8)
		}
	}
}

// The second column varies only in a trajectory that is too short for the lag, so it adds no direction.
func TestRowsWithoutPairsDoNotCount(t *testing.T) {
	long := tm.Drifting(1, 300, 2)
	long.SetCol(1, slices.Repeat([]float64{0.1}, 300))
	src := dataset.FromMatrices(tm.Noise(2, 5, 2), long)
	m, err := sfa.Fit(t.Context(), src, sfa.Options{Lag: 5, TICA: new(sfa.TICA)})
	tm.Must(t, err)
	all, err := sfa.FitTimescales(t.Context(), src, []int{1, 5}, sfa.Options{})
	tm.Must(t, err)
	want := plainTICA(t, 5, long.Slice(0, 300, 0, 1))
	tm.Near(t, "one lag", m.Eigenvalues(), want, 1e-12)
	tm.Near(t, "many lags", all.Eigenvalues[1], append(want, math.NaN()), 1e-12)
}
