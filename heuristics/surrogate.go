package heuristics

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// interpolate returns the cubic radial spline, with a linear trend, that takes the given values at the points. Without
// points, or if a value is NaN, it returns the fallback everywhere.
func interpolate(points, values [][]float64, fallback []float64) func(point []float64) []float64 {
	if len(points) == 0 || slices.ContainsFunc(values, floats.HasNaN) {
		return func([]float64) []float64 { return fallback }
	}
	basis := func(point []float64) []float64 {
		var row []float64
		for _, p := range points {
			row = append(row, math.Pow(floats.Distance(point, p, 2), 3))
		}
		row = append(row, 1)
		for j, v := range point {
			row = append(row, v-points[0][j])
		}
		return row
	}
	size := len(basis(points[0]))
	system, wanted := mat.NewSymDense(size, nil), mat.NewDense(size, len(fallback), nil)
	for i, p := range points {
		for j, v := range basis(p) {
			system.SetSym(i, j, v)
		}
		wanted.SetRow(i, values[i])
	}
	// The least solution has no trend along a direction that the points leave open.
	var svd mat.SVD
	if !svd.Factorize(system, mat.SVDThin) {
		return func([]float64) []float64 { return fallback }
	}
	var weights mat.Dense
	svd.SolveTo(&weights, wanted, svd.Rank(1e-12))
	return func(point []float64) []float64 {
		var v mat.VecDense
		v.MulVec(weights.T(), mat.NewVecDense(size, basis(point)))
		return v.RawVector().Data
	}
}

// neighbours returns the points of the unit cube that lie a step from a point along one axis.
func neighbours(point []float64, step float64) (all [][]float64) {
	for i, v := range point {
		for _, to := range []float64{max(0, v-step), min(1, v+step)} {
			moved := slices.Clone(point)
			moved[i] = to
			all = append(all, moved)
		}
	}
	return all
}

// minimize searches the unit cube without derivatives. It takes the best of the starts and of a coarse sample of the
// cube, and goes on by Hooke and Jeeves's pattern search. Its points lie on a lattice, so that calls repeat many.
func minimize(dim int, starts [][]float64, f func(point []float64) float64) (best []float64, least float64) {
	const coarse, finest = 8, 1.0 / 256
	consider := func(point []float64) bool {
		v := f(point)
		better := best == nil || v < least
		if better {
			best, least = point, v
		}
		return better
	}
	for _, point := range starts {
		consider(point)
	}
	// The multiples of these irrational steps spread evenly over a cube of any dimension (Weyl's sequence).
	for i := range 16 * dim {
		point := make([]float64, dim)
		for j := range point {
			_, share := math.Modf(float64(i+1) * math.Pow(2, float64(j+1)/float64(dim+1)))
			point[j] = math.Floor(share*(coarse+1)) / coarse
		}
		consider(point)
	}
	for step := 1.0 / coarse; step >= finest; {
		from := best
		for axis := range dim {
			_ = slices.ContainsFunc(neighbours(best, step)[2*axis:][:2], consider)
		}
		if slices.Equal(best, from) {
			step /= 2
			continue
		}
		onward := make([]float64, dim)
		for j := range onward {
			onward[j] = min(1, max(0, 2*best[j]-from[j]))
		}
		consider(onward)
	}
	return best, least
}
