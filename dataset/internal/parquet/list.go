package parquet

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"

	"github.com/lento/lento/dataset/internal/table"
)

// listName returns the path of a column of lists without the levels that only the format has.
func listName(leaf *pq.Column) string {
	path := leaf.Path()
	inner := slices.DeleteFunc(slices.Clone(path[1:]), func(level string) bool {
		return slices.Contains([]string{"list", "element", "item", "array", "array_element", "bag"}, level)
	})
	return strings.Join(append([]string{path[0]}, inner...), ".")
}

// isMap reports whether a repeated column is part of a map, whose values have no fixed places.
func isMap(leaf *pq.Column) bool {
	return slices.Contains(leaf.Path(), "key_value") || slices.Contains(leaf.Path(), "map")
}

// list is the values of one row, and the repetition level of each. Lists of the same shape have the same levels.
type list struct {
	values []float64
	levels []byte
}

// isAbsent holds for a list that is null or empty.
func (l *list) isAbsent() bool { return len(l.values) == 1 && math.IsNaN(l.values[0]) }

// readList reads the next row of a column of lists, nested or not, into c.list.
func (c *column) readList() error {
	defer func() { c.row++ }() // until then it is the row to seek
	l := &c.list
	l.values, l.levels = l.values[:0], l.levels[:0]
	for len(l.values) <= table.MaxColumns {
		if len(c.unread) == 0 {
			var err error
			c.unread, err = c.next(len(c.buffer))
			if errors.Is(err, errNoMore) && len(l.values) > 0 {
				return nil
			}
			if err != nil {
				return err
			}
		}
		v := c.unread[0]
		if v.RepetitionLevel() == 0 && len(l.values) > 0 {
			return nil // it begins the next row
		}
		l.values, l.levels = append(l.values, c.number(v)), append(l.levels, byte(v.RepetitionLevel()))
		c.unread = c.unread[1:]
	}
	return fmt.Errorf("the list in row %d has more than the limit of %d values", c.row+1, table.MaxColumns)
}

// commonLevels returns the repetition levels that the first lists share. It returns nil if they differ, or are all absent.
func (c *column) commonLevels(rows int) (levels []byte, err error) {
	const enoughValues = 1 << 16
	for values := 0; c.row < rows && (values < enoughValues || levels == nil); values += len(c.list.values) {
		switch err := c.readList(); {
		case err != nil:
			return nil, err
		case c.list.isAbsent():
		case levels == nil:
			levels = slices.Clone(c.list.levels)
		case !slices.Equal(levels, c.list.levels):
			return nil, nil
		}
	}
	return levels, nil
}

// listUse is what a reader takes from a column of lists.
type listUse struct {
	*column
	levels        []byte
	numbers, keys []move
}

// move takes the value at one place of a list to a place among the requested numbers or keys.
type move struct{ from, to int }

// read fills the cells of chunk that come from the lists. A row of it has width numbers.
func (u *listUse) read(chunk *table.Chunk, width int) (err error) {
	defer guard(&err)
	for i := range chunk.Rows {
		if err := u.readList(); err != nil {
			return err
		}
		values := u.list.values
		if u.list.isAbsent() {
			values = slices.Repeat(values, len(u.levels))
		} else if !slices.Equal(u.list.levels, u.levels) {
			return fmt.Errorf("the list in row %d has %d values and not %d, or another shape than those before it; "+
				"save lists of one length, or one row for each step", u.row, len(values), len(u.levels))
		}
		for _, m := range u.numbers {
			chunk.Data[i*width+m.to] = values[m.from]
		}
		for _, m := range u.keys {
			u.text = u.numberType().AppendNumber(u.text[:0], values[m.from])
			chunk.Keys[m.to][i] = u.interner.String(u.text)
		}
	}
	return nil
}
