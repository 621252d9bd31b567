package lento

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/option"
	"github.com/lento/lento/task"
)

// Rhythms is trials of [task.Rhythms]. X holds five runs as trials x channels x time, y their classes and run their runs.
// X_test, y_test and run_test hold five more.
type Rhythms struct{ Seed uint64 }

func (r Rhythms) generate(j *job) (train *mat.Dense, err error) {
	const runs, trials, entries = 5, 5 * task.RhythmTrials, task.RhythmChannels * task.RhythmSamples
	err = j.writeArchive(2*trials*entries, func(w *npz.Writer) error {
		write := func(suffix string, first int) (*mat.Dense, error) {
			var x, y []float64
			var runOf []int
			for run := first; run < first+runs; run++ {
				signals, classes := task.Rhythms(r.Seed, run)
				x, y = append(x, signals.RawMatrix().Data...), append(y, classes...)
				runOf = append(runOf, slices.Repeat([]int{run}, task.RhythmTrials)...)
			}
			return mat.NewDense(trials, entries, x), cmp.Or(
				w.Floats("X"+suffix, []int{trials, task.RhythmChannels, task.RhythmSamples}, x),
				w.Floats("y"+suffix, []int{trials}, y),
				w.Ints("run"+suffix, []int{trials}, runOf))
		}
		if train, err = write("", 1); err != nil {
			return err
		}
		_, err = write("_test", 1+runs)
		return err
	})
	return train, err
}

// Torsions is a table of five trajectories of [task.Torsions], with 20,000 rows each. Its columns are trajectory, phi and psi.
type Torsions struct{ Seed uint64 }

func (t Torsions) generate(j *job) (*mat.Dense, error) {
	const trajectories, rows = 5, 20_000
	var table []float64
	for trajectory := 1; trajectory <= trajectories; trajectory++ {
		angles := task.Torsions(rows, t.Seed, trajectory)
		for row := range rows {
			table = append(table, float64(trajectory), angles.At(row, 0), angles.At(row, 1))
		}
	}
	x := mat.NewDense(trajectories*rows, 3, table)
	return x, j.writeGeneratedTable(x, []string{"trajectory", "phi", "psi"})
}

// Plant is a table of 2,000 rows of [task.Plant].
type Plant struct {
	// Onset is the row at which the fault begins, from 1. By default there is no fault.
	Onset int
	Seed  uint64
}

func (p Plant) generate(j *job) (*mat.Dense, error) {
	const rows = 2000
	if p.Onset < 0 || p.Onset > rows {
		return nil, option.Invalidf("{onset} must be a row from 1 to %d", rows)
	}
	x := task.Plant(rows, p.Onset, p.Seed)
	return x, j.writeGeneratedTable(x, task.PlantSensors())
}

// writeGeneratedTable writes x to the output, a .csv or .npy file.
func (j *job) writeGeneratedTable(x *mat.Dense, names []string) error {
	if err := j.onHost(); err != nil {
		return err
	}
	w, err := dataset.Create(j.Output, names)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := w.Write(x.RawMatrix().Data, x.RawMatrix().Rows, nil); err != nil {
		return err
	}
	return j.commit(func(string) error { return w.Commit() })
}
