package dataset

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/lento/lento/dataset/internal/store"
)

// overwrite writes over a file where it lies, and gives it a time.
func overwrite(path string, data []byte, at time.Time) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Truncate(int64(len(data))), file.Close(), os.Chtimes(path, at, at))
}

func TestChangesToAFile(t *testing.T) {
	const rows = 100_000 // more than are read ahead
	square := func(i int) string { return strconv.Itoa(i * i % 1009) }
	text, shorter := []byte(series("a\n", rows, square)), []byte(series("a\n", rows-1000, square))
	array := npyBytes(count64(rows, 0), rows, 1)
	then, later := time.Unix(1e9, 0), time.Unix(2e9, 0)
	for name, c := range map[string]struct {
		before, after []byte
		at            time.Time
		want          error
	}{
		"a log grows":                       {text, slices.Concat(text, []byte("5\n")), later, nil},
		"text shrinks":                      {text, shorter, later, store.ErrChanged},
		"text shrinks, and keeps its time":  {text, shorter, then, store.ErrChanged},
		"text is rewritten, and longer":     {text, []byte(series("a\n7\n", rows, square)), later, store.ErrChanged},
		"an array is rewritten":             {array, npyBytes(count64(rows, 1), rows, 1), later, store.ErrChanged},
		"an array is rewritten, and longer": {array, npyBytes(count64(rows+1, 0), rows+1, 1), later, store.ErrChanged},
	} {
		for _, during := range []bool{false, true} {
			path := write(t, "data", "")
			if err := overwrite(path, c.before, then); err != nil {
				t.Fatal(err)
			}
			s, _ := read(t, Options{}, path)
			change := sync.OnceValue(func() error { return overwrite(path, c.after, c.at) })
			if !during {
				_ = change() // the scan gets its error
			}
			seen := 0
			err := s.Scan(t.Context(), func(b Block) error {
				seen += b.Rows
				return change()
			})
			if !errors.Is(err, c.want) || err == nil && seen != rows {
				t.Errorf("%s (during a scan: %v): got %d rows and %v", name, during, seen, err)
			}
		}
	}
}
