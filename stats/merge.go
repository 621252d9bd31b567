package stats

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/lento/lento/dataset"
	"github.com/lento/lento/moments"
	"github.com/lento/lento/option"
)

// MergeFiles is [Merge] for saved statistics. It checks all their descriptions first, and then holds the arrays of one at
// a time. progress, if set, is told the share that is done.
func MergeFiles(ctx context.Context, paths []string, progress func(done float64)) (*File, error) {
	var all []input
	for _, path := range paths {
		meta, err := ReadMeta(path)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		all = append(all, input{meta.file(path), meta.Map})
		if n := len(all); n > 1 && reflect.DeepEqual(all[0].Data, meta.Data) {
			all[n-1].Data = all[0].Data // thousands of wide tables would otherwise each keep their names
		}
	}
	done := 0
	return merge(all, func(described input) (*File, error) {
		f, err := Load(described.Name)
		if err == nil && (!reflect.DeepEqual(f.Shares, described.Shares) || digest(f.Map) != described.digest) {
			err = fmt.Errorf("%s: %w", f.Name, moments.ErrChanged)
		}
		done++
		if progress != nil {
			progress(float64(done) / float64(len(paths)))
		}
		return f, cmp.Or(err, ctx.Err())
	})
}

// Merge returns the statistics of all the files' rows, the same to the last bit in any order. It refuses files of other
// options, columns or maps, and rows that two of them hold. Classes are matched by label, and numbers by their value.
func Merge(files ...*File) (*File, error) {
	var all []input
	for i, f := range files {
		named := *f
		named.Name = cmp.Or(f.Name, fmt.Sprintf("file %d", i+1))
		all = append(all, input{&named, digest(f.Map)})
	}
	return merge(all, func(in input) (*File, error) {
		f := *in.File
		f.Sums.Records = slices.Clone(f.Sums.Records)
		for i := range f.Sums.Records {
			for _, a := range members {
				*a.of(&f.Sums.Records[i]) = slices.Clone(*a.of(&f.Sums.Records[i]))
			}
		}
		return &f, nil
	})
}

// input is a file that may lack its arrays so far, and the digest of its map.
type input struct {
	*File
	digest string
}

// merge may change what load returns.
func merge(all []input, load func(input) (*File, error)) (*File, error) {
	if err := checkAll(all); err != nil {
		return nil, err
	}
	name := all[0].Name
	if len(all) > 1 {
		name = fmt.Sprintf("%s with %d more", name, len(all)-1)
	}
	slices.SortFunc(all, func(a, b input) int { return slices.CompareFunc(a.Shares, b.Shares, compareShares) })
	var files moments.Files // merged once, since there may be thousands
	out := *all[0].File
	out.Name, out.Shares, out.Warnings, out.Sums = name, nil, nil, moments.Sums{}
	for _, in := range all {
		f, err := load(in)
		if err != nil {
			return nil, err
		}
		have, got := out.Sums.Records, f.Sums.Records
		if len(have) > 0 && len(got) > 0 && (have[0].Weights == nil) != (got[0].Weights == nil) {
			return nil, fmt.Errorf("%s cannot be merged with the others, since only some of the rows have weights", f.name())
		}
		if len(have) > 0 && len(got) > 0 && !alike(out.Sums, f.Sums) {
			return nil, f.Damaged(errors.New("its moments are not of the size of the other files'"))
		}
		files.Paired, files.Unpaired = append(files.Paired, f.Sums.Paired...), append(files.Unpaired, f.Sums.Unpaired...)
		f.Sums.Files = moments.Files{}
		out.Sums.Merge(f.Sums)
		if out.Sums.Rows > mostRows {
			return nil, f.Damaged(errors.New("its counts are impossible"))
		}
		out.Map, out.Shares = f.Map, append(out.Shares, f.Shares...)
		if out.Data != nil && f.Data != nil && out.Data.HasOtherStep(f.Data) {
			f.Warnings = append(f.Warnings, "the time steps of the statistics differ; the methods assume one step, so resample the files to it")
		}
		if out.Data == nil || f.Data != nil && out.Data.Names == nil && f.Data.Names != nil {
			out.Data = f.Data
		}
		for _, warning := range f.Warnings {
			if !slices.Contains(out.Warnings, warning) {
				out.Warnings = append(out.Warnings, warning)
			}
		}
	}
	out.Sums.Merge(moments.Sums{Files: files})
	slices.SortFunc(out.Shares, compareShares)
	return &out, complete(out.Sums)
}

func alike(a, b moments.Sums) bool {
	x, y := a.Records[0], b.Records[0]
	return len(x.Origin) == len(y.Origin) && len(x.Change) == len(y.Change) && (a.Labels == nil) == (b.Labels == nil) &&
		(a.Labels != nil || len(a.Records) == len(b.Records))
}

// checkAll holds each file against one of each way of reading that has come before, and against all rows so far.
func checkAll(all []input) error {
	if len(all) == 0 {
		return errors.New("there are no statistics to merge")
	}
	rows := rowIndex{}
	var distinct []input
	for _, in := range all {
		if in.IsMap() {
			return in.Expect(Finishing, in.Rounds)
		}
		for _, earlier := range distinct {
			if err := earlier.compatible(in); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(distinct, func(earlier input) bool { return reflect.DeepEqual(earlier.Data, in.Data) }) {
			distinct = append(distinct, in)
		}
		if err := rows.enter(in.File); err != nil {
			return err
		}
	}
	return nil
}

func (a input) compatible(b input) error {
	both := a.Name + " and " + b.Name
	flag, inA, inB := difference(a.Options, b.Options)
	switch how := mismatch(a.Data, b.Data); {
	case a.Method != b.Method:
		return fmt.Errorf("%s were made for different methods, %s and %s", both, a.Method, b.Method)
	case a.Columns != b.Columns:
		return option.Errorf("%s have different columns: %d and %d of them; see {columns}", both, a.Columns, b.Columns)
	case how != nil:
		return fmt.Errorf("%s have %w", both, how)
	case flag != "":
		return fmt.Errorf("%s were made with different options: %s is %s in one and %s in the other", both, flag, inA, inB)
	case a.keyedOtherwise(b):
		return option.Errorf("%s are of the same data, with different options: their {labels}, {sequence} or {time}", both)
	case a.Round != b.Round || a.Rounds != b.Rounds:
		return fmt.Errorf("%s are of different rounds, %d and %d", both, a.Round, b.Round)
	case a.digest != b.digest:
		return option.Errorf("%s were gathered under different maps of the input, and shares need the same one; gather each with "+
			"'lento stats %s DATA {round} 1', make one map of all with 'lento stats map STATS... -o MAP', and gather each again "+
			"with 'lento stats %[2]s DATA {map} MAP'", both, a.Method)
	}
	return nil
}

// keyedOtherwise reports whether two files are of one set of data, and take its labels or sequences from different places.
func (a input) keyedOtherwise(b input) bool {
	x, y := a.Data, b.Data
	another := func(s Share) bool { return s.Set != a.Shares[0].Set }
	if x == nil || y == nil || slices.ContainsFunc(a.Shares, another) || slices.ContainsFunc(b.Shares, another) {
		return false
	}
	return x.Sequence != y.Sequence || x.Time != y.Time || x.Labels != y.Labels && x.Labels.Name != "" && y.Labels.Name != ""
}

// mismatch says how the rows of two layouts differ in meaning, if both are known and they do.
func mismatch(a, b *dataset.Layout) error {
	if a == nil || b == nil {
		return nil
	} else if a.Selected() != b.Selected() {
		return option.Errorf("different columns: %d and %d of them; see {columns}", a.Selected(), b.Selected())
	}
	named := a.Names != nil && b.Names != nil
	column := func(l *dataset.Layout, i int) string {
		if named {
			return strconv.Quote(l.Names[i])
		} else if l.Columns != nil {
			i = l.Columns[i] - 1
		}
		return "column " + strconv.Itoa(i+1)
	}
	for i := 0; i < a.Selected() && (named || a.Width == b.Width || a.Columns != nil && b.Columns != nil); i++ {
		if x, y := column(a, i), column(b, i); x != y {
			return option.Errorf("different columns: input %d is %s in one and %s in the other; see {columns}", i+1, x, y)
		}
	}
	switch {
	case a.Shape != nil && b.Shape != nil && !slices.Equal(a.Shape, b.Shape):
		return option.Errorf("different columns: rows of the shapes %v and %v; see {axes}", a.Shape, b.Shape)
	case otherColumn(a, b, a.Labels, b.Labels):
		return option.Errorf("different options: {labels} is %s in one and %s in the other", keyText(a.Labels), keyText(b.Labels))
	case !a.HasMissingValues(b.MissingValues()):
		return option.Errorf("different options: {missing} is %q in one and %q in the other",
			strings.Join(a.MissingValues(), " and "), strings.Join(b.MissingValues(), " and "))
	case !slices.Equal(a.Angles, b.Angles) || a.Degrees != b.Degrees:
		return option.Errorf("different options: their {angles} or {degrees}")
	case a.Weighting != b.Weighting || otherColumn(a, b, a.Weights, b.Weights):
		return option.Errorf("different options: their {row-weights} or {log-weights}")
	case a.MaxGap != b.MaxGap:
		return option.Errorf("different options: their {max-gap}")
	case a.Target != b.Target || !slices.Equal(a.ClassValues, b.ClassValues):
		return option.Errorf("different options: their {class-values} or their {target}")
	}
	return nil
}

// otherColumn reports whether the keys x of a and y of b are both columns, and not the same one.
func otherColumn(a, b *dataset.Layout, x, y dataset.Key) bool {
	if x.Column == 0 || y.Column == 0 {
		return false
	} else if x.Name != "" && y.Name != "" {
		return x.Name != y.Name
	}
	return a.Width == b.Width && x.Column != y.Column
}

func keyText(k dataset.Key) string { return cmp.Or(k.Name, strconv.Itoa(k.Column)) }
