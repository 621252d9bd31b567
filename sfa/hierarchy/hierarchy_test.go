package hierarchy_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/sfa/hierarchy"
)

func parse(t *testing.T, text string) hierarchy.Network {
	t.Helper()
	n, err := hierarchy.Parse(text, "")
	tm.Must(t, err)
	return n
}

func fit(t *testing.T, src dataset.Source, opt hierarchy.Options) *hierarchy.Model {
	t.Helper()
	if opt.Backend == nil {
		opt.Backend = tm.Scope(t)
	}
	m, err := hierarchy.Fit(t.Context(), src, opt)
	tm.Must(t, err)
	return m
}

// cramped has small blocks, so that little data makes many chunks and pieces.
type cramped struct {
	backend.Backend
	block int
}

func (c cramped) Info() backend.Info {
	info := c.Backend.Info()
	info.Block = c.block
	return info
}

func sequences(x *mat.Dense, lengths ...int) dataset.Source {
	var all []mat.Matrix
	for from, i := 0, 0; i < len(lengths); from, i = from+lengths[i], i+1 {
		all = append(all, x.Slice(from, from+lengths[i], 0, x.RawMatrix().Cols))
	}
	return tm.Reblocked(dataset.FromMatrices(all...), 17)
}

var cases = []struct {
	shape   hierarchy.Shape
	network string
}{
	{hierarchy.Shape{Height: 5, Width: 7, Channels: 2}, `
		field=3x3 stride=2x2 sfa=4 expansion=qexp outputs=3 clip=2 weights=shared
		field=2x2 stride=1x1 pca=4 expansion=qexp/q2 outputs=3 noise=0.1
		field=1x2 stride=1x1 expansion=0.8exp outputs=4`},
	{hierarchy.Shape{Height: 4, Width: 4, Channels: 3, Planar: true}, `
		field=2x1 stride=2x1 pca=3
		field=1x2 stride=1x2 expansion=qexp outputs=2 weights=shared
		field=2x2 stride=2x2 outputs=3 clip=1.5`},
	{hierarchy.Shape{Height: 1, Width: 15, Channels: 1}, `
		field=1x3 stride=1x3 expansion=0.8exp outputs=2
		field=1x5 stride=1x5 sfa=3`},
	{hierarchy.Shape{Height: 1, Width: 6, Channels: 1}, `
		field=1x3 stride=1x3 expansion=qexp outputs=2 weights=shared
		field=1x2 stride=1x2 outputs=2`},
}

// agree holds a model, its features and its evaluation against the plain network.
func agree(t *testing.T, m *hierarchy.Model, src dataset.Source, x *mat.Dense, e edges) {
	t.Helper()
	deltas, features := e.train(t, m.Options.Network, picturesOf(x, m.Options.Shape))
	evaluation, err := m.Evaluate(t.Context(), cramped{tm.Scope(t), 400}, src)
	tm.Must(t, err)
	for i, l := range m.Layers {
		tm.Near(t, fmt.Sprint("deltas of layer ", i+1), l.Delta, deltas[i], 1e-8)
		if m.Options.Network[i].Noise == 0 {
			tm.Near(t, "deltas on the same data", evaluation.Layers[i].Delta, deltas[i], 1e-8)
		}
	}
	got, err := m.Apply(x)
	tm.Must(t, err)
	want := tm.Build(len(features), m.Outputs(), func(i, j int) float64 { return features[i][j] * math.Copysign(1, features[0][j]*got.At(0, j)) })
	tm.NearMatrix(t, "features", got, want, 1e-6)
}

func TestInTimeOrder(t *testing.T) {
	lengths := []int{130, 1, 5, 46, 2, 116}
	for i, c := range cases {
		x := tm.Drifting(uint64(i), 300, c.shape.Len())
		for _, v := range []struct{ lag, block, cache int }{{1, 1 << 16, 0}, {1, 100, 0}, {3, 500, -1}, {40, 100, 40000}} {
			t.Run(fmt.Sprint(i, v), func(t *testing.T) {
				src := sequences(x, lengths...)
				m := fit(t, src, hierarchy.Options{
					Shape: c.shape, Network: parse(t, c.network), Lag: v.lag, Cache: int64(v.cache), Backend: cramped{tm.Scope(t), v.block},
				})
				e := inTime(v.lag, lengths...)
				agree(t, m, src, x, e)
				if m.Samples != 300 || m.Pairs != len(e.pairs) {
					t.Errorf("%d samples and %d pairs, want 300 and %d", m.Samples, m.Pairs, len(e.pairs))
				}
			})
		}
	}
}

func TestOnGraphs(t *testing.T) {
	const frames, count = 150, 10
	groups, labels := rand.New(rand.NewPCG(1, 1)).Perm(frames), make([]string, frames)
	x := tm.Drifting(7, frames, 70)
	shuffled := tm.Build(frames, 70, func(i, j int) float64 { return x.At(groups[i], j) })
	for i := range groups {
		groups[i] /= frames / count
		labels[i] = fmt.Sprint(groups[i])
	}
	for i, c := range cases[:2] {
		x := mat.DenseCopyOf(shuffled.Slice(0, frames, 0, c.shape.Len()))
		for _, graph := range []sfa.Graph{sfa.Serial, sfa.Clustered} {
			for _, block := range []int{100, 1 << 16} {
				t.Run(fmt.Sprint(i, graph, block), func(t *testing.T) {
					src := dataset.FromLabelled(x, labels)
					m := fit(t, src, hierarchy.Options{
						Shape: c.shape, Network: parse(t, c.network), Labels: &sfa.Labels{Graph: graph, Target: "class"},
						Backend: cramped{tm.Scope(t), block},
					})
					agree(t, m, src, x, byLabel(groups, graph == sfa.Serial))
				})
			}
		}
	}
}

// counted counts its readings.
type counted struct {
	dataset.Source
	scans *int
}

func (c counted) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	*c.scans++
	return c.Source.Scan(ctx, visit)
}

func TestCacheAndThreadsChangeNoByte(t *testing.T) {
	c := cases[0]
	x := tm.Drifting(1, 3000, c.shape.Len())
	var first *hierarchy.Model
	// The frames take 1.7 MB, the reduced fields of the first layer 0.62 MB, and its outputs 0.48 MB.
	for i, v := range []struct{ cache, scans int }{{0, 1}, {1 << 20, 2}, {560 << 10, 3}, {-1, 5}} {
		b, scans := cpu.New(cpu.Options{Threads: i + 1}), 0
		m := fit(t, counted{dataset.FromMatrices(x), &scans}, hierarchy.Options{
			Shape: c.shape, Network: parse(t, c.network), Cache: int64(v.cache), Backend: cramped{b, 2000},
		})
		tm.Must(t, b.Close())
		if scans != v.scans {
			t.Errorf("a cache of %d took %d readings, want %d", v.cache, scans, v.scans)
		}
		if first == nil {
			first = m
		} else if !reflect.DeepEqual(m.Weights, first.Weights) {
			t.Errorf("a cache of %d and %d threads changed the weights", v.cache, i+1)
		}
	}
}

func TestMemoryStaysWithinTheCache(t *testing.T) {
	const cache = 200 << 10
	c := cases[0]
	peak := func(frames, cache int) int64 {
		b := tm.Scope(t)
		fit(t, dataset.FromMatrices(tm.Noise(1, frames, c.shape.Len())),
			hierarchy.Options{Shape: c.shape, Network: parse(t, c.network), Cache: int64(cache), Backend: cramped{b, 1000}})
		return b.Usage().Peak
	}
	if few, many := peak(500, -1), peak(8000, cache); many > few+cache {
		t.Errorf("500 frames take %d bytes, and 8000 take %d with a cache of %d", few, many, cache)
	}
}

func TestSavedModelIsTheSame(t *testing.T) {
	x, labels := tm.Drifting(1, 400, cases[0].shape.Len()), make([]string, 400)
	for i := range labels {
		labels[i] = fmt.Sprint(float64(i) / 7)
	}
	src, path := dataset.FromLabelled(x, labels), filepath.Join(t.TempDir(), "m.npz")
	m := fit(t, src, hierarchy.Options{Shape: cases[0].shape, Network: parse(t, cases[0].network), Labels: &sfa.Labels{}})
	tm.Must(t, m.Save(path))
	loaded, err := hierarchy.Load(path)
	tm.Must(t, err)
	var printed [2]string
	for i, m := range []*hierarchy.Model{m, loaded} {
		e, err := m.Evaluate(t.Context(), tm.Scope(t), src)
		tm.Must(t, err)
		printed[i] = fmt.Sprint(e.Delta, e.Layers, e.Metrics.RMSE)
	}
	if printed[0] != printed[1] {
		t.Errorf("the model gives %s, and once saved %s", printed[0], printed[1])
	}
	m.Weights[1].Center = nil
	tm.Must(t, m.Save(path))
	if _, err := hierarchy.Load(path); err == nil || !strings.Contains(err.Error(), "arrays of layer 2") {
		t.Errorf("a model without an array gave %v", err)
	}
	loaded.Options.Lag = 0
	if _, err := loaded.Evaluate(t.Context(), tm.Scope(t), src); err == nil || !strings.Contains(err.Error(), "no lag") {
		t.Errorf("a model without a lag gave %v", err)
	}
}

func TestEvaluationNamesTheExplodingLayer(t *testing.T) {
	x := tm.Drifting(1, 2000, 16)
	network := "field=2 pca=2\nfield=2 expansion=%s outputs=2\n" + strings.Repeat("field=2 expansion=%[1]s outputs=2\n", 2)
	for _, c := range []struct {
		expansion      string
		factor         float64
		layer, outlier int
	}{{"qexp/q2", 30, 0, 0}, {"qexp", 30, 2, 3}, {"cexp", 1e30, 1, 3}} {
		m := fit(t, dataset.FromMatrices(x), hierarchy.Options{Network: parse(t, fmt.Sprintf(network, c.expansion))})
		test := mat.DenseCopyOf(x.Slice(0, 100, 0, 16))
		for j := range 16 {
			test.Set(50, j, c.factor*test.At(50, j))
		}
		e, err := m.Evaluate(t.Context(), tm.Scope(t), dataset.FromMatrices(test))
		tm.Must(t, err)
		amplifying := 0
		for _, l := range e.Layers {
			if l.Amplified >= 0.01 {
				amplifying++
			}
		}
		if e.Exploded != c.layer || amplifying != c.outlier {
			t.Errorf("%s exploded in layer %d, and %d layers amplify; want %d and %d: %+v", c.expansion, e.Exploded, amplifying,
				c.layer, c.outlier, e.Layers)
		}
		if _, err := m.Apply(test); (err != nil) != (c.factor > 1e9) || err != nil && !strings.Contains(err.Error(), "row 51") {
			t.Errorf("the features of %s gave the error %v", c.expansion, err)
		}
	}
}

func TestNodesThatSeeNothing(t *testing.T) {
	x := tm.Drifting(1, 500, 12)
	blank := tm.Build(500, 16, func(i, j int) float64 {
		if j < 4 {
			return 255
		}
		return x.At(i, j-4)
	})
	opt := hierarchy.Options{Network: parse(t, "field=4 pca=3 expansion=qexp outputs=2\nfield=all expansion=qexp outputs=3")}
	m := fit(t, dataset.FromMatrices(blank), opt)
	tm.Near(t, "deltas", m.Delta, fit(t, dataset.FromMatrices(x), opt).Delta, 1e-9)
	if len(m.Warnings) != 1 || !strings.Contains(m.Warnings[0], "1 of the 4 nodes of layer 1") {
		t.Errorf("warnings: %q", m.Warnings)
	}

	opt.Network = parse(t, "field=4 pca=1\nfield=all outputs=4")
	if m = fit(t, dataset.FromMatrices(blank), opt); m.Outputs() != 3 || !strings.Contains(m.Warnings[1], "rank 3") {
		t.Errorf("%d features, and the warnings %q", m.Outputs(), m.Warnings)
	}
	_, err := m.Apply(blank)
	tm.Must(t, err)
}

func TestRefusals(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := hierarchy.Fit(cancelled, dataset.FromMatrices(tm.Noise(1, 50, 64)), hierarchy.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit gave %v", err)
	}
	for want, c := range map[string]struct {
		x   *mat.Dense
		opt hierarchy.Options
	}{
		"layer 1: no column varies":     {mat.NewDense(30, 64, nil), hierarchy.Options{}},
		"the 2 complete frames":         {tm.Noise(1, 1, 64), hierarchy.Options{}},
		"does not fit rows of 64":       {tm.Noise(1, 9, 64), hierarchy.Options{Shape: cases[0].shape}},
		"out of memory: the nodes of l": {tm.Noise(1, 9, 2000), hierarchy.Options{Network: parse(t, "field=all expansion=qexp outputs=2")}},
	} {
		if _, err := hierarchy.Fit(t.Context(), dataset.FromMatrices(c.x), c.opt); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
