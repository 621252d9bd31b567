package task

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// The shape of the position task.
const (
	// PositionSide is the height and the width of an image.
	PositionSide = 32
	// PositionTrain and PositionTest are the usual numbers of images.
	PositionTrain = 10000
	PositionTest  = 4000

	faceSide       = 64
	backgroundSide = 128 // the shorter one
	reach          = 8   // of the face from the middle, in pixels

	trainingPeople, allPeople = 72, 102
)

// Pictures is what the position task's images are made of. The zero value stands for drawn faces and backgrounds.
type Pictures struct {
	// Faces holds the pictures of each person, with the face in the middle. See [ReadFaces].
	Faces [][]*image.Gray
	// Backgrounds are at least as large as an image. See [ReadBackgrounds].
	Backgrounds []*image.Gray
}

// Position returns n images of a face before a background, a row each, and how many pixels the face is right of the
// middle. That runs in order from -8 to 8; all else is random. Training images show the first 72 of every 102 people,
// and test images the others.
func (p Pictures) Position(ctx context.Context, n int, test bool, seed uint64) (images *mat.Dense, x []float64, err error) {
	if p.Faces == nil {
		p.Faces = drawFaces()
	}
	if p.Backgrounds == nil {
		p.Backgrounds = drawBackgrounds()
	}
	if err := p.check(n); err != nil {
		return nil, nil, err
	}
	split := min(max(1, (len(p.Faces)*trainingPeople+allPeople/2)/allPeople), len(p.Faces)-1)
	people, rng := p.Faces[:split], rand.New(rand.NewPCG(seed, 0))
	if test {
		people, rng = p.Faces[split:], rand.New(rand.NewPCG(seed, 1))
	}
	images, x = mat.NewDense(n, PositionSide*PositionSide, nil), make([]float64, n)
	for i := range x {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		x[i] = reach * (2*float64(i)/float64(n-1) - 1)
		compose(images.RawRowView(i), pick(rng, pick(rng, people)), pick(rng, p.Backgrounds), x[i], rng)
	}
	return images, x, nil
}

func (p Pictures) check(n int) error {
	if n < 2 || len(p.Faces) < 2 || len(p.Backgrounds) < 1 {
		return errors.New("the position task needs at least 2 images, 2 people and 1 background")
	}
	for i, person := range p.Faces {
		for _, face := range person {
			if face.Rect != image.Rect(0, 0, faceSide, faceSide) {
				return fmt.Errorf("a face of person %d is not %d x %d pixels", i+1, faceSide, faceSide)
			}
		}
		if len(person) == 0 {
			return fmt.Errorf("person %d has no picture", i+1)
		}
	}
	for i, b := range p.Backgrounds {
		if min(b.Rect.Dx(), b.Rect.Dy()) < PositionSide {
			return fmt.Errorf("background %d is smaller than an image of %d x %d pixels", i+1, PositionSide, PositionSide)
		}
	}
	return nil
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }

func between(rng *rand.Rand, low, high float64) float64 { return low + (high-low)*rng.Float64() }

// lighting returns a map from grey values to about -0.5 to 0.5, with a random contrast and brightness.
func lighting(rng *rand.Rand) func(grey float64) float64 {
	contrast, brightness := between(rng, 0.5, 1.5), between(rng, -0.2, 0.2)
	return func(grey float64) float64 { return (grey/255-0.5)*contrast + brightness }
}

// compose draws one image. u and v are measured from the face's centre, in the face's own pixels.
func compose(dst []float64, face, background *image.Gray, x float64, rng *rand.Rand) {
	const middle, centre = (PositionSide - 1) / 2.0, (faceSide - 1) / 2.0
	mirror, y, step := pick(rng, []float64{-1, 1}), between(rng, -3, 3), between(rng, 2, 2.6)
	left, top := rng.IntN(background.Rect.Dx()-PositionSide+1), rng.IntN(background.Rect.Dy()-PositionSide+1)
	lightFace, lightBackground := lighting(rng), lighting(rng)
	for i := range dst {
		row, col := i/PositionSide, i%PositionSide
		dst[i] = lightBackground(float64(background.Pix[(top+row)*background.Stride+left+col]))
		u, v := mirror*step*(float64(col)-middle-x), step*(float64(row)-middle-y)
		if square := u*u/(19*19) + v*v/(27*27); square < 1 {
			mask := min(1, 8*(1-math.Sqrt(square)))
			dst[i] += mask * (lightFace(bilinear(face, centre+u, centre+v)) - dst[i])
		}
		dst[i] += 0.02 * rng.NormFloat64()
	}
}

// bilinear returns the grey value at a place that has four pixels around it.
func bilinear(p *image.Gray, x, y float64) float64 {
	col, row := int(x), int(y)
	across := func(pair []uint8) float64 {
		return float64(pair[0]) + (x-float64(col))*(float64(pair[1])-float64(pair[0]))
	}
	above, below := across(p.Pix[row*p.Stride+col:]), across(p.Pix[(row+1)*p.Stride+col:])
	return above + (y-float64(row))*(below-above)
}
