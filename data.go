package lento

import (
	"cmp"
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/dataset"
)

// Data names the rows of a job: either files or a source. The job opens and closes the files.
type Data struct {
	// Names are as [dataset.Open] takes them: files, folders of pictures, "-", or arrays such as file.npz:X_test.
	Names []string
	// Options says how to read the files. A job sets Like, NeedLabels, WantLabels, WantWeights, Live, Paired, Regroup,
	// Before and After itself.
	dataset.Options
	// Source takes the place of Names and Options.
	Source dataset.Source

	rows     int  // of the Source, if they are known
	labelled bool // whether the Source is known to have labels
}

// Files names data in files. Each is a sequence of its own.
func Files(names ...string) Data { return Data{Names: names} }

// Matrices names data in memory. Each matrix is a sequence, and each of its rows a sample.
func Matrices(sequences ...mat.Matrix) Data {
	data := Data{Source: dataset.FromMatrices(sequences...)}
	for _, x := range sequences {
		rows, _ := x.Dims()
		data.rows += rows
	}
	return data
}

// Labelled names rows in memory, each with its label.
func Labelled(x mat.Matrix, labels []string) Data {
	return Data{Source: dataset.FromLabelled(x, labels), rows: len(labels), labelled: true}
}

// WithLabels returns the data with its labels named: see [dataset.Options].
func (d Data) WithLabels(labels string) Data {
	d.Labels = labels
	return d
}

func (d Data) hasLabels() bool { return d.Labels != "" || d.labelled }

// hasFileOptions reports whether an option is set that selects or changes rows, and acts only on files.
func (d Data) hasFileOptions() bool {
	return d.Transpose || d.namesWeights() || cmp.Or(d.Labels, d.Sequence, d.Time, d.Columns, d.Rows, d.Where, d.Shard,
		d.GroupBy, d.Angles, d.Missing, d.Axes, d.Shape, d.Target, d.ClassValues) != ""
}

func (d Data) isEmpty() bool { return len(d.Names) == 0 && d.Source == nil }

// Open opens the files of data as the jobs do for this model, for a program that wants the rows themselves. They come in
// the model's columns, and with labels if those are found as the model's were. m may be nil. The caller closes the set.
func Open(ctx context.Context, data Data, m Model) (*dataset.Set, error) {
	data.WantLabels = true
	if m != nil {
		data.Like = m.Layout()
	}
	j := &job{ctx: ctx}
	return dataset.Open(ctx, data.Names, j.withTwinKeys(data))
}
