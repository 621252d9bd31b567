package heuristics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
)

func parse(t *testing.T, names ...string) (all []expansion.Expansion) {
	for _, name := range names {
		e, err := expansion.Parse(name)
		tm.Must(t, err)
		all = append(all, e)
	}
	return all
}

// The problems see a design's functions of neighbours, and no others.
func TestProblemsOfDesigns(t *testing.T) {
	results, err := Evaluate(t.Context(), Options{Samples: 500, Dim: 12, Expansions: parse(t,
		"cexp/q3", "cexp/q3[0;0:0;0:1;0:2;0:5;0:0:0;0:0:1;0:0:2;0:1:1;0:1:2;0:2:2;0:3:6]",
		"qexp[0:1]", "qexp[0:11]", "qexp[0:3]",
	)})
	tm.Must(t, err)
	tm.Near(t, "all cubic terms of three neighbours", results[1].P[:], results[0].P[:], 1e-12)
	tm.Near(t, "an offset that wraps around", results[3].P[:], results[2].P[:], 1e-12)
	tm.Near(t, "distant products", results[4].P[:], slices.Repeat([]float64{1}, 7), 0)
	// c1 c2 = (c1 + c3) / sqrt(2), so P3 is the mean of sqrt(1 - 1 / (2 (1 + sigma^2)^2)).
	tm.Near(t, "neighbours' products", results[2].P[:3], []float64{1, 1, 0.821}, 0.03)
}

func tablesOf(t *testing.T, samples int) (*signals, []*table) {
	s := tm.Scope(t)
	signals := newSignals(Options{Samples: samples, Dim: 5}, s)
	tables, err := tabulate(t.Context(), s, signals, parse(t, "cexp/q3")[0])
	tm.Must(t, err)
	return signals, tables
}

func TestTablesEqualRegressions(t *testing.T) {
	signals, tables := tablesOf(t, 400)
	// At three inputs this design holds x0 x1, x0 x2, x1 x2 and x0 x1 x2.
	e, held := parse(t, "cexp/q3[0:1;0:1:2]")[0], subset(0)
	for bit, m := range tables[6].monomials {
		if len(m) > 1 && len(slices.Compact(slices.Clone(m))) == len(m) {
			held |= 1 << bit
		}
	}
	want := 0.0
	for level := range sigmas {
		tm.Must(t, signals.at(signals.host, level, func(tr *trial) error {
			x, target := tr.train.ColRange(2, 5), mat.Col(nil, c1, signals.targets)
			fit, err := regress(t.Context(), tr.s, e, x, x, target, false)
			want += rmse(fit.predictions, target) / 3
			return err
		}))
	}
	tm.Near(t, "P7", []float64{tables[6].squaredError(held)}, []float64{want * want}, 1e-12)
}

func TestSearchFindsTheBestThreePatterns(t *testing.T) {
	_, tables := tablesOf(t, 2000)
	s := newSelection(tables, 6, 2000)
	gain := func(set ...*candidate) (sum float64) {
		for _, c := range set {
			sum += s.gain(c)
			s.toggle(c)
			defer s.toggle(c)
		}
		return sum
	}
	most, want := 0.0, []expansion.Pattern(nil)
	for i, a := range s.candidates {
		for j, b := range s.candidates[:i] {
			for _, c := range s.candidates[:j] {
				if g := gain(a, b, c); g > most {
					most, want = g, []expansion.Pattern{a.pattern, b.pattern, c.pattern}
				}
			}
		}
	}
	got, err := s.search(t.Context(), 3)
	tm.Must(t, err)
	slices.SortFunc(got, slices.Compare)
	slices.SortFunc(want, slices.Compare)
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the search finds %v, and trying every set %v", got, want)
	}
}

// A node that merges two children needs products across them, which P1 to P7 alone would never ask for.
func TestDesignServesEveryPairOfInputs(t *testing.T) {
	r, err := Design(t.Context(), DesignOptions{Options: Options{Dim: 5, Seed: 11}})
	tm.Must(t, err)
	name := r.Expansion.String()
	if !strings.HasPrefix(name, "cexp/q3[0;0:0;0:1;0:2;0:3;0:4;0:5;0:6;0:7;0:8;0:9;0:10;0:11;0:12;0:0:0;") {
		t.Errorf("the design is %s", name)
	}
	for _, inputs := range []int{1, 16, 24, 60, 1000} {
		if dim := r.Expansion.Dim(inputs); dim > DefaultSize*inputs {
			t.Errorf("%d functions of %d inputs", dim, inputs)
		}
	}
	// With so few samples no pattern pays for its overfitting, but a design has one.
	r, err = Design(t.Context(), DesignOptions{Options: Options{Samples: MinSamples, Dim: 5}, From: &parse(t, "qexp/q2")[0]})
	if err != nil || r.Dim != 5 {
		t.Errorf("got %+v and %v", r, err)
	}
}

func family(t *testing.T, name string) expansion.Family {
	f, err := expansion.ParseFamily(name)
	tm.Must(t, err)
	return f
}

func TestTuneMatchesAGrid(t *testing.T) {
	opt := TuneOptions{Options: Options{Samples: 400, Dim: 6, Seed: 2}, Trials: 20}
	tuned, err := Tune(t.Context(), family(t, "qexp/(a+r^b)"), opt)
	tm.Must(t, err)
	opt.Expansions = []expansion.Expansion{tuned.Best.Expansion}
	for _, a := range floats.LogSpan(make([]float64, 8), 0.05, 20) {
		for _, b := range floats.LogSpan(make([]float64, 8), 0.5, 6) {
			opt.Expansions = append(opt.Expansions, parse(t, fmt.Sprintf("qexp/(%g+r^%g)", a, b))...)
		}
	}
	grid, err := Evaluate(t.Context(), opt.Options)
	tm.Must(t, err)
	if best := Ranking(grid)[0]; best.Score() != tuned.Best.Score() || !tuned.Settled {
		t.Errorf("%d trials find %s with %g, but %s has %g",
			len(tuned.Trials), tuned.Best.Expansion, tuned.Best.Score(), best.Expansion, best.Score())
	}
}

func TestTuneAtTheEdges(t *testing.T) {
	small := Options{Samples: 200, Dim: 4}
	over := func(low, high float64) []expansion.Parameter {
		return []expansion.Parameter{{Letter: "k", Low: low, High: high}}
	}
	// Most of this range overflows.
	tuned, err := Tune(t.Context(), family(t, "qexp*k"), TuneOptions{Options: small, Ranges: over(0.3, 1e9)})
	if err != nil || tuned.Best.Values["k"] > 1 {
		t.Errorf("got %+v and %v", tuned, err)
	}
	tuned, err = Tune(t.Context(), family(t, "cexp*k"), TuneOptions{Options: Options{Samples: 200, Dim: 60}, Trials: 1})
	if err != nil || len(tuned.Trials) != 1 || !math.IsNaN(tuned.Best.Score()) || tuned.Best.P[6] > 0.7 {
		t.Errorf("a family without a score gives %+v and %v", tuned, err)
	}
	for want, ranges := range map[string][]expansion.Parameter{
		"overflows": over(900, 990), "lower end": over(2, 1), "no letter": {{}},
	} {
		_, err := Tune(t.Context(), family(t, "qexp*k"), TuneOptions{Options: small, Ranges: ranges})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ending, cancel := context.WithCancel(t.Context())
	small.Progress = func(float64) { cancel() }
	if _, err := Tune(ending, family(t, "kexp"), TuneOptions{Options: small}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled search gave %v", err)
	}
}
