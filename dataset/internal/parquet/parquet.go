// Package parquet reads a Parquet file as a table. A column of lists of one length becomes a column for each element.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/parallel"
)

// Magic begins and ends a Parquet file.
const Magic = "PAR1"

// ErrNoRows is the error for a file that has only a schema.
var ErrNoRows = errors.New("there are no rows of data")

var errDamaged = errors.New("the Parquet file is damaged or cut short")

// Table is a Parquet file.
type Table struct {
	table.Info
	blob    store.Blob
	origins []origin // for each column
}

// origin says where the values of a column come from.
type origin struct {
	leaf int // the stored column, or -1 for a partition
	decoder
	// levels is set for an element of a list: see [list].
	levels  []byte
	element int
	// constant is the value of a partition.
	constant string
}

// guard turns a panic, with which the library meets some damaged files, into an error.
func guard(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("%w (%v)", errDamaged, fault)
	}
}

// New describes a file, which must be seekable. Its partitions become its last columns. Errors do not name the file.
func New(ctx context.Context, name string, blob store.Blob, partitions []Partition) (t *Table, err error) {
	defer guard(&err)
	f, err := open(ctx, blob)
	if err != nil {
		return nil, err
	}
	defer f.stream.Close()
	t = &Table{Info: table.Info{Name: name, Format: "Parquet", Named: true, Rows: int(f.file.NumRows())}, blob: blob}
	if t.Rows < 1 || len(f.leaves) < 1 {
		return nil, ErrNoRows
	}
	if err := f.checkPages(ctx); err != nil {
		return nil, err
	}
	if err := t.addStored(f); err != nil {
		return nil, err
	}
	for _, p := range partitions {
		if !slices.ContainsFunc(t.Columns, func(c table.Column) bool { return c.Name == p.Name }) {
			t.add(table.Column{Name: p.Name, Kind: table.Text}, origin{leaf: -1, constant: p.Value})
		}
	}
	return t, nil
}

func (t *Table) add(c table.Column, from origin) {
	if from.half {
		c.Precision = table.Float16Digits
	} else if from.physical == pq.Float {
		c.Precision = table.Float32Digits
	}
	t.Columns, t.origins, t.Width = append(t.Columns, c), append(t.origins, from), t.Width+1
}

// sampleRows is how many rows decide what a column holds.
const sampleRows = 2000

// addStored adds the columns that the file holds. Their samples are read side by side, since each costs a whole page
// and often a dictionary.
func (t *Table) addStored(f *openFile) error {
	const atOnce = 32 // bounds the memory of the samples
	pandas := readFrame(f.file)
	for first := 0; first < len(f.leaves); first += atOnce {
		leaves := f.leaves[first:min(first+atOnce, len(f.leaves))]
		origins, samples, errs := make([]origin, len(leaves)), make([][]float64, len(leaves)), make([]error, len(leaves))
		parallel.Each(len(leaves), func(i int) {
			defer guard(&errs[i])
			origins[i] = origin{leaf: first + i, decoder: newDecoder(leaves[i], &pandas)}
			samples[i], errs[i] = t.sample(leaves[i], origins[i].decoder)
		})
		for i, leaf := range leaves {
			if errs[i] != nil {
				return errs[i]
			}
			if leaf.MaxRepetitionLevel() == 0 {
				t.addFlat(leaf, origins[i], samples[i], &pandas)
			} else if err := t.addList(leaf, origins[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// sample returns the first values of a column with one number a row, and nil for any other.
func (t *Table) sample(leaf *pq.Column, d decoder) ([]float64, error) {
	if d.kind != table.Number || leaf.MaxRepetitionLevel() > 0 {
		return nil, nil
	}
	c := newColumn(leaf, d, 0)
	defer c.close()
	values := make([]float64, min(sampleRows, t.Rows))
	return values, c.numbers(values)
}

// addFlat adds a column with one value a row. Its first values tell whether it is a counter, or perhaps empty.
func (t *Table) addFlat(leaf *pq.Column, from origin, values []float64, pandas *frame) {
	name, j := strings.Join(leaf.Path(), "."), t.Width
	t.add(table.Column{Name: name, Kind: from.kind}, from)
	if from.kind != table.Number {
		return
	}
	values = slices.DeleteFunc(values, math.IsNaN)
	switch {
	case len(values) == 0 && t.Rows <= sampleRows:
		t.Columns[j].Kind = table.Empty
	case pandas.isIndex(name), strings.HasPrefix(name, "__index_level_"):
		t.Columns[j].Kind = table.Counter
	case len(values) > 2:
		t.Classify(j, values)
	}
}

// addList adds a column for each element of a list, or else one that cannot be read.
func (t *Table) addList(leaf *pq.Column, from origin) (err error) {
	name := listName(leaf)
	if from.kind == table.Number && !isMap(leaf) {
		c := newColumn(leaf, from.decoder, 0)
		defer c.close()
		if from.levels, err = c.commonLevels(min(sampleRows, t.Rows)); err != nil {
			return err
		}
	}
	if t.Width+len(from.levels) > table.MaxColumns {
		return fmt.Errorf("it has more than the limit of %d columns", table.MaxColumns)
	}
	for k := range from.levels {
		from.element = k
		t.add(table.Column{Name: fmt.Sprintf("%s[%d]", name, k+1)}, from)
	}
	if from.levels == nil {
		t.add(table.Column{Name: leaf.Path()[0], Kind: table.Text}, from)
		t.Format = "Parquet, with lists that are not numbers of one length"
		t.Warnings = append(t.Warnings, fmt.Sprintf("%s: column %s %s", t.Name, table.Quote(name), unreadableLists))
	}
	return nil
}

const unreadableLists = "holds lists that differ in length or are not of numbers, and cannot be read"

// openFile is a file whose footer has been read.
type openFile struct {
	stream *store.Stream
	file   *pq.File
	leaves []*pq.Column
}

func open(ctx context.Context, blob store.Blob) (f *openFile, err error) {
	stream, err := blob.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			stream.Close()
		}
	}()
	defer guard(&err)
	// The library would allocate a footer of any length that the file claims.
	var end [8]byte
	if _, err := stream.At.ReadAt(end[:], blob.Size-int64(len(end))); err != nil || string(end[4:]) != Magic ||
		int64(binary.LittleEndian.Uint32(end[:])) > blob.Size {
		return nil, errDamaged
	}
	file, err := pq.OpenFile(stream.At, blob.Size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errDamaged, err)
	}
	return &openFile{stream: stream, file: file, leaves: leaves(file.Root())}, nil
}

func leaves(c *pq.Column) (found []*pq.Column) {
	if c.Leaf() {
		return []*pq.Column{c}
	}
	for _, child := range c.Columns() {
		found = append(found, leaves(child)...)
	}
	return found
}
