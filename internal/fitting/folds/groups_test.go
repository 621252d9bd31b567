package folds

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
)

// people is a table with a row for each letter of its labels and groups. A row holds its group and its number. If named
// is set, the groups are the names of sequences instead.
type people struct {
	labels, groups string
	named          bool
}

func (people) Columns() int { return 2 }

func (p people) Scan(_ context.Context, visit func(dataset.Block) error) error {
	for i, group := range p.groups {
		b := dataset.Block{Rows: 1, Start: i == 0, Data: []float64{float64(group), float64(i)}, Labels: []string{p.labels[i : i+1]}}
		if p.named {
			b.Sequence, b.Start = string(group), i == 0 || p.groups[i-1] != p.groups[i]
		} else {
			b.GroupBy = []string{string(group)}
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}

func checkApart(t *testing.T, train, test dataset.Source) (tested int) {
	t.Helper()
	trained, _, _ := read(t, train)
	held, _, _ := read(t, test)
	if slices.ContainsFunc(held, func(group int) bool { return slices.Contains(trained, group) }) {
		t.Errorf("the groups %v are trained on, and %v are tested", trained, held)
	}
	return len(held)
}

func TestGroupsStayTogether(t *testing.T) {
	for _, named := range []bool{false, true} {
		rows, err := Load(t.Context(), people{strings.Repeat("aabb", 6), strings.Repeat("112233445566", 2), named})
		tm.Must(t, err)
		splits, warnings, err := rows.Folds(3, 1)
		tm.Must(t, err)
		if len(splits) != 3 || warnings != nil {
			t.Fatalf("%d splits, with the warnings %q", len(splits), warnings)
		}
		for _, split := range splits {
			if tested := checkApart(t, split.Train, split.Test); tested != 8 {
				t.Errorf("%d rows are tested, not 8", tested)
			}
			if units := slices.Compact(slices.Sorted(slices.Values(split.Units()))); len(units) != 2 {
				t.Errorf("the tested units are %v, not two people", units)
			}
			inner, err := Load(t.Context(), split.Train)
			tm.Must(t, err)
			nested, _, err := inner.Folds(2, 1)
			tm.Must(t, err)
			checkApart(t, nested[0].Train, nested[0].Test)
		}
	}
}

func TestAwkwardGroups(t *testing.T) {
	for _, c := range []struct {
		data   people
		splits int
		says   string
	}{
		{people{"abababab", "11111111", false}, 2, "the same value"},
		{people{"abababac", "11223344", false}, 2, "never tested"},
		{people{"aaaabbbb", "11112222", false}, 0, "too few values"},
		{people{"aabbaabb", "11221122", true}, 2, ""}, // the names only repeat the classes
	} {
		rows, err := Load(t.Context(), c.data)
		tm.Must(t, err)
		splits, warnings, err := rows.Folds(2, 1)
		said := strings.Join(warnings, "")
		if err != nil {
			said = err.Error()
		}
		if len(splits) != c.splits || !strings.Contains(said, c.says) || c.says == "" && said != "" {
			t.Errorf("%v: %d splits, and %q", c.data, len(splits), said)
		}
	}
}

func TestOfGroups(t *testing.T) {
	splits, _, err := OfGroups(t.Context(), people{strings.Repeat("a", 12), "112233112233", false}, 5, 1)
	tm.Must(t, err)
	if len(splits) != 3 {
		t.Fatalf("three groups make %d folds", len(splits))
	}
	for _, split := range splits {
		if tested := checkApart(t, split.Train, split.Test); tested != 4 {
			t.Errorf("%d rows are tested, not 4", tested)
		}
		last := -2.0
		tm.Must(t, split.Train.Scan(t.Context(), func(b dataset.Block) error {
			if b.Start != (b.Data[1] != last+1) || b.Resumes != (b.Start && last >= 0) {
				t.Errorf("row %v after row %v: start %t, resumes %t", b.Data[1], last, b.Start, b.Resumes)
			}
			last = b.Data[1]
			return nil
		}))
	}
}
