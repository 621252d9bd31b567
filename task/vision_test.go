package task_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/task"
)

// wave returns the phase and the amplitude, at the given cycles a degree, of one degree of pixels.
func wave(pixels []float64, cycles float64) (phase, amplitude float64) {
	var re, im float64
	for a, v := range pixels {
		sin, cos := math.Sincos(2 * math.Pi * cycles * float64(a) / float64(len(pixels)))
		re, im = re+v*cos, im+v*sin
	}
	return math.Atan2(im, re), math.Hypot(re, im)
}

// stripes is a photograph whose test bands have 5 cycles a degree, and the others 3.
func stripes(t *testing.T) *task.Photos {
	photos := new(task.Photos)
	tm.Must(t, photos.Add(tm.Build(130, 230, func(i, j int) float64 {
		cycles := 3.0
		if i/32 == 1 {
			cycles = 5
		}
		return 100 + 100*math.Sin(2*math.Pi*cycles*float64(j)/60)
	})))
	return photos
}

// The phase of a grating measures a displacement to a small fraction of a pixel.
func TestPhotosMoveByTheirLabels(t *testing.T) {
	const frame, video = task.SpeedPixels, task.SpeedFrames * task.SpeedPixels
	for _, c := range []struct {
		name             string
		vision           task.Vision
		from, to, pixels int
		sign, largest    float64
	}{
		{"speed", task.SpeedTask(), 7 * frame, 8 * frame, frame, 1, 6},
		{"disparity", task.DisparityTask(), 0, 26, 26, 1, 16.875},
		{"left eye", task.Motion3DTask(), 7 * frame, 8 * frame, frame, 1, 3},
		{"right eye", task.Motion3DTask(), video + 7*frame, video + 8*frame, frame, -1, 3},
	} {
		const perClass, period = 40, 20 // minutes of arc; a degree a second is also a minute a frame
		x, labels, err := c.vision.Generate(t.Context(), task.Stimuli{PerClass: perClass, Photos: stripes(t)})
		tm.Must(t, err)
		tm.Near(t, c.name+" labels", []float64{labels[0], labels[len(labels)-1]}, []float64{-c.largest, c.largest}, 0)
		misses := make([]float64, c.vision.Classes())
		for i, label := range labels {
			first, _ := wave(x.RawRowView(i)[c.from:][:c.pixels], 3)
			second, _ := wave(x.RawRowView(i)[c.to:][:c.pixels], 3)
			misses[i/perClass] += math.Remainder((second-first)/(2*math.Pi)*period-c.sign*label, period) / perClass
		}
		tm.Near(t, c.name+": mean error in minutes of arc", misses, make([]float64, len(misses)), 0.1)
	}
}

func TestPhotosKeepTheTestSetApart(t *testing.T) {
	for _, test := range []bool{false, true} {
		x, labels, err := task.DisparityTask().Generate(t.Context(), task.Stimuli{PerClass: 10, Test: test, Photos: stripes(t)})
		tm.Must(t, err)
		for i := range labels {
			_, coarse := wave(x.RawRowView(i)[:26], 3)
			_, fine := wave(x.RawRowView(i)[:26], 5)
			if share := fine / (coarse + fine); test && share < 0.9 || !test && share > 0.1 {
				t.Fatalf("test %t: stimulus %d has %.2f of the test bands' grating", test, i, share)
			}
		}
	}
}

func TestTexturesDifferBetweenTheEyesByTheDisparity(t *testing.T) {
	const perClass = 60
	x, labels, err := task.DisparityTask().Generate(t.Context(), task.Stimuli{PerClass: perClass})
	tm.Must(t, err)
	for _, class := range []int{3, 9, 14} {
		matches := make([]float64, 13)
		for i := class * perClass; i < (class+1)*perClass; i++ {
			eyes := x.RawRowView(i)
			for a := range eyes {
				eyes[a] /= math.Pow(math.Cos(math.Pi*(float64(a)-12.5)/26), 2)
			}
			for shift := range matches {
				matches[shift] += stat.Correlation(eyes[9:17], eyes[26+3+shift:][:8], nil)
			}
		}
		if got, want := floats.MaxIdx(matches)-6, labels[class*perClass]*26/60; math.Abs(float64(got)-want) > 0.5 {
			t.Errorf("the eyes match best %d pixels apart, want %.2f", got, want)
		}
	}
}

func TestUselessPhotosAreRefused(t *testing.T) {
	photos := new(task.Photos)
	for name, grey := range map[string]*mat.Dense{
		"narrow":   tm.Build(96, 191, func(_, j int) float64 { return float64(j) }),
		"blank":    mat.NewDense(96, 192, nil),
		"negative": tm.Noise(1, 96, 192),
	} {
		if photos.Add(grey) == nil {
			t.Errorf("a %s photograph was taken", name)
		}
	}
	if _, _, err := task.SpeedTask().Generate(t.Context(), task.Stimuli{PerClass: 1, Photos: photos}); err == nil {
		t.Error("stimuli were cut from no photographs")
	}
}
