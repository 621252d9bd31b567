package dataset

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lento/lento/internal/files/ndarray"
	"github.com/lento/lento/internal/files/npy"
)

// contents is all that a scan yields.
type contents struct {
	data                     []float64
	labels, times            []string
	rows, missing, sequences int
	// text shows the rows: "1 2, 3 4 | 5 6" is two sequences, "_" a missing row and "1 2=a" a row with a label.
	text string
}

func collect(ctx context.Context, src Source) (c contents, err error) {
	var text strings.Builder
	width := src.Columns()
	err = src.Scan(ctx, func(b Block) error {
		if b.Rows < 1 || !b.Missing && len(b.Data) != b.Rows*width || b.Missing && (b.Data != nil || b.Labels != nil) {
			panic(fmt.Sprintf("a block breaks the contract: %+v", b))
		}
		c.data, c.labels, c.times = append(c.data, b.Data...), append(c.labels, b.Labels...), append(c.times, b.Times...)
		if b.Missing {
			c.missing += b.Rows
		} else {
			c.rows += b.Rows
			if b.Start {
				c.sequences++
			}
		}
		for i := 0; i < b.Rows && text.Len() < 1000; i++ {
			switch {
			case text.Len() == 0:
			case b.Start && i == 0 && !b.Missing:
				text.WriteString(" | ")
			default:
				text.WriteString(", ")
			}
			if b.Missing {
				text.WriteString("_")
				continue
			}
			text.WriteString(strings.Trim(fmt.Sprint(b.Data[i*width:(i+1)*width]), "[]"))
			if b.Labels != nil {
				text.WriteString("=" + b.Labels[i])
			}
		}
		return nil
	})
	c.text = text.String()
	return c, err
}

func tryRead(t testing.TB, opt Options, names ...string) (*Set, contents, error) {
	t.Helper()
	s, err := Open(t.Context(), names, opt)
	if err != nil {
		return nil, contents{}, err
	}
	t.Cleanup(func() { _ = s.Close() })
	c, err := collect(t.Context(), s)
	return s, c, err
}

func read(t testing.TB, opt Options, names ...string) (*Set, contents) {
	t.Helper()
	s, c, err := tryRead(t, opt, names...)
	if err != nil {
		t.Fatal(err)
	}
	return s, c
}

// wantRows checks the rows that the data gives, in the notation of contents.text.
func wantRows(t *testing.T, want string, opt Options, names ...string) *Set {
	t.Helper()
	s, c := read(t, opt, names...)
	if c.text != want {
		t.Errorf("%v with %+v:\n got %s\nwant %s", names, opt, c.text, want)
	}
	return s
}

// wantError checks that the data is refused in one line that holds each of the parts of want, divided by "...".
func wantError(t *testing.T, want string, opt Options, names ...string) {
	t.Helper()
	_, c, err := tryRead(t, opt, names...)
	if err == nil {
		t.Fatalf("%v was read as %s; want an error with %q", names, c.text, want)
	}
	wantText(t, err.Error(), want)
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	for part := range strings.SplitSeq(want, "...") {
		if !strings.Contains(got, part) || strings.Contains(got, "\n") {
			t.Errorf("got %q, want one line with %q", got, part)
		}
	}
}

// wantWarning checks the warnings as wantText does. An empty want stands for none at all.
func wantWarning(t *testing.T, s *Set, want string) {
	t.Helper()
	got := strings.Join(s.Warnings(), " / ")
	wantText(t, got, want)
	if want == "" && got != "" {
		t.Errorf("unexpected warning: %s", got)
	}
}

func write[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func csv(t testing.TB, content string) string {
	t.Helper()
	return write(t, "data.csv", content)
}

func slurp(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func npyBytes(values []float64, shape ...int) []byte {
	return append(npy.Header(ndarray.Float64, shape), ndarray.Raw(values)...)
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

// series returns a header and n lines.
func series(header string, n int, line func(i int) string) string {
	var text strings.Builder
	text.WriteString(header)
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}
