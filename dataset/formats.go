package dataset

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/frames"
	"github.com/lento/lento/dataset/internal/idx"
	"github.com/lento/lento/dataset/internal/matlab"
	"github.com/lento/lento/dataset/internal/numpy"
	"github.com/lento/lento/dataset/internal/parquet"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/dataset/internal/text"
	"github.com/lento/lento/internal/files/npy"
)

// file is an input whose format is known. One of arrays, variables and table is set.
type file struct {
	name      string
	path      string
	format    string
	arrays    []array.Array
	variables []array.Variable
	table     table.Table
}

const stdinName = "standard input"

// splitName divides file.npz:NAME. A path that exists is taken whole, since it may itself hold a colon.
func splitName(name string) (path, member string, exists bool) {
	for path = name; ; {
		if _, err := os.Stat(path); err == nil || path == "-" {
			return path, strings.TrimPrefix(name[len(path):], ":"), true
		}
		colon := strings.LastIndexByte(path, ':')
		if colon < 1 {
			return name, "", false
		}
		path = path[:colon]
	}
}

// openFile recognises the file or folder at path. If it holds labels or the like, keys is the column that is asked
// for, which may be empty.
func (s *Set) openFile(ctx context.Context, path string, keys *string) (*file, error) {
	f := &file{name: path, path: path}
	if path == "-" {
		f.name = stdinName
	}
	err := ctx.Err()
	if err == nil {
		err = s.load(ctx, f, path, keys)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err() // whatever a parser made of it
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return f, nil
}

func (s *Set) load(ctx context.Context, f *file, path string, keys *string) error {
	blob, isDrained := s.drained[path]
	if isDrained {
		return s.recognise(ctx, f, blob, keys)
	}
	open := func() (io.ReadCloser, error) { return os.Open(path) }
	info, err := os.Stat(path)
	switch {
	case path == "-" && s.opt.Stdin != nil:
		open = func() (io.ReadCloser, error) { return io.NopCloser(s.opt.Stdin), nil }
	case path == "-":
		open = func() (io.ReadCloser, error) { return io.NopCloser(os.Stdin), nil }
		if info, err := os.Stdin.Stat(); err == nil && info.Mode().IsRegular() {
			s.files = append(s.files, "/dev/stdin") // so that a redirected file is not overwritten
		}
	case err != nil:
		return store.Explain(err)
	case info.IsDir():
		return s.loadFolder(ctx, f, path)
	case info.Mode().IsRegular():
		s.files = append(s.files, path)
		return s.recognise(ctx, f, store.File(path, info), keys)
	}
	if s.opt.Shard != "" {
		return s.errPipe()
	}
	if s.opt.Live && s.opt.Like != nil && !s.opt.Transpose && keys == nil {
		feed := store.NewFeed(open)
		s.feeds, open = append(s.feeds, feed), func() (io.ReadCloser, error) { return feed, nil }
		if f.table, err = s.follow(ctx, f.name, feed); f.table != nil || err != nil {
			return err
		}
	}
	if blob, err = s.spool.Drain(ctx, open); err != nil {
		return err
	}
	s.drained[path] = blob
	return s.recognise(ctx, f, blob, keys)
}

func (s *Set) loadFolder(ctx context.Context, f *file, path string) error {
	pictures, err := frames.List(ctx, path)
	if err != nil {
		return err
	}
	for _, picture := range pictures {
		s.files = append(s.files, picture.Path)
	}
	f.table, err = frames.New(ctx, f.name, pictures, s.opt.Colour)
	return err
}

// headBytes is enough to tell every format.
const headBytes = 1024

func (s *Set) recognise(ctx context.Context, f *file, blob store.Blob, keys *string) error {
	head, err := blob.Head(ctx, headBytes)
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	if err == nil && starts("\x1f\x8b") {
		blob = store.Inflated(blob, -1, gzip.NewReader)
		head, err = blob.Head(ctx, headBytes)
	}
	if err != nil {
		return err
	}
	single := func(format string, read func(context.Context, store.Blob) (array.Array, error)) error {
		a, err := read(ctx, blob)
		f.format, f.arrays = format, []array.Array{a}
		return err
	}
	archive := func(format string, list func(context.Context, store.Blob) ([]array.Variable, error)) (err error) {
		if blob, err = s.spool.Seekable(ctx, blob); err == nil {
			f.format = format
			f.variables, err = list(ctx, blob)
		}
		return err
	}
	switch {
	case len(head) == 0:
		return errors.New("it is empty")
	case starts(npy.Magic):
		return single("NumPy", numpy.Array)
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return archive("NumPy", numpy.Variables)
	case matlab.Is(head):
		return archive("MATLAB", func(ctx context.Context, blob store.Blob) ([]array.Variable, error) {
			return matlab.Variables(ctx, blob, &s.spool)
		})
	case idx.Is(head):
		return single("IDX", idx.Array)
	case frames.Is(head):
		f.table, err = frames.New(ctx, f.name, []frames.Frame{{Path: f.name, Blob: blob}}, s.opt.Colour)
		return err
	case starts(parquet.Magic) && bytes.ContainsAny(head, "\x00\x15"): // a table's first name could be PAR1 too
		if blob, err = s.spool.Seekable(ctx, blob); err == nil {
			f.table, err = parquet.New(ctx, f.name, blob)
		}
		return err
	case starts("MATLAB 5.0 MAT"), starts("MATLAB 7.3 MAT"):
		return errors.New("the MAT-file's header is damaged or cut short")
	case starts("Octave-1-"):
		return errOctave
	case starts("# Created by Octave"):
		if err := checkOctaveText(ctx, blob); err != nil {
			return err
		}
	case starts("\x89HDF"):
		return errors.New("HDF5 files cannot be read; save the array as .npy, or from MATLAB or Octave with -v7")
	case starts("\xd0\xcf\x11\xe0"):
		return errors.New("it is a workbook; save it as CSV")
	case slices.ContainsFunc([]string{"\x1f\x8b", "BZh91AY", "\xfd7zXZ", "\x28\xb5\x2f\xfd"}, starts):
		return errors.New("it is compressed with something other than one round of gzip; unpack it")
	}
	opt := s.textOptions()
	if keys != nil {
		opt = text.Options{Keys: true, KeyName: *keys}
	}
	f.table, err = text.Sniff(ctx, f.name, blob, opt)
	return err
}

func (s *Set) textOptions() text.Options {
	opt := text.Options{Delimiter: s.opt.delimiter, Decimal: s.opt.decimal, Header: s.opt.Header}
	if math.IsNaN(s.opt.code) {
		opt.Missing = s.opt.Missing // a number is compared by its value, and for every format alike
	}
	return opt
}
