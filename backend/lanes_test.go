package backend_test

import (
	"errors"
	"testing"

	"github.com/lento/lento/backend"
	tm "github.com/lento/lento/internal/test/testmath"
)

func TestLanesShareTheirParentsMemoryAndFailures(t *testing.T) {
	s := tm.Scope(t)
	results := s.New(5, 1)
	lanes := s.Lanes(results.Rows)
	lanes.Run(func(i int) {
		lane := lanes.Scopes[i]
		backend.Copy(lane, results.RowRange(i, i+1), lane.PutRow(float64(i)))
	})
	got, err := backend.Values(s, results)
	tm.Must(t, err)
	tm.Near(t, "results", got, []float64{0, 1, 2, 3, 4}, 0)

	lanes.Run(func(i int) { lanes.Scopes[i].New(i/4<<24, 1<<24) })
	if _, err := backend.Values(s, results); !errors.Is(err, backend.ErrMemory) {
		t.Errorf("after one lane ran out of memory, the error is %v", err)
	}
	s.Release()
	if live := s.Usage().Live; live != 0 {
		t.Errorf("%d bytes are still held", live)
	}
}
