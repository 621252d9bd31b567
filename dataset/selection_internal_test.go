package dataset

import (
	"testing"

	"github.com/lento/lento/dataset/internal/table"
)

func TestNameIndexAnswersAsASearchDoes(t *testing.T) {
	info := &table.Info{}
	for _, name := range []string{"a", "A", "b", "twice", "twice", "", "Größe", "Pq", "pQ", "ΟΔΟΣ"} {
		info.Columns = append(info.Columns, table.Column{Name: name})
	}
	index := newNameIndex(info)
	for _, name := range []string{"a", "A", "B", "twice", "TWICE", "", "grÖße", "pq", "pQ", "οδος", "absent"} {
		if got, want := index.column(name), namedColumn(info, name); got != want {
			t.Errorf("%q is column %d, want %d", name, got, want)
		}
	}
}
