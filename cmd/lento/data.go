package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/lento/lento"
	"github.com/lento/lento/dataset"
)

// dataOptions lists the flags that name data, each with the option that it sets.
var dataOptions = []struct {
	name, usage string
	field       func(*dataset.Options) *string
	words       []string // for completion
}{
	{"labels", "take labels from `L`: a column's name or number, last, an array in the archive, other data, or file",
		func(o *dataset.Options) *string { return &o.Labels }, nil},
	{"class-values", "take the value of each class from `DATA`, where the labels are indices",
		func(o *dataset.Options) *string { return &o.ClassValues }, nil},
	{"target", "say whether labels are a `class` or a value",
		func(o *dataset.Options) *string { return &o.Target }, []string{"class", "value"}},
	{"sequence", "keep rows in one sequence while `L`, named like labels, stays the same",
		func(o *dataset.Options) *string { return &o.Sequence }, nil},
	{"group-by", "when cross-validating, keep all rows with one value of `L`, such as a person or a run, in one fold",
		func(o *dataset.Options) *string { return &o.GroupBy }, nil},
	{"time", "take time from `L`: a jump ends a sequence, and a CSV output gets the column",
		func(o *dataset.Options) *string { return &o.Time }, nil},
	{"row-weights", "weight each row by `L`, named like labels, in SFA and TICA",
		func(o *dataset.Options) *string { return &o.RowWeights }, nil},
	{"log-weights", "weight each row by the exponential of `L`, such as a bias in units of kT",
		func(o *dataset.Options) *string { return &o.LogWeights }, nil},
	{"columns", "use the columns in `LIST`, by number, name or pattern: 1-22,phi,'d_*'",
		func(o *dataset.Options) *string { return &o.Columns }, nil},
	{"angles", "replace each column in `LIST`, or all, by its sine and cosine: phi,psi",
		func(o *dataset.Options) *string { return &o.Angles }, nil},
	{"rows", "use the rows in `LIST` of each file: 161-",
		func(o *dataset.Options) *string { return &o.Rows }, nil},
	{"where", "use the rows that pass `TEST`: is_train=1",
		func(o *dataset.Options) *string { return &o.Where }, nil},
	{"axes", "name the `AXES` of an array: h,w,time or trial,channel,time",
		func(o *dataset.Options) *string { return &o.Axes }, nil},
	{"shape", "record that a row is a picture of `HxW`",
		func(o *dataset.Options) *string { return &o.Shape }, nil},
	{"delimiter", "split a text table at `D`: comma, semicolon, tab, blank or a character",
		func(o *dataset.Options) *string { return &o.Delimiter }, []string{"comma", "semicolon", "tab", "blank"}},
	{"decimal", "read numbers with the decimal `MARK` point or comma",
		func(o *dataset.Options) *string { return &o.Decimal }, []string{"point", "comma"}},
	{"header", "say whether a text table has a header: `yes` or no",
		func(o *dataset.Options) *string { return &o.Header }, []string{"yes", "no"}},
	{"encoding", "read text tables in the encoding `NAME`, such as shift_jis or windows-1251",
		func(o *dataset.Options) *string { return &o.Encoding }, []string{"utf-8", "windows-1252", "windows-1251", "shift_jis", "gbk"}},
}

// withDataFlags adds the flags that name data.
func withDataFlags(flags ...cli.Flag) []cli.Flag {
	const group = "Naming data"
	for _, o := range dataOptions {
		flags = append(flags, withWords(&cli.StringFlag{Category: group, Name: o.name, Usage: o.usage}, o.words...))
	}
	return append(flags,
		&cli.GenericFlag{Category: group, Name: "missing", Value: new(textList),
			Usage: "read `V` as a missing value, like an empty cell, NA and NaN; may be repeated"},
		&cli.Float64Flag{Category: group, Name: "max-gap", DefaultText: "1.5",
			Usage: "with --time, let a step of up to `G` usual steps be no gap"},
		switchFlag(group, "degrees", "read the --angles as degrees, and not as radians"),
		switchFlag(group, "transpose", "read one sample from each column"),
		&cli.BoolFlag{Category: group, Name: "colour", Aliases: []string{"color"}, DisableDefaultText: true,
			Usage: "read PNG and JPEG pictures as red, green and blue, and not as grey"})
}

// data returns the named data, to be read as the flags say.
func (r *run) data(names []string) lento.Data {
	data := lento.Files(names...)
	data.Virtual = virtualFiles(r.ctx)
	for _, o := range dataOptions {
		*o.field(&data.Options) = r.String(o.name)
	}
	data.Transpose, data.Colour, data.Degrees = r.Bool("transpose"), r.Bool("colour"), r.Bool("degrees")
	data.Missing, data.MaxGap = strings.Join(r.texts("missing"), "\n"), r.Float64("max-gap")
	return data
}
