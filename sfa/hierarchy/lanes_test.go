package hierarchy_test

import (
	"reflect"
	"testing"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/cpu"
	"github.com/lento/lento/dataset"
	tm "github.com/lento/lento/internal/test/testmath"
	"github.com/lento/lento/sfa/hierarchy"
)

// undivided hides a backend's lanes, so that its threads share each operation.
type undivided struct{ backend.Backend }

// The first layers have so many nodes that threads take whole pieces of them.
func TestLanesChangeNoByteWithTheThreads(t *testing.T) {
	shape := hierarchy.Shape{Height: 24, Width: 24, Channels: 1}
	x := tm.Drifting(1, 2500, shape.Len())
	network := parse(t, "field=4 stride=2 sfa=6 expansion=qexp outputs=3 weights=shared\n"+
		"field=2 stride=1 expansion=qexp outputs=2\nfield=all outputs=3")
	train := func(b backend.Backend) *hierarchy.Model {
		m := fit(t, dataset.FromMatrices(x), hierarchy.Options{Shape: shape, Network: network, Backend: b})
		if live := b.Usage().Live; live != 0 {
			t.Errorf("%d bytes were not freed", live)
		}
		tm.Must(t, b.Close())
		return m
	}
	one, three := train(cpu.New(cpu.Options{Threads: 1})), train(cpu.New(cpu.Options{Threads: 3}))
	if !reflect.DeepEqual(one.Weights, three.Weights) {
		t.Error("three threads changed the weights")
	}
	tm.Near(t, "delta", three.Delta, train(undivided{cpu.New(cpu.Options{})}).Delta, 1e-9)
}
