package moments_test

import (
	"errors"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/moments"
)

func TestGatherColumns(t *testing.T) {
	x := tm.Noise(1, 700, 300) // several blocks, whose means drift
	x.Apply(func(i, j int, v float64) float64 { return 1e4 + float64(j%2)*(v+float64(i)/100) }, x)
	got, err := moments.GatherColumns(t.Context(), tm.Scope(t), dataset.FromMatrices(x))
	tm.Must(t, err)
	for j := range 300 {
		mean, variance := stat.MeanVariance(mat.Col(nil, j, x), nil)
		tm.Near(t, "the mean and the variance", []float64{got.Mean[j], got.Variance[j]}, []float64{mean, variance}, 1e-9)
	}
}

func TestColumnsOfClasses(t *testing.T) {
	x, s := tm.Noise(1, 90, 4), tm.Scope(t)
	x.Apply(func(i, j int, v float64) float64 { return 1e4 + v + float64(i*j)/10 }, x) // the classes' means differ
	var classes []moments.Class
	for _, rows := range [][2]int{{0, 10}, {10, 60}, {60, 90}} {
		class, err := moments.Gather(t.Context(), s, dataset.FromMatrices(x.Slice(rows[0], rows[1], 0, 4)))
		tm.Must(t, err)
		classes = append(classes, moments.Class{Moments: class})
	}
	if _, err := moments.ColumnsOf(nil); !errors.Is(err, moments.ErrNoRows) {
		t.Errorf("no classes give the error %v", err)
	}
	got, err := moments.ColumnsOf(classes)
	tm.Must(t, err)
	for j := range 4 {
		mean, variance := stat.MeanVariance(mat.Col(nil, j, x), nil)
		tm.Near(t, "the mean and the variance", []float64{got.Mean[j], got.Variance[j]}, []float64{mean, variance}, 1e-9)
	}
}
