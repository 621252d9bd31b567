//go:build linux && cgo && (amd64 || arm64) && cuda

package driver

// // gorgonia.org/cu links with -lcuda. The folder has an empty library of that name, and the shim has the symbols.
// #cgo LDFLAGS: -L${SRCDIR}/nolib -Wl,--as-needed
import "C"

import (
	"reflect"
	"unsafe"

	"gorgonia.org/cu"
)

// Binding names the way in which this build reaches the driver.
const Binding = "gorgonia.org/cu"

type calls struct{ shim }

// code returns the CUresult in an error of package cu, whose type is an unexported integer.
func code(err error) result {
	const unknown = 999
	if err == nil {
		return success
	}
	if value := reflect.ValueOf(err); value.CanInt() {
		return result(value.Int())
	}
	return unknown
}

func coded[T any](value T, err error) (T, result) { return value, code(err) }

// handle is one of package cu's structs whose only field is the driver's pointer.
type handle interface {
	cu.CUContext | cu.Module | cu.Function
}

func wrap[T handle](p unsafe.Pointer) T { return *(*T)(unsafe.Pointer(&p)) }

func unwrap[T handle](h T, err error) (unsafe.Pointer, result) {
	return *(*unsafe.Pointer)(unsafe.Pointer(&h)), code(err)
}

func (calls) deviceCount() (int, result) { return coded(cu.NumDevices()) }

func (calls) device(index int) (int, result) {
	device, err := cu.GetDevice(index)
	return int(device), code(err)
}

func (calls) deviceName(device int) (string, result) { return coded(cu.Device(device).Name()) }

func (calls) deviceMemory(device int) (int64, result) { return coded(cu.Device(device).TotalMem()) }

func (calls) deviceAttribute(device, attribute int) (int, result) {
	return coded(cu.Device(device).Attribute(cu.DeviceAttribute(attribute)))
}

func (calls) retainContext(device int) (unsafe.Pointer, result) {
	return unwrap(cu.Device(device).RetainPrimaryCtx())
}

func (calls) releaseContext(device int) result { return code(cu.Device(device).ReleasePrimaryCtx()) }

func (calls) setContext(context unsafe.Pointer) result {
	return code(cu.SetCurrentContext(wrap[cu.CUContext](context)))
}

func (calls) synchronize() result { return code(cu.Synchronize()) }

func (calls) freeMemory() (int64, result) {
	available, _, err := cu.MemInfo()
	return available, code(err)
}

func (calls) loadModule(image string) (unsafe.Pointer, result) { return unwrap(cu.LoadData(image)) }

func (calls) unloadModule(module unsafe.Pointer) result {
	return code(wrap[cu.Module](module).Unload())
}

func (calls) function(module unsafe.Pointer, name string) (unsafe.Pointer, result) {
	return unwrap(wrap[cu.Module](module).Function(name))
}

// launch passes each word as a parameter. Launch copies those side by side, so the first address that it gives the
// driver is that of the whole struct. The emulator's tests hold it to that.
func (calls) launch(function unsafe.Pointer, s Shape, words []uint64) result {
	parameters := make([]unsafe.Pointer, len(words))
	for i := range words {
		parameters[i] = unsafe.Pointer(&words[i])
	}
	return code(wrap[cu.Function](function).Launch(
		s.Grid.X, s.Grid.Y, s.Grid.Z, s.Block.X, s.Block.Y, s.Block.Z, s.Shared, cu.NoStream, parameters))
}

func (calls) alloc(bytes int64) (Pointer, result) {
	p, err := cu.MemAlloc(bytes)
	return Pointer(p), code(err)
}

func (calls) free(p Pointer) result { return code(cu.MemFree(cu.DevicePtr(p))) }

func (calls) fill(p Pointer, value byte, bytes int64) result {
	return code(cu.MemsetD8(cu.DevicePtr(p), value, bytes))
}

func (calls) download(dst []byte, src Pointer) result {
	return code(cu.MemcpyDtoH(unsafe.Pointer(&dst[0]), cu.DevicePtr(src), int64(len(dst))))
}
