package stats_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
	"github.com/lento/lento/stats"
)

// gappy returns three files, of which one is too short for most pairs and the others have missing rows.
func gappy(t *testing.T, seed uint64) (paths []string) {
	rng := rand.New(rand.NewPCG(seed, 0))
	for i, rows := range []int{200 + rng.IntN(100), 3, 400 + rng.IntN(100)} {
		x := tm.Drifting(seed+uint64(i), rows, width)
		for range rows / 60 {
			x.Set(rng.IntN(rows), 1, math.NaN())
		}
		paths = append(paths, table(t, fmt.Sprint(i, ".csv"), x))
	}
	return paths
}

func TestSharesEqualASinglePass(t *testing.T) {
	for seed, c := range []struct{ shards, lag, delays int }{{2, 1, 0}, {5, 3, 2}, {13, 61, 1}} {
		paths, rng := gappy(t, uint64(seed)), rand.New(rand.NewPCG(1, 2))
		for name, m := range allMethods(t, c.lag, c.delays) {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				var under, all *stats.File
				dir, whole := t.TempDir(), open(t, m.data, "", paths...)
				var sets []*dataset.Set
				for i := range c.shards {
					sets = append(sets, open(t, m.data, fmt.Sprintf("%d/%d", i+1, c.shards), paths...))
				}
				for round := 1; round <= m.rounds; round++ {
					var shares []*stats.File
					for _, set := range sets {
						shares = append(shares, m.of(t, set, under))
					}
					var err error
					all, err = stats.Merge(shares...)
					tm.Must(t, err)
					sameSums(t, all.Sums, m.of(t, whole, under).Sums)

					rng.Shuffle(len(shares), func(i, j int) { shares[i], shares[j] = shares[j], shares[i] })
					shuffled, err := stats.Merge(shares...)
					tm.Must(t, err)
					path := filepath.Join(dir, "all.npz")
					if !bytes.Equal(save(t, all, path), save(t, shuffled, path)) || all.Missing() != nil {
						t.Fatalf("round %d: the order of the shares changes the file, or it lacks some: %v", round, all.Missing())
					}
					part, err := stats.Merge(shares[1:]...)
					tm.Must(t, err)
					tm.Must(t, part.Save(path))
					tm.Must(t, shares[0].Save(path+".rest"))
					nested, err := stats.MergeFiles(t.Context(), []string{path + ".rest", path}, nil)
					tm.Must(t, err)
					sameSums(t, nested.Sums, all.Sums)
					if round < m.rounds {
						under, err = m.advance(t.Context(), nil, nested)
						tm.Must(t, err)
						tm.Must(t, under.Save(path))
						under, err = stats.Load(path)
						tm.Must(t, err)
					}
				}
				got, err := m.finish(t.Context(), all)
				tm.Must(t, err)
				want, err := m.local(t.Context(), whole)
				tm.Must(t, err)
				tm.Near(t, "result", got, want, 1e-7)
			})
		}
	}
}

// small is a backend whose blocks are so small that a share's context crosses their edges, and which counts its products.
type small struct {
	backend.Backend
	grams, products int
}

func (s *small) Info() backend.Info {
	info := s.Backend.Info()
	info.Block = 16
	return info
}

func (s *small) Gram(y backend.Matrix, sums ...backend.Sum) {
	s.grams++
	s.Backend.Gram(y, sums...)
}

func (s *small) Gemm(alpha float64, a, b backend.Matrix, beta float64, c backend.Matrix) {
	s.products++
	s.Backend.Gemm(alpha, a, b, beta, c)
}

func TestSeveralBackendsEqualOne(t *testing.T) {
	for seed, c := range []struct{ lag, delays, blockRows int }{{1, 0, 1000}, {4, 2, 3}, {9, 0, 50}} {
		paths := gappy(t, uint64(seed))
		for name, m := range allMethods(t, c.lag, c.delays) {
			t.Run(fmt.Sprint(name, c), func(t *testing.T) {
				src := tm.Reblocked(open(t, m.data, "", paths...), c.blockRows)
				want, err := m.local(t.Context(), src)
				tm.Must(t, err)
				second, third := &small{Backend: tm.Scope(t).Backend}, &small{Backend: tm.Scope(t).Backend}
				got, err := m.local(t.Context(), src, second, third)
				tm.Must(t, err)
				tm.Near(t, "result", got, want, 1e-7)
				again, err := m.local(t.Context(), src, second, third)
				tm.Must(t, err)
				if !slices.Equal(got, again) || second.grams == 0 || third.grams == 0 && c.lag < 9 {
					t.Errorf("got %v and then %v, with %d and %d Gram products", got, again, second.grams, third.grams)
				}
				if m.data.Labels != "" && third.products < third.grams+20 {
					t.Errorf("the third backend made only %d products, and so took none of SQFA's starts", third.products)
				}
			})
		}
	}
}

func TestAShardOnSeveralBackends(t *testing.T) {
	paths, opt := gappy(t, 7), sfa.Options{Lag: 3, Delays: 2}
	one := sfaMethod(opt)
	opt.Extra = []backend.Backend{cpu.New(cpu.Options{})}
	defer func() { tm.Must(t, opt.Extra[0].Close()) }()
	for i := range 9 {
		shard := fmt.Sprintf("%d/9", i+1)
		sameSums(t, sfaMethod(opt).share(t, nil, shard, paths...).Sums, one.share(t, nil, shard, paths...).Sums)
	}
}

func TestMoreShardsThanRows(t *testing.T) {
	path, m := table(t, "few.csv", tm.Drifting(1, 9, width)), sfaMethod(sfa.Options{Lag: 2, TICA: &sfa.TICA{}})
	var paths []string
	for i := range 20 {
		paths = append(paths, fmt.Sprint(path, i))
		tm.Must(t, m.share(t, nil, fmt.Sprintf("%d/20", i+1), path).Save(paths[i]))
	}
	all, err := stats.MergeFiles(t.Context(), paths, nil)
	tm.Must(t, err)
	sameSums(t, all.Sums, m.share(t, nil, "", path).Sums)
	if all.Missing() != nil || all.Sums.Unpaired != nil {
		t.Errorf("missing: %v, unpaired: %v", all.Missing(), all.Sums.Unpaired)
	}
}

// Each share is small integers plus an offset, so the exact scatter is known, and column 0 has an offset in common.
func TestMeansFarApart(t *testing.T) {
	const rows, offset = 100, 1e8
	var shares []*stats.File
	within := 0.0
	for share := range 3 {
		x := tm.Build(rows, 2, func(i, j int) float64 { return offset*float64(1+j*share) + float64((share+1)*(1-i%2*2)) })
		f, err := sfa.GatherRound(t.Context(), dataset.FromMatrices(x), nil, sfa.Options{})
		tm.Must(t, err)
		shares, within = append(shares, f), within+rows*float64((share+1)*(share+1))
	}
	all, err := stats.Merge(shares...)
	tm.Must(t, err)
	got := mat.NewDense(2, 2, all.Sums.Records[0].Scatter)
	tm.Near(t, "the scatter of column 0", []float64{got.At(0, 0) / within}, []float64{1}, 1e-14)
	tm.Near(t, "the correlation", []float64{(got.At(0, 1) - within) / math.Sqrt(within*got.At(1, 1))}, []float64{0}, 1e-14)
	tm.Near(t, "the scatter of column 1", []float64{got.At(1, 1) / (within + 2*rows*offset*offset)}, []float64{1}, 1e-15)
}
