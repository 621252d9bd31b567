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

func TestACopyOfKnownSizeAllocatesNoMore(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	const size, slack = 1 << 20, 1 << 18
	for room, most := range map[int]uint64{size: size + slack, size - 1: slack} {
		s, blob := Spool{memory: spoolMemory - room}, Memory(make([]byte, size))
		blob.Seekable = false
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		kept, err := s.Seekable(t.Context(), blob)
		runtime.ReadMemStats(&after)
		if got := after.TotalAlloc - before.TotalAlloc; err != nil || kept.Size != size || got > most {
			t.Errorf("with room for %d bytes, keeping %d allocated %d: %v", room, kept.Size, got, err)
		}
		_ = s.Close()
	}
}
