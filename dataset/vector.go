package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/base/plural"
	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/option"
)

// vector is keys that lie apart from the data, in another array or file. It may serve several parts in turn.
type vector struct {
	name    string
	table   table.Table
	columns []int // one, unless the keys lie along a row
	length  int
	// perSequence is set if it has a key for each trial or part, and not for each row.
	perSequence bool
}

// memberVector returns the named array of p's archive, or nil if there is none. Beside a field of a struct or a
// member of a group, the others need no prefix.
func (s *Set) memberVector(ctx context.Context, p *part, name string) (*vector, error) {
	isField := func(v array.Variable) bool { return isInner(v, name) }
	if i := slices.IndexFunc(p.siblings, isField); i >= 0 {
		name = p.siblings[i].Name
	}
	id := fmt.Sprintf("%p:%s", p.file, name)
	if v := s.vectors[id]; v != nil {
		return v, nil
	}
	member, _, err := lookup(ctx, p.file.variables, name)
	if member != nil {
		s.vectors[id], err = s.vectorOf(ctx, p.file, name)
	}
	return s.vectors[id], err
}

// openVector opens data that is named by a flag.
func (s *Set) openVector(ctx context.Context, name string) (*vector, error) {
	if v := s.vectors[name]; v != nil {
		return v, nil
	}
	path, member, _ := splitName(name)
	f, err := s.openFile(ctx, input{path: path, member: member}, true)
	if err == nil {
		s.vectors[name], err = s.vectorOf(ctx, f, f.member)
	}
	return s.vectors[name], err
}

// chooseVector returns y, or else the only variable, or nil.
func chooseVector(variables []array.Variable) *array.Variable {
	if i := slices.IndexFunc(variables, func(v array.Variable) bool { return v.Name == "y" }); i >= 0 {
		return &variables[i]
	}
	if len(variables) == 1 {
		return &variables[0]
	}
	return nil
}

func (s *Set) vectorOf(ctx context.Context, f *file, member string) (v *vector, err error) {
	if f.table != nil {
		return tableVector(ctx, f.table, member)
	}
	arrays := f.arrays
	if f.variables != nil {
		pick, err := f.pick(ctx, member, chooseVector, true)
		if err != nil {
			return nil, err
		}
		arrays = pick.arrays
	}
	a := arrays[0]
	if len(arrays) > 1 {
		return nil, fmt.Errorf("%s:%s: it holds %d arrays where one vector is needed", f.name, member, len(arrays))
	}
	if !array.IsVector(a.Shape) {
		return nil, fmt.Errorf("%s%s: it is %s where a vector is needed", f.name, a.Name, ndarray.FormatShape(a.Shape))
	}
	t, err := a.Flat().Table(f.name, nil, false, &s.spool)
	if err != nil {
		return nil, err
	}
	return &vector{name: t.Describe().Name, table: t, columns: []int{0}, length: a.Len()}, nil
}

// tableVector takes the named column of a table, its only one besides counters, or its only row.
func tableVector(ctx context.Context, t table.Table, column string) (*vector, error) {
	info := t.Describe()
	v := &vector{name: info.Name, table: t, columns: table.Iota(info.Width)}
	var c table.Chunk
	err := readTable(ctx, t, table.Request{}, &c, func() error {
		v.length += c.Rows
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case column != "":
		v.columns = []int{findColumn(info, column)}
	case v.length == 1:
		v.length = info.Width
		return v, nil
	case info.Width > 1:
		v.columns = slices.DeleteFunc(v.columns, func(j int) bool { return info.Column(j).Kind == table.Counter })
	}
	if len(v.columns) != 1 || v.columns[0] < 0 {
		return nil, fmt.Errorf("%s: say which column to read, as in %[1]s:NAME; %s", v.name, listColumns(info))
	}
	return v, nil
}

// alignVectors decides whether each vector has a key for each row or for each sequence, where the counts are known.
func (s *Set) alignVectors() error {
	type totals struct {
		rows, sequences int
		unknown         bool
	}
	for r := range roles {
		served := map[*vector]totals{}
		for _, p := range s.parts {
			t := served[p.keys[r].vector]
			t.rows, t.sequences, t.unknown = t.rows+p.Rows, t.sequences+1, t.unknown || p.Rows == 0
			if p.Steps > 0 {
				t.sequences += p.Rows/p.Steps - 1
			}
			served[p.keys[r].vector] = t
		}
		for _, p := range s.parts {
			v := p.keys[r].vector
			switch t := served[v]; {
			case v == nil || !t.unknown && v.length == t.rows:
			case v.length == t.sequences && t.sequences > 1:
				v.perSequence = true
			case !t.unknown:
				format, hint := r.marked()+": %s has %s, but %s has %s%s", v.headerHint(t.rows)
				if hint == "" {
					format += "; see {transpose} and {axes}"
				}
				return option.Errorf(format, v.name, plural.Count(v.length, "value"), s.dataName(v, r), plural.Count(t.rows, "row"), hint)
			}
		}
	}
	return nil
}

// headerHint gives the remedy if a header that was taken for a key would explain why v does not fit so many rows.
func (v *vector) headerHint(rows int) string {
	if info := v.table.Describe(); v.length != rows+1 || info.Columns == nil || info.Named {
		return ""
	}
	return fmt.Sprintf("; if its first line is a header, give that name, as in %s:0", v.name)
}

// dataName names what v serves.
func (s *Set) dataName(v *vector, r role) string {
	served := slices.DeleteFunc(slices.Clone(s.parts), func(p *part) bool { return p.keys[r].vector != v })
	if len(served) == 1 {
		return served[0].Name
	}
	return "the data"
}

// cursor reads a vector in step with the data.
type cursor struct {
	*vector
	reader table.Reader
	chunk  table.Chunk
	ready  []string // read, but not yet taken
	taken  int
	last   string
}

// open returns a cursor that stands before the given key, or at least not after it.
func (v *vector) open(ctx context.Context, from int) (*cursor, error) {
	if len(v.columns) > 1 || from >= v.length {
		from = 0
	}
	r, err := v.table.Open(ctx, table.Request{Keys: v.columns, From: from})
	if err != nil {
		return nil, err
	}
	return &cursor{vector: v, reader: r, taken: from}, nil
}

// skipTo takes the keys before the given one.
func (c *cursor) skipTo(key int) error {
	for passed := make([]string, min(max(key-c.taken, 0), 1<<10)); c.taken < key; {
		keys := passed[:min(len(passed), key-c.taken)]
		if err := c.take(keys); err != nil {
			return err
		}
	}
	return nil
}

// take fills dst with the next keys. It returns io.EOF if there are too few.
func (c *cursor) take(dst []string) error {
	for len(dst) > 0 {
		if len(c.ready) == 0 {
			if err := c.reader.Read(&c.chunk); err != nil {
				return err
			}
			c.ready = c.chunk.Keys[0]
			if len(c.columns) > 1 {
				c.ready = slices.Concat(c.chunk.Keys...)
			}
		}
		n := copy(dst, c.ready)
		dst, c.ready, c.taken = dst[n:], c.ready[n:], c.taken+n
	}
	return nil
}

// fill gives the keys of p's rows from the given one on.
func (c *cursor) fill(dst []string, p *part, row int) (err error) {
	if !c.perSequence {
		err = c.take(dst)
	}
	for i := 0; i < len(dst) && c.perSequence && err == nil; i++ {
		if row+i == p.request.From || p.Steps > 0 && (row+i)%p.Steps == 0 {
			err = c.take(dst[i : i+1])
			c.last = dst[i]
		}
		dst[i] = c.last
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s has %s, fewer than the data has rows: they run out in %s", c.name,
			plural.Count(c.length, "value"), p.Name)
	}
	return err
}

// head returns the first keys of v, at most n.
func (v *vector) head(ctx context.Context, n int) ([]string, error) {
	c, err := v.open(ctx, 0)
	if err != nil {
		return nil, err
	}
	defer c.reader.Close()
	keys := make([]string, min(n, v.length))
	return keys, c.take(keys)
}

func (s *Set) readClassValues(ctx context.Context) error {
	name := s.opt.ClassValues
	if name == "" {
		return nil
	}
	v, err := s.memberVector(ctx, s.parts[0], name)
	if v == nil && err == nil {
		v, err = s.openVector(ctx, name)
	}
	if err != nil {
		return err
	}
	keys, err := v.head(ctx, v.length)
	if err != nil {
		return err
	}
	s.layout.ClassValues = make([]float64, len(keys))
	for i, key := range keys {
		value := keyNumber(key)
		if math.IsNaN(value) || math.IsInf(value, 0) {
			return option.Errorf("%s, value %d: {class-values} needs finite numbers, not %s", v.name, i+1, table.Quote(key))
		}
		s.layout.ClassValues[i] = value
	}
	return nil
}
