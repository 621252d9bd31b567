package expansion_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/expansion"
	tm "github.com/lento/lento/internal/test/testmath"
)

func TestWithinFindsEqualFunctions(t *testing.T) {
	const inputs = 5
	s, x := tm.Scope(t), tm.Noise(1, 4, inputs)
	expand := func(name string, width int) (expansion.Expansion, *mat.Dense) {
		e, err := expansion.Parse(name)
		tm.Must(t, err)
		z := s.New(4, e.Dim(width))
		e.Plan(width).Apply(s, z, s.PutDense(mat.DenseCopyOf(x.Slice(0, 4, 0, width))))
		return e, tm.Fetch(t, s, z)
	}
	for _, c := range []struct {
		small, large string
		few          int
		isWithin     bool
	}{
		{"qexp", "pexp4", 3, true},
		{"sexp", "qexp", 4, true},
		{"identity", "0.8exp", 2, true},
		{"qexp*0.4", "cexp*0.4", 3, true},
		{"cexp/q3[0;0:1]", "identity+cexp/q3", inputs, true},
		{"qexp/q2", "qexp/q2", 4, false}, // r is taken over other inputs
		{"identity", "qexp/q2", inputs, false},
		{"0.8exp", "sexp", inputs, false},
		{"cexp", "qexp", 2, false},
	} {
		small, want := expand(c.small, c.few)
		large, all := expand(c.large, inputs)
		places := small.Within(c.few, large, inputs)
		if (places != nil) != c.isWithin {
			t.Errorf("%+v: the places are %v", c, places)
		}
		for j, place := range places {
			tm.Near(t, c.small+" in "+c.large, mat.Col(nil, place, all), mat.Col(nil, j, want), 1e-13)
		}
	}
}
