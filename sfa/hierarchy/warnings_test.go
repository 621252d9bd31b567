package hierarchy_test

import (
	"strings"
	"testing"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa/hierarchy"
)

// No layer has a quarter as many dimensions as there are pairs, yet together they make slow features out of noise.
func TestOverfittingAddsUpOverLayers(t *testing.T) {
	network := parse(t, "field=4 pca=4\n"+strings.Repeat("field=2 expansion=qexp/q2 outputs=4\n", 4))
	for frames, overfits := range map[int]bool{200: true, 2000: false} {
		m := fit(t, dataset.FromMatrices(tm.Noise(1, frames, 64)), hierarchy.Options{Network: network})
		if strings.Contains(strings.Join(m.Warnings, ""), "overfit") != overfits || m.Delta[0] < 0.3 != overfits {
			t.Errorf("%d frames of noise have a delta of %g, and the warnings %q", frames, m.Delta[0], m.Warnings)
		}
	}
}

func TestEvaluationNoticesAnotherScale(t *testing.T) {
	x := tm.Drifting(1, 300, 8)
	m := fit(t, dataset.FromMatrices(x), hierarchy.Options{Network: parse(t, "field=4 pca=2\nfield=all outputs=2")})
	for _, want := range []string{"", "0.0039 times"} {
		e, err := m.Evaluate(t.Context(), tm.Scope(t), dataset.FromMatrices(x))
		tm.Must(t, err)
		if got := strings.Join(e.Warnings, ""); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got the warnings %q, want %q", got, want)
		}
		x.Scale(1.0/255, x)
	}
}
