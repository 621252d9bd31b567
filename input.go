package lento

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/model"
	"github.com/lento/lento/option"
)

// input is the open data of a job.
type input struct {
	job  *job
	data Data
	// rows is what a method reads. set is the same rows without the progress, or nil if the data is a Source.
	rows dataset.Source
	set  *dataset.Set

	readings     int  // counts the scans that reached the end
	hideProgress bool // is set if the method reports a progress of its own
	// ifUndivided says what goes wrong if the ends of sequences are not known. It is empty if they do not matter.
	ifUndivided string
}

// The values of [input.ifUndivided].
const (
	pairsCross = "pairs of rows cross their ends"
	foldsSplit = "folds split them, which flatters the scores"
)

// open opens the data, and closes it when the job ends.
func (j *job) open(data Data) (*input, error) {
	if err := j.settleWeights(&data); err != nil {
		return nil, err
	}
	in := &input{job: j, data: data, rows: data.Source}
	if data.Source != nil {
		if len(data.Names) > 0 || data.hasFileOptions() {
			return nil, option.Invalidf("the data has a source, so it takes no names of files and no options that say how to read them")
		}
		if data.Source.Columns() < 1 {
			return nil, option.Invalidf("the data has no columns; give at least one matrix that is not empty")
		}
		in.rows = model.Align(data.Source, data.Like)
		return in, nil
	}
	j.progress("opening", 0)
	set, err := dataset.Open(j.ctx, data.Names, j.withTwinKeys(data))
	if err != nil {
		return nil, err
	}
	j.closers, j.firstSet = append(j.closers, set.Close), cmp.Or(j.firstSet, set)
	in.set, in.rows = set, reportingSet{set, in}
	if data.Like != nil && data.Columns != "" {
		in.rows = struct{ dataset.Source }{in.rows} // hides the names, so that the columns stay in the order asked for
	}
	if data.Like == nil && !data.NeedLabels {
		in.ifUndivided = pairsCross
	}
	return in, nil
}

// openFor opens data for a model, and checks that the output is neither the data nor the model.
func (j *job) openFor(m Model, data Data) (*input, error) {
	data.Like, data.Paired = m.Layout(), data.Paired || hasDelays(m)
	in, err := j.open(data)
	if err != nil {
		return nil, err
	}
	return in, j.checkOutput(append(in.files(), m.file().path)...)
}

// openTraining opens the data of a fit, and checks that the output is neither that nor other data.
func (j *job) openTraining(data Data) (*input, error) {
	in, err := j.open(data)
	if err != nil {
		return nil, err
	}
	return in, j.checkModelOutput(in.files()...)
}

func (in *input) columns() int { return in.rows.Columns() }

// files returns the paths of all files that are read.
func (in *input) files() []string {
	if in.set == nil {
		return nil
	}
	return in.set.Files()
}

// recordedLayout returns what a model records of the data, which is nil for rows in memory.
func (in *input) recordedLayout() *dataset.Layout {
	if in.set != nil {
		return dataset.LayoutOf(in.set)
	}
	return dataset.LayoutOf(in.rows)
}

// layout describes the columns of any data.
func (in *input) layout() dataset.Layout { return layoutOr(in.recordedLayout(), in.columns()) }

// layoutOr returns the layout, or that of plain rows of this width if there is none.
func layoutOr(layout *dataset.Layout, width int) dataset.Layout {
	if layout == nil {
		return dataset.Layout{Width: width}
	}
	return *layout
}

// size estimates the number of rows without reading them. It is 0 for a nil input.
func (in *input) size() float64 {
	if in == nil {
		return 0
	}
	if in.set == nil {
		if counted, ok := in.data.Source.(interface{ Rows() int }); ok {
			return float64(counted.Rows())
		}
		return float64(in.data.rows)
	}
	if rows := in.set.Rows(); rows > 0 {
		return float64(rows)
	}
	const bytesPerValue = 8
	rows := 0.0
	for _, path := range in.files() {
		if info, err := os.Stat(path); err == nil {
			rows += float64(info.Size()) / (bytesPerValue * float64(in.columns()))
		}
	}
	return rows
}

// entries estimates the number of values in one reading. It is 0 for a nil input.
func (in *input) entries() float64 {
	if in == nil {
		return 0
	}
	return in.size() * float64(in.columns())
}

// explain adds to an error, which may be nil, the warnings so far. What the reader saw is often why a method failed.
func (in *input) explain(err error) error {
	if err == nil || in.job.ctx.Err() != nil {
		return err
	}
	warnings := in.job.Warnings
	if in.readings == 0 && in.set != nil && in.set.Rows() > 0 && in.set.Rows() < in.columns() {
		warnings = slices.Concat(warnings, in.set.Warnings()) // a method refuses so many columns before it reads any
	}
	if len(warnings) == 0 {
		return err
	}
	return fmt.Errorf("%w (%s)", err, strings.Join(warnings, "; "))
}

// mentionAxes adds a note or a warning if an array was read as pictures and may hold trials. Square pictures seldom do.
func (in *input) mentionAxes() {
	if in.set == nil || in.data.Axes != "" || in.data.Shape != "" {
		return
	}
	if info, err := os.Stat(in.data.Names[0]); err == nil && info.IsDir() {
		return
	}
	shape := in.layout().Shape
	if len(shape) != 2 || shape[0] == shape[1] {
		return
	}
	text := fmt.Sprintf("each %d x %d slice of the array was read as one row, like a picture; for trials whose time steps are "+
		"the rows, give --axes trial,channel,time or --axes trial,time,channel", shape[0], shape[1])
	if in.set.Rows() < in.columns() {
		in.job.warn(text)
	} else {
		in.job.note(text)
	}
}

// reportingSet is a set of files that reports the progress of each reading to its job. After the first whole reading it
// adds the set's summary and warnings to the job's.
type reportingSet struct {
	*dataset.Set
	in *input
}

func (r reportingSet) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	in, j := r.in, r.in.job
	stage, show := "reading", j.progress
	if in.readings > 0 {
		stage = fmt.Sprintf("reading, pass %d", in.readings+1)
	}
	if in.hideProgress {
		show = func(string, float64) {}
	}
	defer show("solving", 0)
	err := r.Set.Scan(ctx, func(b dataset.Block) error {
		show(stage, r.Progress())
		return visit(b)
	})
	if err != nil {
		return err
	}
	in.readings++
	if in.readings == 1 {
		j.note(r.Summary())
		j.warn(r.Warnings()...)
		r.mentionSequences(ctx)
	}
	return nil
}

// mentionSequences warns if an archive says where its sequences end, and the job was not told to use that.
func (r reportingSet) mentionSequences(ctx context.Context) {
	if r.in.ifUndivided == "" {
		return
	}
	if name := r.UnusedSequence(ctx); name != "" {
		r.in.job.warn(fmt.Sprintf("the array %s seems to divide the rows into sequences; without --sequence %[1]s, %s",
			name, r.in.ifUndivided))
	}
}
