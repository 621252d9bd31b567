package holdout

import (
	"context"
	"slices"
	"strconv"
	"testing"

	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/source"
)

// counting has sequences of the given lengths, whose rows hold their number. group, if set, gives each row's group.
type counting struct {
	lengths []int
	group   func(row int) int
}

func (counting) Columns() int { return 1 }

func (c counting) Scan(_ context.Context, visit func(source.Block) error) error {
	row := 0
	for _, length := range c.lengths {
		b := source.Block{Rows: length, Start: true}
		for ; len(b.Data) < length; row++ {
			b.Data = append(b.Data, float64(row))
			if c.group != nil {
				b.GroupBy = append(b.GroupBy, strconv.Itoa(c.group(row)))
			}
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

// numbers returns the rows of src, and checks that no pair crosses a gap.
func numbers(t *testing.T, src source.Source) (rows []int) {
	t.Helper()
	tm.Must(t, src.Scan(t.Context(), func(b source.Block) error {
		for i, v := range b.Data {
			if (i > 0 || !b.Start) && (rows == nil || int(v) != rows[len(rows)-1]+1) {
				t.Errorf("row %v does not follow the one before, and is no start", v)
			}
			rows = append(rows, int(v))
		}
		return nil
	}))
	return rows
}

func TestFoldsKeepUnitsWhole(t *testing.T) {
	person := func(row int) int { return row / 50 % 3 }
	for _, c := range []struct {
		data  counting
		units string
		folds int
		unit  func(row int) int
	}{
		{counting{[]int{3000}, nil}, "stretches", 5, func(row int) int { return row / 60 }},
		{counting{[]int{2800, 100, 100}, nil}, "stretches", 5, func(row int) int { return row / 60 }},
		{counting{slices.Repeat([]int{300}, 10), nil}, "sequences", 5, func(row int) int { return row / 300 }},
		{counting{slices.Repeat([]int{300}, 10), person}, "groups", 3, person},
	} {
		rows, err := Load(t.Context(), c.data, 2, 1<<20)
		tm.Must(t, err)
		split, err := rows.Split(t.Context(), Pairing{Lag: 2, Features: 3}, 1)
		tm.Must(t, err)
		if split.Units != c.units || len(split.Folds) != c.folds {
			t.Fatalf("%d folds of %s, not %d of %s", len(split.Folds), split.Units, c.folds, c.units)
		}
		tested := 0
		for _, fold := range split.Folds {
			train, test := numbers(t, fold.Train), numbers(t, fold.Test)
			held := map[int]bool{}
			for _, row := range test {
				held[c.unit(row)] = true
			}
			if len(train)+len(test) != 3000 || slices.ContainsFunc(train, func(row int) bool { return held[c.unit(row)] }) {
				t.Errorf("a fold of %s trains on %d rows and tests %d, or has a unit on both sides", c.units, len(train), len(test))
			}
			tested += len(test)
		}
		if tested != 3000 {
			t.Errorf("the folds of %s test %d rows", c.units, tested)
		}
	}
}

func TestTooManyRowsAreThinnedEvenly(t *testing.T) {
	const all, limit = 200_000, 100_000
	rows, err := Load(t.Context(), counting{lengths: []int{all}}, 3, limit)
	tm.Must(t, err)
	held := numbers(t, rows)
	if n := len(held); 8*n > limit || 8*n < limit/4 || held[n/2] < 0.45*all || held[n/2] > 0.55*all || held[n-1] < 0.95*all {
		t.Errorf("%d rows are held, with %d in the middle and %d last", n, held[n/2], held[n-1])
	}
}
