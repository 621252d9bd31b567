// Package driver is the part of NVIDIA's driver API that the GPU backend uses.
//
// The driver's library is opened at run time, so a program starts without it. One of three bindings is compiled in:
// gorgonia.org/cu under the build tag cuda, a header-free one without it, and one that finds no driver where there is
// no cgo or no Linux. The result of every call is checked, and a failure is an [*Error].
package driver

import (
	"errors"
	"fmt"
	"unsafe"
)

// oldestVersion is CUDA 12.0, which driver 525 brought. It loads the code of every 12.x toolkit.
const oldestVersion = 12000

// result is a CUresult.
type result int

const (
	success     result = 0
	outOfMemory result = 2
	noDevice    result = 100
)

// The values of CUdevice_attribute.
const (
	attributeClock           = 13
	attributeMultiprocessors = 16
	attributeMajor           = 75
	attributeMinor           = 76
	attributeFloat64Ratio    = 87
)

// Pointer is an address in device memory.
type Pointer uint64

// Dim is the size of a grid or of a block.
type Dim struct{ X, Y, Z int }

// Shape is the geometry of a launch.
type Shape struct {
	Grid, Block Dim
	Shared      int // bytes of dynamic shared memory
}

// binding makes the driver's calls, one for each method. A handle is the driver's own pointer.
type binding interface {
	supplement
	deviceCount() (int, result)
	device(index int) (int, result)
	deviceName(device int) (string, result)
	deviceMemory(device int) (int64, result)
	deviceAttribute(device, attribute int) (int, result)
	retainContext(device int) (unsafe.Pointer, result)
	releaseContext(device int) result
	setContext(context unsafe.Pointer) result
	synchronize() result
	freeMemory() (int64, result)
	loadModule(image string) (unsafe.Pointer, result)
	unloadModule(module unsafe.Pointer) result
	function(module unsafe.Pointer, name string) (unsafe.Pointer, result)
	launch(function unsafe.Pointer, shape Shape, words []uint64) result
	alloc(bytes int64) (Pointer, result)
	free(p Pointer) result
	fill(p Pointer, value byte, bytes int64) result
	download(dst []byte, src Pointer) result
}

// supplement holds the calls that gorgonia.org/cu lacks or whose result it hides, and all that take a stream. A nil
// stream is the default one.
type supplement interface {
	initialise() result
	version() (int, result)
	describe(r result) string
	allowShared(function unsafe.Pointer, bytes int) result
	allocPinned(bytes int) (unsafe.Pointer, result)
	freePinned(p unsafe.Pointer) result
	uploadAsync(dst Pointer, pinned []byte, stream unsafe.Pointer) result
	createStream() (unsafe.Pointer, result)
	destroyStream(stream unsafe.Pointer) result
	createEvent() (unsafe.Pointer, result)
	destroyEvent(event unsafe.Pointer) result
	record(event, stream unsafe.Pointer) result
	waitOnHost(event unsafe.Pointer) result
	waitOnDefaultStream(event unsafe.Pointer) result
}

// ErrNoDevice says that there is a driver, but no card.
var ErrNoDevice = errors.New("the NVIDIA driver finds no device")

// Error is the failure of a driver call.
type Error struct {
	Call string
	code result
	text string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s (CUDA error %d)", e.Call, e.text, e.code) }

// OutOfMemory reports whether err is the driver's refusal to allocate.
func OutOfMemory(err error) bool {
	var e *Error
	return errors.As(err, &e) && e.code == outOfMemory
}

// Driver is the initialised driver.
type Driver struct {
	api binding
}

// Load opens and initialises the driver.
func Load() (*Driver, error) {
	api, err := bind()
	if err != nil {
		return nil, err
	}
	d := &Driver{api}
	r := api.initialise()
	if r == noDevice {
		return nil, ErrNoDevice
	}
	if r != success {
		return nil, fmt.Errorf("the NVIDIA driver does not start: %w", d.check("cuInit", r))
	}
	version, r := api.version()
	if err := d.check("cuDriverGetVersion", r); err != nil {
		return nil, err
	}
	if version < oldestVersion {
		return nil, fmt.Errorf("the NVIDIA driver is too old: it supports CUDA %d.%d, and 12.0 (driver 525) is needed",
			version/1000, version%1000/10)
	}
	return d, nil
}

func (d *Driver) check(call string, r result) error {
	if r == success {
		return nil
	}
	return &Error{Call: call, code: r, text: d.api.describe(r)}
}

// Count returns the number of devices.
func (d *Driver) Count() (int, error) {
	n, r := d.api.deviceCount()
	return n, d.check("cuDeviceGetCount", r)
}

// Device describes a card.
type Device struct {
	Name            string
	Major, Minor    int // the compute capability
	Multiprocessors int
	Kilohertz       int
	Float64Ratio    int // the rate of float32 over that of float64
	Memory          int64
	handle          int
}

// Device describes the card with the given index. It creates no context.
func (d *Driver) Device(index int) (Device, error) {
	var dev Device
	var r result
	if dev.handle, r = d.api.device(index); r != success {
		return dev, d.check("cuDeviceGet", r)
	}
	if dev.Name, r = d.api.deviceName(dev.handle); r != success {
		return dev, d.check("cuDeviceGetName", r)
	}
	if dev.Memory, r = d.api.deviceMemory(dev.handle); r != success {
		return dev, d.check("cuDeviceTotalMem", r)
	}
	fields := map[int]*int{
		attributeMajor: &dev.Major, attributeMinor: &dev.Minor, attributeMultiprocessors: &dev.Multiprocessors,
		attributeClock: &dev.Kilohertz, attributeFloat64Ratio: &dev.Float64Ratio,
	}
	for attribute, field := range fields {
		if *field, r = d.api.deviceAttribute(dev.handle, attribute); r != success {
			return dev, d.check("cuDeviceGetAttribute", r)
		}
	}
	return dev, nil
}
