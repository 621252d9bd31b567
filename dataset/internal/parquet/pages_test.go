package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/lento/lento/dataset/internal/store"
)

func TestPagesCannotClaimMoreThanTheirChunk(t *testing.T) {
	describe := func(data []byte) error {
		path := filepath.Join(t.TempDir(), "data.parquet")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		info, err := os.Stat(path)
		if err == nil {
			_, err = New(t.Context(), path, store.File(path, info), nil)
		}
		return err
	}
	// The sizes of large pages take three bytes, which leaves room for a false claim.
	rows := make([]struct{ X, Y float64 }, 30000)
	for version := 1; version <= 2; version++ {
		var out bytes.Buffer
		err := pq.Write(&out, rows, pq.Compression(&pq.Snappy), pq.DataPageVersion(version), pq.PageBufferSize(32<<10))
		data := out.Bytes()
		if err = errors.Join(err, describe(data)); err != nil {
			t.Fatal(err)
		}
		const sizeAt = len(Magic) + 3 // after the page's type and the tag of its size
		if _, n := binary.Varint(data[sizeAt:]); n != 3 {
			t.Fatalf("the size takes %d bytes", n)
		}
		binary.PutVarint(data[sizeAt:], 1e6)
		if err := describe(data); !errors.Is(err, errDamaged) {
			t.Errorf("version %d: got %v", version, err)
		}
	}
}
