package gpu

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu/internal/driver"
)

var errClosed = errors.New("the backend is closed")

// device is the backend behind backend.Checked. Once err is set it makes no driver call until Close, so operations run
// on without checks of their own.
type device struct {
	planner
	context       *driver.Context
	info          backend.Info
	label         string // for errors
	usage         backend.Usage
	uploadEntries int
	longestLaunch float64 // in cycles
	pool          *pool
	terms         map[*backend.Terms]termTable
	words         []uint64 // the parameter of the latest launch, kept for its capacity
	err           error
	closed        bool
}

func newDevice(context *driver.Context, card Device, products arithmetic) *device {
	units := "FMA"
	if card.float64TensorCores() {
		units = "tensor cores"
	}
	if products != inFloat64 {
		units += " and int8 residues"
	}
	return &device{
		planner: newPlanner(card, products), context: context, label: "GPU",
		uploadEntries: card.uploadEntries(), longestLaunch: longestLaunch,
		pool: newPool(context, card.Emulated), terms: map[*backend.Terms]termTable{},
		info: backend.Info{
			Kind: backend.GPU, Name: card.Name, Capacity: card.Memory, Block: card.block(), Emulated: card.Emulated,
			Detail: fmt.Sprintf("sm_%d, %s, %s", card.architecture(), units, Binding),
		},
	}
}

// ErrFailed is wrapped by every failure of an open backend, as opposed to a fault in the data or the options.
var ErrFailed = errors.New("the GPU failed")

// marked is an error that also matches mark, without saying so in its text.
type marked struct {
	error
	mark error
}

func (m marked) Unwrap() []error { return []error{m.error, m.mark} }

func markMemory(err error) error {
	if driver.OutOfMemory(err) {
		return marked{err, backend.ErrMemory}
	}
	return err
}

// fail makes err stick, unless it is nil or an earlier one has.
func (d *device) fail(err error) {
	if d.err == nil && err != nil {
		d.err = marked{fmt.Errorf("%s: %w", d.label, markMemory(err)), ErrFailed}
	}
}

func (d *device) Info() backend.Info { return d.info }

func (d *device) Usage() backend.Usage {
	usage := d.usage
	usage.Syncs, usage.Peak = d.context.Waits, d.pool.peak
	return usage
}

func (d *device) Sync() error {
	if d.err == nil {
		d.fail(d.context.Sync())
	}
	return d.err
}

// Close returns the first failure, even if it was reported before.
func (d *device) Close() error {
	if d.closed {
		return nil
	}
	d.closed = true
	d.fail(cmp.Or(d.context.Sync(), d.pool.close(), d.context.Close()))
	err := d.err
	d.fail(errClosed)
	return err
}
