package folds

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
)

// script is a source in which a letter is a row with that label, a dot a missing row, and a blank ends a sequence. A
// row holds the number of its sequence and its own.
type script string

func (script) Columns() int { return 2 }

func (s script) Scan(_ context.Context, visit func(dataset.Block) error) error {
	row := 0.0
	for i, sequence := range strings.Fields(string(s)) {
		for j, label := range sequence {
			b := dataset.Block{Rows: 1, Start: j == 0 || sequence[j-1] == '.', Missing: label == '.'}
			b.Resumes = b.Start && j > 0
			if !b.Missing {
				b.Data, b.Labels = []float64{float64(i), row}, []string{string(label)}
				row++
			}
			if err := visit(b); err != nil {
				return err
			}
		}
	}
	return nil
}

func read(t *testing.T, src dataset.Source) (sequences, rows []int, labels string) {
	t.Helper()
	tm.Must(t, src.Scan(t.Context(), func(b dataset.Block) error {
		for i, label := range b.Labels {
			sequences, rows, labels = append(sequences, int(b.Data[2*i])), append(rows, int(b.Data[2*i+1])), labels+label
		}
		return nil
	}))
	return sequences, rows, labels
}

func TestFolds(t *testing.T) {
	repeat := strings.Repeat
	for _, c := range []struct {
		name, data string
		folds      int
		tested     string // the sorted labels of each test side
		whole      bool
		warning    string
	}{
		{"table", repeat("aab", 8), 4, "aaaabb", false, ""},
		{"table with gaps", repeat("aa.b", 8), 4, "aaaabb", false, ""},
		{"trials", repeat("aaa bb bb ", 4), 4, "aaabbbb", true, ""},
		{"trials with gaps", repeat("a.aa .bb b..b ", 4), 4, "aaabbbb", true, ""},
		{"padded trials", repeat("aa.. ", 4) + repeat("bb. ", 4), 4, "aabb", true, ""},
		{"few files", "abab baba aabb", 3, "aabb", true, "3 folds and not 4"},
		{"a rare class", repeat("aa bb ", 4) + "cc", 4, "aabb", true, `such as "c", lie within one sequence each, so those`},
		{"a file a class", repeat("a", 8) + " " + repeat("b", 12), 4, "aabbb", false, "consecutive stretches"},
	} {
		t.Run(c.name, func(t *testing.T) {
			all, err := Load(t.Context(), script(c.data))
			tm.Must(t, err)
			splits, warnings, err := all.Folds(4, 1)
			tm.Must(t, err)
			got := strings.Join(warnings, "")
			if len(splits) != c.folds || !strings.Contains(got, c.warning) || (got == "") != (c.warning == "") {
				t.Fatalf("%d folds, warnings %q", len(splits), warnings)
			}
			var tested []int
			for _, split := range splits {
				trainSequences, train, _ := read(t, split.Train)
				testSequences, test, labels := read(t, split.Test)
				if got := string(slices.Sorted(slices.Values([]byte(labels)))); got != c.tested || split.Test.Rows() != len(test) {
					t.Errorf("a fold tests %q, want %q", got, c.tested)
				}
				if both := slices.Sorted(slices.Values(slices.Concat(train, test))); len(slices.Compact(both)) != all.Rows() ||
					len(train)+len(test) != all.Rows() {
					t.Errorf("the sides are %v and %v", train, test)
				}
				if c.whole && slices.ContainsFunc(testSequences, func(s int) bool { return slices.Contains(trainSequences, s) }) {
					t.Errorf("the sequences %v and %v overlap", trainSequences, testSequences)
				}
				tested = append(tested, test...)
			}
			slices.Sort(tested)
			if len(slices.Compact(tested)) != c.folds*len(c.tested) {
				t.Errorf("the test sides overlap: %v", tested)
			}
		})
	}
}

func TestTheSeedDecidesTheFolds(t *testing.T) {
	held := func(seed uint64) string {
		all, err := Load(t.Context(), script(strings.Repeat("aab", 20)))
		tm.Must(t, err)
		splits, _, err := all.Folds(5, seed)
		tm.Must(t, err)
		_, rows, _ := read(t, splits[0].Test)
		return fmt.Sprint(rows)
	}
	if first, again, other := held(1), held(1), held(2); first != again || first == other {
		t.Errorf("held out %s, then %s, and with another seed %s", first, again, other)
	}
}

func TestLoadRefuses(t *testing.T) {
	if _, err := load(t.Context(), script(strings.Repeat("ab", 50)), 5000); err == nil || !strings.Contains(err.Error(), "--rows") {
		t.Errorf("too many rows: %v", err)
	}
	for _, src := range []dataset.Source{script("..."), dataset.FromMatrices(tm.Noise(1, 3, 2))} {
		if _, err := Load(t.Context(), src); err == nil {
			t.Errorf("%v was loaded", src)
		}
	}
}
