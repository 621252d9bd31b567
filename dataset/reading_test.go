package dataset_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
)

// Each file takes batches of its own, so there are more than are read ahead.
func TestReadingAheadChangesNoRow(t *testing.T) {
	var names []string
	var want []float64
	for i := range 50 {
		names, want = append(names, filepath.Join(t.TempDir(), "rows.csv")), append(want, float64(i), 0.5, -1, 7.25)
		tm.Must(t, os.WriteFile(names[i], fmt.Appendf(nil, "a,b\n%d,0.5\n-1,7.25\n", i), 0o600))
	}
	set, err := dataset.Open(t.Context(), names, dataset.Options{})
	tm.Must(t, err)
	defer func() { tm.Must(t, set.Close()) }()
	scan := func(ctx context.Context) (got []float64, err error) {
		err = set.Scan(ctx, func(b dataset.Block) error {
			got = append(got, b.Data...)
			return nil
		})
		return got, err
	}

	set.ReadAhead(t.Context())() // without a scan
	stop := set.ReadAhead(t.Context())
	for range 2 {
		if got, err := scan(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	}
	stop()

	defer set.ReadAhead(t.Context())()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := scan(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled scan gave %v", err)
	}

	tm.Must(t, os.Remove(names[40]))
	defer set.ReadAhead(t.Context())()
	if _, err := scan(t.Context()); err == nil || !strings.Contains(err.Error(), "rows.csv") {
		t.Errorf("a lost file gave %v", err)
	}
}
