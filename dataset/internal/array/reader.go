package array

import (
	"fmt"
	"io"

	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/dataset/internal/table"
)

type reader struct {
	*view
	req    table.Request
	whole  bool          // every column is wanted, in order
	stream *store.Stream // nil if the array is read in boxes
	tiles  *tiler        // nil if the rows are stored in order
	next   int           // row

	rows      []float64
	raw, text []byte
	interners []table.Interner
}

func (r *reader) Close() {
	if r.stream != nil {
		r.stream.Close()
	}
}

func (r *reader) Read(c *table.Chunk) error {
	if r.next == r.Rows {
		return io.EOF
	}
	c.Reset(min(table.ChunkRows(max(r.Width, r.array.Type.Size/8)), r.Rows-r.next), &r.req)
	read := r.readNumbers
	if r.Width == 1 && len(r.req.Numbers) == 0 && r.tiles == nil {
		read = r.readKeys
	}
	err := read(c)
	r.next += c.Rows
	c.Done = float64(r.next) / float64(r.Rows)
	if err == nil && r.next == r.Rows && r.tiles == nil {
		err = r.stream.Finish()
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.Name, store.Explain(err))
	}
	return nil
}

// readKeys reads a vector as text. It keeps all the digits of a 64-bit integer, which a float64 would not.
func (r *reader) readKeys(c *table.Chunk) error {
	t := r.array.Type
	r.raw = table.Resize(r.raw, c.Rows*t.Size)
	if _, err := io.ReadFull(r.stream, r.raw); err != nil {
		return err
	}
	for k, keys := range c.Keys {
		for i := range keys {
			element := r.raw[i*t.Size : (i+1)*t.Size]
			if i > 0 && string(element) == string(r.raw[(i-1)*t.Size:i*t.Size]) { // keys tend to come in runs
				keys[i] = keys[i-1]
				continue
			}
			r.text = t.AppendText(r.text[:0], element)
			keys[i] = r.interners[k].String(r.text)
		}
	}
	return nil
}

func (r *reader) readNumbers(c *table.Chunk) (err error) {
	rows := c.Data
	if !r.whole {
		r.rows = table.Resize(r.rows, c.Rows*r.Width)
		rows = r.rows
	}
	if r.tiles == nil {
		err = r.array.Type.Read(rows, r.stream)
	} else {
		err = r.tiles.read(rows, r.next)
	}
	if err != nil {
		return err
	}
	for i := 0; i < c.Rows && !r.whole; i++ {
		from, to := rows[i*r.Width:], c.Data[i*len(r.req.Numbers):]
		for k, j := range r.req.Numbers {
			to[k] = from[j]
		}
	}
	for k, j := range r.req.Keys {
		for i := range c.Rows {
			r.text = r.array.Type.AppendNumber(r.text[:0], rows[i*r.Width+j])
			c.Keys[k][i] = r.interners[k].String(r.text)
		}
	}
	return nil
}
