package task

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/internal/linalg"
)

// The shape of the speed task. A video is SpeedFrames rows of SpeedPixels, one frame after another.
const (
	SpeedClasses = 41
	SpeedFrames  = 15
	SpeedPixels  = 30

	videoSize   = SpeedFrames * SpeedPixels
	frequencies = 120
)

// Speed returns perClass videos for each speed of the SQFA paper's task, class by class, and the speed of each in degrees
// a second. Each stream of a seed gives other videos.
//
// The paper's videos were cut from photographs and are not available. These are drifting textures with a natural
// spectrum, blurred by optics and motion, windowed, and normalised in contrast.
func Speed(ctx context.Context, perClass int, seed, stream uint64) (videos *mat.Dense, speeds []float64, err error) {
	b := cpu.New(cpu.Options{})
	defer func() { err = errors.Join(err, b.Close()) }()
	rng := rand.New(rand.NewPCG(seed, stream))
	videos = mat.NewDense(SpeedClasses*perClass, videoSize, nil)
	for class := range SpeedClasses {
		speed := float64(3*(class-SpeedClasses/2)) / 10
		data := videos.RawMatrix().Data[class*perClass*videoSize:][:perClass*videoSize]
		s := backend.NewScope(b)
		err := s.Download(data, s.Product(linalg.Random(s, rng, perClass, 2*frequencies), s.PutDense(gratings(speed))))
		s.Release()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return nil, nil, err
		}
		for i := range perClass {
			perceive(data[i*videoSize:][:videoSize], rng)
			speeds = append(speeds, speed)
		}
	}
	return videos, speeds, nil
}

// place returns the position in degrees and the time in seconds of an entry of a video.
func place(entry int) (x, t float64) {
	return (float64(entry%SpeedPixels) - 14.5) / 30, (float64(entry/SpeedPixels) - 7) / 60
}

// gratings returns, for each frequency, a cosine and a sine that drift at the speed, windowed and of zero mean. A
// texture is their sum with standard normal weights.
func gratings(speed float64) *mat.Dense {
	frequency := func(k int) float64 { return float64(k+1) / 8 }
	amplitudes, window := make([]float64, frequencies), make([]float64, videoSize)
	for k := range amplitudes {
		amplitudes[k] = 1 / math.Hypot(frequency(k), 0.5)
	}
	floats.Scale(1/floats.Norm(amplitudes, 2), amplitudes)
	for entry := range window {
		x, t := place(entry)
		window[entry] = math.Pow(math.Cos(math.Pi*x), 2) * math.Cos(4*math.Pi*t)
	}
	g := mat.NewDense(2*frequencies, videoSize, nil)
	for k, amplitude := range amplitudes {
		f, cos, sin := frequency(k), g.RawRowView(2*k), g.RawRowView(2*k+1)
		for entry := range window {
			x, t := place(entry)
			sin[entry], cos[entry] = math.Sincos(2 * math.Pi * f * (x - speed*t))
		}
		blur := math.Exp(-2 * math.Pow(math.Pi*f*math.Hypot(0.02, 0.015*speed), 2))
		for _, row := range [][]float64{cos, sin} {
			floats.AddConst(-floats.Dot(window, row)/floats.Sum(window), row)
			floats.Mul(row, window)
			floats.Scale(amplitude*blur, row)
		}
	}
	return g
}

// perceive gives a video a random contrast and pixel noise, and normalises its contrast.
func perceive(video []float64, rng *rand.Rand) {
	contrast := 0.055 * math.Exp(0.5*rng.NormFloat64())
	for i, v := range video {
		video[i] = contrast*v + 0.006*rng.NormFloat64()
	}
	floats.Scale(1/math.Sqrt(floats.Dot(video, video)+0.8), video)
}
