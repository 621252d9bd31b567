package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
)

func ExampleTableII() {
	for _, e := range Scored()[:3] {
		printed, _ := TableII(e)
		fmt.Println(e, printed.RMSE)
	}
	// Output:
	// identity 17.96
	// qexp 27.54
	// qexp/q2 5.85
}

func expansionsNamed(t *testing.T, names ...string) (all []expansion.Expansion) {
	for _, name := range names {
		e, err := expansion.Parse(name)
		tm.Must(t, err)
		all = append(all, e)
	}
	return all
}

// The paper's finding, on few images: a mild non-linearity finds the face, and one that grows fast explodes.
func TestPositionOrdersTheSmallExpansions(t *testing.T) {
	results, err := Position(t.Context(), PositionOptions{
		Expansions: expansionsNamed(t, "identity", "0.8exp", "6exp", "900exp"), Images: 2500, TestImages: 500,
	})
	tm.Must(t, err)
	linear, mild, steep, hopeless := results[0], results[1], results[2], results[3]
	if !(mild.RMSE < linear.RMSE/2 && mild.DeltaTest < linear.DeltaTest && mild.Warnings == nil) {
		t.Errorf("0.8exp gives %+v, and identity %+v", mild, linear)
	}
	if !(steep.DeltaTest > 100*steep.DeltaTrain) || steep.Warnings == nil || !math.IsInf(hopeless.RMSE, 1) {
		t.Errorf("6exp gives %+v, and 900exp %+v", steep, hopeless)
	}
}

func TestPositionStopsWhenCancelled(t *testing.T) {
	ending, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Position(ending, PositionOptions{Images: MinImages, TestImages: 2, Progress: func(float64) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestMediansAndRanks(t *testing.T) {
	inf := math.Inf(1)
	runs := []Measures{{1, inf, 9, 0}, {4, inf, 1, 0}, {2, 1, 3, 0}, {3, inf, inf, 0}}
	if got := medians(runs); got != (Measures{2.5, inf, 6, 0}) {
		t.Errorf("the medians are %v", got)
	}
	// Without ties it is 1 - 6 sum d^2 / (n^3 - n). The ranks with the tie are 1.5, 1.5, 3.
	got := []float64{
		spearman([]float64{1, 2, 3, 4, 50}, []float64{2, 1, 3, inf, 7}), spearman([]float64{1, 2, 3}, []float64{5, 5, 6}),
	}
	tm.Near(t, "rank correlations", got, []float64{1 - 6.0*4/120, math.Sqrt(3) / 2}, 1e-14)
}

func TestHeldOutExpansionsAreNotThePapers(t *testing.T) {
	seen := map[string]bool{}
	for _, e := range HeldOut() {
		if _, printed := TableII(e); printed || seen[e.String()] {
			t.Errorf("%s is in Table II, or held out twice", e)
		}
		seen[e.String()] = true
	}
	if len(seen) < 10 || len(Scored()) != 6 {
		t.Errorf("%d expansions are held out, and %d scored", len(seen), len(Scored()))
	}
}
