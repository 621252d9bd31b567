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
	context         *driver.Context
	info            backend.Info
	label           string // for errors
	usage           backend.Usage
	multiprocessors int
	tilings         []tiling
	pool            *pool
	terms           map[*backend.Terms]termTable
	stairs          staircase
	words           []uint64 // the parameter of the latest launch, kept for its capacity
	err             error
	closed          bool
}

func newDevice(context *driver.Context, card Device, multiprocessors int) *device {
	d := &device{
		context: context, label: "GPU", multiprocessors: multiprocessors, tilings: plainTilings,
		pool: newPool(context, card.Emulated), terms: map[*backend.Terms]termTable{},
	}
	products := "FMA"
	if card.tensorCores() {
		d.tilings, products = tensorTilings, "tensor cores"
	}
	d.info = backend.Info{
		Kind: backend.GPU, Name: card.Name, Block: cardBlock, Emulated: card.Emulated,
		Detail: fmt.Sprintf("sm_%d%d, %s, %s", card.Major, card.Minor, products, Binding),
	}
	if card.Emulated {
		d.info.Block = emulatorBlock
	}
	return d
}

// fail makes err stick, unless it is nil or an earlier one has.
func (d *device) fail(err error) {
	if d.err == nil && err != nil {
		d.err = fmt.Errorf("%s: %w", d.label, err)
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
