package task

import (
	"image"
	"math"
	"math/rand/v2"
	"sync"
)

// The stand-ins are a fixed set of pictures, as photographs would be.
const drawingSeed = 32

// canvas is a square picture that is being painted.
type canvas struct {
	side int
	grey []float64
}

func newCanvas(side int, grey float64) canvas {
	c := canvas{side, make([]float64, side*side)}
	c.add(func(_, _ float64) float64 { return grey })
	return c
}

// add brightens each pixel. Places are measured from the middle, with y downwards.
func (c canvas) add(light func(x, y float64) float64) {
	middle := float64(c.side-1) / 2
	for i := range c.grey {
		c.grey[i] += light(float64(i%c.side)-middle, float64(i/c.side)-middle)
	}
}

// ellipse paints over the canvas, with an edge that is soft for about a pixel.
func (c canvas) ellipse(x, y, width, height, grey float64) {
	middle := float64(c.side-1) / 2
	x, y = x+middle, y+middle
	radius := min(width, height)
	outer := 1 + 0.5/radius
	for row := max(0, int(y-outer*height)); row < min(c.side, int(y+outer*height)+1); row++ {
		for col := max(0, int(x-outer*width)); col < min(c.side, int(x+outer*width)+1); col++ {
			u, v := (float64(col)-x)/width, (float64(row)-y)/height
			inside := (1 - math.Sqrt(u*u+v*v)) * radius
			pixel := &c.grey[row*c.side+col]
			*pixel += min(1, max(0, inside+0.5)) * (grey - *pixel)
		}
	}
}

func (c canvas) picture() *image.Gray { return quantize(c.grey, c.side) }

// drawFaces returns two portraits, one of them smiling, of each of some invented people.
var drawFaces = sync.OnceValue(func() (people [][]*image.Gray) {
	for person := range uint64(allPeople) {
		portrait := func(smile float64) *image.Gray { return drawFace(rand.New(rand.NewPCG(drawingSeed, person)), smile) }
		people = append(people, []*image.Gray{portrait(0), portrait(1)})
	}
	return people
})

func drawFace(rng *rand.Rand, smile float64) *image.Gray {
	vary := func(low, high float64) float64 { return between(rng, low, high) }
	skin, hair, width, height := vary(80, 185), vary(20, 100), vary(12.5, 15.5), vary(18, 21)
	c := newCanvas(faceSide, vary(200, 225))
	c.ellipse(0, vary(-9, -4), width+vary(1, 5), height+vary(-2, 4), hair)
	c.ellipse(0, 26, 0.7*width, 14, 0.8*skin)
	c.ellipse(0, 1, width, height, skin)
	c.ellipse(vary(-4, 4), -height, width*vary(0.6, 1), vary(2, 9), hair) // the fringe
	apart, eyes, brows := vary(5.5, 7), vary(-3, -1), vary(2.8, 4)
	for _, side := range []float64{-1, 1} {
		c.ellipse(side*apart, eyes, 4, 2.5, 0.8*skin)
		c.ellipse(side*apart, eyes, 2.6, 1.1, 1.1*skin)
		c.ellipse(side*apart, eyes, 1.4, 1.4-0.3*smile, 30)
		c.ellipse(side*apart, eyes-brows, 3.6, 0.8, hair)
	}
	nose, mouth, lips := vary(5, 7), vary(11, 13.5), vary(3.5, 5.5)+1.5*smile
	c.ellipse(0, nose, 3.2, 1.3, 0.65*skin)
	c.ellipse(0, nose-4, 1.4, 4, 1.12*skin)
	c.ellipse(0, mouth, lips, 1.3+smile, 0.55*skin)
	if smile > 0 {
		c.ellipse(0, mouth-0.4, lips-1.5, 1, 215)
	}
	across, down := vary(-0.6, 0.6), vary(-0.4, 0.4)
	c.add(func(x, y float64) float64 { return across*x + down*y + 4*rng.NormFloat64() })
	return c.picture()
}

// drawBackgrounds returns heaps of ellipses that hide one another. With a density of 1/size^3 they have the spectrum and
// the edges of natural scenes.
var drawBackgrounds = sync.OnceValue(func() (all []*image.Gray) {
	const scenes, shapes = 12, 1500
	for scene := range uint64(scenes) {
		rng := rand.New(rand.NewPCG(drawingSeed, allPeople+scene))
		mean, contrast, finest := between(rng, 70, 140), between(rng, 20, 55), between(rng, 1.5, 8)
		c := newCanvas(backgroundSide, mean)
		for range shapes {
			size, stretch := min(40, finest/math.Sqrt(1-rng.Float64())), math.Exp(between(rng, -0.8, 0.8))
			c.ellipse(between(rng, -70, 70), between(rng, -70, 70), size*stretch, size/stretch, mean+contrast*rng.NormFloat64())
		}
		all = append(all, c.picture())
	}
	return all
})
