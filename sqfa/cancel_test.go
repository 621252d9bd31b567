package sqfa_test

import (
	"context"
	"errors"
	"testing"

	"github.com/lento/lento/backend"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa"
)

// impatient cancels a fit when a sum over pairs begins, as a backend or as a distance, and counts the work that is still done.
type impatient struct {
	backend.Backend
	apart
	cancel func()
	done   int
}

func (b *impatient) PairSums(measure backend.Measure, p backend.Pairs) {
	b.cancel()
	b.Backend.PairSums(measure, p)
	if sums, _ := backend.Values(b, p.Sums); sums[0] > 0 {
		b.done++
	}
}

func (b *impatient) Between(_, _, _, _ sqfa.Class) float64 {
	b.cancel()
	b.done++
	return 1
}

func TestCancellingEndsAnEvaluation(t *testing.T) {
	src := labelled(tm.Noise(1, 30, 4), tm.Noise(2, 30, 4), tm.Noise(3, 30, 4))
	for _, distance := range []string{sqfa.AffineInvariant, sqfa.LogEuclidean, sqfa.FisherRao, sqfa.Hellinger, ""} {
		ctx, cancel := context.WithCancel(t.Context())
		b := &impatient{Backend: tm.Scope(t).Backend, cancel: cancel}
		opt, want := sqfa.Options{Filters: 2, Distance: distance, Backend: b}, 0
		if distance == "" {
			opt.Custom, want = b, 1
		}
		if _, err := sqfa.Fit(ctx, src, opt); !errors.Is(err, context.Canceled) || b.done != want {
			t.Errorf("%q: the fit gave %v after %d more sums or pairs", distance, err, b.done)
		}
		tm.Must(t, b.Sync())
	}
}
