package task_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lento/lento/task"
)

func TestEachClassWeakensTheRhythmUnderItsChannel(t *testing.T) {
	power := [2][]float64{make([]float64, task.RhythmChannels), make([]float64, task.RhythmChannels)}
	for run := range 20 {
		x, y := task.Rhythms(1, run)
		for row := range task.RhythmTrials * task.RhythmChannels {
			signal := x.RawRowView(row)
			power[int(y[row/task.RhythmChannels])][row%task.RhythmChannels] += floats.Dot(signal, signal)
		}
	}
	floats.Div(power[0], power[1])
	if floats.MinIdx(power[0]) != 3 || floats.MaxIdx(power[0]) != 8 {
		t.Errorf("the power of class 0 over that of class 1 is %.2f", power[0])
	}
}

func TestTorsionsWrapAndRelaxInTheirTimescales(t *testing.T) {
	x := task.Torsions(400_000, 1, 0)
	for column, want := range []float64{100, 20} {
		angle := mat.Col(nil, column, x)
		if low, high := slices.Min(angle), slices.Max(angle); low < -math.Pi || low > -3.1 || high < 3.1 || high > math.Pi {
			t.Errorf("column %d runs from %v to %v", column, low, high)
		}
		for i, v := range angle {
			angle[i] = math.Cos(v)
		}
		// The scatter lowers the autocorrelation at every lag by one factor, which the ratio cancels.
		at := func(lag int) float64 { return stat.Correlation(angle[lag:], angle[:len(angle)-lag], nil) }
		if got := 20 / math.Log(at(1)/at(21)); math.Abs(got/want-1) > 0.1 {
			t.Errorf("column %d relaxes in %v rows, want %v", column, got, want)
		}
	}
}

func TestThePlantsControllerAnswersTheFaultWithMoreCooling(t *testing.T) {
	var change mat.Dense
	change.Sub(task.Plant(400, 101, 1), task.Plant(400, 0, 1))
	if before := change.Slice(0, 100, 0, 5); mat.Norm(before, 1) != 0 || change.At(100, 3) <= 0 {
		t.Error("the temperature does not begin to rise at row 101")
	}
	if last := change.RawRowView(399); !floats.EqualApprox(last, []float64{0, 0, 0, 0, 2}, 1e-6) {
		t.Errorf("in the end the fault has moved %v by %v", task.PlantSensors(), last)
	}
}
