// Package gpu is the backend for NVIDIA cards.
//
// It runs the kernels of package kernels, and needs only the driver: version 525 or later, on Linux, with a card of
// compute capability 7.5 or later. A program that imports it still builds and starts anywhere, and [Open] then says
// what is missing.
//
// Operations are queued in order on one stream. The host waits for the device when values come back, and otherwise
// only for large uploads. Memory comes from a pool, so a loop that repeats its shapes allocates once.
package gpu

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/gpu/internal/driver"
	"github.com/lento/lento/kernels"
)

// Binding names the way in which this build reaches the driver: "gorgonia.org/cu", "header-free cgo" or "none".
const Binding = driver.Binding

const (
	emulatorName = "lento emulator"
	// The entries in a block of streamed rows: enough to fill a card, and few enough for the emulator.
	cardBlock, emulatorBlock = 1 << 24, 1 << 15
)

// Device describes a card.
type Device struct {
	Index        int
	Name         string
	Major, Minor int   // the compute capability
	Memory       int64 // in bytes
	Emulated     bool  // a test stand-in, whose timings mean nothing
}

// Supported reports whether there are kernels for the card.
func (d Device) Supported() bool { return d.Major > 7 || d.Major == 7 && d.Minor >= 5 }

// tensorCores reports whether the card's tensor cores are its fastest way to multiply in float64. That is so for the
// A100, the H100 and the B200, and not for their relatives with a higher minor number.
func (d Device) tensorCores() bool { return d.Major >= 8 && d.Major <= 10 && d.Minor == 0 }

func describe(index int, card driver.Device) Device {
	return Device{
		Index: index, Name: card.Name, Major: card.Major, Minor: card.Minor, Memory: card.Memory,
		Emulated: strings.HasPrefix(card.Name, emulatorName),
	}
}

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
		return nil, fmt.Errorf("%s is not supported: its compute capability is %d.%d, and 7.5 is needed",
			card.Name, card.Major, card.Minor)
	}
	context, err := drv.Open(cards[index], kernels.Fatbin)
	if err != nil {
		return nil, err
	}
	d := newDevice(context, card, cards[index].Multiprocessors)
	if len(cards) > 1 {
		d.label = fmt.Sprintf("GPU device %d", index)
	}
	d.info.Memory, err = context.Available()
	if err == nil && card.tensorCores() {
		err = d.verifyTensorCores()
	}
	if err != nil {
		return nil, cmp.Or(err, d.Close())
	}
	d.usage, d.pool.peak, context.Waits = backend.Usage{}, 0, 0 // Usage counts the caller's work alone
	return d, nil
}
