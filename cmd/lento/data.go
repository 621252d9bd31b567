package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento/dataset"
)

// dataOptions lists the flags that name data, each with the option that it sets.
var dataOptions = []struct {
	name, usage string
	field       func(*dataset.Options) *string
}{
	{"labels", "take labels from `L`: a column's name or number, last, an array in the archive, other data, or file",
		func(o *dataset.Options) *string { return &o.Labels }},
	{"class-values", "take the value of each class from `DATA`, where the labels are indices",
		func(o *dataset.Options) *string { return &o.ClassValues }},
	{"target", "say whether labels are a `class` or a value", func(o *dataset.Options) *string { return &o.Target }},
	{"sequence", "keep rows in one sequence while `L`, named like labels, stays the same",
		func(o *dataset.Options) *string { return &o.Sequence }},
	{"time", "take time from `L`: a jump ends a sequence, and a CSV output gets the column",
		func(o *dataset.Options) *string { return &o.Time }},
	{"columns", "use the columns in `LIST`, by number or name: 1-22,42-52", func(o *dataset.Options) *string { return &o.Columns }},
	{"rows", "use the rows in `LIST` of each file: 161-", func(o *dataset.Options) *string { return &o.Rows }},
	{"where", "use the rows that pass `TEST`: is_train=1", func(o *dataset.Options) *string { return &o.Where }},
	{"missing", "read `V` as a missing value, like an empty cell, NA and NaN", func(o *dataset.Options) *string { return &o.Missing }},
	{"axes", "name the `AXES` of an array: h,w,time or trial,channel,time", func(o *dataset.Options) *string { return &o.Axes }},
	{"shape", "record that a row is a picture of `HxW`", func(o *dataset.Options) *string { return &o.Shape }},
	{"delimiter", "split a text table at `D`: comma, semicolon, tab, blank or a character",
		func(o *dataset.Options) *string { return &o.Delimiter }},
	{"decimal", "read numbers with the decimal `MARK` point or comma", func(o *dataset.Options) *string { return &o.Decimal }},
	{"header", "say whether a text table has a header: `yes` or no", func(o *dataset.Options) *string { return &o.Header }},
}

// withDataFlags adds the flags that name data.
func withDataFlags(flags ...cli.Flag) []cli.Flag {
	const group = "Naming data"
	for _, option := range dataOptions {
		flags = append(flags, &cli.StringFlag{Category: group, Name: option.name, Usage: option.usage})
	}
	return append(flags, switchFlag(group, "transpose", "read one sample from each column"),
		&cli.BoolFlag{Category: group, Name: "colour", Aliases: []string{"color"}, DisableDefaultText: true,
			Usage: "read PNG and JPEG pictures as red, green and blue, and not as grey"})
}

// data is a data set that shows its progress.
type data struct {
	*dataset.Set
	r      *run
	passes int  // that have read all rows
	silent bool // whether the command shows a progress of its own
	// undivided says what goes wrong if the ends of sequences are not known. It is empty if they do not matter.
	undivided string
}

// openData opens the named data as the flags say. opt holds what the command itself decides.
func (r *run) openData(names []string, opt dataset.Options) (*data, error) {
	for _, option := range dataOptions {
		*option.field(&opt) = r.String(option.name)
	}
	opt.Transpose, opt.Colour = r.Bool("transpose"), r.Bool("colour")
	r.progress.set("opening", 0)
	set, err := dataset.Open(r.Context.Context, names, opt)
	if err != nil {
		return nil, err
	}
	r.cleanup = append(r.cleanup, set.Close)
	d := &data{Set: set, r: r}
	if opt.Like == nil && !opt.NeedLabels {
		d.undivided = pairsCross
	}
	return d, nil
}

const pairsCross, foldsSplit = "pairs of rows cross their ends", "folds split them, which flatters the scores"

// openTraining opens the data of a command that fits a model.
func (r *run) openTraining(opt dataset.Options) (*data, error) {
	if err := cmp.Or(needArgs(r.Context, 1, -1), r.needOutput()); err != nil {
		return nil, err
	}
	d, err := r.openData(r.Args().Slice(), opt)
	if err != nil {
		return nil, err
	}
	return d, r.checkOutput(d.Files())
}

func (d *data) Scan(ctx context.Context, visit func(dataset.Block) error) error {
	stage := "reading"
	if d.passes > 0 {
		stage = fmt.Sprintf("reading, pass %d", d.passes+1)
	}
	show := d.r.progress.set
	if d.silent {
		show = func(string, float64) {}
	}
	defer show("solving", 0)
	err := d.Set.Scan(ctx, func(b dataset.Block) error {
		show(stage, d.Progress())
		return visit(b)
	})
	if err != nil {
		return err
	}
	if d.passes++; d.passes == 1 {
		d.r.notes, d.r.warnings = append(d.r.notes, d.Summary()), append(d.r.warnings, d.Warnings()...)
		d.mentionSequences(ctx)
	}
	return nil
}

// mentionSequences warns if an archive says where its sequences end, and was not asked.
func (d *data) mentionSequences(ctx context.Context) {
	if d.undivided == "" {
		return
	}
	if name := d.UnusedSequence(ctx); name != "" {
		d.r.warn(fmt.Sprintf("the array %s seems to divide the rows into sequences; without --sequence %[1]s, %s",
			name, d.undivided))
	}
}

// explain adds to the error of a fit what the reader saw, since that is often its cause.
func (d *data) explain(err error) error {
	if len(d.r.warnings) > 0 && d.r.Err() == nil {
		return fmt.Errorf("%w (%s)", err, strings.Join(d.r.warnings, "; "))
	}
	return err
}

// size estimates the number of rows without reading them.
func (d *data) size() float64 {
	if rows := d.Rows(); rows > 0 {
		return float64(rows)
	}
	const bytesPerValue = 8
	rows := 0.0
	for _, path := range d.Files() {
		if info, err := os.Stat(path); err == nil {
			rows += float64(info.Size()) / (bytesPerValue * float64(d.Columns()))
		}
	}
	return rows
}
