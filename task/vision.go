package task

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
)

// The shape of the speed task. A video is SpeedFrames rows of SpeedPixels, one frame after another.
const (
	SpeedClasses = 41
	SpeedFrames  = 15
	SpeedPixels  = 30
)

// The usual numbers of stimuli for each class.
const (
	DefaultPerClass     = 500
	DefaultTestPerClass = 300
)

// Vision is one of the SQFA paper's estimation tasks. Each eye sees one degree of a surface that varies along one axis.
// What it sees is blurred by optics and motion, and windowed; the whole gets pixel noise and is normalised in contrast.
//
// The paper's stimuli are not available. These show generated textures with a natural spectrum, or [Photos].
type Vision struct {
	eyes, frames, pixels, classes int
	// value returns the label of a class, given as its distance from the middle one.
	value func(steps int) float64
	// view returns how far an eye's view of the surface is displaced, in degrees, and how fast the surface drifts there.
	view func(value float64, eye int) (shift, speed float64)
	// gain multiplies the contrast, so that a stimulus has about the same energy in every task.
	gain float64
}

func tenthsOfThree(steps int) float64 { return float64(3*steps) / 10 }

// SpeedTask has videos of 15 frames of 30 pixels that drift at one of 41 speeds, from -6 to 6 degrees a second.
func SpeedTask() Vision {
	return Vision{1, SpeedFrames, SpeedPixels, SpeedClasses, tenthsOfThree,
		func(speed float64, _ int) (float64, float64) { return 0, speed }, 1}
}

// DisparityTask has 26 pixels of the left eye and then of the right. The label is how far to the right the surface lies
// in the right eye, against the left: one of 19 values from -16.875 to 16.875 minutes of arc.
func DisparityTask() Vision {
	return Vision{2, 1, 26, 19, func(steps int) float64 { return 1.875 * float64(steps) },
		func(minutes float64, eye int) (float64, float64) { return (float64(eye) - 0.5) * minutes / 60, 0 }, 2}
}

// Motion3DTask has a video like those of the speed task for the left eye and then for the right. They agree in the middle
// frame and drift in opposite directions, as for a surface that moves in depth. The label is the speed in the left eye:
// one of 21 values from -3 to 3 degrees a second.
func Motion3DTask() Vision {
	return Vision{2, SpeedFrames, SpeedPixels, 21, tenthsOfThree,
		func(speed float64, eye int) (float64, float64) { return 0, float64(1-2*eye) * speed }, 0.7}
}

// Classes returns the number of labels.
func (v Vision) Classes() int { return v.classes }

// Columns returns the size of a stimulus.
func (v Vision) Columns() int { return v.eyes * v.frames * v.pixels }

// Speed returns perClass videos for each speed of [SpeedTask], class by class, and the speed of each in degrees a second.
// Each stream of a seed gives other videos.
func Speed(ctx context.Context, perClass int, seed, stream uint64) (videos *mat.Dense, speeds []float64, err error) {
	return SpeedTask().stimuli(ctx, textures{}, perClass, rand.New(rand.NewPCG(seed, stream)))
}

// Stimuli says which stimuli to make.
type Stimuli struct {
	PerClass int
	Seed     uint64
	// Test asks for the test set, which has other random numbers and other parts of the photographs.
	Test bool
	// Photos, if set, takes the place of the generated textures.
	Photos *Photos
}

// Generate returns stimuli, class by class, and the label of each.
func (v Vision) Generate(ctx context.Context, opt Stimuli) (x *mat.Dense, labels []float64, err error) {
	var from surfaces = textures{}
	if opt.Photos != nil {
		if len(opt.Photos.pictures) == 0 {
			return nil, nil, errors.New("there are no photographs")
		}
		from = photoStrips{opt.Photos, opt.Test}
	}
	stream := uint64(0)
	if opt.Test {
		stream = 1
	}
	return v.stimuli(ctx, from, opt.PerClass, rand.New(rand.NewPCG(opt.Seed, stream)))
}

// surfaces is a supply of surfaces, each a weighted sum of the same patterns.
type surfaces interface {
	// patterns returns a row for each pattern, with its values at the places, and a factor for each row. Between them
	// they hold a Gaussian blur of the given deviation. All is in degrees.
	patterns(places []float64, blur float64) (values *mat.Dense, factors []float64)
	// draw returns the weights of count surfaces, a row each.
	draw(rng *rand.Rand, count int) []float64
	// contrast returns the factor for one stimulus.
	contrast(rng *rand.Rand) float64
}

func (v Vision) stimuli(ctx context.Context, from surfaces, perClass int, rng *rand.Rand) (x *mat.Dense, y []float64, err error) {
	if perClass < 1 || v.classes == 0 {
		return nil, nil, fmt.Errorf("cannot make %d stimuli for each of %d classes", perClass, v.classes)
	}
	b := cpu.New(cpu.Options{})
	defer func() { err = errors.Join(err, b.Close()) }()
	size := v.Columns()
	x = mat.NewDense(v.classes*perClass, size, nil)
	for class := range v.classes {
		value := v.value(class - v.classes/2)
		data := x.RawMatrix().Data[class*perClass*size:][:perClass*size]
		s := backend.NewScope(b)
		patterns := s.PutDense(v.seen(from, value))
		err := s.Download(data, s.Product(s.Put(perClass, patterns.Rows, from.draw(rng, perClass)), patterns))
		s.Release()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		for stimulus := range slices.Chunk(data, size) {
			perceive(stimulus, v.gain*from.contrast(rng), rng)
			y = append(y, value)
		}
	}
	return x, y, nil
}

// seen returns the patterns as the eyes see them in one class: displaced, blurred, windowed and of zero mean.
func (v Vision) seen(from surfaces, value float64) *mat.Dense {
	var places, window []float64
	var speed float64
	for eye := range v.eyes {
		var shift float64
		shift, speed = v.view(value, eye)
		for entry := range v.frames * v.pixels {
			x := (float64(entry%v.pixels) - float64(v.pixels-1)/2) / float64(v.pixels)
			t := float64(entry/v.pixels-v.frames/2) / 60
			places = append(places, x-speed*t-shift)
			window = append(window, math.Pow(math.Cos(math.Pi*x), 2)*math.Cos(4*math.Pi*t))
		}
	}
	window = window[:v.frames*v.pixels]
	patterns, factors := from.patterns(places, math.Hypot(0.02, 0.015*speed))
	for i, factor := range factors {
		for eye := range slices.Chunk(patterns.RawRowView(i), len(window)) {
			floats.AddConst(-floats.Dot(window, eye)/floats.Sum(window), eye)
			floats.Mul(eye, window)
			floats.Scale(factor, eye)
		}
	}
	return patterns
}

// perceive gives a stimulus its contrast and pixel noise, and normalises the contrast.
func perceive(stimulus []float64, contrast float64, rng *rand.Rand) {
	for i, v := range stimulus {
		stimulus[i] = contrast*v + 0.006*rng.NormFloat64()
	}
	floats.Scale(1/math.Sqrt(floats.Dot(stimulus, stimulus)+0.8), stimulus)
}
