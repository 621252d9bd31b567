package sfa_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	"github.com/lento/lento/gpu"
	"github.com/lento/lento/internal/test/emulator"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/stats"
)

// wideRows returns rows of 1,030 columns in several units, far from 0. The first column is constant.
func wideRows(seed uint64, rows, rank int) *mat.Dense {
	x := tm.Product(tm.Noise(seed, rows, rank), tm.Noise(9, rank, 1030))
	x.Apply(func(_, j int, v float64) float64 { return 500 + v*math.Min(1, float64(j))*float64(1+j%7) }, x)
	return x
}

// fitInFullSpace fits from statistics files, which always hold the moments of all columns.
func fitInFullSpace(t *testing.T, src dataset.Source, opt sfa.Options) *sfa.Model {
	t.Helper()
	var under *stats.File
	f, err := sfa.GatherRound(t.Context(), src, nil, opt)
	tm.Must(t, err)
	if opt.Rounds() == 2 {
		under, err = sfa.SolveRound(t.Context(), nil, f)
		tm.Must(t, err)
		f, err = sfa.GatherRound(t.Context(), src, under, opt)
		tm.Must(t, err)
	}
	m, err := sfa.FitStatistics(t.Context(), f, nil, opt)
	tm.Must(t, err)
	return m
}

func checkWideFit(t *testing.T, b backend.Backend, rank int, opt sfa.Options) {
	t.Helper()
	src, unseen := dataset.FromMatrices(wideRows(1, 25, rank), wideRows(2, 15, rank)), wideRows(3, 5, 60)
	want := fitInFullSpace(t, src, opt)
	opt.Backend = b
	got, err := sfa.Fit(t.Context(), src, opt)
	tm.Must(t, err)
	if got.Rank != want.Rank || got.Pairs != want.Pairs || !slices.Equal(got.Warnings, want.Warnings) {
		t.Fatalf("the results are %+v, want %+v", got.Results, want.Results)
	}
	tm.Near(t, "delta", got.Delta, want.Delta, 1e-8)
	tm.Near(t, "mean", got.Mean, want.Mean, 1e-9)
	tm.NearMatrix(t, "projection", got.Projection, want.Projection, 1e-6*mat.Max(want.Projection))
	features, err := got.Apply(unseen)
	tm.Must(t, err)
	wanted, err := want.Apply(unseen)
	tm.Must(t, err)
	last := len(got.Delta)
	tm.NearMatrix(t, "features", features.Slice(opt.Delays, 5, 0, last), wanted.Slice(opt.Delays, 5, 0, last), 1e-6)
}

func TestFewRowsGiveWhatTheFullSpaceGives(t *testing.T) {
	for _, opt := range []sfa.Options{
		{PCA: 6},
		{PCA: 6, PCAStandardized: true, TICA: &sfa.TICA{}, Lag: 18},
		{PCA: 3, Expansion: expansion.Paper()[1]},
		{PCA: 3, Expansion: expansion.Paper()[4], PCAStandardized: true, Input: sfa.Raw},
	} {
		checkWideFit(t, tm.Scope(t), 60, opt)
	}
	checkWideFit(t, tm.Scope(t), 4, sfa.Options{PCA: 6})
}

func TestFewRowsOnTheEmulator(t *testing.T) {
	emulator.Load(t)
	b, err := gpu.Open(0)
	tm.Must(t, err)
	checkWideFit(t, b, 60, sfa.Options{PCA: 6, PCAStandardized: true})
	tm.Must(t, b.Close())
}
