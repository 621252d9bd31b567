package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/klauspost/compress/gzip"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/frames"
	"github.com/lento/lento/dataset/internal/hdf5"
	"github.com/lento/lento/dataset/internal/idx"
	"github.com/lento/lento/dataset/internal/matlab"
	"github.com/lento/lento/dataset/internal/numpy"
	"github.com/lento/lento/dataset/internal/parquet"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/dataset/internal/text"
	"github.com/lento/lento/dataset/internal/xlsx"
	"github.com/lento/lento/internal/files/npy"
)

// file is an input whose format is known. One of arrays, variables and table is set.
type file struct {
	input
	// holdsKeys is set for a file of labels or the like. Its member may then be a column.
	holdsKeys bool
	snapshot  *store.Snapshot // nil unless it is a regular file
	isGzipped bool

	format    string
	arrays    []array.Array
	variables []array.Variable
	groups    map[string][]array.Variable // of an HDF5 file
	table     table.Table
}

const stdinName = "standard input"

// openFile recognises a file or folder.
func (s *Set) openFile(ctx context.Context, in input, holdsKeys bool) (*file, error) {
	f := &file{input: in, holdsKeys: holdsKeys}
	f.name = in.path
	if in.path == "-" {
		f.name = stdinName
	}
	err := ctx.Err()
	if err == nil {
		err = s.load(ctx, f, in.path)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err() // whatever a parser made of it
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return f, nil
}

// IsData reports whether a regular file holds data in any format that [Open] reads: arrays, pictures, or a table with
// some numbers. Models and statistics files are archives of arrays too.
func IsData(ctx context.Context, path string) bool {
	opt, _ := parseOptions(Options{Decimal: "point"}) // it is valid, and no decimal comma is then in doubt
	s := &Set{opt: opt}
	defer func() { _ = s.Close() }() // it holds only copies
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || path == "-" {
		return false
	}
	f, err := s.openFile(ctx, input{path: path}, false)
	if err != nil {
		return errors.Is(err, errWhichSheet) || errors.Is(err, hdf5.ErrNoLibrary)
	}
	t, isText := f.table.(*text.Table)
	return !isText || slices.ContainsFunc(t.Columns, func(c table.Column) bool { return c.Kind == table.Number || c.Kind == table.Counter })
}

func (s *Set) load(ctx context.Context, f *file, path string) error {
	if virtual := s.opt.virtualFile(path); virtual != nil {
		return s.recognise(ctx, f, store.ReaderAt(virtual, virtual.Size()))
	}
	blob, isDrained := s.drained[path]
	if isDrained {
		return s.recognise(ctx, f, blob)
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
		f.snapshot = store.NewSnapshot(path, info)
		s.files, s.snapshots = append(s.files, path), append(s.snapshots, f.snapshot)
		return s.recognise(ctx, f, f.snapshot.Blob())
	}
	if s.opt.Shard != "" {
		return s.errPipe()
	}
	if s.opt.Live && s.opt.Like != nil && !s.opt.Transpose && !f.holdsKeys {
		feed := store.NewFeed(open)
		s.feeds, open = append(s.feeds, feed), func() (io.ReadCloser, error) { return feed, nil }
		if f.table, err = s.follow(ctx, f, feed); f.table != nil || err != nil {
			return err
		}
	}
	if blob, err = s.spool.Drain(ctx, open); err != nil {
		return err
	}
	s.drained[path] = blob
	return s.recognise(ctx, f, blob)
}

func (s *Set) loadFolder(ctx context.Context, f *file, path string) error {
	folder, err := frames.List(ctx, path)
	if err != nil {
		return err
	}
	for _, picture := range folder.Frames {
		s.files = append(s.files, picture.Path)
	}
	if warning := folder.Warning(); warning != "" {
		s.warn("%s: %s, or the frames around them are taken for neighbours", f.name, warning)
	}
	f.table, err = frames.New(ctx, f.name, folder.Frames, s.opt.Colour)
	return err
}

// headBytes is enough to tell every format.
const headBytes = 1024

// recognise tells the format of a file by its first bytes, and has it described.
func (s *Set) recognise(ctx context.Context, f *file, blob store.Blob) error {
	head, err := blob.Head(ctx, headBytes)
	if err == nil && bytes.HasPrefix(head, []byte("\x1f\x8b")) {
		blob, f.isGzipped = store.Inflated(blob, -1, gzip.NewReader), true
		head, err = blob.Head(ctx, headBytes)
	}
	if err != nil {
		return err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	single := func(format string, read func(context.Context, store.Blob) (array.Array, error)) error {
		a, err := read(ctx, blob)
		f.format, f.arrays = format, []array.Array{a}
		return err
	}
	seeking := func(load func(context.Context, *file, store.Blob) error) error {
		seekable, err := s.spool.Seekable(ctx, blob)
		if err != nil {
			return err
		}
		return load(ctx, f, seekable)
	}
	switch {
	case len(head) == 0:
		return errors.New("it is empty")
	case npy.HoldsRecords(head):
		f.table, err = numpy.NewRecords(ctx, f.name, blob)
		return err
	case starts(npy.Magic):
		return single("NumPy", func(ctx context.Context, blob store.Blob) (array.Array, error) {
			return numpy.Array(ctx, blob, head)
		})
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return seeking(s.loadZip)
	case matlab.IsV73(head):
		f.format = "MATLAB"
		return s.loadHDF5(ctx, f, blob, matlab.V73Variables)
	case matlab.Is(head):
		return seeking(s.loadMAT)
	case hdf5.Is(head):
		err = s.loadHDF5(ctx, f, blob, hdf5.Variables)
		f.format, f.groups = "HDF5", byGroup(f.variables)
		return err
	case idx.Is(head):
		return single("IDX", idx.Array)
	case frames.Is(head):
		return seeking(s.loadPictures)
	case starts(parquet.Magic) && bytes.ContainsAny(head, "\x00\x15"): // a table's first name could be PAR1 too
		return seeking(loadParquet)
	case starts("# Created by Octave"):
		err = checkOctaveText(ctx, blob)
	default:
		err = foreignFormat(head)
	}
	if err != nil {
		return err
	}
	if f.snapshot != nil {
		f.snapshot.AllowGrowth()
	}
	f.table, err = text.Sniff(ctx, f.name, blob, s.textOptions(f))
	return err
}

func (s *Set) loadZip(ctx context.Context, f *file, blob store.Blob) error {
	variables, others, err := numpy.Variables(ctx, blob)
	switch {
	case err != nil:
		return err
	case variables != nil:
		f.format, f.variables = "NumPy", variables
		return nil
	case slices.Contains(others, xlsx.MainPart):
		return s.loadWorkbook(ctx, f, blob)
	}
	return foreignArchive(others)
}

func (s *Set) loadMAT(ctx context.Context, f *file, blob store.Blob) (err error) {
	f.format = "MATLAB"
	f.variables, err = matlab.Variables(ctx, blob, &s.spool)
	return err
}

// loadHDF5 lists a file through libhdf5, which needs a path.
func (s *Set) loadHDF5(ctx context.Context, f *file, blob store.Blob,
	list func(context.Context, string, *store.Spool) ([]array.Variable, error),
) error {
	path, err := f.path, hdf5.Load()
	switch {
	case err != nil && f.format == "MATLAB":
		return fmt.Errorf("it is a MAT-file of version 7.3, and %w; or, below 2 GB, save it again in MATLAB with "+
			"save('file.mat', '-v7')", err)
	case err != nil:
		return fmt.Errorf("it is an HDF5 file, and %w", err)
	case f.snapshot == nil || f.isGzipped:
		path, err = s.spool.Named(ctx, blob)
	}
	if err == nil {
		f.variables, err = list(ctx, path, &s.spool)
	}
	return err
}

func (s *Set) loadPictures(ctx context.Context, f *file, blob store.Blob) error {
	pictures, err := frames.Split(ctx, f.name, blob)
	if err == nil {
		f.table, err = frames.New(ctx, f.name, pictures, s.opt.Colour)
	}
	return err
}

func loadParquet(ctx context.Context, f *file, blob store.Blob) (err error) {
	var partitions []parquet.Partition
	if f.part != nil {
		partitions = f.part.Partitions
	}
	f.table, err = parquet.New(ctx, f.name, blob, partitions)
	return err
}
