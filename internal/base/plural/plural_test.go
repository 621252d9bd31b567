package plural

import "testing"

func TestCount(t *testing.T) {
	for got, want := range map[string]string{
		Count(0, "row"): "0 rows", Count(1, "class"): "1 class", Count(2, "class"): "2 classes",
		List([]string{"a"}, 3): "a", List([]string{"a", "b", "c"}, 3): "a, b and c",
		List([]string{"a", "b", "c", "d"}, 3): "a, b and 2 others",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
