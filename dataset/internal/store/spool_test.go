package store

import (
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
)

func TestSpoolOverflowsIntoOneUnnamedFile(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	s := Spool{memory: spoolMemory - 8}
	defer func() { _ = s.Close() }()
	texts := []string{"fits", "begins in memory", "", "on disk"}
	var blobs []Blob
	for _, text := range texts {
		blob, err := s.Drain(t.Context(), func() (io.ReadCloser, error) {
			cut := min(len(text), 2)
			return io.NopCloser(io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:]))), nil
		})
		if err != nil {
			t.Fatal(err)
		}
		blobs = append(blobs, blob)
	}
	for i, blob := range blobs {
		if got, err := blob.Head(t.Context(), 100); err != nil || string(got) != texts[i] {
			t.Errorf("got %q, %v; want %q", got, err, texts[i])
		}
	}
	if left, _ := os.ReadDir(dir); s.file == nil || len(left) > 0 && runtime.GOOS != "windows" {
		t.Errorf("the file is %v, and the folder holds %v", s.file, left)
	}
}
