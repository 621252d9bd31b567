package task

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/numerics/linalg"
)

// textures are sums of a cosine and a sine for each frequency, with a natural spectrum and standard normal weights.
type textures struct{}

const frequencies = 120

func (textures) patterns(places []float64, blur float64) (values *mat.Dense, factors []float64) {
	frequency := func(k int) float64 { return float64(k+1) / 8 }
	amplitudes := make([]float64, frequencies)
	for k := range amplitudes {
		amplitudes[k] = 1 / math.Hypot(frequency(k), 0.5)
	}
	floats.Scale(1/floats.Norm(amplitudes, 2), amplitudes)
	values = mat.NewDense(2*frequencies, len(places), nil)
	for k, amplitude := range amplitudes {
		f, cos, sin := frequency(k), values.RawRowView(2*k), values.RawRowView(2*k+1)
		for i, place := range places {
			sin[i], cos[i] = math.Sincos(2 * math.Pi * f * place)
		}
		z := math.Pi * f * blur
		factor := amplitude * math.Exp(-2*(z*z))
		factors = append(factors, factor, factor)
	}
	return values, factors
}

func (textures) draw(rng *rand.Rand, count int) []float64 {
	return linalg.Normal(rng, count*2*frequencies)
}

func (textures) contrast(rng *rand.Rand) float64 { return 0.055 * math.Exp(0.5*rng.NormFloat64()) }

// How photographs are cut, in their pixels.
const (
	perDegree = 60
	cutWidth  = 192 // the travel of the fastest video, and four deviations of its blur on each side
	cutHeight = 8
	bandRows  = 32
	testEvery = 3 // bands
)

// Photos holds photographs to cut the stimuli of a [Vision] from. The zero value has none yet.
//
// A surface is a strip of 192 x 8 pixels, at 60 pixels a degree, mirrored at random, averaged down its columns and divided
// by its brightness. Each photograph is used equally often. It is divided into bands of 32 rows, and every third band
// serves the test set alone.
type Photos struct{ pictures []*mat.Dense }

// Add takes in a photograph's grey values, which the caller must not change afterwards.
func (p *Photos) Add(grey *mat.Dense) error {
	switch rows, cols := grey.Dims(); {
	case rows < testEvery*bandRows || cols < cutWidth:
		return fmt.Errorf("it is %d pixels wide and %d high, and a photograph needs at least %d and %d",
			cols, rows, cutWidth, testEvery*bandRows)
	case !(mat.Min(grey) >= 0 && mat.Sum(grey) <= math.MaxFloat64):
		return errors.New("a photograph's grey values must be finite and not negative")
	case mat.Min(grey) == mat.Max(grey):
		return errors.New("it is blank")
	}
	p.pictures = append(p.pictures, grey)
	return nil
}

// photoStrips are the strips of the photographs that belong to the training set, or to the test set.
type photoStrips struct {
	*Photos
	test bool
}

// patterns gives each pixel's Gaussian spot. The narrowest has a deviation of 1.2 pixels, so their sum is smooth, and the
// blur is also the interpolation: it treats every fraction of a pixel alike.
func (photoStrips) patterns(places []float64, blur float64) (values *mat.Dense, factors []float64) {
	values = mat.NewDense(cutWidth, len(places), nil)
	values.Apply(func(pixel, i int, _ float64) float64 {
		if z := (places[i] - (float64(pixel)-(cutWidth-1)/2.0)/perDegree) / blur; math.Abs(z) < 8 {
			return math.Exp(-z * z / 2)
		}
		return 0
	}, values)
	return values, slices.Repeat([]float64{1 / (math.Sqrt(2*math.Pi) * blur * perDegree)}, cutWidth)
}

func (c photoStrips) draw(rng *rand.Rand, count int) []float64 {
	weights := make([]float64, count*cutWidth)
	for strip := range slices.Chunk(weights, cutWidth) {
		picture := c.pictures[rng.IntN(len(c.pictures))]
		rows, cols := picture.Dims()
		band := rng.IntN(rows / bandRows)
		for (band%testEvery == 1) != c.test {
			band = rng.IntN(rows / bandRows)
		}
		top, left := band*bandRows+rng.IntN(bandRows-cutHeight+1), rng.IntN(cols-cutWidth+1)
		for row := range cutHeight {
			floats.Add(strip, picture.RawRowView(top + row)[left:left+cutWidth])
		}
		if rng.IntN(2) == 1 {
			slices.Reverse(strip)
		}
		if brightness := floats.Sum(strip) / cutWidth; brightness > 0 {
			floats.Scale(1/brightness, strip)
			floats.AddConst(-1, strip)
		}
	}
	return weights
}

// contrast brings ordinary photographs to about the level of the textures. They vary enough by themselves.
func (photoStrips) contrast(*rand.Rand) float64 { return 0.3 }
