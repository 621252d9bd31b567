package rowspan_test

import (
	"math"
	"testing"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/fitting/rowspan"
	tm "github.com/lento/lento/internal/test/testmath"
)

func TestBasisKeepsDirectionsOfAnySize(t *testing.T) {
	const rank = 6
	sizes := tm.Diagonal(rank, func(j int) float64 { return math.Pow(100, -float64(j)) })
	x, s := tm.Product(tm.Noise(1, 20, rank), sizes, tm.Noise(2, rank, 50)), tm.Scope(t)
	found, err := rowspan.Basis(t.Context(), s, s.PutDense(x), 0)
	tm.Must(t, err)
	basis := tm.Fetch(t, s, found)
	tm.NearMatrix(t, "BB'", tm.Product(basis, basis.T()), tm.Identity(rank), 1e-13)
	tm.NearMatrix(t, "the rows, from their coordinates", tm.Product(x, basis.T(), basis), x, 1e-13)
}

func TestOnlyFewRowsOfManyColumnsAreLoaded(t *testing.T) {
	for _, c := range []struct {
		rows, columns int
		loaded        bool
	}{{400, 1200, true}, {401, 1200, false}, {5, 1000, false}} {
		x, err := rowspan.Load(t.Context(), dataset.FromMatrices(tm.Noise(1, c.rows, c.columns)))
		tm.Must(t, err)
		if (x != nil) != c.loaded {
			t.Errorf("%d x %d: loaded is %v", c.rows, c.columns, x != nil)
		}
	}
}
