// Package parquet reads the flat columns of a Parquet file as a table.
package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

// Magic begins and ends a Parquet file.
const Magic = "PAR1"

var errDamaged = errors.New("the Parquet file is damaged or cut short")

// Table is a Parquet file.
type Table struct {
	table.Info
	blob store.Blob
}

// guard turns a panic, with which the library meets some damaged files, into an error.
func guard(err *error) {
	if fault := recover(); fault != nil {
		*err = fmt.Errorf("%w (%v)", errDamaged, fault)
	}
}

// New describes a file, which must be seekable. Its errors do not name the file.
func New(ctx context.Context, name string, blob store.Blob) (t *Table, err error) {
	defer guard(&err)
	t = &Table{Info: table.Info{Name: name, Format: "Parquet", Named: true}, blob: blob}
	r, err := t.open(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	if t.Rows, t.Width = int(r.file.NumRows()), len(r.leaves); t.Rows < 1 || t.Width < 1 {
		return nil, errors.New("there are no rows of data")
	}
	if err := r.checkPages(ctx); err != nil {
		return nil, err
	}
	for j, leaf := range r.leaves {
		c := table.Column{Name: strings.Join(leaf.Path(), "."), Kind: newDecoder(leaf).kind}
		if leaf.MaxRepetitionLevel() > 0 {
			c.Name, c.Kind = leaf.Path()[0], table.Text
			t.Warnings = append(t.Warnings, fmt.Sprintf("%s: column %s holds lists, which cannot be read; "+
				"save a column for each value", name, table.Quote(c.Name)))
		}
		if t.Columns = append(t.Columns, c); c.Kind == table.Number {
			if err := r.classify(j); err != nil {
				return nil, err
			}
		}
	}
	return t, nil
}

// classify tells by its first values whether column j is a counter, or perhaps empty.
func (r *reader) classify(j int) error {
	const sampleRows = 2000
	c := r.column(j)
	defer c.close()
	values := make([]float64, min(sampleRows, r.Rows))
	if err := c.numbers(values, 1, len(values)); err != nil {
		return err
	}
	values = slices.DeleteFunc(values, math.IsNaN)
	switch column := &r.Columns[j]; {
	case len(values) == 0 && r.Rows <= sampleRows:
		column.Kind = table.Empty
	case strings.HasPrefix(column.Name, "__index_level_"), table.IsCounter(column.Name, j == 0, values),
		j == 0 && len(values) > 2 && table.IsIndex(column.Name, values):
		column.Kind = table.Counter
	}
	return nil
}

type reader struct {
	*Table
	stream        *store.Stream
	file          *pq.File
	leaves        []*pq.Column
	req           table.Request
	numbers, keys []*column
	next          int // row
}

func (t *Table) open(ctx context.Context) (r *reader, err error) {
	stream, err := t.blob.Open(ctx)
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
	if _, err := stream.At.ReadAt(end[:], t.blob.Size-int64(len(end))); err != nil || string(end[4:]) != Magic ||
		int64(binary.LittleEndian.Uint32(end[:])) > t.blob.Size {
		return nil, errDamaged
	}
	file, err := pq.OpenFile(stream.At, t.blob.Size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", errDamaged, err)
	}
	return &reader{Table: t, stream: stream, file: file, leaves: leaves(file.Root())}, nil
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

// Open implements table.Table.
func (t *Table) Open(ctx context.Context, req table.Request) (table.Reader, error) {
	r, err := t.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	r.req, r.next = req, req.From
	for _, j := range req.Numbers {
		r.numbers = append(r.numbers, r.column(j))
	}
	for _, j := range req.Keys {
		r.keys = append(r.keys, r.column(j))
	}
	return r, nil
}

func (r *reader) Close() {
	for _, c := range slices.Concat(r.numbers, r.keys) {
		c.close()
	}
	r.stream.Close()
}

func (r *reader) Read(c *table.Chunk) error {
	if r.next == r.Rows {
		return io.EOF
	}
	c.Reset(min(table.ChunkRows(len(r.numbers)), r.Rows-r.next), &r.req)
	for k, column := range r.numbers {
		if err := column.numbers(c.Data[k:], len(r.numbers), c.Rows); err != nil {
			return fmt.Errorf("%s, %s: %w", r.Name, r.Title(r.req.Numbers[k]), err)
		}
	}
	for k, column := range r.keys {
		if err := column.texts(c.Keys[k]); err != nil {
			return fmt.Errorf("%s, %s: %w", r.Name, r.Title(r.req.Keys[k]), err)
		}
	}
	r.next += c.Rows
	c.Done = float64(r.next) / float64(r.Rows)
	return nil
}
