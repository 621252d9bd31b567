package backendtest

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func (s *suite) decoding() {
	for _, sh := range sized(s, []shape{{1, 1}, {2, 19}, {41, 3}, {5, 261}, {1000, 5}}, []shape{{1000, 515}, {3, 70001}}) {
		for _, spread := range []float64{1, 400} {
			s.add(func(t *trial) { t.crossEntropy(sh, spread) }, "CrossEntropy/%dx%d spread=%g", sh.rows, sh.cols, spread)
		}
	}
	s.add(func(t *trial) {
		nan, inf := math.NaN(), math.Inf(1)
		scores := mat.NewDense(2, 9, []float64{
			0, 0, 0, 0, nan, 0, inf, -inf, 1e300,
			1, 1, 1, 1, 1, nan, 1, 1, -1e300,
		})
		loss := t.output(1, 9)
		t.CrossEntropy(loss, t.put(scores), t.put(mat.NewDense(1, 9, []float64{-1, 2, 0.5, nan, 1, 0, 1, 1, 1})))
		got := t.get(loss).RawRowView(0)
		if floats.Count(math.IsNaN, got[:7]) != 7 || got[7] != 0 || got[8] != 2e300 {
			t.failf("the losses are %v, want seven NaNs, 0 and 2e300", got)
		}
	}, "CrossEntropy/extremes")
}

func (t *trial) crossEntropy(sh shape, spread float64) {
	scores := build(sh.rows, sh.cols, func(_, j int) float64 { return float64(j%3-1)*1000 + spread*t.rng.NormFloat64() })
	classes := build(1, sh.cols, func(int, int) float64 { return float64(t.rng.IntN(sh.rows)) })
	wantLoss, wantSlope := mat.NewDense(1, sh.cols, nil), mat.NewDense(sh.rows, sh.cols, nil)
	for j := range sh.cols {
		column, class := mat.Col(nil, j, scores), int(classes.At(0, j))
		floats.AddConst(-floats.Max(column), column)
		floats.AddConst(-floats.LogSumExp(column), column)
		wantLoss.Set(0, j, -column[class])
		for i, v := range column {
			column[i] = math.Exp(v)
		}
		column[class]--
		wantSlope.SetCol(j, column)
	}
	loss, slope := t.output(1, sh.cols), t.put(scores)
	t.CrossEntropy(loss, slope, t.put(classes))
	t.within("loss", t.get(loss), wantLoss, func(want float64) float64 { return 1e-14 * (1 + want) })
	t.within("derivative", t.get(slope), wantSlope, func(want float64) float64 {
		if want > 0 { // a posterior, which is exact in its own right however small
			return 1e-13*want + 1e-200
		}
		return 1e-14
	})
}
