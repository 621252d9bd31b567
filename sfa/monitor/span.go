package monitor

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/moments"
)

// findRelations sets a column of m.relations for each stacked column j that depends on the others, and so has no
// weight: the combination e_j - W W'C e_j, which is 0 on every centred training row.
func (m *Model) findRelations(b backend.Backend, sums *moments.Moments) (err error) {
	var dependent []int
	for j := range m.Dim {
		if !slices.ContainsFunc(m.Weights.RawRowView(j), func(w float64) bool { return w != 0 }) {
			dependent = append(dependent, j)
		}
	}
	if dependent == nil {
		return nil
	}
	s := backend.NewScope(b)
	defer s.Release()
	w, relations := s.PutDense(m.Weights), s.New(m.Dim, len(dependent))
	s.Select(relations, sums.Scatter, nil, dependent)
	s.Gemm(-1/float64(sums.Count-1), w, s.Product(w.T(), relations), 0, relations)
	if m.relations, err = backend.Fetch(s, relations); err != nil {
		return err
	}
	for i, j := range dependent {
		if m.deviation[j] == 0 { // all that it shares with the others is rounding
			m.relations.SetCol(i, make([]float64, m.Dim))
		}
		m.relations.Set(j, i, 1)
	}
	return nil
}

// span decides whether rows keep the relations of the training data.
type span struct {
	*Model
	relative  float64   // the error of a rounded value
	tolerance []float64 // of each relation, for a row near the mean
	involved  [][]int   // for each relation, the inputs in it
}

func newSpan(m *Model) *span {
	const negligible = 1e-3 // of a relation's largest term
	count := m.Dim - m.Rank
	sp := &span{m, 5 * math.Pow10(-m.Options.Digits), make([]float64, count), make([][]int, count)}
	for i := range count {
		relation, largest := mat.Col(nil, i, m.relations), 0.0
		for j, v := range relation {
			sp.tolerance[i] += math.Abs(v) * sp.allowance(j)
			largest = max(largest, math.Abs(v)*m.deviation[j])
		}
		for j, v := range relation {
			if v != 0 && math.Abs(v)*m.deviation[j] >= negligible*largest {
				sp.involved[i] = append(sp.involved[i], j%m.Inputs())
			}
		}
	}
	return sp
}

// allowance returns how far rounding may move a usual value of stacked column j. Near 0, files tend to keep a fixed
// number of decimals, so there it goes by the deviation. Far from 0, they must keep enough digits to show the variation.
func (sp *span) allowance(j int) float64 {
	const reach, coarsest, precision = 20, 0.05, 1e-13
	size, deviation := math.Abs(sp.Mean[j]), sp.deviation[j]
	if deviation == 0 {
		return sp.relative * size
	}
	stored := 0.0
	if digits := sp.precision(); digits > 0 {
		stored = math.Ldexp(size+deviation, 2-digits) // two steps of a float32 or a float16
	}
	return max(sp.relative*reach*deviation, min(sp.relative*size, coarsest*deviation), precision*size, stored)
}

// precision returns the binary digits with which the training data was stored, or 0 for those of a float64.
func (m *Model) precision() int {
	if m.Data == nil {
		return 0
	}
	return m.Data.Precision
}

// outside returns the inputs, in order, of the relations that the stacked row x breaks. It takes their values.
func (sp *span) outside(x, values []float64) (inputs []int) {
	for i, v := range values {
		excess := math.Abs(v) - sp.tolerance[i]
		for j := 0; j < len(x) && excess > 0; j++ { // the large values of a fault are rounded more coarsely
			excess -= sp.relative * math.Abs(sp.relations.At(j, i)*(x[j]-sp.Mean[j]))
		}
		if excess > 0 {
			inputs = append(inputs, sp.involved[i]...)
		}
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}
