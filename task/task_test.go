package task_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/task"
)

func Example() {
	fmt.Printf("%.2f\n", mat.Formatted(task.Harmonics(4, 2)))
	// Output:
	// ⎡ 1.41   1.41⎤
	// ⎢ 0.71  -0.71⎥
	// ⎢-0.71  -0.71⎥
	// ⎣-1.41   1.41⎦
}

func TestCosines(t *testing.T) {
	const rows, cols = 20000, 500
	c := task.Harmonics(rows, cols)
	want := tm.Build(1, rows, func(_, i int) float64 { return math.Sqrt2 * math.Cos(cols*math.Pi*float64(i)/(rows-1)) })
	tm.Near(t, "the last harmonic", mat.Col(nil, cols-1, c), want.RawRowView(0), 1e-11)

	c = task.Harmonics(rows, 2)
	o, other := mat.Col(nil, 1, task.Noisy(c, 0.75, 1, 0)), mat.Col(nil, 1, task.Noisy(c, 0.75, 1, 1))
	got := []float64{stat.Variance(o, nil), stat.Correlation(o, mat.Col(nil, 1, c), nil), stat.Correlation(o, other, nil)}
	tm.Near(t, "variance, and correlation with the signal and another stream", got, []float64{1, 0.8, 0.64}, 0.02)
}

// At 2 degrees a second a texture moves one pixel a frame.
func TestSpeedVideosDriftAtTheirSpeed(t *testing.T) {
	const perClass = 40
	videos, speeds, err := task.Speed(t.Context(), perClass, 1, 0)
	tm.Must(t, err)
	for class, want := range map[int]int{0: -3, 20: 0, 27: 1, 40: 3} {
		matches := make([]float64, 9)
		for i := class * perClass; i < (class+1)*perClass; i++ {
			middle := videos.RawRowView(i)[7*task.SpeedPixels:]
			for shift := range matches {
				matches[shift] -= floats.Distance(middle[10:20], middle[task.SpeedPixels+6+shift:][:10], 2)
			}
		}
		if got := floats.MaxIdx(matches) - 4; got != want || math.Round(speeds[class*perClass]/2) != float64(want) {
			t.Errorf("videos labelled %g move %d pixels a frame, want %d", speeds[class*perClass], got, want)
		}
	}
}
