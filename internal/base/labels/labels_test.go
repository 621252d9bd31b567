package labels

import (
	"slices"
	"testing"
)

func TestSame(t *testing.T) {
	classes := [][]string{ // in their order
		{"-1", "-1.0"}, {"0", "-0", "0.0"}, {"2", "2.0", "02", "2e0"}, {"10"},
		{"9007199254740992", "9007199254740992.0"}, {"9007199254740993"}, {"1e20", "100000000000000000000"},
		{""}, {"A"}, {"a"}, {"inf"}, {"nan"},
	}
	var index Index
	for i, class := range classes {
		for n, a := range class {
			if got, isNew := index.Add(a); got != i || isNew != (n == 0) {
				t.Errorf("Add(%q) = %d, %v", a, got, isNew)
			}
			for j, other := range classes {
				for _, b := range other {
					if Same(a, b) != (i == j) || Compare(a, b) != slices.Compare([]int{i}, []int{j}) {
						t.Errorf("%q and %q: Same is %v and Compare %d", a, b, Same(a, b), Compare(a, b))
					}
				}
			}
		}
	}
	if i, found := index.Find("1e1"); !found || i != 3 {
		t.Errorf("Find(1e1) = %d, %v", i, found)
	}
}
