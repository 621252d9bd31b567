package filters_test

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sqfa/internal/filters"
)

const columns = 9

// standardised returns the standard form of the rows, for data with fixed second moments.
func standardised(t *testing.T, rule filters.Constraint, rows *mat.Dense, spanOnly bool) *mat.Dense {
	t.Helper()
	rows = mat.DenseCopyOf(rows)
	features := tm.Product(tm.Noise(7, 30, columns), rows.T())
	tm.Must(t, rule.Standardise(rows, tm.Product(features.T(), features), spanOnly))
	return rows
}

// mixed multiplies the last rows by a square matrix.
func mixed(rows *mat.Dense, by mat.Matrix) *mat.Dense {
	m, _ := rows.Dims()
	k, _ := by.Dims()
	all := mat.DenseCopyOf(tm.Identity(m))
	all.Slice(m-k, m, m-k, m).(*mat.Dense).Copy(by)
	return tm.Product(all, rows)
}

func rotation(k int) *mat.Dense {
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(tm.Noise(3, k, k))
	qr.QTo(&q)
	return &q
}

func TestEveryRotationHasTheSameStandardForm(t *testing.T) {
	for _, c := range []struct {
		rule    filters.Constraint
		m, rank int
	}{
		{filters.Constraint{OneSphere: true}, 1, 1},
		{filters.Constraint{OneSphere: true}, 2, 2},
		{filters.Constraint{OneSphere: true}, 7, 7},
		{filters.Constraint{OneSphere: true}, 6, 3},
		{filters.Constraint{OneSphere: true, Frozen: 2}, 6, 6},
		{filters.Constraint{Orthogonal: true, Frozen: 1}, 5, 5},
		{filters.Constraint{}, 4, 4},
	} {
		rows := tm.Product(tm.Noise(1, c.m, c.rank), tm.Noise(2, c.rank, columns))
		c.rule.Apply(rows.RawMatrix().Data, columns)
		got := standardised(t, c.rule, rows, false)
		tm.NearMatrix(t, "FF'", tm.Product(got.T(), got), tm.Product(rows.T(), rows), 1e-12)
		for i := range c.m {
			tm.Near(t, "length", []float64{mat.Norm(got.RowView(i), 2)}, []float64{1}, 1e-14)
		}
		frozen := c.rule.Frozen * columns
		tm.Near(t, "frozen filters", got.RawMatrix().Data[:frozen], rows.RawMatrix().Data[:frozen], 0)
		turned := standardised(t, c.rule, mixed(rows, rotation(c.m-c.rule.Frozen)), false)
		tm.NearMatrix(t, "filters", turned, got, 1e-9)
	}
}

func TestEveryBasisOfASpanHasTheSameStandardForm(t *testing.T) {
	for frozen := range 3 {
		rule, rows := filters.Constraint{Frozen: frozen}, tm.Noise(1, 5, columns)
		got := standardised(t, rule, rows, true)
		tm.NearMatrix(t, "filters", standardised(t, rule, mixed(rows, tm.Noise(2, 5-frozen, 5-frozen)), true), got, 1e-10)
		var weights mat.Dense
		tm.Must(t, weights.Solve(got.T(), rows.T()))
		tm.NearMatrix(t, "the old filters, from the new", tm.Product(weights.T(), got), rows, 1e-10)
	}
}
