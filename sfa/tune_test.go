package sfa_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa"
)

// hidden returns noise whose first two columns have a slow product.
func hidden(seed uint64, rows, columns int) *mat.Dense {
	x := tm.Noise(seed, rows, columns)
	for i := range rows {
		x.Set(i, 0, math.Copysign(1, x.At(i, 0)))
		x.Set(i, 1, x.At(i, 0)*math.Sin(float64(i)/15)+0.05*x.At(i, 1))
	}
	return x
}

func TestTuneChoosesTheSmallestExpansionThatServes(t *testing.T) {
	src := &countedScans{Source: dataset.FromMatrices(hidden(1, 2000, 4))}
	m, tuning, err := sfa.Tune(t.Context(), src, sfa.Options{Features: 1}, sfa.Search{Expansions: parsed(t, "cexp", "qexp", "sexp", "pexp20")})
	tm.Must(t, err)
	if got := tuning.Chosen; got.Expansion.String() != "qexp" || got.Score < 0.9 || src.scans != 3 {
		t.Errorf("%+v was chosen, in %d readings", got, src.scans)
	}
	if len(tuning.Skipped) != 1 || !strings.Contains(tuning.Skipped[0].Reason, "too many dimensions") {
		t.Errorf("the skipped trials are %+v", tuning.Skipped)
	}
	want, err := sfa.Fit(t.Context(), src, sfa.Options{Features: 1, Expansion: tuning.Chosen.Expansion})
	tm.Must(t, err)
	tm.NearMatrix(t, "the weights", m.Weights, want.Weights, 0)
}

// Each of five equal sequences is a fold. A polynomial does not depend on how its input is scaled.
func TestATrialIsAFitToTheOtherFolds(t *testing.T) {
	var sequences []mat.Matrix
	for seed := range uint64(5) {
		sequences = append(sequences, hidden(seed, 200, 3))
	}
	opt := sfa.Options{Features: 2, Lag: 2, Delays: 1, TICA: new(sfa.TICA)}
	_, tuning, err := sfa.Tune(t.Context(), dataset.FromMatrices(sequences...), opt,
		sfa.Search{Expansions: parsed(t, "identity", "qexp", "cexp"), PCAs: []int{0}})
	tm.Must(t, err)
	for _, trial := range tuning.Trials {
		want := 0.0
		for fold, held := range sequences {
			opt.Expansion = trial.Expansion
			m, err := sfa.Fit(t.Context(), dataset.FromMatrices(slices.Delete(slices.Clone(sequences), fold, fold+1)...), opt)
			tm.Must(t, err)
			want += scoreOf(t, m, dataset.FromMatrices(held)) / 5
		}
		tm.Near(t, trial.Expansion.String(), []float64{trial.Score}, []float64{want}, 1e-8)
	}
}

func TestSharedMomentsChangeNoScore(t *testing.T) {
	src := dataset.FromMatrices(tm.Product(hidden(1, 600, 6), tm.Mixing(2, 6)))
	for _, input := range []sfa.Input{sfa.Standardized, sfa.Raw} {
		opt := sfa.Options{Features: 2, Input: input}
		search := sfa.Search{Expansions: parsed(t, "identity", "qexp", "sexp", "qexp/q2", "0.8exp"), PCAs: []int{0, 2, 4}}
		_, together, err := sfa.Tune(t.Context(), src, opt, search)
		tm.Must(t, err)
		for _, trial := range together.Trials {
			search.Expansions, search.PCAs = parsed(t, trial.Expansion.String()), []int{trial.PCA}
			_, alone, err := sfa.Tune(t.Context(), src, opt, search)
			tm.Must(t, err)
			tm.Near(t, fmt.Sprint(input, trial), []float64{trial.Score}, []float64{alone.Chosen.Score}, 1e-8)
		}
	}
}

func TestTuneOnAGraph(t *testing.T) {
	x, labels := tm.Noise(1, 600, 3), make([]string, 600)
	for i := range labels {
		labels[i] = fmt.Sprint(x.At(i, 0)*x.At(i, 1) > 0)
	}
	opt := sfa.Options{Features: 1, Labels: &sfa.Labels{Graph: sfa.Clustered}}
	_, tuning, err := sfa.Tune(t.Context(), dataset.FromLabelled(x, labels), opt, sfa.Search{Expansions: parsed(t, "sexp", "qexp")})
	tm.Must(t, err)
	if tuning.Chosen.Expansion.String() != "qexp" || tuning.HeldOut.Units != "rows" {
		t.Errorf("the tuning is %+v", tuning)
	}
}

func TestTuneHoldsOnTheOtherHalfOfTheDihedrals(t *testing.T) {
	train, test := openShared(t, "md/ala2_dihedrals_0.npy"), openShared(t, "md/ala2_dihedrals_1.npy")
	opt := sfa.Options{Features: 3, Lag: 5}
	tuned, tuning, err := sfa.Tune(t.Context(), train, opt, sfa.Search{})
	tm.Must(t, err)
	got := scoreOf(t, tuned, test)
	for _, trial := range tuning.Trials {
		opt.Expansion = trial.Expansion
		fixed, err := sfa.Fit(t.Context(), train, opt)
		tm.Must(t, err)
		if score := scoreOf(t, fixed, test); got < 0.95*score {
			t.Errorf("%s scores %v, and the chosen %s only %v", trial.Expansion, score, tuned.Expansion, got)
		}
	}
}

// hugeLog is added to all log weights, so that the weights themselves would overflow.
const hugeLog = 900

// lastAsWeight takes the last column of each row as its weight. Like a file, it uses one buffer for all blocks.
type lastAsWeight struct{ dataset.Source }

func (w lastAsWeight) Columns() int { return w.Source.Columns() - 1 }

func (w lastAsWeight) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	var data, logWeights []float64
	return w.Source.Scan(ctx, func(b dataset.Block) error {
		data, logWeights = data[:0], logWeights[:0]
		for row := range slices.Chunk(b.Data, w.Columns()+1) {
			data, logWeights = append(data, row[:w.Columns()]...), append(logWeights, hugeLog+math.Log(row[w.Columns()]))
		}
		b.Data, b.LogWeights = data, logWeights
		return visit(b)
	})
}

// sequencesAtWeights returns a sequence for each level, whose last column holds weights around that level.
func sequencesAtWeights(levels ...float64) (sequences []mat.Matrix) {
	for seed, level := range levels {
		x := hidden(uint64(seed), 200, 4)
		for i := range 200 {
			x.Set(i, 3, level*math.Exp(x.At(i, 3)))
		}
		sequences = append(sequences, x)
	}
	return sequences
}

func TestFoldsCountByTheirWeight(t *testing.T) {
	sequences := sequencesAtWeights(1, 3, 0.1, 1, 0)
	opt := sfa.Options{Features: 2, TICA: new(sfa.TICA), Expansion: parsed(t, "qexp")[0]}
	_, tuning, err := sfa.Tune(t.Context(), lastAsWeight{dataset.FromMatrices(sequences...)}, opt, sfa.Search{})
	tm.Must(t, err)
	var scores, weights []float64
	for fold, held := range sequences[:4] {
		others := slices.Delete(slices.Clone(sequences), fold, fold+1)
		m, err := sfa.Fit(t.Context(), lastAsWeight{dataset.FromMatrices(others...)}, opt)
		tm.Must(t, err)
		weight := 0.0
		for i := range 199 {
			weight += held.At(i, 3)
		}
		scores, weights = append(scores, scoreOf(t, m, lastAsWeight{dataset.FromMatrices(held)})), append(weights, weight)
	}
	tm.Near(t, "the score", []float64{tuning.Chosen.Score}, []float64{stat.Mean(scores, weights)}, 1e-8)
}

func TestTuneNeedsWeightInTwoFolds(t *testing.T) {
	for first, want := range map[float64]string{1: "carry weight", 0: "pairs are 0"} {
		src := lastAsWeight{dataset.FromMatrices(sequencesAtWeights(first, 0, 0, 0, 0)...)}
		_, _, err := sfa.Tune(t.Context(), src, sfa.Options{}, sfa.Search{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, and lacks %q", err, want)
		}
	}
}

func TestTuneWarnsOfAChoiceAmongNoise(t *testing.T) {
	for x, want := range map[*mat.Dense]bool{tm.Noise(1, 600, 3): true, hidden(1, 600, 3): false} {
		m, _, err := sfa.Tune(t.Context(), dataset.FromMatrices(x), sfa.Options{Features: 4}, sfa.Search{})
		tm.Must(t, err)
		if strings.Contains(strings.Join(m.Warnings, ""), "noise alone") != want {
			t.Errorf("a warning is wanted: %t; the warnings are %q", want, m.Warnings)
		}
	}
}
