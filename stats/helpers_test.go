package stats_test

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/dataset"
	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
	"github.com/lento/lento/sqfa"
	"github.com/lento/lento/stats"
)

// method is a fit in all the ways to run it. A result is the deltas, or SQFA's objective, and then the counts.
type method struct {
	data    dataset.Options
	rounds  int
	gather  func(ctx context.Context, src dataset.Source, under *stats.File) (*stats.File, error)
	advance func(ctx context.Context, b backend.Backend, f *stats.File) (*stats.File, error)
	finish  func(ctx context.Context, f *stats.File) ([]float64, error)
	local   func(ctx context.Context, src dataset.Source, extra ...backend.Backend) ([]float64, error)
}

func sfaMethod(opt sfa.Options) method {
	result := func(m *sfa.Model, err error) ([]float64, error) {
		if err != nil {
			return nil, err
		}
		return append(m.Delta, float64(m.Samples), float64(m.Pairs), float64(len(m.Warnings))), nil
	}
	return method{
		dataset.Options{Before: opt.Delays, After: max(1, opt.Lag)}, opt.Rounds(),
		func(ctx context.Context, src dataset.Source, under *stats.File) (*stats.File, error) {
			return sfa.GatherRound(ctx, src, under, opt)
		},
		sfa.SolveRound,
		func(ctx context.Context, f *stats.File) ([]float64, error) {
			return result(sfa.FitStatistics(ctx, f, nil, opt))
		},
		func(ctx context.Context, src dataset.Source, extra ...backend.Backend) ([]float64, error) {
			opt := opt
			opt.Extra = extra
			return result(sfa.Fit(ctx, src, opt))
		},
	}
}

func networkMethod(tb testing.TB, text string, lag int, cache int64) method {
	n, err := hierarchy.Parse(text, "")
	tm.Must(tb, err)
	opt := hierarchy.Options{Shape: hierarchy.Shape{Height: 1, Width: width, Channels: 1}, Network: n, Lag: lag, Cache: cache}
	result := func(m *hierarchy.Model, err error) ([]float64, error) {
		if err != nil {
			return nil, err
		}
		return append(append(m.Layers[0].Delta, m.Delta...), float64(m.Samples), float64(m.Pairs), float64(len(m.Warnings))), nil
	}
	return method{
		dataset.Options{After: lag}, opt.Rounds(),
		func(ctx context.Context, src dataset.Source, under *stats.File) (*stats.File, error) {
			return hierarchy.GatherRound(ctx, src, under, opt)
		},
		hierarchy.SolveRound,
		func(ctx context.Context, f *stats.File) ([]float64, error) {
			return result(hierarchy.FitStatistics(ctx, f, nil, opt))
		},
		func(ctx context.Context, src dataset.Source, extra ...backend.Backend) ([]float64, error) {
			opt := opt
			opt.Extra = extra
			return result(hierarchy.Fit(ctx, src, opt))
		},
	}
}

func sqfaMethod(opt sqfa.Options) method {
	result := func(m *sqfa.Model, err error) ([]float64, error) {
		if err != nil {
			return nil, err
		}
		return []float64{math.Log(m.Objective), m.Noise, float64(m.Samples), float64(m.Classes)}, nil
	}
	return method{
		dataset.Options{Labels: "class"}, opt.Rounds(),
		func(ctx context.Context, src dataset.Source, under *stats.File) (*stats.File, error) {
			return sqfa.GatherRound(ctx, src, under, opt)
		},
		sqfa.SolveRound,
		func(ctx context.Context, f *stats.File) ([]float64, error) {
			return result(sqfa.FitStatistics(ctx, f, opt))
		},
		func(ctx context.Context, src dataset.Source, extra ...backend.Backend) ([]float64, error) {
			opt := opt
			opt.Extra = extra
			return result(sqfa.Fit(ctx, src, opt))
		},
	}
}

// allMethods returns one fit for each way of gathering.
func allMethods(tb testing.TB, lag, delays int) map[string]method {
	parse := func(name string) expansion.Expansion {
		e, err := expansion.Parse(name)
		tm.Must(tb, err)
		return e
	}
	const top = "\nfield=all pca=3 expansion=qexp outputs=2"
	return map[string]method{
		"linear":   sfaMethod(sfa.Options{Lag: lag, Delays: delays}),
		"tica":     sfaMethod(sfa.Options{Lag: lag, Delays: delays, TICA: &sfa.TICA{}, Expansion: parse("0.8exp")}),
		"qexp":     sfaMethod(sfa.Options{Lag: lag, Delays: delays, Expansion: parse("qexp"), PCA: 3}),
		"raw":      sfaMethod(sfa.Options{Lag: lag, Expansion: parse("0.8exp"), Input: sfa.Raw}),
		"separate": networkMethod(tb, "field=1x2 expansion=0.8exp outputs=2 clip=3"+top, lag, 0),
		"shared":   networkMethod(tb, "field=1x3 stride=1 sfa=2 expansion=qexp outputs=2 weights=shared"+top, lag, -1),
		"sqfa":     sqfaMethod(sqfa.Options{Filters: 2, Standardize: true}),
		"contrast": sqfaMethod(sqfa.Options{Filters: 2, Standardize: true, Contrast: 1}),
	}
}

const width = 4

// table writes x with the columns a to d, and a class that is text and changes every 40 rows. NaN is a missing value.
func table(tb testing.TB, path string, x *mat.Dense) string {
	var text strings.Builder
	text.WriteString("a,b,c,d,class\n")
	for i := range x.RawMatrix().Rows {
		for _, v := range x.RawRowView(i) {
			fmt.Fprintf(&text, "%v,", v)
		}
		fmt.Fprintf(&text, "%c\n", 'p'+i/40%3)
	}
	return write(tb, path, text.String())
}

func write(tb testing.TB, path, text string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(tb.TempDir(), path)
	}
	tm.Must(tb, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func open(tb testing.TB, opt dataset.Options, shard string, paths ...string) *dataset.Set {
	tb.Helper()
	opt.Shard = shard
	set, err := dataset.Open(tb.Context(), paths, opt)
	tm.Must(tb, err)
	tb.Cleanup(func() { tm.Must(tb, set.Close()) })
	return set
}

// share gathers a round of one shard, or of all rows if that is empty.
func (m method) share(tb testing.TB, under *stats.File, shard string, paths ...string) *stats.File {
	tb.Helper()
	return m.of(tb, open(tb, m.data, shard, paths...), under)
}

func (m method) of(tb testing.TB, src dataset.Source, under *stats.File) *stats.File {
	tb.Helper()
	f, err := m.gather(tb.Context(), src, under)
	tm.Must(tb, err)
	return f
}

func save(tb testing.TB, f *stats.File, path string) []byte {
	tb.Helper()
	tm.Must(tb, f.Save(path))
	data, err := os.ReadFile(path)
	tm.Must(tb, err)
	return data
}

// sameSums compares the means, and each matrix relative to its largest entry.
func sameSums(tb testing.TB, got, want moments.Sums) {
	tb.Helper()
	const tolerance = 1e-9
	if got.Rows != want.Rows || len(got.Records) != len(want.Records) || fmt.Sprint(got.Labels) != fmt.Sprint(want.Labels) {
		tb.Fatalf("got %d rows in %d records %v, want %d in %d %v",
			got.Rows, len(got.Records), got.Labels, want.Rows, len(want.Records), want.Labels)
	}
	for i, w := range want.Records {
		g := got.Records[i]
		if g.Count != w.Count || g.Pairs != w.Pairs {
			tb.Fatalf("record %d has %d rows and %d pairs, want %d and %d", i, g.Count, g.Pairs, w.Count, w.Pairs)
		}
		for j := range w.Origin {
			tm.Near(tb, "mean", []float64{g.Origin[j] - w.Origin[j] + g.Offset[j]}, w.Offset[j:j+1], tolerance)
		}
		tm.Near(tb, "scatter", g.Scatter, w.Scatter, tolerance*floats.Norm(w.Scatter, math.Inf(1)))
		tm.Near(tb, "change", g.Change, w.Change, tolerance*floats.Norm(w.Change, math.Inf(1)))
	}
}

func wantError(tb testing.TB, err error, words string) {
	tb.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		tb.Errorf("got the error %v, want one with %q", err, words)
	}
}
