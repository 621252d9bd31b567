package dataset

import (
	"context"
	"errors"
	"io"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
)

// readTable reads t into c and calls visit, again and again, until t ends or visit returns io.EOF.
func readTable(ctx context.Context, t table.Table, req table.Request, c *table.Chunk, visit func() error) error {
	r, err := t.Open(ctx, req)
	if err != nil {
		return err
	}
	defer r.Close()
	for err == nil {
		if err = r.Read(c); err == nil {
			err = visit()
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// transpose turns a table that has one sample a column. Its first new row is complete only at its last line, so its
// numbers are kept as an array. Text before them names the new columns.
func (s *Set) transpose(ctx context.Context, t table.Table) (table.Table, error) {
	info := t.Describe()
	var req table.Request
	for j := range info.Width {
		kind := info.Column(j).Kind
		switch isIndex := j == 0 && info.Named; {
		case req.Numbers != nil || kind == table.Number || kind == table.Counter && !isIndex:
			req.Numbers = append(req.Numbers, j)
		case kind == table.Text && req.Keys == nil:
			req.Keys = []int{j}
		}
	}
	var (
		c       table.Chunk
		columns []table.Column
	)
	body, err := s.spool.Keep(func(w io.Writer) error {
		return readTable(ctx, t, req, &c, func() error {
			for i := range c.Rows {
				columns = append(columns, table.Column{})
				if req.Keys != nil {
					columns[len(columns)-1].Name = c.Keys[0][i]
				}
			}
			_, err := w.Write(ndarray.Raw(c.Data))
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	a := array.Array{Body: body}
	a.Type, a.Shape = ndarray.Float64, []int{len(columns), len(req.Numbers)}
	turned, err := a.Table(info.Name, nil, true, &s.spool)
	if err != nil {
		return nil, err
	}
	to := turned.Describe()
	to.Format, to.Notes, to.Warnings = info.Format, info.Notes, info.Warnings
	to.Columns, to.Named = columns, req.Keys != nil
	return turned, nil
}
