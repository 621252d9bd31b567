// Package gpu is the backend for NVIDIA cards.
//
// It runs the kernels of package kernels, and needs only the driver: version 525 or later, on Linux, with a card of
// compute capability 7.0 or later. A program that imports it still builds and starts anywhere, and [Open] then says
// what is missing.
//
// Operations are queued in order on one stream, and a second stream copies rows to the card meanwhile. The host waits for
// the device when values come back, or when it is too far ahead. Memory comes from a pool, so a loop that repeats its
// shapes allocates once.
//
// On cards whose float64 is slow, large products are formed from residues on the int8 tensor cores, with the accuracy of
// float64. The environment variable LENTO_GPU_PRODUCTS, set to float64 or int8, overrides that choice.
package gpu

import (
	"cmp"
	"fmt"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu/internal/driver"
	"github.com/lento/lento/kernels"
)

// Binding names the way in which this build reaches the driver: "gorgonia.org/cu", "header-free cgo" or "none".
const Binding = driver.Binding

// ErrNoDevice is wrapped by the error for a driver that shows no card, as it does when CUDA_VISIBLE_DEVICES hides them.
var ErrNoDevice = driver.ErrNoDevice

// Devices lists the cards, supported or not. It creates no context. If there are none, the error says why.
func Devices() ([]Device, error) {
	_, cards, err := survey()
	if err != nil {
		return nil, fmt.Errorf("no usable GPU: %w", err)
	}
	devices := make([]Device, len(cards))
	for i, card := range cards {
		devices[i] = describe(i, card)
	}
	return devices, nil
}

func survey() (*driver.Driver, []driver.Device, error) {
	drv, err := driver.Load()
	if err != nil {
		return nil, nil, err
	}
	count, err := drv.Count()
	if err != nil {
		return nil, nil, err
	}
	if count == 0 {
		return nil, nil, driver.ErrNoDevice
	}
	cards := make([]driver.Device, count)
	for i := range cards {
		if cards[i], err = drv.Device(i); err != nil {
			return nil, nil, err
		}
	}
	return drv, cards, nil
}

// Open returns a backend on the card with the given index, or an error that says why that card cannot be used.
func Open(index int) (backend.Backend, error) {
	d, err := open(index)
	if err != nil {
		return nil, fmt.Errorf("no usable GPU: %w", err)
	}
	return backend.Checked(d), nil
}

func open(index int) (*device, error) {
	drv, cards, err := survey()
	if err != nil {
		return nil, err
	}
	if index < 0 || index >= len(cards) {
		return nil, fmt.Errorf("there is no device %d: the last one is %d", index, len(cards)-1)
	}
	card := describe(index, cards[index])
	if !card.Supported() {
		return nil, fmt.Errorf("%s is not supported: its compute capability is %d.%d, and 7.0, or 7.5 or later, is needed",
			card.Name, card.Major, card.Minor)
	}
	products, err := card.arithmetic()
	if err != nil {
		return nil, err
	}
	context, err := drv.Open(cards[index], kernels.Fatbin, card.uploadEntries()*entryBytes)
	if err != nil {
		return nil, markMemory(err)
	}
	d := newDevice(context, card, products)
	if len(cards) > 1 {
		d.label = fmt.Sprintf("GPU device %d", index)
	}
	d.info.Memory, err = context.Available()
	if err == nil {
		err = d.verifyProducts()
	}
	if err != nil {
		return nil, cmp.Or(err, d.Close())
	}
	d.usage, d.pool.peak, context.Waits = backend.Usage{}, 0, 0 // Usage counts the caller's work alone
	return d, nil
}
