package numpy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
	"github.com/lento/lento/option"
)

// Records is a structured array as a table, with a column for each field.
type Records struct {
	table.Info
	layout npy.Records
	body   store.Blob
}

// NewRecords describes a .npy file that holds a structured array.
func NewRecords(ctx context.Context, name string, file store.Blob) (*Records, error) {
	s, err := file.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	layout, start, err := npy.ReadRecords(s)
	if err != nil {
		return nil, err
	}
	if layout.Count == 0 {
		return nil, errors.New("there are no rows of data")
	}
	whole, err := array.After(ndarray.Header{Type: ndarray.Type{Size: layout.Size}, Shape: []int{layout.Count}}, file, start)
	if err != nil {
		return nil, err
	}
	t := &Records{layout: layout, body: whole.Body}
	t.Info = table.Info{Name: name, Format: "NumPy records", Named: true, Rows: layout.Count, Width: len(layout.Fields)}
	for _, f := range layout.Fields {
		t.Columns = append(t.Columns, columnOf(f))
	}
	return t, t.classify(ctx)
}

func columnOf(f npy.Field) table.Column {
	c := table.Column{Name: f.Name}
	switch {
	case f.Type.Kind == ndarray.Time:
		c.Kind = table.Date
	case f.Type.IsText():
		c.Kind = table.Text
	case f.Type.Kind == ndarray.Float && f.Type.Size == 2:
		c.Precision = table.Float16Digits
	case f.Type.Kind == ndarray.Float && f.Type.Size == 4:
		c.Precision = table.Float32Digits
	}
	return c
}

// classify finds the columns of numbers that are counters or empty, by their first values.
func (t *Records) classify(ctx context.Context) error {
	const sampleRows, sampleBytes = 2000, 32 << 20
	numbers := slices.DeleteFunc(table.Iota(t.Width), func(j int) bool { return t.Columns[j].Kind != table.Number })
	r, err := t.open(ctx, table.Request{Numbers: numbers})
	if err != nil {
		return err
	}
	defer r.Close()
	var sample table.Chunk
	if err := r.read(&sample, min(sampleRows, t.Rows, max(sampleBytes/max(t.layout.Size, 8*t.Width), 1))); err != nil {
		return err
	}
	var values []float64
	for k, j := range numbers {
		values = values[:0]
		for i := range sample.Rows {
			if v := sample.Data[i*len(numbers)+k]; !math.IsNaN(v) {
				values = append(values, v)
			}
		}
		if len(values) == 0 && sample.Rows == t.Rows {
			t.Columns[j].Kind = table.Empty
		} else if len(values) > 2 {
			t.Classify(j, values)
		}
	}
	return nil
}

// Open implements table.Table.
func (t *Records) Open(ctx context.Context, req table.Request) (table.Reader, error) {
	if k := slices.IndexFunc(req.Numbers, func(j int) bool { return t.layout.Fields[j].Type.IsText() }); k >= 0 {
		return nil, option.Errorf("%s: %s holds no numbers; leave it out with {columns}", t.Name, t.Title(req.Numbers[k]))
	}
	r, err := t.open(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	return r, nil
}

func (t *Records) open(ctx context.Context, req table.Request) (*recordReader, error) {
	stream, err := t.body.Open(ctx)
	if err != nil {
		return nil, err
	}
	if err := stream.Skip(int64(req.From) * int64(t.layout.Size)); err != nil {
		stream.Close()
		return nil, store.Explain(err)
	}
	r := &recordReader{Records: t, req: req, stream: stream, next: req.From, interners: make([]table.Interner, len(req.Keys))}
	for _, j := range req.Numbers {
		f := t.layout.Fields[j]
		if last := len(r.runs) - 1; last >= 0 && r.runs[last].Type == f.Type && r.runs[last].end() == f.Offset {
			r.runs[last].count++
		} else {
			r.runs = append(r.runs, fieldRun{f, 1})
		}
	}
	return r, nil
}

// fieldRun is some adjacent fields of one type, which are decoded together.
type fieldRun struct {
	npy.Field // the first of them
	count     int
}

func (r fieldRun) end() int { return r.Offset + r.count*r.Type.Size }

type recordReader struct {
	*Records
	req    table.Request
	stream *store.Stream
	runs   []fieldRun // of the requested numbers
	next   int        // row

	raw, text []byte
	interners []table.Interner
}

func (r *recordReader) Close() { r.stream.Close() }

func (r *recordReader) Read(c *table.Chunk) error {
	if r.next >= r.Rows {
		return io.EOF
	}
	if err := r.read(c, min(table.ChunkRows(max(r.Width, r.layout.Size/8)), r.Rows-r.next)); err != nil {
		return fmt.Errorf("%s: %w", r.Name, err)
	}
	return nil
}

// read fills c with the next rows.
func (r *recordReader) read(c *table.Chunk, rows int) error {
	c.Reset(rows, &r.req)
	r.raw = table.Resize(r.raw, rows*r.layout.Size)
	if _, err := io.ReadFull(r.stream, r.raw); err != nil {
		return store.Explain(err)
	}
	numbers := c.Data
	for i := range rows {
		record := r.raw[i*r.layout.Size:]
		for _, run := range r.runs {
			copy(ndarray.Raw(numbers), record[run.Offset:run.end()])
			run.Type.Widen(numbers[:run.count])
			numbers = numbers[run.count:]
		}
		for k, j := range r.req.Keys {
			f := r.layout.Fields[j]
			r.text = f.Type.AppendText(r.text[:0], record[f.Offset:][:f.Type.Size])
			c.Keys[k][i] = r.interners[k].String(r.text)
		}
	}
	r.next += rows
	c.Done = float64(r.next) / float64(r.Rows)
	if r.next == r.Rows {
		return store.Explain(r.stream.Finish())
	}
	return nil
}
