package task

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// Torsions returns one trajectory of two angles in radians, phi and psi, which imitate the backbone of a small molecule.
//
// Each angle jumps at random between two wells, and is scattered about the present one by white noise. The wells of phi relax
// in 100 rows and those of psi in 20, so these are the true timescales. One well of each lies at pi, where the angle wraps.
func Torsions(rows int, seed uint64, trajectory int) *mat.Dense {
	const scatter = 0.35
	rng := rand.New(rand.NewPCG(seed, uint64(trajectory)))
	x := mat.NewDense(rows, 2, nil)
	for column, angle := range []struct {
		wells     [2]float64
		timescale float64
	}{{[2]float64{math.Pi, 1}, 100}, {[2]float64{math.Pi, -0.8}, 20}} {
		well, jump := rng.IntN(2), -math.Expm1(-1/angle.timescale)/2
		for t := range rows {
			if rng.Float64() < jump {
				well = 1 - well
			}
			x.Set(t, column, math.Remainder(angle.wells[well]+scatter*rng.NormFloat64(), 2*math.Pi))
		}
	}
	return x
}
