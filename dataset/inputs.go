package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/frames"
	"github.com/lento/lento/dataset/internal/parquet"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/option"
)

// input is one of the names that were given to Open, or one file of a folder of Parquet files.
type input struct {
	name, path, member string
	portion            portion
	// part is set for a file of such a folder.
	part *parquet.Part
}

// splitName divides file.npz:NAME. A path that exists is taken whole, since it may itself hold a colon.
func splitName(name string) (path, member string, exists bool) {
	in, info := parseName(name)
	return in.path, in.member, info != nil || in.path == "-"
}

// parseName is splitName, and also describes the file or folder if there is one.
func parseName(name string) (input, fs.FileInfo) {
	for path := name; ; {
		if info, err := os.Stat(path); err == nil || path == "-" {
			return input{name: name, path: path, member: strings.TrimPrefix(name[len(path):], ":")}, info
		}
		colon := strings.LastIndexByte(path, ':')
		if colon < 1 {
			return input{name: name, path: name}, nil
		}
		path = path[:colon]
	}
}

// expand returns the input that a name stands for, or one for each file if it is a folder of Parquet files.
func expand(name string) ([]input, error) {
	whole, info := parseName(name)
	if whole.path == "-" || info == nil || !info.IsDir() || holdsPictures(whole.path) {
		return []input{whole}, nil
	}
	parts, err := parquet.List(whole.path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", whole.path, store.Explain(err))
	}
	if parts == nil {
		return []input{whole}, nil
	}
	inputs := make([]input, len(parts))
	for i, part := range parts {
		inputs[i] = input{name: part.Path, path: part.Path, member: whole.member, part: &part}
	}
	return inputs, nil
}

func holdsPictures(folder string) bool {
	entries, _ := os.ReadDir(folder) // the listing of its data reports a failure
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return frames.HasEnding(e.Name()) })
}

// withoutRepeats drops the data that was named before, since a fit would count its rows twice.
func (s *Set) withoutRepeats(inputs []input) (kept []input) {
	if s.opt.Like != nil || len(inputs) == 1 {
		return inputs
	}
	type data struct{ path, member string }
	seen := map[data]bool{}
	here, _ := os.Getwd() // without it, relative paths are still compared with each other
	for _, in := range inputs {
		key := data{filepath.Join(here, in.path), in.member}
		if filepath.IsAbs(in.path) {
			key.path = filepath.Clean(in.path)
		}
		if seen[key] {
			s.warn("%s is named more than once, and is read only once", in.name)
			continue
		}
		seen[key], kept = true, append(kept, in)
	}
	return kept
}

// addParts opens an input, and adds a part for each of its tables.
func (s *Set) addParts(ctx context.Context, in input) error {
	f, err := s.openFile(ctx, in, false)
	if in.part != nil && errors.Is(err, parquet.ErrNoRows) {
		return nil // Spark writes a file for each task, even one without rows
	}
	if err != nil {
		return err
	}
	first, t, picks := len(s.parts), f.table, []picked{{arrays: f.arrays}}
	switch {
	case f.variables != nil:
		picks, err = f.pickData(ctx)
	case f.member != "":
		err = option.Errorf("%s: it is no archive, so it has no array %s; see {columns}", f.name, table.Quote(f.member))
	case t != nil && s.opt.axes != nil:
		err = option.Errorf("%s: {axes} is for arrays; for a table see {transpose}, {sequence} and {shape}", f.name)
	case t != nil && s.opt.Transpose:
		t, err = s.transpose(ctx, t)
	}
	if err != nil {
		return err
	}
	if t != nil {
		s.parts = append(s.parts, &part{Info: t.Describe(), table: t, file: f})
	}
	for _, pick := range picks {
		for _, a := range pick.arrays {
			if s.isOneSample(a.Shape) && s.opt.Transpose {
				a.Shape = slices.Concat(a.Shape, []int{1})
			} else if s.isOneSample(a.Shape) {
				a.Shape = slices.Concat([]int{1}, a.Shape)
			}
			if t, err = a.Table(f.name, s.opt.axesFor(a.Shape), s.opt.Transpose, &s.spool); err != nil {
				return err
			}
			t.Describe().Format = f.format
			s.parts = append(s.parts, &part{Info: t.Describe(), table: t, file: f, siblings: pick.siblings})
		}
	}
	var sizes []int64
	for _, p := range s.parts[first:] {
		sizes = append(sizes, int64(s.opt.rows.count(p.Rows)))
	}
	for i, portion := range in.portion.divide(sizes) {
		s.parts[first+i].portion = portion
	}
	return nil
}

// isOneSample reports whether an array has the shape of one row of the model's data, so that it lacks the axis of samples.
func (s *Set) isOneSample(shape []int) bool {
	like := s.opt.Like
	if like == nil || like.Selected() == 1 || s.opt.axesFor(shape) != nil {
		return false
	}
	if len(shape) == 1 {
		return shape[0] == like.Width || shape[0] == like.Selected()
	}
	return !s.opt.Transpose && slices.Equal(shape, like.Shape) && shapeSize(shape[1:]) != like.Width
}

// checkUnchanged returns an error if a file is no longer what it was when the set was opened.
func (s *Set) checkUnchanged() error {
	for _, snapshot := range s.snapshots {
		if snapshot.HasChanged() {
			return fmt.Errorf("%s: %w", snapshot.Path, store.ErrChanged)
		}
	}
	return nil
}
