// Package task generates the data sets of the two papers, and simple imitations of EEG, of a molecule and of a plant. The
// numbers come from the host and from a seed, so every backend sees the same.
package task

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/base/parallel"
)

// Time returns rows values of t, evenly spaced from 0 to pi. rows is at least 2.
func Time(rows int) []float64 {
	t := make([]float64, rows)
	for i := range t {
		t[i] = math.Pi * float64(i) / float64(rows-1)
	}
	return t
}

// Harmonics returns the optimal free responses of SFA: column i-1 is c_i = sqrt(2) cos(i t), over [Time].
func Harmonics(rows, cols int) *mat.Dense {
	c := mat.NewDense(rows, cols, nil)
	times := Time(rows)
	parallel.Ranges(rows, 512, func(from, to int) {
		for row := from; row < to; row++ {
			sin, cos := math.Sincos(times[row])
			turn, z, harmonics := complex(cos, sin), complex(math.Sqrt2, 0), c.RawRowView(row)
			for i := range harmonics {
				z *= turn
				harmonics[i] = real(z)
			}
		}
	})
	return c
}

// Noisy returns the paper's model of a node's inputs: o = (c + sigma n) / sqrt(1 + sigma^2), with standard normal n.
// Each stream of a seed gives other noise.
func Noisy(c *mat.Dense, sigma float64, seed, stream uint64) *mat.Dense {
	rng, scale := rand.New(rand.NewPCG(seed, stream)), 1/math.Hypot(1, sigma)
	o := mat.DenseCopyOf(c)
	data := o.RawMatrix().Data
	for i, v := range data {
		data[i] = (v + sigma*rng.NormFloat64()) * scale
	}
	return o
}
